//! Keeping each entry point's workgroup size.
//!
//! A constant that is the built-in `WorkgroupSize` overrides the size of every entry point in its module. Unless all
//! the inputs agree on one, each becomes a plain constant, and an execution mode of its own input's entry points.

use crate::equivalence::Classes;
use crate::job::{Error, Result};
use crate::program::{EntryPoint, Id, Inst, Program, Section, Word};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use spvopt_format::{BuiltIn, Decoration, ExecutionMode, ExecutionModel as Model, Op, Version};

pub fn keep_sizes_apart(program: &mut Program<'_>, shapes: &Classes, version: Version) -> Result {
    let (mut sizes, mut notes) = (vec![None; program.sources.len()], Vec::new());
    for id in program.section(Section::Declarations).filter(|&id| program[id].op.is_constant()) {
        if let Some((note, &[Word::Literal(built_in)])) = program.decoration(id, Decoration::BuiltIn)
            && BuiltIn(built_in) == BuiltIn::WorkgroupSize
        {
            sizes[program[id].input] = Some(id);
            notes.push(note);
        }
    }
    let mut functions: Vec<Id> = (program.section(Section::EntryPoints))
        .filter_map(|id| EntryPoint::of(&program[id]).filter(|entry| has_workgroups(entry.model)))
        .map(|entry| entry.function)
        .collect();
    functions.sort_unstable();
    functions.dedup();
    let demanded = functions.iter().map(|&function| sizes[program[function].input]);
    let all = demanded.chain(sizes.iter().copied().filter(Option::is_some));
    if all.map(|size| size.map(|size| shapes.of(size))).collect::<FxHashSet<_>>().len() <= 1 {
        return Ok(());
    }

    notes.into_iter().for_each(|note| program.remove(note));
    for mode in program.section(Section::ExecutionModes).collect::<Vec<_>>() {
        let is_size = matches!(program[mode].operands[..], [_, Word::Literal(mode), ..]
            if matches!(ExecutionMode(mode), ExecutionMode::LocalSize | ExecutionMode::LocalSizeId));
        if is_size && sizes[program[mode].input].is_some() {
            program.remove(mode);
        }
    }
    for function in functions {
        if let Some(size) = sizes[program[function].input] {
            let mode = program.add(mode_for(program, function, size, version)?);
            program.place(Section::ExecutionModes, mode);
        }
    }
    Ok(())
}

fn has_workgroups(model: Model) -> bool {
    matches!(model, Model::GLCompute | Model::Kernel | Model::TaskNV | Model::MeshNV | Model::TaskEXT | Model::MeshEXT)
}

fn mode_for(program: &Program<'_>, function: Id, size: Id, version: Version) -> Result<Inst> {
    let mode = |op, mode: ExecutionMode, axes: &[Word]| {
        let mut operands: SmallVec<_> = smallvec![Word::Id(function), Word::Literal(mode.0)];
        operands.extend_from_slice(axes);
        Inst { op, ty: None, operands, input: program[function].input }
    };
    let number = |axis: Id| program[axis].operands.first().copied().filter(|_| program[axis].op == Op::Constant);
    let is_listed = matches!(program[size].op, Op::ConstantComposite | Op::SpecConstantComposite);
    match program[size].ids().map(number).collect::<Option<Vec<_>>>() {
        Some(numbers) if is_listed => Ok(mode(Op::ExecutionMode, ExecutionMode::LocalSize, &numbers)),
        None if is_listed && version >= Version::v1(2) => {
            Ok(mode(Op::ExecutionModeId, ExecutionMode::LocalSizeId, &program[size].operands))
        }
        _ => Err(Error::Conflict(format!(
            "the WorkgroupSize of {} would apply to the other inputs, and no mode of SPIR-V {version} can replace it",
            program.origin(size)
        ))),
    }
}
