//! Structured control flow: section 2.11 of the specification.
//!
//! A header has edges to its merge block and continue target in the structural dominator tree, so if it dominates
//! them it is their parent. Each block's innermost construct therefore follows from its parent's, and each branch
//! is judged from the constructs at its two ends, in constant time.

use crate::context::Context;
use crate::report::{Label, Result};
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::Dominators;
use spvopt_ir::{Block, BlockMap, Function, Header};

/// The innermost construct at some point, and the ways out of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Construct {
    header: Option<Block>,
    /// The first block of the case, if it is a case of the switch at `header`.
    case: Option<Block>,
    innermost_loop: Option<Block>,
    /// The innermost switch, unless a loop is nearer.
    innermost_switch: Option<Block>,
    /// Whether it is in the continue construct of the innermost loop, and whether in that of any loop.
    in_continue: bool,
    under_continue: bool,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// A header counts as outside its own construct.
    around: Construct,
    is_case: bool,
    has_back_edge: bool,
    /// Whether an earlier conditional branch or switch has it as a target.
    is_chosen: bool,
    falls_to: Option<Block>,
    is_fallen_into: bool,
}

struct Flow<'a> {
    cx: &'a Context<'a>,
    function: &'a Function,
    dominators: Dominators,
    facts: BlockMap<Facts>,
}

pub fn check<'a>(cx: &'a Context<'a>, function: &'a Function) -> Result {
    for block in function.blocks() {
        if let Some(header) = function.header(block) {
            check_declaration(Label { cx, function, block }, header)?;
        }
    }
    if !function.is_structured() || function.block_count() == 1 {
        return Ok(());
    }
    let (dominators, facts) = (Dominators::structural(function), function.block_map(Facts::default()));
    let mut flow = Flow { cx, function, dominators, facts };
    let blocks = function.order().blocks();
    blocks.iter().try_for_each(|&block| flow.place(block))?;
    blocks.iter().try_for_each(|&block| flow.check_branches(block))?;
    blocks.iter().try_for_each(|&block| flow.check_whole_construct(block))
}

fn check_declaration(at: Label<'_>, header: Header) -> Result {
    let is_distinct = header.continue_target != Some(header.merge);
    require!(at, is_distinct, "the loop at {at} needs different blocks for its merge block and continue target");
    let control = header.loop_control();
    let unrolls = control.intersects(LoopControl::Unroll | LoopControl::PeelCount | LoopControl::PartialCount);
    let is_contradictory = unrolls && control.contains(LoopControl::DontUnroll);
    require!(at, !is_contradictory, "the controls of the construct at {at} contradict each other");
    Ok(())
}

impl<'a> Flow<'a> {
    fn label(&self, block: Block) -> Label<'a> {
        Label { cx: self.cx, function: self.function, block }
    }

    #[inline]
    fn is_switch(&self, block: Block) -> bool {
        self.function.terminator(block).op() == Op::Switch
    }

    /// The construct that a block's terminator is in.
    #[inline]
    fn inside(&self, block: Block) -> Construct {
        let outer = self.facts[block].around;
        let Some(header) = self.function.header(block) else { return outer };
        let inner = Construct { header: Some(block), case: None, depth: outer.depth + 1, ..outer };
        if header.is_loop() {
            Construct { innermost_loop: Some(block), innermost_switch: None, in_continue: false, ..inner }
        } else if self.is_switch(block) {
            Construct { innermost_switch: Some(block), ..inner }
        } else {
            inner
        }
    }

    /// Finds the construct around a block, and checks that a header dominates the blocks that it declares.
    fn place(&mut self, block: Block) -> Result {
        let (function, at) = (self.function, self.label(block));
        if let Some(parent) = self.dominators.parent(block) {
            let (declared, inside) = (function.header(parent), self.inside(parent));
            self.facts[block].around = match declared {
                Some(header) if header.merge == block => self.facts[parent].around,
                Some(header) if header.continue_target == Some(block) => {
                    Construct { in_continue: true, under_continue: true, ..inside }
                }
                Some(_) if self.facts[block].is_case => Construct { case: Some(block), ..inside },
                _ => inside,
            };
        }
        let limit = self.cx.options.limits.nesting_depth;
        require!(at, self.facts[block].around.depth <= limit, "control flow is nested more than {limit} deep");
        let Some(header) = function.header(block) else {
            require!(at, !self.is_switch(block), "the OpSwitch of {at} needs an OpSelectionMerge");
            return Ok(());
        };
        let continue_target = header.continue_target.filter(|&target| target != block);
        for (role, target) in [("merge block", Some(header.merge)), ("continue target", continue_target)] {
            let Some(target) = target else { continue };
            let is_dominated = self.dominators.strictly_dominates(block, target);
            require!(at, is_dominated, "the header {at} does not dominate its {role} {}", self.label(target));
        }
        if self.is_switch(block) {
            for &case in function.successors(block).iter().filter(|&&case| case != header.merge) {
                let is_dominated = self.dominators.strictly_dominates(block, case);
                require!(at, is_dominated, "the switch at {at} does not dominate its case {}", self.label(case));
                self.facts[case].is_case = true;
            }
        }
        Ok(())
    }

    fn check_branches(&mut self, block: Block) -> Result {
        let (function, at, inside) = (self.function, self.label(block), self.inside(block));
        let targets = function.successors(block);
        let stays = !targets.is_empty() || !inside.under_continue;
        require!(at, stays, "{at} is in a continue construct, which can only be left from its back-edge block");
        if self.is_switch(block) {
            targets.iter().for_each(|&target| self.facts[target].is_chosen = true);
            return Ok(());
        }
        if let &[if_true, if_false] = targets {
            let mut is_new =
                |target| !std::mem::replace(&mut self.facts[target].is_chosen, true) && !function.is_declared(target);
            let diverges = is_new(if_true) & is_new(if_false);
            let is_selection = function.header(block).is_some_and(|header| !header.is_loop());
            require!(at, is_selection || !diverges, "the conditional branch of {at} needs an OpSelectionMerge");
        }
        let distinct = if targets.first() == targets.get(1) { targets.len().min(1) } else { targets.len() };
        for &target in &targets[..distinct] {
            if function.order().is_forward(block, target) {
                self.check_forward_edge(block, inside, target)?;
            } else {
                self.check_back_edge(block, inside, target)?;
            }
        }
        Ok(())
    }

    fn check_back_edge(&mut self, block: Block, inside: Construct, target: Block) -> Result {
        let (at, to) = (self.label(block), self.label(target));
        let Some(continue_target) = self.function.header(target).and_then(|header| header.continue_target) else {
            fail!(at, "{at} branches back to {to}, which is not a loop header");
        };
        let is_only = !std::mem::replace(&mut self.facts[target].has_back_edge, true);
        require!(at, is_only, "the loop at {to} has more than one back edge");
        let continues = if continue_target == target { block == target } else { inside.in_continue };
        let is_last = continues && inside.header == Some(target);
        require!(at, is_last, "the back edge from {at} to {to} must be at the end of the loop's continue construct");
        Ok(())
    }

    fn check_forward_edge(&mut self, block: Block, inside: Construct, target: Block) -> Result {
        let (function, at, to) = (self.function, self.label(block), self.label(target));
        let (parent, around) = (self.dominators.parent(target), self.facts[target].around);
        let declared = parent.and_then(|parent| function.header(parent));
        let is_allowed = match declared {
            Some(header) if header.merge == target && header.is_loop() => {
                let is_back_edge_block = function.successors(block).iter().any(|&other| Some(other) == parent);
                parent == inside.innermost_loop && (!inside.in_continue || is_back_edge_block)
            }
            Some(header) if header.merge == target => parent == inside.header || parent == inside.innermost_switch,
            Some(header) if header.continue_target == Some(target) => {
                parent == inside.innermost_loop && !inside.in_continue
            }
            _ => match inside.case {
                Some(case) if around.case == Some(target) && around.header == inside.header => {
                    return self.fall_through(at, case, target);
                }
                _ => around == inside,
            },
        };
        let from = self.label(inside.header.unwrap_or(function.entry()));
        require!(at, is_allowed, "the branch from {at} to {to} is not a structured exit of the construct at {from}");
        Ok(())
    }

    fn fall_through(&mut self, at: Label<'_>, case: Block, target: Block) -> Result {
        match self.facts[case].falls_to.replace(target) {
            Some(other) => require!(at, other == target, "the case {} falls into two others", self.label(case)),
            None => {
                let is_first = !std::mem::replace(&mut self.facts[target].is_fallen_into, true);
                require!(at, is_first, "more than one case falls into {}", self.label(target));
            }
        }
        Ok(())
    }

    /// The rules that need all of a construct's branches to have been seen.
    fn check_whole_construct(&self, block: Block) -> Result {
        let at = self.label(block);
        let is_closed = self.facts[block].has_back_edge || !self.function.is_loop_header(block);
        require!(at, is_closed, "the loop at {at} has no back edge");
        let (true, [default, cases @ ..]) = (self.is_switch(block), self.function.successors(block)) else {
            return Ok(());
        };
        let merge = self.function.header(block).map(|header| header.merge);
        let default_is_case = cases.contains(default);
        for (index, &case) in cases.iter().enumerate().filter(|&(_, &case)| Some(case) != merge) {
            let falls_to = match self.facts[case].falls_to {
                Some(target) if target == *default && !default_is_case => self.facts[target].falls_to,
                other => other,
            };
            let next = cases.get(index + 1).copied();
            if let Some(target) = falls_to.filter(|&target| next != Some(case) && next != Some(target)) {
                let (case, target) = (self.label(case), self.label(target));
                fail!(at, "the case {case} falls into {target}, so it must come directly before it in the OpSwitch");
            }
        }
        Ok(())
    }
}
