//! Making one variable of a built-in, a stage's input or output, or a resource that several inputs declare.
//!
//! Each input declares what it uses. Vulkan refuses an entry point with two variables for one built-in or location,
//! or with two push constants, and a driver may take two variables with one binding for different memory.

use crate::components;
use crate::equivalence::Classes;
use crate::program::{Bond, Id, Program, Section};
use rustc_hash::FxHashMap;
use spvopt_format::{Decoration, StorageClass};

pub fn share(program: &mut Program<'_>, shapes: &Classes, symbols: &[Bond]) -> Vec<Bond> {
    let teams = teams(program, symbols);
    let (mut repeats, mut firsts, mut bonds) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for id in program.section(Section::Declarations).filter(|&id| is_external(program, id)) {
        let (input, fingerprint) = (program[id].input, shapes.fingerprint(program, id));
        // What one input declares twice stays two.
        let repeat = *repeats.entry((input, fingerprint.clone())).and_modify(|count| *count += 1).or_insert(0);
        let kept = *firsts.entry((teams[input], fingerprint, repeat)).or_insert(id);
        bonds.extend((kept != id).then_some(Bond { dropped: id, kept }));
    }
    bonds.iter().for_each(|bond| program.replace(bond.dropped, bond.kept));
    bonds
}

/// Whether a variable's type and decorations alone say which memory it is.
fn is_external(program: &Program<'_>, id: Id) -> bool {
    let has = |decoration| program.decoration(id, decoration).is_some();
    program[id].is_variable()
        && (has(Decoration::Binding)
            || has(Decoration::BuiltIn)
            || matches!(
                program[id].storage(),
                Some(
                    StorageClass::Input
                        | StorageClass::Output
                        | StorageClass::PushConstant
                        | StorageClass::ShaderRecordBufferKHR
                        | StorageClass::IncomingRayPayloadKHR
                        | StorageClass::IncomingCallableDataKHR
                        | StorageClass::HitAttributeKHR
                        | StorageClass::TaskPayloadWorkgroupEXT
                )
            ))
}

/// For each input, one of those that symbols connect it with. Shaders that are only packed together share nothing.
fn teams(program: &Program<'_>, symbols: &[Bond]) -> Vec<Id> {
    let count = program.sources.len();
    let mut neighbours = vec![Vec::new(); count];
    for [first, second] in symbols.iter().map(|bond| [bond.dropped, bond.kept].map(|id| program[id].input)) {
        neighbours[first].push(Id(second as u32));
        neighbours[second].push(Id(first as u32));
    }
    let (mut teams, edges) = (vec![Id(0); count], |input: Id| neighbours[input.index()].iter().copied());
    components::in_dependency_order(count, (0..count as u32).map(Id), edges, |team| {
        team.iter().for_each(|input| teams[input.index()] = team[0]);
    });
    teams
}
