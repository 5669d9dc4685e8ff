//! The source text that a module carries, by file and line.

use rustc_hash::FxHashMap;
use spvopt_format::binary::{Context, Definitions, Instruction, decode_string, string_bytes};
use spvopt_format::{DebugOp, ExtSet, Op};
use std::collections::BTreeMap;

/// The lines of each file, by their numbers.
pub type Sources = BTreeMap<String, BTreeMap<u32, String>>;

pub fn embedded(instructions: &[Instruction<'_>]) -> Sources {
    let texts = texts(instructions);
    let mut sources = Sources::new();
    for (own_file, text) in &texts {
        let (mut file, mut next) = (own_file.as_str(), 1);
        for line in text.lines() {
            if let Some((number, named)) = line_directive(line) {
                (file, next) = (named.unwrap_or(file), number);
                continue;
            }
            // A file's own text outranks what a directive in another attributes to it.
            if file == own_file || !texts.contains_key(file) {
                sources.entry(file.to_owned()).or_default().insert(next, line.to_owned());
            }
            next = next.saturating_add(1);
        }
    }
    sources
}

/// The text of each file that has any. It may be split anywhere, even inside a character.
fn texts(instructions: &[Instruction<'_>]) -> BTreeMap<String, String> {
    let (mut definitions, mut strings) = (Definitions::default(), FxHashMap::<u32, &[u32]>::default());
    let mut files: Vec<(&[u32], Vec<u8>)> = Vec::new();
    for instruction in instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
        definitions.record(instruction);
        if let (Op::String, Some(id)) = (instruction.op, instruction.result) {
            strings.insert(id, instruction.operands);
        }
        let string = |id: Option<&u32>| id.and_then(|id| strings.get(id)).copied().unwrap_or_default();
        let (file, text) = match (instruction.op, instruction.operands) {
            (Op::Source, [_language, _version, file, text @ ..]) => (Some(file), text),
            (Op::SourceContinued, text) => (None, text),
            (Op::ExtInst, &[set, number, ref operands @ ..])
                if definitions.ext_set(set).is_some_and(ExtSet::is_debug_info) =>
            {
                match (DebugOp(number), operands) {
                    (DebugOp::Source, [file, text @ ..]) => (Some(file), string(text.first())),
                    (DebugOp::SourceContinued, text) => (None, string(text.first())),
                    _ => continue,
                }
            }
            _ => continue,
        };
        files.extend(file.map(|file| (string(Some(file)), Vec::new())));
        if let Some((_, so_far)) = files.last_mut() {
            so_far.extend(string_bytes(text));
        }
    }
    let with_text = files.iter().filter(|(_, text)| !text.is_empty());
    with_text.map(|(name, text)| (decode_string(name), String::from_utf8_lossy(text).into_owned())).collect()
}

/// The number, and the file if there is one, of `#line 12 "file"`.
fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((rest.split_whitespace().next()?.parse().ok()?, rest.split('"').nth(1)))
}
