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
    #[inline]
    pub fn of(inst: Inst<'a>) -> Self {
        match inst.op() {
            Op::TypeVoid => Self::Void,
            Op::TypeBool => Self::Bool,
            Op::TypeSampler => Self::Sampler,
            op => match (op, inst.args(), inst.literals()) {
                (Op::TypeInt, _, &[width, signed]) => Self::Int { width, signed: signed != 0 },
                (Op::TypeFloat, _, &[width, ref encoding @ ..]) => {
                    Self::Float { width, encoding: encoding.first().copied().map(FPEncoding) }
                }
                (Op::TypeVector, &[component], &[count]) => Self::Vector { component, count },
                (Op::TypeMatrix, &[column], &[count]) => Self::Matrix { column, count },
                (Op::TypeArray, &[element, length], _) => Self::Array { element, length },
                (Op::TypeRuntimeArray, &[element], _) => Self::RuntimeArray { element },
                (Op::TypeStruct, members, _) => Self::Struct { members },
                (Op::TypePointer | Op::TypeUntypedPointerKHR, pointee, &[storage, ..]) => {
                    Self::Pointer { storage: StorageClass(storage), pointee: pointee.first().copied() }
                }
                (Op::TypeFunction, &[result, ref parameters @ ..], _) => Self::Function { result, parameters },
                (Op::TypeImage, &[sampled_type], &[dim, depth, arrayed, multisampled, sampled, format, ..]) => {
                    Self::Image { sampled_type, dim, depth, arrayed, multisampled, sampled, format }
                }
                (Op::TypeSampledImage, &[image], _) => Self::SampledImage { image },
                (
                    Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT,
                    &[component, ..],
                    _,
                ) => Self::Cooperative { component },
                _ => Self::Other,
            },
        }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Bool | Self::Int { .. } | Self::Float { .. })
    }

    /// The width of an integer or a float.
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
