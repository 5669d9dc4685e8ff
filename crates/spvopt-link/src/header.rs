//! What a module has only one of: its version, its models, and the name of each entry point.

use crate::job::{Error, Options, Result};
use crate::program::{EntryPoint, Id, Program, Section, Source, Word, text};
use rustc_hash::FxHashMap;
use spvopt_format::binary::Header;
use spvopt_format::{AddressingModel, MemoryModel, Op};

/// Returns the header of the result, but for its bound.
pub fn agree(program: &mut Program<'_>, options: &Options) -> Result<Header> {
    let header = choose_version(&program.sources, options)?;
    choose_models(program)?;
    check_entry_points(program)?;
    Ok(header)
}

fn choose_version(sources: &[Source<'_>], options: &Options) -> Result<Header> {
    let (Some(first), Some(newest)) = (sources.first(), sources.iter().max_by_key(|source| source.header.version))
    else {
        return Err(Error::Conflict("there is no module to link".into()));
    };
    let (name, version) = (newest.name, newest.header.version);
    if let Some(limit) = options.newest_version.filter(|&limit| version > limit) {
        return Err(Error::Conflict(format!("{name} is SPIR-V {version}, but the environment takes at most {limit}")));
    }
    match sources.iter().find(|source| source.header.version != version && !options.use_highest_version) {
        Some(Source { name: older, header }) => Err(Error::Conflict(format!(
            "{older} is SPIR-V {}, but {name} is {version}: --use-highest-version links them as {version}",
            header.version
        ))),
        None => Ok(Header { version, schema: 0, ..first.header }),
    }
}

fn choose_models(program: &mut Program<'_>) -> Result {
    let mut models: Vec<Option<(Id, AddressingModel, MemoryModel)>> = vec![None; program.sources.len()];
    for id in program.section(Section::MemoryModel) {
        let inst = &program[id];
        if let (Op::MemoryModel, &[Word::Literal(addressing), Word::Literal(memory)]) = (inst.op, &*inst.operands) {
            models[inst.input] = Some((id, AddressingModel(addressing), MemoryModel(memory)));
        }
    }
    if let Some(index) = models.iter().position(Option::is_none) {
        let input = program.sources[index].name.to_owned();
        return Err(Error::Unreadable { input, line: None, cause: "the module has no OpMemoryModel".into() });
    }
    let models: Vec<_> = models.into_iter().flatten().collect();
    // Buffer addresses only add to logical addressing.
    let with_addresses = models.iter().find(|model| model.1 == AddressingModel::PhysicalStorageBuffer64);
    let Some(&(chosen, addressing, memory)) = with_addresses.or(models.first()) else { return Ok(()) };
    for &(other, other_addressing, other_memory) in &models {
        let is_included = with_addresses.is_some() && other_addressing == AddressingModel::Logical;
        if other_memory != memory || other_addressing != addressing && !is_included {
            return Err(Error::Conflict(format!(
                "{} has the models {addressing} and {memory}, but {} has {other_addressing} and {other_memory}",
                program.origin(chosen),
                program.origin(other)
            )));
        }
    }
    models.iter().filter(|model| model.0 != chosen).for_each(|model| program.remove(model.0));
    Ok(())
}

fn check_entry_points(program: &Program<'_>) -> Result {
    let mut seen = FxHashMap::default();
    for id in program.section(Section::EntryPoints).filter(|&id| program[id].op == Op::EntryPoint) {
        let Some(EntryPoint { model, name, .. }) = EntryPoint::of(&program[id]) else { continue };
        if let Some(earlier) = seen.insert((model, name), id) {
            let (name, first, second) = (text(name), program.origin(earlier), program.origin(id));
            return Err(Error::Conflict(format!("the {model} entry point {name:?} is in both {first} and {second}")));
        }
    }
    Ok(())
}
