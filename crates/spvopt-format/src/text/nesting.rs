//! The order and depth of a function's blocks in its structured control flow, for display.
//!
//! The module need not be valid: a branch to nowhere is ignored, and blocks that nothing reaches come last.

use super::exits::Exits;
use crate::Op;
use crate::binary::{Definitions, Instruction};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

/// The depth that a construct's body adds. A continue target adds half of it.
const BODY_DEPTH: usize = 2;
/// The specification's limit on nesting, which keeps the size of the text linear.
const MAX_DEPTH: usize = 1023 * BODY_DEPTH;

pub struct NestedBlock {
    /// Its instructions, from the label on.
    pub range: Range<usize>,
    pub depth: usize,
}

/// The blocks of a function `body`, which begins with a label. Each comes after those that branch forward to it, and
/// the body of a construct before its continue target and its merge block.
pub fn structured_order(body: &[Instruction<'_>], definitions: &Definitions) -> Vec<NestedBlock> {
    let starts: Vec<usize> = (0..body.len()).filter(|&at| body[at].op == Op::Label).collect();
    let range = |block: usize| starts[block]..starts.get(block + 1).copied().unwrap_or(body.len());
    let labelled: FxHashMap<_, _> = starts.iter().enumerate().map(|(block, &at)| (body[at].result, block)).collect();

    enum Step {
        Enter(usize),
        Leave(usize),
    }
    let mut depths = vec![None; starts.len()];
    let mut entered = vec![false; starts.len()];
    let mut order = Vec::with_capacity(starts.len());
    let mut steps = vec![Step::Enter(0)];
    while let Some(step) = steps.pop() {
        match step {
            Step::Leave(block) => order.push(block),
            Step::Enter(block) if entered[block] => {}
            Step::Enter(block) => {
                entered[block] = true;
                let depth = *depths[block].get_or_insert(0);
                steps.push(Step::Leave(block));
                let successors = successors(&body[range(block)], definitions);
                let known =
                    successors.iter().filter_map(|&(label, deeper)| Some((*labelled.get(&Some(label))?, deeper)));
                for (successor, deeper) in known.clone().rev() {
                    depths[successor].get_or_insert(MAX_DEPTH.min(depth + deeper));
                }
                steps.extend(known.map(|(successor, _)| Step::Enter(successor)));
            }
        }
    }
    order.reverse();
    order.extend((0..starts.len()).filter(|&block| !entered[block]));
    order.into_iter().map(|block| NestedBlock { range: range(block), depth: depths[block].unwrap_or(0) }).collect()
}

/// The labels that a block names, in the order to show them, and how much deeper than the block each lies.
fn successors(block: &[Instruction<'_>], definitions: &Definitions) -> SmallVec<[(u32, usize); 4]> {
    let Exits { merge, continue_target, targets } = Exits::of(block, definitions);
    let deeper = if merge.is_none() && targets.len() < 2 { 0 } else { BODY_DEPTH };
    let declared =
        continue_target.map(|label| (label, BODY_DEPTH / 2)).into_iter().chain(merge.map(|label| (label, 0)));
    targets.into_iter().map(|(target, _)| (target, deeper)).chain(declared).collect()
}
