//! Lowers one entry point to a [`Program`].
//!
//! Each instruction becomes a list of registers, one for each scalar of its result, and the steps that fill them. One
//! that cannot be lowered becomes a step that stops the run, so it only matters if it is reached.

mod arithmetic;
mod atomics;
mod collective;
mod composite;
mod control;
mod cooperative;
mod emit;
mod geometry;
mod globals;
mod glsl;
mod image;
mod interface;
mod lanes;
mod memory;
mod opencl;
mod stand_ins;
mod types;

use crate::address::Regions;
use crate::module::{EntryPoint, Module};
use crate::program::{Block, BlockId, Program, Register, Step};
use crate::refusal::{Refusal, Result};
use crate::scalar::Cell;
use crate::types::{Kind, TypeId, Types};
use crate::{Error, Format, Scalar};
pub use globals::spec_constants;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spvopt_format::binary::Instruction;
use spvopt_format::{Class, ExecutionModel, ExtSet, Glsl, Op, OpenCl};
use std::collections::BTreeMap;

/// The most registers, steps and parts of types that lowering may go through.
const MAX_EFFORT: u64 = 1 << 24;
const INSTRUCTION_EFFORT: u64 = 24;
const MALFORMED: Refusal = Refusal("operands of the wrong number or type");
const NOT_MODELLED: Refusal = Refusal("an instruction that is not modelled");
const TOO_LARGE: Refusal = Refusal("a program too large to run");

type Registers = SmallVec<[Register; 4]>;

/// The value that a specialization constant is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Bits(u64),
    /// A number, `true` or `false`, to be read as the constant's type requires.
    Text(String),
}

/// Settings by `SpecId`.
pub type Specialization = BTreeMap<u32, Setting>;

pub struct Request<'a> {
    pub module: &'a Module<'a>,
    pub entry: &'a EntryPoint,
    pub specialization: &'a Specialization,
    pub subgroup_size: u32,
}

#[derive(Clone, Copy, Debug)]
struct Value {
    ty: TypeId,
    /// The type of its first scalar.
    scalar: Scalar,
    first: Register,
    len: u32,
    /// What a pointer points to, where the pointer's type does not tell the layout.
    pointee: Option<TypeId>,
    /// Whether a pointer is into a variable or a member that is `Volatile`.
    is_volatile: bool,
}

impl Value {
    fn registers(self) -> std::ops::Range<Register> {
        self.first..self.first + self.len
    }

    fn single(self) -> Result<Register> {
        if self.len == 1 { Ok(self.first) } else { Err(MALFORMED) }
    }

    fn format(self) -> Result<Format> {
        if let Scalar::Float(format) = self.scalar { Ok(format) } else { Err(MALFORMED) }
    }
}

/// What an id has become.
#[derive(Clone, Copy, Debug)]
enum Meaning {
    Refused(Refusal),
    Type(TypeId),
    Value(Value),
    /// A variable that is only loaded and stored whole, and so lives in registers.
    Local(Value),
    Block(BlockId),
    Function(u32),
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    entry: &'a EntryPoint,
    specialization: &'a Specialization,
    regions: &'a mut Regions,
    program: Program,
    types: Types,
    /// By the position of the defining instruction, like `usage`.
    meanings: Vec<Meaning>,
    usage: Vec<control::Usage>,
    functions: Vec<control::Function>,
    constants: FxHashMap<u64, Register>,
    float_defaults: [crate::program::FloatMode; 4],
    current: Instruction<'a>,
    block: BlockId,
    workgroup_bytes: u64,
    has_descriptor_arrays: bool,
    effort: u64,
}

/// Adds the work that it did to `effort`, in about the units of fuel, whether or not it succeeds.
pub fn lower(request: &Request<'_>, regions: &mut Regions, effort: &mut u64) -> Result<Program, Error> {
    let &Request { module, entry, specialization, subgroup_size } = request;
    use ExecutionModel as Model;
    if !matches!(entry.model, Model::GLCompute | Model::Vertex | Model::Fragment | Model::Kernel) {
        return Err(Error::Unsupported(format!("{} entry points are not modelled", entry.model)));
    }
    let mut lowering = Lowering {
        module,
        entry,
        specialization,
        regions,
        program: Program { model: entry.model, subgroup_size, blocks: vec![Block::default()], ..Program::default() },
        types: Types::default(),
        meanings: vec![Meaning::Refused(Refusal("an id used before it is defined")); module.instructions.len()],
        usage: vec![control::Usage::Unused; module.instructions.len()],
        functions: Vec::new(),
        constants: FxHashMap::default(),
        float_defaults: emit::float_defaults(module, entry),
        current: Instruction { op: Op::Nop, result_type: None, result: None, operands: &[], line: 0 },
        block: 0,
        workgroup_bytes: 0,
        has_descriptor_arrays: false,
        effort: 0,
    };
    let outcome = lowering.entry_point();
    // Most failures come early, from a specialization that makes a type invalid.
    let share = if outcome.is_ok() { INSTRUCTION_EFFORT } else { INSTRUCTION_EFFORT / 4 };
    *effort += share * module.instructions.len() as u64 + lowering.total_effort().min(MAX_EFFORT);
    match outcome {
        Ok(()) => Ok(lowering.program),
        Err(Refusal(what)) => {
            Err(Error::Unsupported(format!("{what} at {}", module.describe(lowering.current.line as u32))))
        }
    }
}

impl<'a> Lowering<'a> {
    fn entry_point(&mut self) -> Result<()> {
        let bodies = self.reachable_functions()?;
        let variables = self.globals()?;
        self.program.workgroup_size = self.workgroup_size()?;
        bodies.iter().try_for_each(|body| self.declare_function(body))?;
        self.wrapper(&variables)?;
        bodies.iter().try_for_each(|body| self.function(body))
    }

    /// Lowers an instruction that is neither a phi nor a terminator.
    fn instruction(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        self.require_uniform_descriptors(op, operands)?;
        let registers = match (op, operands) {
            (Op::Variable | Op::UntypedVariableKHR, _) => return self.local_variable(),
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => self.call(callee, arguments)?,
            (Op::Undef, _) => self.fresh(self.result_type()?)?.registers().collect(),
            (Op::CopyObject | Op::ExpectKHR, &[source, ..]) => {
                let copy = Value { ty: self.result_type()?, ..self.value(source)? };
                return self.define(Meaning::Value(copy));
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                return self.access_chain(self.value(base)?, None, indices);
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, element, ref indices @ ..]) => {
                return self.access_chain(self.value(base)?, Some(element), indices);
            }
            (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, &[ty, base, ref indices @ ..]) => {
                let base = self.viewed_as(base, ty)?;
                return self.access_chain(base, None, indices);
            }
            (
                Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR,
                &[ty, base, element, ref indices @ ..],
            ) => {
                let base = self.viewed_as(base, ty)?;
                return self.access_chain(base, Some(element), indices);
            }
            (Op::ExtInst, &[set, number, ref operands @ ..]) => match self.module.ext_set(set) {
                ExtSet::Glsl => self.glsl(Glsl(number), operands)?,
                ExtSet::OpenCl => self.opencl(OpenCl(number), operands)?,
                ExtSet::AmdTrinaryMinMax => self.trinary(number, operands)?,
                _ => return Err(NOT_MODELLED),
            },
            (Op::AssumeTrueKHR, &[condition]) => {
                let holds = self.value(condition)?.single()?;
                let fails = self.not(holds);
                self.guarded(fails, |this| this.emit(Step::Unreachable));
                Registers::new()
            }
            (Op::DemoteToHelperInvocation, _) => {
                self.emit(Step::Demote);
                Registers::new()
            }
            (Op::IsHelperInvocationEXT, _) => smallvec![self.built_in(spvopt_format::BuiltIn::HelperInvocation, 0)],
            (Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT, _) => Registers::new(),
            (Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR, _)
            | (Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixLengthKHR, _) => self.cooperative(op, operands)?,
            (Op::ImageTexelPointer, _) => self.image(op, operands)?,
            _ => match op.class() {
                Class::Memory => self.memory(op, operands)?,
                Class::Atomic => self.atomic(op, operands)?,
                Class::Composite => self.composite(op, operands)?,
                Class::Conversion => self.conversion(op, operands)?,
                Class::Arithmetic | Class::Bit | Class::RelationalAndLogical => self.arithmetic(op, operands)?,
                Class::Image => self.image(op, operands)?,
                Class::Derivative => self.derivative(op, operands)?,
                Class::Barrier | Class::Group | Class::NonUniform => self.collective(op, operands)?,
                _ => self.unmodelled(op, operands)?,
            },
        };
        self.define_result(&registers)
    }

    fn define_result(&mut self, registers: &[Register]) -> Result<()> {
        if self.current.result.is_none() {
            return Ok(());
        }
        let value = self.gather(self.result_type()?, registers)?;
        self.define(Meaning::Value(value))
    }

    fn define(&mut self, meaning: Meaning) -> Result<()> {
        let position = self.current.line.checked_sub(1).ok_or(MALFORMED)?;
        self.meanings[position] = meaning;
        Ok(())
    }

    /// Counts work toward the limit that keeps a small module from taking a great deal of time or memory.
    fn spend(&mut self, effort: u64) -> Result<()> {
        self.effort = self.effort.saturating_add(effort);
        if self.total_effort() > MAX_EFFORT { Err(TOO_LARGE) } else { Ok(()) }
    }

    fn total_effort(&self) -> u64 {
        self.effort.saturating_add((self.program.registers.len() + 2 * self.program.steps.len()) as u64)
    }

    fn meaning(&self, id: u32) -> Result<Meaning> {
        match self.meanings[self.module.position(id).ok_or(Refusal("an id that is never defined"))?] {
            Meaning::Refused(refusal) => Err(refusal),
            meaning => Ok(meaning),
        }
    }

    fn ty(&self, id: u32) -> Result<TypeId> {
        if let Meaning::Type(ty) = self.meaning(id)? { Ok(ty) } else { Err(MALFORMED) }
    }

    fn value(&self, id: u32) -> Result<Value> {
        if let Meaning::Value(value) = self.meaning(id)? { Ok(value) } else { Err(MALFORMED) }
    }

    /// The first `N` operands as values.
    fn values<const N: usize>(&self, ids: &[u32]) -> Result<[Value; N]> {
        let ids = ids.first_chunk::<N>().ok_or(MALFORMED)?;
        let mut values = [self.value(ids[0])?; N];
        for (value, &id) in values.iter_mut().zip(ids).skip(1) {
            *value = self.value(id)?;
        }
        Ok(values)
    }

    /// A value that is about to be known by its type alone.
    fn passed_value(&self, id: u32) -> Result<Value> {
        let value = self.value(id)?;
        match value.pointee {
            Some(pointee) if self.types[pointee].has_member_layout => {
                Err(Refusal("a variable pointer into a matrix with an explicit layout"))
            }
            _ => Ok(value),
        }
    }

    fn known(&self, register: Register) -> Option<u64> {
        self.program.registers[register as usize].get()
    }

    fn constant_operand(&self, id: u32) -> Result<u64> {
        self.known(self.value(id)?.single()?).ok_or(Refusal("an operand that is not a defined constant"))
    }

    fn result_type(&self) -> Result<TypeId> {
        self.ty(self.current.result_type.ok_or(MALFORMED)?)
    }

    fn result_scalar(&self) -> Result<Scalar> {
        Ok(self.types[self.result_type()?].scalar)
    }

    fn result_len(&self) -> Result<u32> {
        self.types.registers(self.result_type()?)
    }

    /// New registers for a value. They are undefined until a step writes them.
    fn fresh(&mut self, ty: TypeId) -> Result<Value> {
        let (first, len) = (self.program.registers.len(), self.types.registers(ty)?);
        self.spend(0)?;
        self.program.registers.resize(first + len as usize, Cell::UNDEFINED);
        Ok(Value {
            ty,
            scalar: self.types[ty].scalar,
            first: first as Register,
            len,
            pointee: None,
            is_volatile: false,
        })
    }

    /// The value that these registers make up. Registers that are already in a row are shared, not copied.
    fn gather(&mut self, ty: TypeId, registers: &[Register]) -> Result<Value> {
        let len = self.types.registers(ty)?;
        self.spend(len.into())?;
        if registers.len() != len as usize {
            return Err(MALFORMED);
        }
        let runs = || registers.chunk_by(|&left, &right| left + 1 == right);
        if let (&[first, ..], 1) = (registers, runs().count()) {
            return Ok(Value { ty, scalar: self.types[ty].scalar, first, len, pointee: None, is_volatile: false });
        }
        let value = self.fresh(ty)?;
        let mut to = value.first;
        for run in runs() {
            self.copy(to, run[0], run.len() as u32);
            to += run.len() as u32;
        }
        Ok(value)
    }

    fn pointee(&self, pointer: Value) -> Result<TypeId> {
        match self.types[pointer.ty].kind {
            Kind::Pointer { pointee, .. } if pointer.len == 1 => Ok(pointer.pointee.unwrap_or(pointee)),
            _ => Err(MALFORMED),
        }
    }
}
