//! A pipeline that follows a specialization.
//!
//! The specialization moves after the pipeline's preparation, so that a run gives the same words whether or not the
//! module was prepared ahead of time:
//!
//! ```text
//! specialize, prepare, finish    →    prepare, ANTICIPATE, specialize, CATCH_UP, finish
//! ```

use super::steps::*;
use crate::constants::is_specializable;
use crate::pass::{Pass, Role};
use crate::step::Pipeline;
use crate::step::Step::{self, After, Function};

/// Does once what each variant of a prepared module would otherwise do.
const ANTICIPATE: &[Step] = &[
    After(
        &[Function("find-specializable", |editor, _| is_specializable(editor.body()))],
        &[After(&[CONVERT_IFS], &[MERGE_BLOCKS, SIMPLIFY, RESHAPE]), SHRINK_TO_FIT],
    ),
    After(
        &[Function("find-unaffected", |editor, _| !is_specializable(editor.body()))],
        &[unrolling(&[UNROLL]), POLISH, SHRINK_TO_FIT, MARK_FINISHED],
    ),
];

/// Much of the code is often dead by now, and most trip counts need no folding, so the first sweep waits for the first
/// unrolling.
const CATCH_UP: &[Step] = &[
    SETTLE_CONSTANTS,
    PRUNE_BRANCHES,
    MERGE_BLOCKS,
    After(&[UNROLL], &[MERGE_BLOCKS]),
    SIMPLIFY_AND_PROMOTE,
    PROPAGATE,
    RESHAPE,
];

/// Each variant starts with a copy of the module.
const SHRINK_TO_FIT: Step = Function("shrink-to-fit", |editor, _| changes(editor, |editor| editor.shrink_to_fit()));
const MARK_FINISHED: Step = Function("mark-finished", |editor, _| changes(editor, |editor| editor.mark_finished()));

/// The passes in the order that they run.
pub fn schedule(passes: &[Pass]) -> Vec<Pass> {
    let mut scheduled: Vec<Pass> = Vec::with_capacity(passes.len());
    for pass in passes {
        let waiting = scheduled.iter().rev().take_while(|earlier| earlier.role == Role::Specialization).count();
        match halves(pass).filter(|_| waiting > 0) {
            Some([before, after]) => {
                scheduled.insert(scheduled.len() - waiting, before);
                scheduled.push(after);
            }
            None => scheduled.push(pass.clone()),
        }
    }
    scheduled
}

/// What is [scheduled](schedule) ahead of any specialization that is put before these passes.
pub fn preparation(passes: &[Pass]) -> Option<Pass> {
    let [before, _] = halves(passes.iter().find(|pass| pass.role != Role::Specialization)?)?;
    Some(before)
}

/// What a pipeline does before a specialization, and what after it.
fn halves(pass: &Pass) -> Option<[Pass; 2]> {
    let Pipeline { prepare, finish } = pass.pipeline().filter(|pipeline| !pipeline.prepare.is_empty())?;
    Some(pass.split(Pipeline { prepare, finish: ANTICIPATE }, Pipeline { prepare: CATCH_UP, finish }))
}
