//! Making each entry point list the variables that the functions of other inputs use for it.

use crate::job::{Error, Result};
use crate::program::{EntryPoint, Id, Inst, Program, Section, Word, text};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::MAX_INSTRUCTION_WORDS;
use spvopt_format::{ExtSet, StorageClass, Version};

pub fn complete(program: &mut Program<'_>, version: Version) -> Result {
    let entries: Vec<Id> = program.section(Section::EntryPoints).collect();
    if entries.is_empty() {
        return Ok(());
    }
    let uses = uses(program);
    for id in entries {
        let Some(entry) = EntryPoint::of(&program[id]) else { continue };
        let is_interface = |&used: &Id| {
            let is_staged = matches!(program[used].storage(), Some(StorageClass::Input | StorageClass::Output));
            program[used].is_variable() && (is_staged || version >= Version::v1(4))
        };
        let listed = entry.interface.iter().filter_map(|word| word.id()).map(|variable| program.resolve(variable));
        let used = reached(&uses, program.resolve(entry.function)).into_iter().filter(is_interface);
        let mut seen = FxHashSet::default();
        let interface: Vec<Word> = listed.chain(used).filter(|&variable| seen.insert(variable)).map(Word::Id).collect();
        let start = program[id].operands.len() - entry.interface.len();
        if start + interface.len() >= MAX_INSTRUCTION_WORDS {
            let (name, origin) = (text(entry.name), program.origin(id));
            return Err(Error::Conflict(format!(
                "the entry point {name:?} of {origin} uses too many variables to list"
            )));
        }
        program[id].operands.truncate(start);
        program[id].operands.extend(interface);
    }
    Ok(())
}

/// The functions and global variables that each function uses, directly or through an initializer or a constant.
fn uses(program: &Program<'_>) -> FxHashMap<Id, Vec<Id>> {
    let mut leads_on = vec![false; program.count()];
    let functions = program.pieces.iter().filter_map(|piece| Some((piece.function?, &piece.insts)));
    let values = || {
        let declarations = program.section(Section::Declarations);
        declarations.filter(|&id| program[id].is_variable() || program[id].op.is_constant())
    };
    functions.clone().for_each(|(function, _)| leads_on[function.index()] = true);
    values().filter(|&id| program[id].is_variable() || program[id].ids().next().is_some()).for_each(|id| {
        leads_on[id.index()] = true;
    });
    let is_debug_set = |&set: &Id| ExtSet::named(&text(&program[set].operands)).is_debug_info();
    let debug_sets: FxHashSet<Id> = program.section(Section::Imports).filter(is_debug_set).collect();
    let only_describes = |inst: &Inst| {
        inst.op.is_extended() && inst.ids().next().is_some_and(|set| debug_sets.contains(&program.resolve(set)))
    };
    let used_by = |insts: &[Id]| {
        let operands = insts.iter().map(|&id| &program[id]).filter(|inst| !only_describes(inst)).flat_map(Inst::ids);
        let mut used: Vec<Id> = operands.map(|id| program.resolve(id)).filter(|id| leads_on[id.index()]).collect();
        used.sort_unstable();
        used.dedup();
        used
    };
    let of_values = values().filter(|id| leads_on[id.index()]).map(|id| (id, used_by(&[id])));
    functions.map(|(function, insts)| (function, used_by(insts))).chain(of_values).collect()
}

/// In the order of their declarations.
fn reached(uses: &FxHashMap<Id, Vec<Id>>, root: Id) -> Vec<Id> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
    while let Some(id) = pending.pop() {
        pending.extend(uses.get(&id).into_iter().flatten().filter(|&&used| seen.insert(used)));
    }
    let mut all = Vec::from_iter(seen);
    all.sort_unstable();
    all
}
