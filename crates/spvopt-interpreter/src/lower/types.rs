//! Type declarations.

use super::{Lowering, MALFORMED, Meaning};
use crate::refusal::{Refusal, Result};
use crate::types::{Image, Kind, Sequence, TypeId};
use crate::{Format, Scalar};
use spvopt_format::{Decoration, Dim, FPEncoding, ImageFormat, Op, Scope, StorageClass};

pub(super) const EMPTY_ARRAY: Refusal = Refusal("an array whose length is not positive");
/// The most rows or columns of a cooperative matrix.
const MAX_COOPERATIVE_SIDE: u64 = 64;

impl Lowering<'_> {
    pub(super) fn forward_pointer(&mut self, operands: &[u32]) -> Result<()> {
        let position = operands.first().and_then(|&id| self.module.position(id)).ok_or(MALFORMED)?;
        self.meanings[position] = Meaning::Type(self.types.simple(Kind::Scalar, Scalar::Pointer));
        Ok(())
    }

    pub(super) fn declare_type(&mut self) -> Result<()> {
        let stride = self.decoration(Decoration::ArrayStride).map(u64::from);
        let ty = match (self.current.op, self.current.operands) {
            (Op::TypeVoid | Op::TypeFunction, _) => self.types.simple(Kind::Void, Scalar::Bool),
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat, operands) => {
                self.types.simple(Kind::Scalar, scalar_type(self.current.op, operands)?)
            }
            (Op::TypeVector, &[element, count @ 1..=16]) => {
                self.sequence(Sequence::Vector, element, count.into(), None)?
            }
            (Op::TypeVectorIdEXT, &[element, count]) => {
                self.sequence(Sequence::Vector, element, self.length(count)?, None)?
            }
            (Op::TypeMatrix, &[column, count @ 1..=4]) => {
                self.sequence(Sequence::Matrix, column, count.into(), None)?
            }
            (Op::TypeArray, &[element, length]) => {
                self.sequence(Sequence::Array, element, self.length(length)?, stride)?
            }
            (Op::TypeRuntimeArray, &[element]) => self.sequence(Sequence::RuntimeArray, element, 0, stride)?,
            (Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, _use]) => {
                let (rows, columns) = (self.length(rows)?, self.length(columns)?);
                let share = rows * columns / u64::from(self.program.subgroup_size);
                if self.constant_operand(scope)? != Scope::Subgroup.0.into()
                    || share * u64::from(self.program.subgroup_size) != rows * columns
                    || rows.max(columns) > MAX_COOPERATIVE_SIDE
                {
                    return Err(Refusal("a cooperative matrix of a scope or size that is not modelled"));
                }
                self.sequence(
                    Sequence::Cooperative { rows: rows as u32, columns: columns as u32 },
                    element,
                    share,
                    None,
                )?
            }
            (Op::TypeStruct, members) => self.structure(members)?,
            (Op::TypePointer, &[storage, pointee]) => self.pointer(StorageClass(storage), pointee, stride)?,
            (Op::TypeUntypedPointerKHR, &[storage]) => {
                let pointee = self.types.simple(Kind::Void, Scalar::Bool);
                self.types.simple(Kind::Pointer { storage: StorageClass(storage), pointee, stride }, Scalar::Pointer)
            }
            (Op::TypeImage, &[texel, dim, _depth, arrayed, _multisampled, _sampled, format, ..]) => {
                let texel = self.types[self.ty(texel)?].scalar;
                let image = Image { dim: Dim(dim), arrayed: arrayed != 0, format: ImageFormat(format), texel };
                self.types.simple(Kind::Image(image), Scalar::Handle)
            }
            (Op::TypeSampledImage, &[image]) => {
                let sampler = self.types.simple(Kind::Scalar, Scalar::Handle);
                self.types.structure(&[(self.ty(image)?, None), (sampler, None)], false, false)?
            }
            (Op::TypeSampler | Op::TypeAccelerationStructureKHR | Op::TypeOpaque | Op::TypeEvent, _) => {
                self.types.simple(Kind::Scalar, Scalar::Handle)
            }
            _ => return Err(Refusal("a type that is not modelled")),
        };
        self.types[ty].id = self.current.result.unwrap_or(0);
        self.define(Meaning::Type(ty))
    }

    fn length(&self, id: u32) -> Result<u64> {
        let length = self.constant_operand(id)?;
        if (1..1 << 31).contains(&length) { Ok(length) } else { Err(EMPTY_ARRAY) }
    }

    fn sequence(&mut self, shape: Sequence, element: u32, count: u64, stride: Option<u64>) -> Result<TypeId> {
        self.types.sequence(shape, self.ty(element)?, count, stride)
    }

    fn structure(&mut self, members: &[u32]) -> Result<TypeId> {
        let (module, id) = (self.module, self.current.result.ok_or(MALFORMED)?);
        let mut fields = Vec::with_capacity(members.len());
        for (index, &member) in (0..).zip(members) {
            let decoration = |kind| module.member_decoration(id, index, kind).map(u64::from);
            let mut ty = self.ty(member)?;
            if let Some(stride) = decoration(Decoration::MatrixStride) {
                self.spend(self.types.relayout_effort(ty))?;
                ty = self.types.with_matrix_layout(ty, stride, decoration(Decoration::RowMajor).is_some())?;
            }
            fields.push((ty, decoration(Decoration::Offset)));
        }
        let is_block = self.decoration(Decoration::Block).or(self.decoration(Decoration::BufferBlock)).is_some();
        self.types.structure(&fields, is_block, self.decoration(Decoration::CPacked).is_some())
    }

    /// A type as it lies in a storage class.
    pub(super) fn stored_type(&mut self, storage: StorageClass, ty: u32) -> Result<TypeId> {
        let ty = self.ty(ty)?;
        match storage {
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                self.spend(self.types.relayout_effort(ty))?;
                self.types.as_descriptors(ty)
            }
            _ => Ok(ty),
        }
    }

    fn pointer(&mut self, storage: StorageClass, pointee: u32, stride: Option<u64>) -> Result<TypeId> {
        let pointee = self.stored_type(storage, pointee)?;
        let kind = Kind::Pointer { storage, pointee, stride };
        Ok(match self.meanings[self.current.line - 1] {
            Meaning::Type(forward) => {
                self.types[forward].kind = kind;
                forward
            }
            _ => self.types.simple(kind, Scalar::Pointer),
        })
    }
}

pub(super) fn scalar_type(op: Op, operands: &[u32]) -> Result<Scalar> {
    Ok(match (op, operands) {
        (Op::TypeBool, _) => Scalar::Bool,
        (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), 0]) => Scalar::Unsigned(width as u8),
        (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), _]) => Scalar::Signed(width as u8),
        (Op::TypeFloat, [16]) => Scalar::Float(Format::Half),
        (Op::TypeFloat, [32]) => Scalar::Float(Format::Single),
        (Op::TypeFloat, [64]) => Scalar::Float(Format::Double),
        (Op::TypeFloat, &[16, encoding]) if FPEncoding(encoding) == FPEncoding::BFloat16KHR => {
            Scalar::Float(Format::BFloat)
        }
        _ => return Err(Refusal("a number of a width or encoding that is not modelled")),
    })
}
