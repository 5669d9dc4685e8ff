//! What a type is or holds at any depth, without following pointers, as far as the rules need to know.

use spvopt_format::{FPEncoding, Op, StorageClass};
use spvopt_ir::{Globals, Inst, Marks, Query, Type, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Holdings: u16 {
        /// A struct that is a `Block` or a `BufferBlock`.
        const BLOCK = 1;
        const MATRIX = 1 << 1;
        /// What a descriptor heap can hold.
        const DESCRIPTOR = 1 << 2;
        /// A float of four or six bits.
        const SUB_BYTE = 1 << 3;
        /// One of the formats of OCP Microscaling.
        const MICROSCALING = 1 << 4;
        const COOPERATIVE_MATRIX = 1 << 5;
        /// A vector whose count is an id.
        const COUNTED_VECTOR = 1 << 6;
        const SPECIALIZABLE_VECTOR = 1 << 7;
        /// A vector of more than four components.
        const LONG_VECTOR = 1 << 8;
        /// A pointer into `PhysicalStorageBuffer`.
        const ADDRESS = 1 << 9;
        const BUFFER_POINTER = 1 << 10;
        const WORKGROUP_POINTER = 1 << 11;
        const OTHER_POINTER = 1 << 12;
        /// A type without a null value.
        const NEVER_NULL = 1 << 13;
        /// A pointer that is logical in a shader.
        const POINTER = Self::BUFFER_POINTER.bits() | Self::WORKGROUP_POINTER.bits() | Self::OTHER_POINTER.bits();
    }
}

impl Holdings {
    /// `of_earlier` answers for the types that are declared before this one.
    pub fn of(globals: &Globals, declaration: Inst<'_>, of_earlier: impl Fn(Value) -> Self) -> Self {
        let part = |ty: Value| match ty < declaration.value() {
            true => of_earlier(ty),
            false => Self::of_pointer(globals.ty(ty)),
        };
        let when = |holds: bool, flag: Self| if holds { flag } else { Self::empty() };
        match (Type::of(declaration), declaration.args()) {
            (Type::Float { width, encoding: Some(encoding) }, _) => {
                let is_microscaling = (FPEncoding::Float6E2M3EXT..=FPEncoding::MXInt8EXT).contains(&encoding);
                when(is_microscaling, Self::MICROSCALING) | when(width < 8, Self::SUB_BYTE)
            }
            (Type::Vector { component, count }, _) => part(component) | when(count > 4, Self::LONG_VECTOR),
            (Type::Matrix { column, .. }, _) => part(column) | Self::MATRIX,
            (Type::Array { element, .. }, _) => part(element),
            (Type::RuntimeArray { element }, _) => part(element) | Self::NEVER_NULL,
            (Type::Struct { members }, _) => {
                let is_block = globals.marks(declaration.value()).intersects(Marks::BLOCK | Marks::BUFFER_BLOCK);
                members.iter().copied().map(part).collect::<Self>() | when(is_block, Self::BLOCK)
            }
            (Type::Cooperative { component }, &[_, count]) => {
                let count = globals.scalar(count);
                part(component)
                    | Self::COUNTED_VECTOR
                    | when(count.is_none(), Self::SPECIALIZABLE_VECTOR)
                    | when(count > Some(4), Self::LONG_VECTOR)
            }
            (Type::Cooperative { component }, _) => part(component) | Self::COOPERATIVE_MATRIX,
            (pointer @ Type::Pointer { .. }, _) => Self::of_pointer(pointer),
            (_, operands) => match declaration.op() {
                Op::TypeTensorARM => Self::DESCRIPTOR | when(operands.len() < 3, Self::NEVER_NULL),
                Op::TypeImage | Op::TypeSampler | Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => {
                    Self::DESCRIPTOR | Self::NEVER_NULL
                }
                Op::TypeVoid | Op::TypeFunction | Op::TypeSampledImage | Op::TypeRayQueryKHR => Self::NEVER_NULL,
                Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => Self::NEVER_NULL,
                _ => Self::empty(),
            },
        }
    }

    fn of_pointer(ty: Type<'_>) -> Self {
        match ty {
            Type::Pointer { storage: StorageClass::PhysicalStorageBuffer, .. } => Self::ADDRESS | Self::NEVER_NULL,
            Type::Pointer { storage: StorageClass::StorageBuffer, .. } => Self::BUFFER_POINTER,
            Type::Pointer { storage: StorageClass::Workgroup, .. } => Self::WORKGROUP_POINTER,
            Type::Pointer { .. } => Self::OTHER_POINTER,
            _ => Self::empty(),
        }
    }
}
