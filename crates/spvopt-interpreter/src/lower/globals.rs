//! Types and constants.

use super::control::Usage;
use super::{Lowering, MALFORMED, Meaning, Registers, Setting};
use crate::machine::{Floats, evaluate};
use crate::module::{Module, Variable};
use crate::program::{Refusal, Result, SpecConstant, Step};
use crate::scalar::mask;
use crate::types::{Image, Kind, Sequence, TypeId};
use crate::{Format, Scalar};
use spvopt_format::binary::Instruction;
use spvopt_format::{
    BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, FPEncoding, ImageFormat, Op, Scope, StorageClass,
};

const EMPTY_ARRAY: Refusal = Refusal("an array whose length is not positive");
const MAX_WORKGROUP_SIZE: u64 = 1024;
/// A kernel leaves its workgroup size to the host.
const KERNEL_WORKGROUP_SIZE: [u32; 3] = [4, 1, 1];
/// A quad of fragments, or as many vertices.
const GRAPHICS_INVOCATIONS: [u32; 3] = [4, 1, 1];

impl<'a> Lowering<'a> {
    fn global_instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.module.instructions.iter().copied().take_while(|instruction| instruction.op != Op::Function)
    }

    /// Gives types and constants their meanings, and returns the variables that the entry point may use.
    pub(super) fn globals(&mut self) -> Result<Vec<Instruction<'a>>> {
        let mut variables = Vec::new();
        for instruction in self.global_instructions() {
            self.current = instruction;
            let outcome = match instruction.op {
                Op::TypeForwardPointer => self.forward_pointer(instruction.operands),
                Op::Variable | Op::UntypedVariableKHR => {
                    if self.is_needed(&instruction) {
                        variables.push(instruction);
                    }
                    self.global_variable()
                }
                op if op.is_type() => self.declare_type(),
                op if op.is_constant() || op == Op::Undef => {
                    let setting = self.setting()?;
                    self.declare_constant(setting)
                }
                _ => continue,
            };
            match outcome {
                // This specialization makes the module invalid, whether or not the array is used.
                Err(EMPTY_ARRAY) => return Err(EMPTY_ARRAY),
                Err(refusal) => self.define(Meaning::Refused(refusal))?,
                Ok(()) => {}
            }
            self.evaluate_steps();
            self.spend(0)?;
        }
        Ok(variables)
    }

    /// An output with an initializer is written even if no function mentions it.
    fn is_needed(&self, variable: &Instruction<'_>) -> bool {
        self.usage[variable.line - 1] != Usage::Unused
            || matches!(
                Variable::of(variable),
                Some(Variable { storage: StorageClass::Output, initializer: Some(_), .. })
            )
    }

    /// Runs the steps of a constant at once. One that would be undefined behaviour leaves an undefined value.
    fn evaluate_steps(&mut self) {
        for step in self.program.steps.drain(..) {
            if let Step::Pure(step) = step {
                evaluate(&step, &mut self.program.registers, Floats::default());
            }
        }
        self.program.lines.clear();
        self.program.comparisons.clear();
        self.program.blocks[0].cost = 0;
    }

    fn forward_pointer(&mut self, operands: &[u32]) -> Result<()> {
        let position = operands.first().and_then(|&id| self.module.position(id)).ok_or(MALFORMED)?;
        self.meanings[position] = Meaning::Type(self.types.simple(Kind::Scalar, Scalar::Pointer));
        Ok(())
    }

    fn declare_type(&mut self) -> Result<()> {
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
                    || rows.max(columns) > 64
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

    /// The value that the caller gives the current constant, if any.
    fn setting(&self) -> Result<Option<u64>> {
        let setting = self.decoration(Decoration::SpecId).and_then(|id| self.specialization.get(&id));
        let (Some(setting), Ok(scalar)) = (setting, self.result_scalar()) else { return Ok(None) };
        let bits = match setting {
            Setting::Bits(bits) => Some(*bits),
            Setting::Text(text) => scalar.parse(text),
        };
        bits.map(Some).ok_or(Refusal("a value that does not fit the type of the specialization constant"))
    }

    fn declare_constant(&mut self, setting: Option<u64>) -> Result<()> {
        let default = match (self.current.op, self.current.operands) {
            (Op::ConstantSampler, operands) => operands.iter().fold(0, |key, &word| key << 8 ^ u64::from(word)),
            (Op::ConstantNull, _) => {
                let zeros = Registers::from_elem(self.constant(0), self.result_len()? as usize);
                return self.define_result(&zeros);
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                return self.instruction(Op::CompositeConstruct, parts);
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, part) => {
                return self.instruction(Op::CompositeConstructReplicateEXT, part);
            }
            (Op::SpecConstantOp, &[op, ref operands @ ..]) => return self.instruction(Op(op as u16), operands),
            (Op::Undef, _) => return self.instruction(Op::Undef, &[]),
            _ => literal(&self.current).ok_or(Refusal("a constant that is not modelled"))?,
        };
        let scalar = self.result_scalar()?;
        let bits = setting.unwrap_or(default) & mask(scalar.width());
        if let Some(id) = self.decoration(Decoration::SpecId) {
            self.program.spec_constants.push(SpecConstant { id, scalar, bits });
        }
        let register = self.constant(bits);
        self.define_result(&[register])
    }

    pub(super) fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        self.current.line = 0;
        if matches!(self.entry.model, ExecutionModel::Vertex | ExecutionModel::Fragment) {
            return Ok(GRAPHICS_INVOCATIONS);
        }
        let mut size = KERNEL_WORKGROUP_SIZE.map(u64::from);
        for &(mode, operands) in self.module.modes(self.entry) {
            match (mode, operands) {
                (ExecutionMode::LocalSize, &[x, y, z]) => size = [x, y, z].map(u64::from),
                (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                    size = [self.constant_operand(x)?, self.constant_operand(y)?, self.constant_operand(z)?]
                }
                _ => {}
            }
        }
        let constants = self.global_instructions().filter(|instruction| instruction.op.is_constant());
        let is_size = |&id: &u32| self.module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0);
        if let Some(id) = constants.filter_map(|constant| constant.result).find(is_size) {
            for (extent, register) in size.iter_mut().zip(self.value(id)?.registers()) {
                *extent = self.known(register).unwrap_or(0);
            }
        }
        match size.into_iter().fold(1, u64::saturating_mul) {
            1..=MAX_WORKGROUP_SIZE => Ok(size.map(|extent| extent as u32)),
            _ => Err(Refusal("a workgroup size outside 1 to 1,024")),
        }
    }
}

/// A module's specialization constants, with their defaults.
pub fn spec_constants(module: &Module<'_>) -> Vec<SpecConstant> {
    let spec_constant = |constant: &Instruction<'_>| {
        let bits = literal(constant)?;
        let id = module.decoration(constant.result?, Decoration::SpecId)?;
        let ty = module.definition(constant.result_type?)?;
        let scalar = scalar_type(ty.op, ty.operands).ok()?;
        Some(SpecConstant { id, scalar, bits: bits & mask(scalar.width()) })
    };
    module.instructions.iter().filter_map(spec_constant).collect()
}

fn literal(constant: &Instruction<'_>) -> Option<u64> {
    Some(match (constant.op, constant.operands) {
        (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
        (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
        (Op::Constant | Op::SpecConstant, &[word]) => word.into(),
        (Op::Constant | Op::SpecConstant, &[low, high]) => u64::from(high) << 32 | u64::from(low),
        _ => return None,
    })
}

fn scalar_type(op: Op, operands: &[u32]) -> Result<Scalar> {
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
