//! Words to IR, in one pass. The loader checks whatever the IR could not otherwise hold.

mod annotations;
mod body;
mod ids;
mod locations;
mod straight;

use crate::arena::{Arena, REMOVED, Record, Span};
use crate::{Function, Globals, Module, Query, Section, Type, Value};
use body::OpenFunction;
use ids::{Definition, Ids};
use locations::CurrentLocation;
use smallvec::SmallVec;
use spvopt_format::binary::{self, Context, DecodeError, Instruction, string_length};
use spvopt_format::grammar::{OperandSpec, Tail};
use spvopt_format::{Class, ExtSet, Op, OperandKind, StorageClass};

/// It keeps every index within a handle.
const MAX_WORDS: usize = 1 << 28;

/// Why some words cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LoadError {
    /// The position of the instruction at fault, counting from 1.
    pub position: Option<usize>,
    pub message: String,
}

impl From<DecodeError> for LoadError {
    fn from(error: DecodeError) -> Self {
        Self { position: error.line(), message: error.to_string() }
    }
}

/// An opcode or enumerant that the grammar lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub position: usize,
    /// Such as "unknown Capability 9999".
    pub description: String,
}

type Result<T> = std::result::Result<T, LoadError>;

#[cold]
fn fail<T>(position: usize, message: std::fmt::Arguments<'_>) -> Result<T> {
    Err(LoadError { position: Some(position), message: message.to_string() })
}

/// The parts of the logical layout, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    ModuleProcessed,
    Annotations,
    Declarations,
    Functions,
}

impl Stage {
    /// The stage that an opcode belongs to, if it can stand only before the functions.
    #[inline(always)]
    fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Self::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::ModuleProcessed,
            Op::AsmTargetINTEL | Op::AsmINTEL | Op::GraphConstantARM => Self::Declarations,
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => Self::Declarations,
            _ => match op.class() {
                Class::Annotation => Self::Annotations,
                Class::TypeDeclaration | Class::ConstantCreation => Self::Declarations,
                Class::Other | Class::Reserved | Class::Pipe if op.is_type() || op.is_constant() => Self::Declarations,
                _ => return None,
            },
        })
    }

    fn section(self) -> Section {
        match self {
            Self::Capabilities => Section::Capabilities,
            Self::Extensions => Section::Extensions,
            Self::Imports => Section::Imports,
            Self::MemoryModel => Section::MemoryModel,
            Self::EntryPoints => Section::EntryPoints,
            Self::ExecutionModes => Section::ExecutionModes,
            Self::Sources => Section::Sources,
            Self::ModuleProcessed => Section::ModuleProcessed,
            Self::Names | Self::Annotations | Self::Declarations => Section::Declarations,
            Self::Functions => Section::Trailer,
        }
    }
}

/// Whether some words are a known decoration followed by the one-word integers that it takes.
#[inline]
fn is_plain_decoration(words: &[u32]) -> bool {
    let Some((&decoration, operands)) = words.split_first() else { return false };
    OperandKind::Decoration.enumerant(decoration).is_some_and(|info| {
        let is_integer = |spec: &OperandSpec| spec.kind == OperandKind::LiteralInteger;
        info.parameters().len() == operands.len() && info.parameters().iter().all(is_integer)
    })
}

/// An id operand that was not yet defined when it was read.
struct Forward {
    /// The function whose pool holds the operand, or none for the globals'.
    function: Option<usize>,
    slot: usize,
    id: u32,
    op: Op,
    position: usize,
}

struct Loader<'a> {
    module: Module,
    ids: Ids,
    stage: Stage,
    open: Option<OpenFunction>,
    location: CurrentLocation,
    forwards: Vec<Forward>,
    forward_pointers: SmallVec<[u32; 4]>,
    /// Names and decorations, kept until their targets exist.
    annotations: Vec<Instruction<'a>>,
    /// Words of unknown instructions, any of which may be an id.
    opaque_words: Vec<u32>,
    /// The id and literal operands of the instruction being read, when they cannot be borrowed.
    scratch: (Vec<u32>, Vec<u32>),
    /// The instructions not yet read.
    rest: binary::Instructions<'a>,
}

impl Module {
    /// Reads a module from native-endian words.
    pub fn load(words: &[u32]) -> Result<Self> {
        if words.len() > MAX_WORDS {
            return Err(LoadError { position: None, message: "the module is larger than the limit of 1 GiB".into() });
        }
        let (header, rest) = binary::decode(words)?;
        let mut loader = Loader {
            module: Module {
                globals: Globals::new(header.version),
                functions: Vec::new(),
                generator: header.generator,
                schema: header.schema,
                input_bound: header.bound,
                input_words: words.len(),
                first_free_id: 1,
                unknown: Vec::new(),
                has_opaque_ids: false,
                had_groups: false,
                unmarked_forward_reference: None,
                renumbers: false,
            },
            ids: Ids::new(header.bound, words.len()),
            stage: Stage::Capabilities,
            open: None,
            location: CurrentLocation::default(),
            forwards: Vec::new(),
            forward_pointers: SmallVec::new(),
            annotations: Vec::new(),
            opaque_words: Vec::new(),
            scratch: Default::default(),
            rest,
        };
        // Room that is never touched costs nothing, and growing would copy.
        let expected = (words.len() / 8).min(2048);
        loader.module.globals.arena.records.reserve(expected);
        loader.module.globals.arena.positions.reserve(expected);
        loader.module.globals.arena.args.reserve(2 * expected);
        loader.module.globals.arena.literals.reserve(words.len());
        loader.module.globals.sections[Section::Declarations as usize].reserve(expected);
        loader.module.globals.contents.reserve(expected);
        loader.annotations.reserve(expected);
        while let Some(instruction) = loader.rest.next() {
            loader.read(&instruction?)?;
            if loader.open.as_ref().is_some_and(OpenFunction::is_ready_for_code) {
                let before = loader.rest.count_read();
                loader.read_straight_code();
                loader.open.iter_mut().filter(|_| loader.rest.count_read() != before).for_each(OpenFunction::end_phis);
            }
        }
        loader.finish()
    }
}

impl Context for Loader<'_> {
    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        match self.ids.get(id) {
            Definition::Global(value) => self.module.globals.ext_set(value),
            _ => None,
        }
    }

    fn integer_width(&self, id: u32) -> Option<u32> {
        let globals = &self.module.globals;
        let ty = match self.ids.get(id) {
            Definition::Global(value) => globals.type_of(value),
            Definition::Local(function, value) => self.module.functions[function as usize].arena.inst(value).ty(),
            _ => None,
        };
        match ty.map(|ty| globals.ty(ty)) {
            Some(Type::Int { width, .. }) => Some(width),
            None if self.module.has_opaque_ids => Some(32),
            _ => None,
        }
    }
}

impl<'a> Loader<'a> {
    #[inline]
    fn read(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        if self.open.is_some() && self.read_control_flow(instruction)? {
            return Ok(());
        }
        let Some(info) = instruction.op.info() else { return self.read_mixed(instruction) };
        let Some((ids, rest)) = instruction.operands.split_at_checked(info.leading_ids.into()) else {
            return self.read_mixed(instruction);
        };
        match info.tail {
            Tail::Ids => self.place(instruction, instruction.operands, &[]),
            Tail::Integers => self.place(instruction, ids, rest),
            Tail::Optional if rest.is_empty() => self.place(instruction, ids, &[]),
            _ => self.read_mixed(instruction),
        }
    }

    /// Reads an instruction whose ids and literals only the grammar can tell apart.
    fn read_mixed(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        match (instruction.op, instruction.operands) {
            // The commonest cases, in which the grammar has nothing to say.
            (Op::Variable, &[storage]) if StorageClass(storage) == StorageClass::Function => {
                return self.place(instruction, &[], &[storage]);
            }
            (Op::Constant, number @ [_, ..]) => return self.place(instruction, &[], number),
            (Op::Name, [_, name @ ..]) | (Op::MemberName, [_, _, name @ ..])
                if string_length(name) == Some(name.len()) =>
            {
                return self.place(instruction, &[], &[]);
            }
            (Op::Decorate, [_, decoration @ ..]) | (Op::MemberDecorate, [_, _, decoration @ ..])
                if is_plain_decoration(decoration) =>
            {
                return self.place(instruction, &[], &[]);
            }
            (Op::Phi, pairs) if pairs.len() % 2 == 0 => return self.place(instruction, pairs, &[]),
            (Op::TypePointer, &[storage, pointee]) if OperandKind::StorageClass.enumerant(storage).is_some() => {
                return self.place(instruction, &[pointee], &[storage]);
            }
            (Op::Line, &[file, line, column]) => return self.place(instruction, &[file], &[line, column]),
            (Op::ExtInst, &[set, number, ref operands @ ..])
                if self.ext_set(set).is_some_and(ExtSet::is_non_semantic) =>
            {
                let mut ids = SmallVec::<[u32; 16]>::from_slice(&[set]);
                ids.extend_from_slice(operands);
                return self.place(instruction, &ids, &[number]);
            }
            _ => {}
        }
        let (mut ids, mut literals) = std::mem::take(&mut self.scratch);
        ids.clear();
        literals.clear();
        let (mut opaque, mut last_known) = (0, None);
        let is_known = instruction.visit_operands(self, |operand| {
            match (operand.kind.is_id(), operand.words) {
                (true, &[id]) => ids.push(id),
                (_, &[word]) => literals.push(word),
                (_, words) => literals.extend_from_slice(words),
            }
            match operand.kind {
                OperandKind::Unknown => opaque += operand.words.len(),
                kind => last_known = Some((kind, operand.words[0])),
            }
        })?;
        if !is_known {
            self.note_unknown(instruction, last_known, &literals[literals.len() - opaque..])?;
        }
        let result = self.place(instruction, &ids, &literals);
        self.scratch = (ids, literals);
        result
    }

    #[cold]
    fn note_unknown(
        &mut self,
        instruction: &Instruction<'a>,
        culprit: Option<(OperandKind, u32)>,
        words: &[u32],
    ) -> Result<()> {
        let description = match culprit {
            Some((OperandKind::LiteralExtInstInteger, number)) => format!("unknown extended instruction {number}"),
            Some((kind, value)) => format!("unknown {} {value}", kind.name()),
            None => format!("unknown opcode {}", instruction.op.0),
        };
        if instruction.op == REMOVED {
            return fail(instruction.line, format_args!("{description}"));
        }
        self.module.unknown.push(Unknown { position: instruction.line, description });
        let takes_only_literals =
            matches!(instruction.op, Op::Decorate | Op::MemberDecorate | Op::DecorateString | Op::ExecutionMode);
        if !takes_only_literals && !words.is_empty() {
            self.module.has_opaque_ids = true;
            self.opaque_words.extend_from_slice(words);
        }
        if let Some(function) = self.module.functions.last_mut().filter(|_| self.open.is_some()) {
            function.is_frozen = true;
        }
        Ok(())
    }

    #[inline]
    fn place(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        if self.open.is_some() {
            self.place_local(instruction, ids, literals)
        } else {
            self.place_global(instruction, ids, literals)
        }
    }

    #[inline(always)]
    fn place_global(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        let follows_its_like = matches!(
            (self.stage, instruction.op),
            (Stage::Names, Op::Name | Op::MemberName) | (Stage::Annotations, Op::Decorate | Op::MemberDecorate)
        );
        if follows_its_like {
            self.annotations.push(*instruction);
            return Ok(());
        }
        self.place_in_section(instruction, ids, literals)
    }

    fn place_in_section(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        let Instruction { op, line: position, .. } = *instruction;
        let in_graph =
            self.stage == Stage::Functions && self.module.globals.has_capability(spvopt_format::Capability::GraphARM);
        let stage = match (Stage::of(op), op) {
            (Some(stage), _) => stage,
            (_, Op::Function) => Stage::Functions,
            (_, Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR) => Stage::Declarations,
            (_, Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {
                self.stage.max(Stage::Declarations)
            }
            _ if op.class() == Class::Graph || in_graph => Stage::Functions,
            _ if op.info().is_none() => self.stage,
            _ => return fail(position, format_args!("{op} must be inside a function")),
        };
        if stage < self.stage {
            let (current, proper) = (self.stage, stage);
            return fail(position, format_args!("{op} is out of place: {proper:?} must come before {current:?}"));
        }
        self.stage = stage;
        if self.track_location(instruction, ids, literals)? {
            return Ok(());
        }
        if matches!(stage, Stage::Names | Stage::Annotations) && op.info().is_some() {
            self.annotations.push(*instruction);
            let group = instruction.result.map(|id| self.ids.define(id, Definition::Group, position));
            return group.unwrap_or(Ok(()));
        }
        if op == Op::TypeForwardPointer {
            self.forward_pointers.extend_from_slice(ids);
        }
        let value = self.add_record(instruction, ids, literals, None)?;
        if instruction.result_type.is_none() {
            self.module.globals.index(value);
        }
        if op == Op::Function {
            self.open_function(value);
        } else {
            self.module.globals.sections[stage.section() as usize].push(value);
        }
        Ok(())
    }

    #[inline(always)]
    fn arena(&mut self, function: Option<usize>) -> &mut Arena {
        function.map_or(&mut self.module.globals.arena, |index| &mut self.module.functions[index].arena)
    }

    /// Adds an instruction to the arena of a function or of the globals, and defines its result.
    #[inline(always)]
    fn add_record(
        &mut self,
        instruction: &Instruction<'a>,
        ids: &[u32],
        literals: &[u32],
        function: Option<usize>,
    ) -> Result<Value> {
        let Instruction { op, line: position, .. } = *instruction;
        let ty = instruction.result_type.map(|id| self.global(id, position)).transpose()?;
        let start = self.arena(function).args.len();
        for &id in ids {
            let value = match self.ids.get(id) {
                Definition::Global(value) => value,
                Definition::Local(owner, value) if Some(owner as usize) == function => value,
                _ => self.refer_forward(instruction, id, function)?,
            };
            self.arena(function).args.push(value);
        }
        let location = self.location.id(&mut self.module.globals);
        let arena = self.arena(function);
        let mut record =
            Record::new(op, ty, Span::since(&arena.args, start), Span::push(&mut arena.literals, literals));
        (record.location, record.id) = (location, instruction.result.unwrap_or(0));
        let index = arena.records.len();
        arena.records.push(record);
        arena.positions.push(position as u32);
        let (value, definition) = match function {
            Some(owner) => (Value::local(index), Definition::Local(owner as u32, Value::local(index))),
            None => (Value::global(index), Definition::Global(Value::global(index))),
        };
        if let Some(id) = instruction.result {
            self.ids.define(id, definition, position)?;
        }
        Ok(value)
    }

    /// The global value that an id already names.
    #[inline]
    fn global(&mut self, id: u32, position: usize) -> Result<Value> {
        match self.ids.get(id) {
            Definition::Global(value) => Ok(value),
            _ => self.resolve(id, None, position),
        }
    }

    /// The value that an id names, as seen from a function or from the globals.
    fn resolve(&mut self, id: u32, function: Option<usize>, position: usize) -> Result<Value> {
        match self.ids.get(id) {
            Definition::Global(value) => Ok(value),
            Definition::Local(owner, value) if Some(owner as usize) == function => Ok(value),
            Definition::Local(..) => fail(position, format_args!("%{id} is used outside the function that defines it")),
            Definition::Label(..) => fail(position, format_args!("%{id} is a label, where a value is needed")),
            Definition::Group | Definition::Location => {
                fail(position, format_args!("%{id} cannot be used as an operand"))
            }
            Definition::None if self.module.has_opaque_ids && self.opaque_words.contains(&id) => {
                self.stand_in(id, position)
            }
            Definition::None => fail(position, format_args!("%{id} is used but not defined before it is needed")),
        }
    }

    /// Makes an `OpNop` that stands for the result of an unknown instruction, and is never written.
    fn stand_in(&mut self, id: u32, position: usize) -> Result<Value> {
        let globals = &mut self.module.globals;
        let value = Value::global(globals.arena.push(Op::Nop, None, &[], &[]));
        globals.arena.records[value.index()].id = id;
        globals.arena.positions.push(position as u32);
        globals.sections[Section::Declarations as usize].push(value);
        self.ids.define(id, Definition::Global(value), position)?;
        Ok(value)
    }

    /// Notes an operand to fill in later, and returns a value to hold its place.
    fn refer_forward(&mut self, instruction: &Instruction<'a>, id: u32, function: Option<usize>) -> Result<Value> {
        let Instruction { op, line: position, .. } = *instruction;
        if self.ids.get(id) != Definition::None {
            return self.resolve(id, function, position);
        }
        let slot = self.arena(function).args.len();
        self.forwards.push(Forward { function, slot, id, op, position });
        Ok(Value::global(0))
    }

    fn finish(mut self) -> Result<Module> {
        if self.open.is_some() {
            return fail(
                self.rest.count_read(),
                format_args!("the module is cut short: its last function has no OpFunctionEnd"),
            );
        }
        if self.module.globals.models().is_none() {
            return Err(LoadError { position: None, message: "the module has no OpMemoryModel".into() });
        }
        for forward in std::mem::take(&mut self.forwards) {
            let value = self.resolve(forward.id, forward.function, forward.position)?;
            let is_among_extended =
                forward.op == Op::ExtInst && forward.function.is_none() && self.module.globals.op(value).is_extended();
            if is_among_extended && !self.may_refer_forward(&forward, value) {
                // A pass exists to mend this, so it is left for validation to refuse.
                self.module.unmarked_forward_reference.get_or_insert(forward.position);
            } else if !self.may_refer_forward(&forward, value) {
                return fail(
                    forward.position,
                    format_args!("{} uses %{} before its definition", forward.op, forward.id),
                );
            }
            self.arena(forward.function).args[forward.slot] = value;
        }
        self.attach_annotations()?;

        let mut largest_id = self.ids.largest();
        for &word in self.opaque_words.iter().filter(|&&word| word < self.module.input_bound) {
            largest_id = largest_id.max(word);
            if let Definition::Global(value) = self.ids.get(word) {
                self.module.globals.pinned.insert(value);
            }
        }
        self.module.first_free_id = largest_id + 1;
        Ok(self.module)
    }

    fn may_refer_forward(&self, forward: &Forward, target: Value) -> bool {
        let globals = &self.module.globals;
        let target_op = if target.is_global() { Some(globals.op(target)) } else { None };
        let imports = |set| globals.import_of(set).is_some();
        match forward.op {
            _ if target_op == Some(Op::Nop) => true,
            Op::Phi | Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR | Op::GraphEntryPointARM => true,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL | Op::ExecutionMode | Op::ExecutionModeId => true,
            Op::ConditionalCapabilityINTEL | Op::ConditionalExtensionINTEL => true,
            Op::ExtInst => {
                forward.function.is_none() && (imports(ExtSet::OpenClDebugInfo) || imports(ExtSet::DebugInfo))
            }
            op if op.is_type() => self.forward_pointers.contains(&forward.id),
            _ => target_op == Some(Op::Function),
        }
    }

    fn function(&mut self) -> &mut Function {
        self.module.functions.last_mut().expect("a function is open")
    }
}
