//! A module's instructions, indexed by id, with its decorations and entry points.

use crate::{Error, Resource};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::{self, Context, Instruction, decode_string};
use spvopt_format::{
    Capability, Class, Decoration, ExecutionMode, ExecutionModel, ExtSet, MemoryAccess, Op, StorageClass,
};

const MAX_ID: u32 = 1 << 24;
/// In place of a member's index, for a decoration of the whole id.
const WHOLE: u32 = u32::MAX;

/// The decorations that bear on what a module computes, or on its interface.
const MEANINGFUL: [Decoration; 33] = [
    Decoration::ArrayStride,
    Decoration::Binding,
    Decoration::Block,
    Decoration::BufferBlock,
    Decoration::BuiltIn,
    Decoration::CPacked,
    Decoration::Centroid,
    Decoration::Component,
    Decoration::DescriptorSet,
    Decoration::ExplicitInterpAMD,
    Decoration::FPFastMathMode,
    Decoration::FPRoundingMode,
    Decoration::Flat,
    Decoration::Index,
    Decoration::InputAttachmentIndex,
    Decoration::Invariant,
    Decoration::Location,
    Decoration::MatrixStride,
    Decoration::NoContraction,
    Decoration::NoPerspective,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::NonUniform,
    Decoration::Offset,
    Decoration::PerPrimitiveEXT,
    Decoration::PerVertexKHR,
    Decoration::RowMajor,
    Decoration::Sample,
    Decoration::SaturatedConversion,
    Decoration::SpecId,
    Decoration::Volatile,
    Decoration::XfbBuffer,
    Decoration::XfbStride,
];

pub struct EntryPoint {
    pub model: ExecutionModel,
    pub function: u32,
    pub name: String,
    pub interface: Vec<u32>,
}

/// The operands of a variable, typed or not.
#[derive(Clone, Copy)]
pub struct Variable {
    pub storage: StorageClass,
    /// What an untyped variable holds.
    pub data_type: Option<u32>,
    pub initializer: Option<u32>,
}

impl Variable {
    pub fn of(instruction: &Instruction<'_>) -> Option<Self> {
        let (&storage, mut rest) = instruction.operands.split_first()?;
        let data_type = if instruction.op == Op::UntypedVariableKHR { rest.split_off_first().copied() } else { None };
        Some(Self { storage: StorageClass(storage), data_type, initializer: rest.first().copied() })
    }
}

/// Whether a load or a store has the memory operand `Volatile`.
pub fn is_volatile_access(instruction: &Instruction<'_>) -> bool {
    matches!(
        (instruction.op, instruction.operands),
        (Op::Load, &[_, access, ..]) | (Op::Store, &[_, _, access, ..])
            if MemoryAccess(access).contains(MemoryAccess::Volatile)
    )
}

#[derive(Default)]
pub struct Module<'a> {
    pub instructions: Vec<Instruction<'a>>,
    pub entry_points: Vec<EntryPoint>,
    pub is_shader: bool,
    pub initializes_workgroup_memory: bool,
    /// Whether it has an atomic or volatile access, with which one invocation could wait for another.
    pub may_poll: bool,
    /// For each id, the line of the instruction that defines it, or 0.
    lines: Vec<u32>,
    /// The first operand of each decoration, by target and member.
    decorations: FxHashMap<(u32, u32, Decoration), u32>,
    modes: FxHashMap<u32, Vec<(ExecutionMode, &'a [u32])>>,
    sets: FxHashMap<u32, ExtSet>,
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Self, Error> {
        let (_, instructions) = binary::decode(words)?;
        let mut module = Self { instructions: instructions.collect::<Result<_, _>>()?, ..Self::default() };
        let last_id = module.instructions.iter().filter_map(|instruction| instruction.result).max().unwrap_or(0);
        if last_id > MAX_ID {
            return Err(Error::Unsupported(format!("the id %{last_id} is above the limit of {MAX_ID}")));
        }
        module.lines = vec![0; last_id as usize + 1];
        for position in 0..module.instructions.len() {
            let instruction = module.instructions[position];
            if let Some(id) = instruction.result
                && std::mem::replace(&mut module.lines[id as usize], instruction.line as u32) != 0
            {
                return Err(Error::Unsupported(format!("%{id} is defined twice")));
            }
            module.record(instruction);
        }
        Ok(module)
    }

    fn record(&mut self, instruction: Instruction<'a>) {
        self.may_poll |= instruction.op.class() == Class::Atomic || is_volatile_access(&instruction);
        match (instruction.op, instruction.operands) {
            (Op::Capability, &[capability]) => self.is_shader |= matches!(Capability(capability), Capability::Shader),
            (Op::Variable | Op::UntypedVariableKHR, _) => {
                self.initializes_workgroup_memory |= Variable::of(&instruction).is_some_and(|variable| {
                    variable.storage == StorageClass::Workgroup && variable.initializer.is_some()
                })
            }
            (Op::ExtInstImport, name) => {
                self.sets.extend(instruction.result.map(|id| (id, ExtSet::named(&decode_string(name)))))
            }
            (Op::EntryPoint, &[model, function, ref rest @ ..]) => {
                let model = ExecutionModel(model);
                self.is_shader |= model != ExecutionModel::Kernel;
                // The last word of a string ends with a zero byte.
                let interface = rest.iter().copied().skip_while(|word| word >> 24 != 0).skip(1).collect();
                self.entry_points.push(EntryPoint { model, function, name: decode_string(rest), interface });
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, ref operands @ ..]) => {
                self.modes.entry(function).or_default().push((ExecutionMode(mode), operands))
            }
            (Op::Decorate | Op::DecorateId, &[target, kind, ref operands @ ..]) => {
                self.decorate(target, WHOLE, Decoration(kind), operands)
            }
            (Op::MemberDecorate, &[target, member, kind, ref operands @ ..]) => {
                self.decorate(target, member, Decoration(kind), operands)
            }
            (Op::GroupDecorate, &[group, ref targets @ ..]) => {
                targets.iter().for_each(|&target| self.apply_group(group, target, WHOLE))
            }
            (Op::GroupMemberDecorate, &[group, ref targets @ ..]) => {
                targets.as_chunks().0.iter().for_each(|&[target, member]| self.apply_group(group, target, member))
            }
            _ => {}
        }
    }

    fn decorate(&mut self, target: u32, member: u32, kind: Decoration, operands: &[u32]) {
        self.may_poll |= kind == Decoration::Volatile;
        if MEANINGFUL.contains(&kind) {
            self.decorations.insert((target, member, kind), operands.first().copied().unwrap_or(0));
        }
    }

    fn apply_group(&mut self, group: u32, target: u32, member: u32) {
        for kind in MEANINGFUL {
            if let Some(operand) = self.decoration(group, kind) {
                self.decorations.insert((target, member, kind), operand);
            }
        }
    }

    /// The index in `instructions` of an id's definition.
    #[inline]
    pub fn position(&self, id: u32) -> Option<usize> {
        (*self.lines.get(id as usize)? as usize).checked_sub(1)
    }

    pub fn definition(&self, id: u32) -> Option<Instruction<'a>> {
        Some(self.instructions[self.position(id)?])
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.instructions.iter().copied().take_while(|instruction| instruction.op != Op::Function)
    }

    /// The instructions of the functions that an entry point may call, a function at a time.
    pub fn code_of(&self, entry: &EntryPoint) -> Vec<Instruction<'a>> {
        let (mut code, mut pending) = (Vec::new(), vec![entry.function]);
        let mut seen = FxHashSet::from_iter([entry.function]);
        while let Some(function) = pending.pop() {
            let Some(header) = self.definition(function).filter(|header| header.op == Op::Function) else { continue };
            code.push(header);
            let rest = self.instructions[header.line..].iter();
            for instruction in rest.take_while(|next| !matches!(next.op, Op::Function | Op::FunctionEnd)) {
                let callee = instruction.operands.first().filter(|_| instruction.op == Op::FunctionCall);
                pending.extend(callee.filter(|&&callee| seen.insert(callee)));
                code.extend((!self.is_commentary(instruction)).then_some(*instruction));
            }
        }
        code
    }

    /// Visits an instruction's operands that are ids, as far as it can be decoded.
    pub fn visit_ids(&self, instruction: &Instruction<'_>, mut visit: impl FnMut(u32)) {
        _ = instruction.visit_operands(self, |operand| {
            if operand.kind.is_id() {
                visit(operand.words[0]);
            }
        });
    }

    /// The ids that an entry point's code mentions.
    pub fn used_by(&self, entry: &EntryPoint) -> FxHashSet<u32> {
        let mut used = FxHashSet::default();
        self.code_of(entry).iter().for_each(|instruction| self.visit_ids(instruction, |id| _ = used.insert(id)));
        used
    }

    /// What the host binds a global variable to, if anything.
    pub fn resource(&self, variable: u32, storage: StorageClass) -> Option<Resource> {
        let decoration = |kind| self.decoration(variable, kind);
        match storage {
            StorageClass::PushConstant => Some(Resource::PushConstants),
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                let set = decoration(Decoration::DescriptorSet).unwrap_or(0);
                let bound = decoration(Decoration::Binding).map(|binding| Resource::Descriptor { set, binding });
                // OpenGL's loose uniforms have no set.
                bound
                    .or(decoration(Decoration::Location).map(|binding| Resource::Descriptor { set: u32::MAX, binding }))
            }
            _ => None,
        }
    }

    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.member_decoration(id, WHOLE, kind)
    }

    pub fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<u32> {
        debug_assert!(MEANINGFUL.contains(&kind));
        self.decorations.get(&(id, member, kind)).copied()
    }

    pub fn modes(&self, entry: &EntryPoint) -> &[(ExecutionMode, &'a [u32])] {
        self.modes.get(&entry.function).map_or(&[], Vec::as_slice)
    }

    pub fn ext_set(&self, id: u32) -> ExtSet {
        self.sets.get(&id).copied().unwrap_or(ExtSet::Unknown)
    }

    /// Whether an instruction only describes or annotates the others.
    pub fn is_commentary(&self, instruction: &Instruction<'_>) -> bool {
        match (instruction.op, instruction.operands) {
            (Op::Nop | Op::Line | Op::NoLine | Op::LifetimeStart | Op::LifetimeStop, _) => true,
            (op, &[set, ..]) if op.is_extended() => {
                let set = self.ext_set(set);
                set.is_non_semantic() || set.is_debug_info()
            }
            _ => false,
        }
    }

    /// Names an instruction in a message.
    pub fn describe(&self, line: u32) -> String {
        match (line as usize).checked_sub(1).and_then(|position| self.instructions.get(position)) {
            Some(Instruction { op, result: Some(id), .. }) => format!("%{id} = {op}, instruction {line}"),
            Some(Instruction { op, .. }) => format!("{op}, instruction {line}"),
            None => "the entry point".into(),
        }
    }
}

impl Context for Module<'_> {
    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        self.sets.get(&id).copied()
    }

    fn integer_width(&self, id: u32) -> Option<u32> {
        let ty = self.definition(self.definition(id)?.result_type?)?;
        ty.operands.first().copied().filter(|_| ty.op == Op::TypeInt)
    }
}
