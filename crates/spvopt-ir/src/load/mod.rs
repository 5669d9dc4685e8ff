//! Words to IR, in one pass. The loader checks whatever the IR could not otherwise hold.

mod annotations;
mod body;
mod ids;
mod layout;
mod locations;
mod operands;
mod references;
mod usual;

use crate::arena::{Arena, Record, Span};
use crate::{Function, Globals, Module, Section, Value};
use annotations::Pending;
use body::OpenFunction;
use ids::{Definition, Ids, Owner};
use layout::Stage;
use locations::CurrentLocation;
use references::Forward;
use smallvec::SmallVec;
use spvopt_format::OperandKind;
use spvopt_format::binary::{self, DecodeError, Instruction};
use std::fmt;

/// It keeps every index within a handle.
const MAX_WORDS: usize = 1 << 28;
/// Few modules have more globals, however long their functions are.
const MAX_RESERVED_GLOBALS: usize = 2048;
/// Enough for most embedded sources.
const MAX_RESERVED_LITERALS: usize = 1 << 17;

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
    /// The kind of operand whose value is unknown. For an opcode there is none.
    pub kind: Option<OperandKind>,
    pub number: u32,
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Some(OperandKind::LiteralExtInstInteger) => "extended instruction",
            Some(kind) => kind.name(),
            None => "opcode",
        };
        write!(f, "unknown {kind} {}", self.number)
    }
}

type Result<T> = std::result::Result<T, LoadError>;

#[cold]
fn fail<T>(position: usize, message: fmt::Arguments<'_>) -> Result<T> {
    Err(LoadError { position: Some(position), message: message.to_string() })
}

struct Loader<'a> {
    module: Module,
    ids: Ids,
    stage: Stage,
    open: Option<OpenFunction>,
    /// The last function's state, whose memory the next one reuses.
    closed: OpenFunction,
    location: CurrentLocation,
    forwards: Vec<Forward>,
    forward_pointers: SmallVec<[u32; 4]>,
    /// Names and decorations, kept until their targets exist.
    annotations: Vec<Pending<'a>>,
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
        Self::load_by(words, true)
    }

    /// Reads it with the general code alone, for tests to compare the quick paths with.
    pub fn load_without_shortcuts(words: &[u32]) -> Result<Self> {
        Self::load_by(words, false)
    }

    fn load_by(words: &[u32], takes_shortcuts: bool) -> Result<Self> {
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
                group_decorations: Vec::new(),
                unmarked_forward_reference: None,
                renumbers: false,
            },
            ids: Ids::new(header.bound, words.len()),
            stage: Stage::Capabilities,
            open: None,
            closed: OpenFunction::default(),
            location: CurrentLocation::default(),
            forwards: Vec::new(),
            forward_pointers: SmallVec::new(),
            annotations: Vec::new(),
            opaque_words: Vec::new(),
            scratch: Default::default(),
            rest,
        };
        loader.reserve(words.len());
        while let Some(instruction) = loader.rest.next() {
            loader.read(&instruction?)?;
            if takes_shortcuts {
                loader.read_usual();
            }
        }
        loader.finish()
    }
}

impl<'a> Loader<'a> {
    /// Room that is never touched costs nothing, and growing would copy.
    fn reserve(&mut self, words: usize) {
        let (globals, expected) = (&mut self.module.globals, (words / 8).min(MAX_RESERVED_GLOBALS));
        globals.arena.records.reserve(expected);
        globals.arena.positions.reserve(expected);
        globals.arena.args.reserve(2 * expected);
        globals.arena.literals.reserve(words.min(MAX_RESERVED_LITERALS));
        globals.sections[Section::Declarations as usize].reserve(expected);
        globals.contents.reserve(expected);
        self.annotations.reserve(expected);
    }

    fn place(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        if self.open.is_some() {
            self.place_local(instruction, ids, literals)
        } else {
            self.place_global(instruction, ids, literals)
        }
    }

    #[inline(always)]
    fn arena(&mut self, function: Option<usize>) -> &mut Arena {
        function.map_or(&mut self.module.globals.arena, |index| &mut self.module.functions[index].arena)
    }

    /// Adds an instruction to the arena of a function or of the globals, and defines its result.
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
        let user = function.map_or(Owner::GLOBALS, |index| Owner::values_of(index as u32));
        for &id in ids {
            let value = self.ids.visible(id, user).map_or_else(|| self.refer_forward(instruction, id, function), Ok)?;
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
        self.resolve_forwards()?;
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

    fn function(&mut self) -> &mut Function {
        self.module.functions.last_mut().expect("a function is open")
    }
}
