//! Reading the inputs, with ids that no longer collide.

use crate::job::{Error, Input, Result};
use crate::program::{Id, Inst, Piece, Program, Section, Source, Word};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::binary::{self, DecodeError, Definitions, Instruction};
use spvopt_format::{Class, Op, OperandKind};
use spvopt_ir::Module;

/// The position of the instruction at fault, and the cause.
struct Fault(Option<usize>, String);

impl From<DecodeError> for Fault {
    fn from(error: DecodeError) -> Self {
        Self(error.line(), error.to_string())
    }
}

pub fn all<'a>(inputs: &[Input<'a>]) -> Result<Program<'a>> {
    let mut program = Program::default();
    for &Input { name, words } in inputs {
        read(&mut program, name, words).map_err(|Fault(line, cause)| Error::Unreadable {
            input: name.to_owned(),
            line,
            cause,
        })?;
    }
    Ok(program)
}

fn read<'a>(program: &mut Program<'a>, name: &'a str, words: &[u32]) -> std::result::Result<(), Fault> {
    let (header, instructions) = binary::decode(words)?;
    let mut ids = FxHashMap::default();
    for (index, instruction) in (program.count()..).zip(instructions.clone()) {
        let Instruction { op, result, line, .. } = instruction?;
        if op == Op::DecorationGroup {
            return read(program, name, &without_groups(words)?);
        }
        if let Some(result) = result.filter(|&result| ids.insert(result, Id(index as u32)).is_some()) {
            return Err(Fault(Some(line), format!("%{result} is defined twice")));
        }
    }

    let (input, mut definitions, mut layout) = (program.sources.len(), Definitions::default(), Layout::default());
    program.sources.push(Source { name, header });
    for instruction in instructions {
        let instruction = instruction?;
        let id = program.add(translate(&instruction, input, &ids, &definitions)?);
        definitions.record(&instruction);
        layout.place(program, id).map_err(|cause| Fault(Some(instruction.line), cause))?;
    }
    match layout.open {
        Some(Piece { function: Some(_), .. }) => Err(Fault(None, "the last function has no OpFunctionEnd".into())),
        _ => Ok(()),
    }
}

/// With each decoration on its own target, types can be compared and merged one at a time.
fn without_groups(words: &[u32]) -> std::result::Result<Vec<u32>, Fault> {
    let mut module = Module::load(words).map_err(|error| Fault(error.position, error.message))?;
    module.flatten_decoration_groups();
    let words = module.write(u32::MAX).map_err(|error| Fault(None, error.to_string()))?;
    Ok(words)
}

fn translate(
    instruction: &Instruction<'_>,
    input: usize,
    ids: &FxHashMap<u32, Id>,
    definitions: &Definitions,
) -> std::result::Result<Inst, Fault> {
    /// The position of `OpSource`'s file, after the language and its version.
    const SOURCE_FILE: usize = 2;
    let (op, line) = (instruction.op, Some(instruction.line));
    let (mut operands, mut is_opaque, mut undefined) = (SmallVec::new(), op.info().is_none(), None);
    let mut find = |id: u32| ids.get(&id).copied().or_else(|| undefined.replace(id).and(None));
    let ty = instruction.result_type.and_then(&mut find);
    instruction.visit_operands(definitions, |operand| {
        for &word in operand.words {
            let is_id = match operand.kind {
                // Neither a new source language nor a new instruction set changes where the ids are.
                OperandKind::Unknown if op == Op::Source => operands.len() == SOURCE_FILE,
                OperandKind::Unknown => {
                    is_opaque |= !op.is_extended();
                    op.is_extended()
                }
                kind => kind.is_id(),
            };
            operands.extend(if is_id { find(word).map(Word::Id) } else { Some(Word::Literal(word)) });
        }
    })?;
    match undefined {
        _ if is_opaque => Err(Fault(line, format!("{op} is newer than spvopt's grammar, so its ids cannot be found"))),
        Some(id) => Err(Fault(line, format!("%{id} is used but not defined"))),
        None => Ok(Inst { op, ty, operands, input }),
    }
}

/// Where the reader is in one input.
#[derive(Default)]
struct Layout {
    /// The function being read, or the lines that may stand before one.
    open: Option<Piece>,
    is_past_declarations: bool,
    is_in_graphs: bool,
}

impl Layout {
    fn place(&mut self, program: &mut Program<'_>, id: Id) -> std::result::Result<(), String> {
        let op = program[id].op;
        let is_in_function = self.open.as_ref().is_some_and(|piece| piece.function.is_some());
        self.is_in_graphs |= matches!(op, Op::GraphARM | Op::GraphEntryPointARM);
        match op {
            _ if self.is_in_graphs => program.place(Section::Graphs, id),
            Op::Function if is_in_function => return Err("a function begins inside another".into()),
            Op::Label | Op::FunctionEnd if !is_in_function => return Err(format!("{op} must be inside a function")),
            _ if is_in_function || matches!(op, Op::Function | Op::Line | Op::NoLine) => {
                let piece = self.open.get_or_insert_default();
                piece.insts.push(id);
                piece.has_blocks |= op == Op::Label;
                piece.function = piece.function.or((op == Op::Function).then_some(id));
                self.is_past_declarations |= op == Op::Function;
                program.pieces.extend(self.open.take_if(|_| op == Op::FunctionEnd));
            }
            _ => {
                let mut piece = self.open.take().unwrap_or_default();
                if self.is_past_declarations {
                    piece.insts.push(id);
                    program.pieces.push(piece);
                } else {
                    piece.insts.into_iter().for_each(|line| program.place(Section::Declarations, line));
                    program.place(section_of(op), id);
                }
            }
        }
        Ok(())
    }
}

fn section_of(op: Op) -> Section {
    match op {
        Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
        Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
        Op::ExtInstImport => Section::Imports,
        Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
        Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
        Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
        Op::Name | Op::MemberName => Section::Names,
        Op::ModuleProcessed => Section::ModuleProcessed,
        _ if op.class() == Class::Debug => Section::Sources,
        _ if op.class() == Class::Annotation => Section::Annotations,
        _ => Section::Declarations,
    }
}
