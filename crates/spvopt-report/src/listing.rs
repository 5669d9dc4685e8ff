//! A module as lines of text, divided into its declarations and its functions.

use crate::flow::Flow;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;
use spvopt_format::binary::{DecodeError, Definitions, Instruction, decode, decode_string};
use spvopt_format::text::{Names, disassemble_each};

/// Longer lines, such as those of embedded sources, are cut for display.
const MAX_LINE_CHARACTERS: usize = 2000;

pub struct Part {
    /// The function's id. The declarations have none.
    pub id: Option<u32>,
    pub name: String,
    /// One for each instruction.
    pub lines: Vec<String>,
    pub flow: Flow,
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>, DecodeError> {
    decode(words)?.1.collect()
}

/// Names for comparing modules: a local's name stays the same when its namesakes come and go.
pub fn lasting_names(words: &[u32], instructions: &[Instruction<'_>]) -> Names {
    let in_functions = instructions.iter().skip_while(|instruction| instruction.op != Op::Function);
    let locals: FxHashSet<u32> =
        in_functions.filter(|instruction| instruction.op != Op::Function).filter_map(|local| local.result).collect();
    Names::numbering(words, |id| locals.contains(&id))
}

/// The declarations, and then each function.
pub fn parts(instructions: &[Instruction<'_>], names: &Names) -> Result<Vec<Part>, DecodeError> {
    let mut lines = disassemble_each(instructions, names)?.into_iter();
    let mut definitions = Definitions::default();
    instructions.iter().for_each(|instruction| definitions.record(instruction));
    let source_names = source_names(instructions);
    let parts = instructions.chunk_by(|_, next| next.op != Op::Function).map(|part| {
        let id = part[0].result.filter(|_| part[0].op == Op::Function);
        let name = id.map(|id| source_names.get(&id).cloned().unwrap_or_else(|| format!("%{id}")));
        Part {
            id,
            name: name.unwrap_or_else(|| "Declarations".into()),
            lines: lines.by_ref().take(part.len()).collect(),
            flow: Flow::of(part, &definitions),
        }
    });
    Ok(parts.collect())
}

/// The debug name of each id that has one, or else its name as an entry point.
pub fn source_names(instructions: &[Instruction<'_>]) -> FxHashMap<u32, String> {
    let named = instructions.iter().filter_map(|instruction| match (instruction.op, instruction.operands) {
        (Op::EntryPoint, &[_model, function, ref name @ ..]) => Some((function, decode_string(name))),
        (Op::Name, &[target, ref name @ ..]) => Some((target, decode_string(name))),
        _ => None,
    });
    named.filter(|(_, name)| !name.is_empty()).collect()
}

/// As much of an instruction's text as fits on one line.
pub fn shortened(line: &str) -> String {
    let kept: String = line.chars().take_while(|c| !matches!(c, '\n' | '\r')).take(MAX_LINE_CHARACTERS).collect();
    if kept.len() < line.len() { kept + "…" } else { kept }
}
