//! Mending the instructions whose operands' types linking has changed.

use crate::program::{Id, Inst, Program, Word};
use smallvec::smallvec;
use spvopt_format::Op;

pub fn mend_functions(program: &mut Program<'_>) {
    let mut pieces = std::mem::take(&mut program.pieces);
    for piece in &mut pieces {
        for id in std::mem::take(&mut piece.insts) {
            match program[id].op {
                Op::FunctionCall => cast_arguments(program, id, &mut piece.insts),
                Op::CopyLogical => mend_copy(program, id),
                _ => {}
            }
            piece.insts.push(id);
        }
    }
    program.pieces = pieces;
}

fn merged_type(program: &Program<'_>, value: Id) -> Option<Id> {
    program.type_of(program.resolve(value)).map(|ty| program.resolve(ty))
}

/// `OpCopyLogical` must change the type, and its two may have become one.
fn mend_copy(program: &mut Program<'_>, copy: Id) {
    if program[copy].ids().all(|source| merged_type(program, source) == merged_type(program, copy)) {
        program[copy].op = Op::CopyObject;
    }
}

/// An import may have been bound to a function whose pointer parameters have other pointees.
fn cast_arguments(program: &mut Program<'_>, call: Id, before: &mut Vec<Id>) {
    let Some(callee) = program[call].ids().next().filter(|&callee| !program.is_kept(callee)) else { return };
    let Some(signature) = merged_type(program, callee) else { return };
    // The parameters follow the result type as the arguments follow the callee.
    for position in 1..program[call].operands.len().min(program[signature].operands.len()) {
        let (argument, parameter) = (program[call].operands[position], program[signature].operands[position]);
        let ty = parameter.id().map(|ty| program.resolve(ty));
        if argument.id().and_then(|argument| merged_type(program, argument)) != ty {
            let cast =
                program.add(Inst { op: Op::Bitcast, ty, operands: smallvec![argument], input: program[call].input });
            program[call].operands[position] = Word::Id(cast);
            before.push(cast);
        }
    }
}
