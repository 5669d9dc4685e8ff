//! Giving each used part of an array or a struct of descriptors a variable and a binding of its own.
//!
//! ```text
//! texture t[3] at binding 4;  t[2]    →    texture `t[2]` at binding 6
//! ```

use super::accesses::{Access, Accesses};
use super::split_whole_loads;
use super::switch_on_index::{Indices, switch_on_indices};
use super::variables::*;
use crate::{Options, PassError, Result};
use rustc_hash::FxHashMap;
use spvopt_format::binary::decode_string;
use spvopt_format::{Decoration, Op};
use spvopt_ir::{Annotation, Globals, Marks, Module, Query, Type, Value, ValueMap};

/// The specification's limit on global variables.
const MAX_VARIABLES: u64 = 65_535;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregates {
    Arrays,
    Structs,
    Both,
}

struct Splitter {
    which: Aggregates,
    /// How many bindings each type takes.
    bindings: ValueMap<u64>,
    parts: FxHashMap<(Value, u32), Value>,
    heirs: FxHashMap<Value, Vec<Value>>,
}

pub fn split_descriptors(module: &mut Module, options: &Options, which: Aggregates) -> Result {
    let globals = &module.globals;
    let bindings = measure_types(globals, |ty, known| match globals.ty(ty) {
        Type::Array { element, .. } => u64::saturating_mul(known[element], globals.part_count(ty).unwrap_or(1).into()),
        Type::Struct { members } if !is_buffer(globals, ty) => {
            members.iter().fold(0, |sum: u64, &member| sum.saturating_add(known[member]))
        }
        _ => 1,
    });
    let mut splitter = Splitter { which, bindings, parts: FxHashMap::default(), heirs: FxHashMap::default() };
    let wholes = variables_where(globals, |variable| {
        slot_of(globals, variable).is_some() && splitter.splits(globals, held_type(globals, variable))
    });
    if wholes.is_empty() {
        return Ok(());
    }
    module.edit_each(split_whole_loads);
    if which != Aggregates::Arrays {
        // The members of one element take neighbouring bindings, so no array of descriptors can stand for a member.
        switch_on_indices(module, Indices(&|editor, array, _| is_struct_of_descriptors(editor.globals, array)))?;
    }
    let accesses = Accesses::of(module, &wholes);
    accesses.all.iter().try_for_each(|access| splitter.check(module, access))?;
    for &whole in &wholes {
        let globals = &mut module.globals;
        let count = splitter.bindings[held_type(globals, whole)];
        let first = slot_of(globals, whole).map_or(0, |(_, binding)| u64::from(binding));
        if first.saturating_add(count) > 1 << 32 || options.preserve_bindings && count > MAX_VARIABLES {
            return Err(PassError(format!("{} needs too many bindings", globals.describe(whole))));
        }
        splitter.heirs.insert(whole, Vec::new());
        let mut pending = Vec::from_iter(options.preserve_bindings.then_some(whole));
        while let Some(variable) = pending.pop() {
            let ty = held_type(globals, variable);
            let count = globals.part_count(ty).filter(|_| splitter.splits(globals, ty)).unwrap_or(0);
            pending.extend((0..count).map(|index| splitter.part(globals, whole, variable, index)));
        }
    }

    accesses.rewrite(module, |editor, access| {
        let (mut variable, mut path) = (access.variable, access.path.as_slice());
        while let [index, rest @ ..] = path
            && splitter.splits(editor.globals, held_type(editor.globals, variable))
            && let Some(index) = editor.constant_index(*index)
        {
            (variable, path) = (splitter.part(editor.globals, access.variable, variable, index), rest);
        }
        access.repoint(editor, variable, path);
    });
    retire_variables(module, &splitter.heirs);
    crate::module::remove_dead_types(module, options);
    Ok(())
}

/// Whether a struct holds data rather than descriptors. One with no members holds neither, and takes no binding.
fn is_buffer(globals: &Globals, ty: Value) -> bool {
    let is_number = |&member: &Value| globals.ty(globals.scalar_type(globals.innermost(member))).is_scalar();
    let members = globals.inst(ty).args();
    globals.marks(ty).intersects(Marks::BLOCK | Marks::BUFFER_BLOCK) && !members.is_empty()
        || globals.find_decoration(globals.inst(ty).notes().decorations, Some(0), Decoration::Offset).is_some()
        || !globals.is_resource(ty) && members.iter().any(is_number)
}

/// Whether a type, under any arrays, is a struct that Vulkan cannot bind.
fn is_struct_of_descriptors(globals: &Globals, ty: Value) -> bool {
    let ty = globals.innermost(ty);
    globals.op(ty) == Op::TypeStruct && !is_buffer(globals, ty)
}

impl Splitter {
    fn splits(&self, globals: &Globals, ty: Value) -> bool {
        match globals.ty(ty) {
            Type::Array { .. } => {
                globals.part_count(ty).is_some()
                    && (self.which != Aggregates::Structs || is_struct_of_descriptors(globals, ty))
            }
            Type::Struct { .. } => self.which != Aggregates::Arrays && !is_buffer(globals, ty),
            _ => false,
        }
    }

    fn check(&self, module: &Module, access: &Access) -> Result {
        let body = module.body(access.function);
        let refuse = |why: String| Err(PassError(format!("cannot split {}: {why}", body.describe(access.variable))));
        if !body.is_editable() {
            return refuse("a function with an unknown instruction uses it".into());
        }
        let (mut ty, mut indices) = (held_type(body.globals, access.variable), access.path.iter());
        while self.splits(body.globals, ty) {
            let Some(&index) = indices.next() else {
                return refuse(format!("an {} uses an aggregate of descriptors whole", body.op(access.user)));
            };
            match body.constant_index(index).and_then(|index| body.part_type(ty, index)) {
                Some(part) => ty = part,
                None => return refuse(format!("its index {} is not a constant in range", body.describe(index))),
            }
        }
        Ok(())
    }

    /// The variable for a part of `parent`, which is `whole` or itself a part of it.
    fn part(&mut self, globals: &mut Globals, whole: Value, parent: Value, index: u32) -> Value {
        if let Some(&known) = self.parts.get(&(parent, index)) {
            return known;
        }
        let parent_type = held_type(globals, parent);
        let (ty, notes) = (globals.part_type(parent_type, index), globals.inst(parent_type).notes());
        let ty = ty.expect("the index was checked");
        let (earlier, suffix) = match globals.ty(parent_type) {
            Type::Struct { members } => {
                let name = globals.annotations(notes.names).find(|name| name.member == Some(index));
                let name = name.map_or_else(|| index.to_string(), |name| decode_string(name.literals));
                (members[..index as usize].iter().map(|&member| self.bindings[member]).sum(), format!(".{name}"))
            }
            _ => (self.bindings[ty] * u64::from(index), format!("[{index}]")),
        };
        let part = derive_variable(globals, parent, ty, &suffix);
        let first = slot_of(globals, parent).map_or(0, |(_, binding)| binding);
        redecorate(globals, part, Decoration::Binding, first.wrapping_add(earlier as u32));

        let of_member = globals.annotations(notes.decorations).filter(|entry| entry.member == Some(index));
        let of_member = of_member.filter(|entry| entry.op == Op::MemberDecorate);
        let is_new =
            |entry: &Annotation<'_>| entry.decoration().is_some_and(|kind| globals.decoration(part, kind).is_none());
        for literals in of_member.filter(is_new).map(|entry| entry.literals.to_vec()).collect::<Vec<_>>() {
            let decoration = Annotation { op: Op::Decorate, member: None, args: &[], literals: &literals };
            let notes = globals.with_annotation(globals.inst(part).notes(), decoration);
            globals.set_notes(part, notes);
        }

        if self.splits(globals, ty) {
            self.heirs.insert(part, Vec::new());
        } else {
            self.heirs.entry(whole).or_default().push(part);
        }
        *self.parts.entry((parent, index)).or_insert(part)
    }
}
