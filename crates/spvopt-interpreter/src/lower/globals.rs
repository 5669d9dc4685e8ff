//! The walk over the declarations, and the values of constants under one specialization.

use super::control::Usage;
use super::types::{EMPTY_ARRAY, scalar_type};
use super::{Lowering, Meaning, Registers, Setting};
use crate::machine::{Floats, evaluate};
use crate::module::{Module, Variable};
use crate::program::{SpecConstant, Step};
use crate::refusal::{Refusal, Result};
use crate::scalar::mask;
use rustc_hash::FxHashSet;
use spvopt_format::binary::Instruction;
use spvopt_format::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

const MAX_WORKGROUP_SIZE: u64 = 1024;
/// A kernel leaves its workgroup size to the host.
const KERNEL_WORKGROUP_SIZE: [u32; 3] = [4, 1, 1];
/// A quad of fragments, or as many vertices.
const GRAPHICS_INVOCATIONS: [u32; 3] = [4, 1, 1];

impl<'a> Lowering<'a> {
    /// Gives types and constants their meanings, and returns the variables that the entry point may use.
    pub(super) fn globals(&mut self) -> Result<Vec<Instruction<'a>>> {
        let mut variables = Vec::new();
        let (mentioned, listed) = (self.module.used_by(self.entry), self.entry.interface.iter().copied().collect());
        for instruction in self.module.globals() {
            self.current = instruction;
            let outcome = match instruction.op {
                Op::TypeForwardPointer => self.forward_pointer(instruction.operands),
                Op::Variable | Op::UntypedVariableKHR => {
                    if self.is_needed(&instruction, &mentioned, &listed) {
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

    /// Another entry point's inputs and outputs may have the same locations, so for those a guess will not do. An output
    /// with an initializer is written even if no function mentions it.
    fn is_needed(&self, variable: &Instruction<'_>, mentioned: &FxHashSet<u32>, listed: &FxHashSet<u32>) -> bool {
        let is_in = |ids: &FxHashSet<u32>| variable.result.is_some_and(|id| ids.contains(&id));
        match Variable::of(variable) {
            Some(Variable { storage: StorageClass::Output, initializer: Some(_), .. }) if is_in(listed) => true,
            Some(Variable { storage: StorageClass::Input | StorageClass::Output, .. }) => is_in(mentioned),
            _ => self.usage[variable.line - 1] != Usage::Unused,
        }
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
            self.program.spec_constants.push(SpecConstant { id, line: self.current.line as u32, scalar, bits });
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
        let constants = self.module.globals().filter(|instruction| instruction.op.is_constant());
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
        Some(SpecConstant { id, line: constant.line as u32, scalar, bits: bits & mask(scalar.width()) })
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
