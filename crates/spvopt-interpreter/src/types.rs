//! Types, each with two shapes: a flat run of registers, and a layout in memory.

use crate::Scalar;
use crate::address::ELEMENT;
use crate::refusal::{Refusal, Result};
use spvopt_format::{Dim, ImageFormat, StorageClass};

/// Walks over a type recurse, so its depth is bounded. SPIR-V's own limit for structs is 255.
const MAX_DEPTH: u32 = 300;
/// The most parts, at all depths, of a value that is held in registers.
const MAX_PARTS: u64 = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(u32);

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    pub offset: u64,
    /// The number of scalars before it.
    pub start: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence {
    Vector,
    Matrix,
    Array,
    RuntimeArray,
    /// One invocation's share of a matrix that a subgroup holds.
    Cooperative {
        rows: u32,
        columns: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub dim: Dim,
    pub arrayed: bool,
    pub format: ImageFormat,
    pub texel: Scalar,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Scalar,
    Sequence { shape: Sequence, element: TypeId, count: u64, stride: u64 },
    Struct { members: Vec<Member>, is_block: bool },
    Pointer { storage: StorageClass, pointee: TypeId, stride: Option<u64> },
    Image(Image),
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: Kind,
    /// The type of its first scalar.
    pub scalar: Scalar,
    pub scalars: u64,
    pub size: u64,
    pub alignment: u64,
    /// The id that declares it, or 0.
    pub id: u32,
    /// Whether its layout comes from the struct that holds it, and so cannot be told from a pointer's type.
    pub has_member_layout: bool,
    parts: u64,
    depth: u32,
}

/// One scalar of a value in memory.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
}

#[derive(Default)]
pub struct Types(Vec<Type>);

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.0[id.0 as usize]
    }
}

impl std::ops::IndexMut<TypeId> for Types {
    fn index_mut(&mut self, id: TypeId) -> &mut Type {
        &mut self.0[id.0 as usize]
    }
}

impl Types {
    fn add(&mut self, ty: Type) -> TypeId {
        self.0.push(ty);
        TypeId(self.0.len() as u32 - 1)
    }

    fn add_composite(&mut self, ty: Type) -> Result<TypeId> {
        if ty.depth > MAX_DEPTH { Err(Refusal("a type nested more than 300 deep")) } else { Ok(self.add(ty)) }
    }

    /// A type that has no parts.
    pub fn simple(&mut self, kind: Kind, scalar: Scalar) -> TypeId {
        let scalars = u64::from(!matches!(kind, Kind::Void));
        let size = scalar.bytes() as u64;
        self.add(Type {
            kind,
            scalar,
            scalars,
            size,
            alignment: size,
            id: 0,
            has_member_layout: false,
            parts: 1,
            depth: 0,
        })
    }

    /// Without a stride, the layout is that of OpenCL C.
    pub fn sequence(&mut self, shape: Sequence, element: TypeId, count: u64, stride: Option<u64>) -> Result<TypeId> {
        let inner = &self[element];
        let stride = stride.unwrap_or(inner.size);
        let padded = if shape == Sequence::Vector && count == 3 { 4 } else { count };
        let size = stride.saturating_mul(padded);
        self.add_composite(Type {
            kind: Kind::Sequence { shape, element, count, stride },
            scalar: inner.scalar,
            scalars: inner.scalars.saturating_mul(count),
            size,
            alignment: if shape == Sequence::Vector { size.max(1) } else { inner.alignment },
            id: 0,
            has_member_layout: false,
            parts: inner.parts.saturating_mul(count).saturating_add(1),
            depth: inner.depth + 1,
        })
    }

    /// A struct of members that may each have a stated offset.
    pub fn structure(&mut self, fields: &[(TypeId, Option<u64>)], is_block: bool, packed: bool) -> Result<TypeId> {
        let align = |offset: u64, alignment| offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        let (mut size, mut alignment, mut scalars, mut parts, mut depth) = (0, 1, 0u64, 1u64, 0);
        let mut members = Vec::with_capacity(fields.len());
        for &(ty, offset) in fields {
            let inner = &self[ty];
            let own_alignment = if packed { 1 } else { inner.alignment };
            let offset = offset.unwrap_or(align(size, own_alignment));
            members.push(Member { ty, offset, start: scalars });
            size = size.max(offset.saturating_add(inner.size));
            alignment = alignment.max(own_alignment);
            scalars = scalars.saturating_add(inner.scalars);
            parts = parts.saturating_add(inner.parts);
            depth = depth.max(inner.depth + 1);
        }
        let scalar = members.first().map_or(Scalar::Bool, |first| self[first.ty].scalar);
        let (kind, size) = (Kind::Struct { members, is_block }, align(size, alignment));
        self.add_composite(Type {
            kind,
            scalar,
            scalars,
            size,
            alignment,
            id: 0,
            has_member_layout: false,
            parts,
            depth,
        })
    }

    /// A matrix, or an array of them, as a struct member's decorations lay it out.
    pub fn with_matrix_layout(&mut self, ty: TypeId, matrix_stride: u64, row_major: bool) -> Result<TypeId> {
        let Kind::Sequence { shape, element, count, stride } = self[ty].kind else { return Ok(ty) };
        let (element, stride) = match shape {
            Sequence::Vector if row_major => (element, matrix_stride),
            Sequence::Vector => return Ok(ty),
            Sequence::Matrix => {
                let column_stride = if row_major { self[ty].scalar.bytes() as u64 } else { matrix_stride };
                (self.with_matrix_layout(element, matrix_stride, row_major)?, column_stride)
            }
            _ => (self.with_matrix_layout(element, matrix_stride, row_major)?, stride),
        };
        let laid_out = self.sequence(shape, element, count, Some(stride))?;
        self[laid_out].has_member_layout = true;
        if shape == Sequence::Matrix && row_major {
            self[laid_out].size = self[element].size;
        }
        Ok(laid_out)
    }

    /// If this is an array of descriptors, the same with each one in an element of its own.
    pub fn as_descriptors(&mut self, ty: TypeId) -> Result<TypeId> {
        let Kind::Sequence { shape, element, count, .. } = self[ty].kind else { return Ok(ty) };
        let spread = self.as_descriptors(element)?;
        match self[element].kind {
            _ if spread != element => self.sequence(shape, spread, count, None),
            Kind::Struct { is_block: true, .. } => self.sequence(shape, element, count, Some(ELEMENT)),
            _ if self[element].scalar == Scalar::Handle => self.sequence(shape, element, count, Some(ELEMENT)),
            _ => Ok(ty),
        }
    }

    /// The number of registers that a value of this type takes.
    pub fn registers(&self, ty: TypeId) -> Result<u32> {
        if self[ty].parts > MAX_PARTS {
            Err(Refusal("a value of more than 262,144 parts"))
        } else {
            Ok(self[ty].scalars as u32)
        }
    }

    /// The effort of walking over a value of this type.
    pub fn parts(&self, ty: TypeId) -> u64 {
        self[ty].parts
    }

    /// The effort of deriving another layout from this type.
    pub fn relayout_effort(&self, ty: TypeId) -> u64 {
        8 * u64::from(self[ty].depth)
    }

    /// A member or an element, if it exists.
    pub fn part(&self, ty: TypeId, index: u64) -> Option<Member> {
        match self[ty].kind {
            Kind::Struct { ref members, .. } => members.get(usize::try_from(index).ok()?).copied(),
            Kind::Sequence { element, count, stride, .. } if index < count => Some(Member {
                ty: element,
                offset: index.saturating_mul(stride),
                start: index.saturating_mul(self[element].scalars),
            }),
            _ => None,
        }
    }

    pub fn leaves(&self, ty: TypeId) -> Result<Vec<Leaf>> {
        let mut leaves = Vec::with_capacity(self.registers(ty)? as usize);
        self.collect_leaves(ty, 0, &mut leaves);
        Ok(leaves)
    }

    fn collect_leaves(&self, ty: TypeId, offset: u64, leaves: &mut Vec<Leaf>) {
        match self[ty].kind {
            Kind::Void => {}
            Kind::Struct { .. } | Kind::Sequence { .. } => {
                for part in (0..).map_while(|index| self.part(ty, index)) {
                    self.collect_leaves(part.ty, offset.saturating_add(part.offset), leaves);
                }
            }
            _ => leaves.push(Leaf { offset, scalar: self[ty].scalar }),
        }
    }
}
