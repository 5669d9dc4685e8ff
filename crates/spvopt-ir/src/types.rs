//! Types: a view of each declaration, a summary of what it holds, and ways to ask for one.

use crate::{Globals, Inst, Query, Value};
use spvopt_format::{FPEncoding, Op, StorageClass};

/// A type declaration with its operands named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// An IEEE 754 binary format unless it has an encoding.
    Float {
        width: u32,
        encoding: Option<FPEncoding>,
    },
    Vector {
        component: Value,
        count: u32,
    },
    Matrix {
        column: Value,
        count: u32,
    },
    Array {
        element: Value,
        length: Value,
    },
    RuntimeArray {
        element: Value,
    },
    Struct {
        members: &'a [Value],
    },
    /// An untyped pointer has no pointee.
    Pointer {
        storage: StorageClass,
        pointee: Option<Value>,
    },
    Function {
        result: Value,
        parameters: &'a [Value],
    },
    Image {
        sampled_type: Value,
        dim: u32,
        depth: u32,
        arrayed: u32,
        multisampled: u32,
        sampled: u32,
        format: u32,
    },
    Sampler,
    SampledImage {
        image: Value,
    },
    /// A cooperative matrix or vector, whose components are spread over invocations or counted by a constant.
    Cooperative {
        component: Value,
    },
    /// Any other type, or something that is not a type.
    Other,
}

impl<'a> Type<'a> {
    /// Inlined, a caller's match on the result becomes a test of the opcode.
    #[inline(always)]
    pub fn of(inst: Inst<'a>) -> Self {
        Self::named(inst).unwrap_or(Self::Other)
    }

    #[inline(always)]
    fn named(inst: Inst<'a>) -> Option<Self> {
        let (word, arg) =
            (|index: usize| inst.literals().get(index).copied(), |index: usize| inst.args().get(index).copied());
        Some(match inst.op() {
            Op::TypeVoid => Self::Void,
            Op::TypeBool => Self::Bool,
            Op::TypeInt => Self::Int { width: word(0)?, signed: word(1)? != 0 },
            Op::TypeFloat => Self::Float { width: word(0)?, encoding: word(1).map(FPEncoding) },
            Op::TypeVector => Self::Vector { component: arg(0)?, count: word(0)? },
            Op::TypeMatrix => Self::Matrix { column: arg(0)?, count: word(0)? },
            Op::TypeArray => Self::Array { element: arg(0)?, length: arg(1)? },
            Op::TypeRuntimeArray => Self::RuntimeArray { element: arg(0)? },
            Op::TypeStruct => Self::Struct { members: inst.args() },
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Self::Pointer { storage: StorageClass(word(0)?), pointee: arg(0) }
            }
            Op::TypeFunction => Self::Function { result: arg(0)?, parameters: inst.args().get(1..)? },
            Op::TypeImage => {
                let &[dim, depth, arrayed, multisampled, sampled, format] = inst.literals().first_chunk()?;
                Self::Image { sampled_type: arg(0)?, dim, depth, arrayed, multisampled, sampled, format }
            }
            Op::TypeSampler => Self::Sampler,
            Op::TypeSampledImage => Self::SampledImage { image: arg(0)? },
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT => {
                Self::Cooperative { component: arg(0)? }
            }
            _ => Self::Other,
        })
    }

    #[inline]
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Bool | Self::Int { .. } | Self::Float { .. })
    }

    /// The width of an integer or a float.
    #[inline]
    pub fn width(self) -> Option<u32> {
        match self {
            Self::Int { width, .. } | Self::Float { width, .. } => Some(width),
            _ => None,
        }
    }
}

bitflags::bitflags! {
    /// What a type is or holds, at any depth, without following pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u16 {
        /// An image, a sampler or a sampled image.
        const HANDLE = 1;
        /// Any other type whose values cannot be computed with, such as a ray query.
        const OPAQUE = 1 << 1;
        /// A pointer outside `PhysicalStorageBuffer`.
        const POINTER = 1 << 2;
        const PHYSICAL_POINTER = 1 << 3;
        const INT8 = 1 << 4;
        const INT16 = 1 << 5;
        const HALF = 1 << 6;
        const RUNTIME_ARRAY = 1 << 7;
        const COOPERATIVE = 1 << 8;
        const BOOL = 1 << 9;
        /// A float with an encoding, such as bfloat16.
        const ENCODED_FLOAT = 1 << 10;
    }
}

impl Contents {
    pub(crate) fn of(globals: &Globals, declaration: Inst<'_>) -> Self {
        let part = |ty: Value| globals.contents(ty);
        match Type::of(declaration) {
            Type::Bool => Self::BOOL,
            Type::Int { width: 8, .. } => Self::INT8,
            Type::Int { width: 16, .. } => Self::INT16,
            Type::Float { encoding: Some(_), .. } => Self::ENCODED_FLOAT,
            Type::Float { width: 16, .. } => Self::HALF,
            Type::Void | Type::Int { .. } | Type::Float { .. } | Type::Function { .. } => Self::empty(),
            Type::Vector { component: element, .. }
            | Type::Matrix { column: element, .. }
            | Type::Array { element, .. } => part(element),
            Type::RuntimeArray { element } => part(element) | Self::RUNTIME_ARRAY,
            Type::Cooperative { component } => part(component) | Self::COOPERATIVE,
            Type::Struct { members } => members.iter().copied().map(part).collect(),
            Type::Pointer { storage: StorageClass::PhysicalStorageBuffer, .. } => Self::PHYSICAL_POINTER,
            Type::Pointer { .. } => Self::POINTER,
            Type::Image { .. } | Type::Sampler | Type::SampledImage { .. } => Self::HANDLE,
            Type::Other if matches!(declaration.op(), Op::TypeTensorLayoutNV | Op::TypeTensorViewNV) => {
                Self::COOPERATIVE
            }
            Type::Other => Self::OPAQUE,
        }
    }
}

impl Globals {
    pub fn void_type(&mut self) -> Value {
        self.intern(Op::TypeVoid, None, &[], &[])
    }

    pub fn bool_type(&mut self) -> Value {
        self.intern(Op::TypeBool, None, &[], &[])
    }

    pub fn int_type(&mut self, width: u32, signed: bool) -> Value {
        self.intern(Op::TypeInt, None, &[], &[width, signed.into()])
    }

    pub fn float_type(&mut self, width: u32) -> Value {
        self.intern(Op::TypeFloat, None, &[], &[width])
    }

    /// A vector of `count` components, or the scalar itself for a count of one.
    pub fn vector_type(&mut self, component: Value, count: u32) -> Value {
        if count == 1 { component } else { self.intern(Op::TypeVector, None, &[component], &[count]) }
    }

    pub fn pointer_type(&mut self, storage: StorageClass, pointee: Value) -> Value {
        self.intern(Op::TypePointer, None, &[pointee], &[storage.0])
    }

    pub fn function_type(&mut self, result: Value, parameters: &[Value]) -> Value {
        self.intern(Op::TypeFunction, None, &[&[result], parameters].concat(), &[])
    }
}
