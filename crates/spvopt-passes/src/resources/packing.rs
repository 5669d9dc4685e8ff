//! Giving the members of a struct the lowest offsets that a layout rule allows.
//!
//! Strides and nested structs are shared with other types, so they stay, and a member takes the room that they give it.

use super::variables::{measure_types, member_words};
use crate::{PassError, Result};
use spvopt_format::{Decoration, Op};
use spvopt_ir::{Annotation, Globals, Query, Section, Type, Value, ValueMap};

/// The bytes of a `vec4`, to which some rules round aggregates up.
const REGISTER: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Std140,
    Std430,
    Hlsl,
    Scalar,
}

const RULES: [(&str, Rule); 8] = [
    ("std140", Rule::Std140),
    ("std140EnhancedLayout", Rule::Std140),
    ("std430", Rule::Std430),
    ("std430EnhancedLayout", Rule::Std430),
    ("hlslCbuffer", Rule::Hlsl),
    ("hlslCbufferPackOffset", Rule::Hlsl),
    ("scalar", Rule::Scalar),
    ("scalarEnhancedLayout", Rule::Scalar),
];

#[derive(Clone, Copy, Debug, Default)]
struct Extent {
    size: u64,
    alignment: u64,
}

/// What a type's extent follows from. That of a matrix also depends on the member that holds it.
#[derive(Clone, Copy, Debug, Default)]
struct Shape {
    /// Of the type inside any arrays, unless that is a matrix.
    core: Extent,
    /// The bytes of a component, the rows and the columns.
    matrix: Option<(u64, u64, u64)>,
    /// Where the last element begins and where its stride ends, if there are arrays.
    array: Option<(u64, u64)>,
}

pub fn pack_struct(globals: &mut Globals, name: &str, rule: Rule) -> Result {
    let structs = globals.section(Section::Declarations).filter(|inst| inst.op() == Op::TypeStruct);
    let named: Vec<Value> =
        structs.map(|inst| inst.value()).filter(|&ty| globals.name(ty).as_deref() == Some(name)).collect();
    if named.is_empty() {
        return Err(PassError(format!("no struct is named '{name}'")));
    }
    let shapes = measure_types(globals, |ty, shapes| rule.shape(globals, ty, shapes));
    for ty in named {
        let (old, mut new, mut end) = (member_words(globals, ty, Decoration::Offset), Vec::new(), 0);
        for Extent { size, alignment } in rule.members(globals, ty, &shapes) {
            let offset =
                u32::try_from(round_up(end, alignment)).map_err(|_| PassError(format!("'{name}' is too large")))?;
            end = size.saturating_add(offset.into());
            new.push(Some(offset));
        }
        // A struct without offsets is a copy for local variables, which must have none.
        if old == new || old.contains(&None) {
            continue;
        }
        let mut notes = globals.inst(ty).notes();
        notes.decorations = globals.filter_annotations(notes.decorations, |entry| {
            entry.member.is_none() || entry.decoration() != Some(Decoration::Offset)
        });
        for (offset, member) in new.into_iter().flatten().zip(0..) {
            let literals = &[Decoration::Offset.0, offset];
            notes = globals.with_annotation(
                notes,
                Annotation { op: Op::MemberDecorate, member: Some(member), args: &[], literals },
            );
        }
        globals.set_notes(ty, notes);
    }
    Ok(())
}

fn round_up(bytes: u64, alignment: u64) -> u64 {
    bytes.checked_next_multiple_of(alignment.max(1)).unwrap_or(u64::MAX)
}

impl Rule {
    pub fn named(name: &str) -> Result<Self> {
        let unknown =
            || PassError(format!("has no rule '{name}': choose from {}", RULES.map(|rule| rule.0).join(", ")));
        RULES.iter().find(|rule| rule.0 == name).map(|rule| rule.1).ok_or_else(unknown)
    }

    fn vector(self, component: u64, count: u64) -> Extent {
        let alignment = if self == Self::Scalar { component } else { component * count.next_power_of_two() };
        Extent { size: component * count, alignment }
    }

    fn aggregate_alignment(self, of_parts: u64) -> u64 {
        if matches!(self, Self::Std140 | Self::Hlsl) { of_parts.max(REGISTER) } else { of_parts }
    }

    fn shape(self, globals: &Globals, ty: Value, shapes: &ValueMap<Shape>) -> Shape {
        let core = match globals.ty(ty) {
            Type::Vector { component, count } => self.vector(shapes[component].core.size, count.into()),
            Type::Matrix { column, count } => {
                let component = shapes[globals.scalar_type(column)].core.size;
                return Shape {
                    matrix: Some((component, globals.lanes(column).into(), count.into())),
                    ..Shape::default()
                };
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                let length = match globals.ty(ty) {
                    Type::Array { length, .. } => globals.inst(length).literals().first().copied().unwrap_or(1),
                    _ => 1,
                };
                let stride = u64::from(globals.decoration_word(ty, Decoration::ArrayStride).unwrap_or(0));
                let (end, inner) = (stride * u64::from(length), shapes[element].array.map_or(0, |(last, _)| last));
                return Shape {
                    array: Some((end.saturating_sub(stride).saturating_add(inner), end)),
                    ..shapes[element]
                };
            }
            Type::Struct { .. } => {
                let (members, offsets) =
                    (self.members(globals, ty, shapes), member_words(globals, ty, Decoration::Offset));
                let ends =
                    members.iter().zip(offsets).map(|(member, at)| member.size.saturating_add(at.unwrap_or(0).into()));
                let alignment =
                    self.aggregate_alignment(members.iter().map(|member| member.alignment).max().unwrap_or(1));
                Extent { size: round_up(ends.max().unwrap_or(0), alignment), alignment }
            }
            Type::Pointer { .. } => self.vector(8, 1),
            other => self.vector(u64::from(other.width().unwrap_or(32) / 8), 1),
        };
        Shape { core, ..Shape::default() }
    }

    fn members(self, globals: &Globals, ty: Value, shapes: &ValueMap<Shape>) -> Vec<Extent> {
        let matrices = member_words(globals, ty, Decoration::MatrixStride).into_iter().zip(member_words(
            globals,
            ty,
            Decoration::RowMajor,
        ));
        let extent = |(&member, (stride, row_major)): (&Value, (Option<u32>, Option<u32>))| {
            let Shape { mut core, matrix, array } = shapes[member];
            // Only HLSL puts the next member into the padding after an aggregate's last element.
            let repeat = |element: Extent, (last, end): (u64, u64)| Extent {
                size: if self == Self::Hlsl { last.saturating_add(element.size) } else { end },
                alignment: self.aggregate_alignment(element.alignment),
            };
            if let Some((component, rows, columns)) = matrix {
                let (length, count) = if row_major.is_some() { (columns, rows) } else { (rows, columns) };
                let stride = u64::from(stride.unwrap_or(0));
                core = repeat(self.vector(component, length), (stride * count.saturating_sub(1), stride * count));
            }
            array.map_or(core, |span| repeat(core, span))
        };
        globals.inst(ty).args().iter().zip(matrices).map(extent).collect()
    }
}
