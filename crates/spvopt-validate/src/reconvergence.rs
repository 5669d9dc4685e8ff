//! What SPV_KHR_maximal_reconvergence adds to structured control flow: paths join only where a construct says so.

use crate::context::Context;
use crate::report::{Label, Result};
use spvopt_format::Op;
use spvopt_ir::Function;

/// Checks a function that an entry point with the mode `MaximallyReconvergesKHR` reaches.
pub fn check<'a>(cx: &'a Context<'a>, function: &'a Function) -> Result {
    let is_switch = |&block: &_| function.terminator(block).op() == Op::Switch;
    for block in function.blocks() {
        let at = Label { cx, function, block };
        let is_repeated =
            matches!(function.successors(block), [first, second] if first == second) && !is_switch(&block);
        require!(at, !is_repeated, "under maximal reconvergence, the targets of the branch of {at} must differ");
        let sources = function.predecessors(block);
        let is_join = sources.iter().any(|&source| source != sources[0]);
        let is_allowed =
            !is_join || function.is_declared(block) || function.is_loop_header(block) || sources.iter().any(is_switch);
        require!(at, is_allowed, "under maximal reconvergence, paths cannot join at {at}, which no construct declares");
    }
    Ok(())
}
