//! The sweep at the heart of the pipelines. In one walk of the dominator tree it folds each instruction, reuses
//! equal values, forwards loads, and prunes the branches that it can decide, skipping the code behind them.
//!
//! ```text
//! *p = a + 0;  x = *p;  if (x == a) out = x;    →    *p = a;  out = a;
//! ```

use super::MAX_RESERVED;
use super::chains::combine_chains;
use super::image_reads::ImageReads;
use super::known_memory::{KnownMemory, Visit};
use super::numbering::Numbering;
use crate::Options;
use crate::fold::{FloatPolicy, Folded, Folder, Trace};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::analysis::{Dominators, Effects, Move, effects_of, may_be_poison};
use spvopt_ir::{Block, BlockMap, Body, Cap, Editor, Form, Inst, Module, Query, Subject, Value, ValueMap};
use std::panic::Location;

/// A sweep cannot see what it later finds out about a loop's back edge, so it is repeated. Each time follows one more
/// loop that depends on the last.
const SWEEPS: Cap = Cap::new(8, "sweeps in a row");
/// Rules only go downhill, so this guards against a pair that undo each other. It counts what folding adds, too.
const REWRITES: Cap = Cap::new(256, "rewrites of one instruction");
/// Each case of one is looked for in the other.
const CASES: Cap = Cap::new(32, "cases of a switch that is compared with another");

bitflags::bitflags! {
    /// What a sweep does.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Work: u8 {
        const FOLD = 1;
        const NUMBER = 1 << 1;
        const FORWARD = 1 << 2;
        /// Whether numbering and forwarding look beyond the current block.
        const ACROSS_BLOCKS = 1 << 3;
        const PRUNE = 1 << 4;
        const COMBINE_CHAINS = 1 << 5;
    }
}

/// Sweeps until nothing more is found, and leaves the function tidy.
pub fn simplify(editor: &mut Editor<'_>, floats: &FloatPolicy, work: Work) {
    simplify_with(editor, floats, work, None);
}

fn simplify_with(editor: &mut Editor<'_>, floats: &FloatPolicy, work: Work, trace: Option<&Trace>) {
    if (0..SWEEPS.most).all(|_| sweep(editor, floats, work, trace)) {
        SWEEPS.report(editor);
        editor.tidy();
    }
}

/// Returns whether another sweep may find more, and otherwise leaves the function tidy.
fn sweep(editor: &mut Editor<'_>, floats: &FloatPolicy, work: Work, trace: Option<&Trace>) -> bool {
    editor.tidy_control_flow();
    if work.contains(Work::FOLD) {
        editor.begin_review();
    }
    let (dominators, memory) = (editor.dominators().clone(), editor.globals.memory().clone());
    let mut sweep = Sweep {
        work,
        dominators: &dominators,
        folder: Folder::new(floats, editor.body(), &dominators).traced(trace),
        numbering: Numbering::with_capacity(editor.inst_count().min(MAX_RESERVED)),
        polls: None,
        image_reads: ImageReads::default(),
        memory: work.contains(Work::FORWARD).then(|| KnownMemory::new(editor.body(), &memory)),
        reach: editor.block_map(Reach::Unvisited),
        conditions: ValueMap::new(if editor.is_straight() { 0 } else { editor.value_count() }, None),
        cases: FxHashMap::default(),
        loop_headers: Vec::new(),
    };
    dominators.preorder().iter().for_each(|&block| sweep.visit_block(editor, block));
    let may_find_more = sweep.revisit_loop_phis(editor);
    if !may_find_more {
        editor.tidy_after_resolving();
    }
    sweep.folder.finish(editor);
    may_find_more
}

/// Does what `--simplify-instructions` does, and returns the place in the source of each rule that was applied.
pub fn trace_folding(module: &mut Module, options: &Options) -> Vec<&'static Location<'static>> {
    let (floats, trace) = (FloatPolicy::new(module, options), Trace::default());
    module.edit_each(|editor| simplify_with(editor, &floats, Work::FOLD, Some(&trace)));
    trace.into_inner()
}

/// Decides the branches whose operands are constants already. Where they are many, this spares a sweep the work of
/// surveying what it would then skip.
pub fn prune_constant_branches(editor: &mut Editor<'_>) {
    let (mut is_reached, mut pending) = (editor.block_map(false), vec![editor.entry()]);
    while let Some(block) = pending.pop() {
        prune(editor, block);
        pending
            .extend(editor.successors(block).iter().filter(|&&next| !std::mem::replace(&mut is_reached[next], true)));
    }
}

fn prune(editor: &mut Editor<'_>, block: Block) {
    if let Form::BranchConditional { condition: operand } | Form::Switch { selector: operand, .. } =
        editor.terminator(block).form()
        && let Some(bits) = editor.scalar(operand)
    {
        take_only(editor, block, editor.body().target_for(block, bits));
    }
}

fn take_only(editor: &mut Editor<'_>, block: Block, target: Block) {
    if editor.fold_branch(block, target) {
        editor.body().remark(Subject::Branch(block), "removed", || "its condition is known".into());
    }
}

/// Where a switch goes for every value with which an `outer` one on the same selector goes to `case`.
fn target_within_case(body: Body<'_>, switch: Block, case: Block, outer: Block) -> Option<Block> {
    let (ways, outer_ways) = (body.successors(switch), body.successors(outer));
    CASES.admits(ways.len().max(outer_ways.len()), &body).then_some(())?;
    let listed = body.cases(outer).chain(body.cases(switch)).map(|(bits, _)| bits);
    let possible = listed.filter(|&bits| body.target_for(outer, bits) == case);
    // The values that neither lists take both defaults.
    let unlisted = ways.first().copied().filter(|_| outer_ways.first() == Some(&case));
    let mut targets = possible.map(|bits| body.target_for(switch, bits)).chain(unlisted);
    targets.next().filter(|&first| targets.all(|other| other == first))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Unvisited,
    Live,
    Dead,
}

struct Sweep<'a> {
    work: Work,
    /// From before the sweep. Pruning only adds to what dominates a block.
    dominators: &'a Dominators,
    folder: Folder<'a>,
    numbering: Numbering,
    /// The subgroup operations since the active lanes may last have changed.
    polls: Option<Numbering>,
    image_reads: ImageReads,
    memory: Option<KnownMemory<'a>>,
    reach: BlockMap<Reach>,
    /// The value that a condition has in the blocks that one block dominates.
    conditions: ValueMap<Option<(Block, bool)>>,
    /// For a selector, the case that the walk last entered, and the block that switches to it.
    cases: FxHashMap<Value, (Block, Block)>,
    loop_headers: Vec<Block>,
}

impl Sweep<'_> {
    fn may_be_taken(&self, from: Block) -> bool {
        self.reach[from] != Reach::Dead && self.dominators.is_reachable(from)
    }

    fn visit_block(&mut self, editor: &mut Editor<'_>, block: Block) {
        let preds = editor.predecessors(block);
        let enters = |&pred: &Block| self.may_be_taken(pred) && !self.dominators.dominates(block, pred);
        if block != editor.entry() && !preds.iter().any(enters) {
            self.reach[block] = Reach::Dead;
            return;
        }
        if preds.iter().any(|&pred| self.reach[pred] == Reach::Unvisited) {
            self.loop_headers.push(block);
            self.memory.iter_mut().for_each(|memory| memory.enter_loop(block));
        }
        self.reach[block] = Reach::Live;
        if let &[only] = preds {
            match (editor.terminator(only).form(), editor.successors(only)) {
                (Form::BranchConditional { condition }, &[if_true, if_false])
                    if condition.is_local() && if_true != if_false =>
                {
                    self.conditions[condition] = Some((block, block == if_true));
                }
                (Form::Switch { selector, .. }, [_, _, ..]) => _ = self.cases.insert(selector, (block, only)),
                _ => {}
            }
        }

        let mut next = editor.first(block);
        while let Some(value) = next {
            next = editor.next(value);
            match next {
                None => self.visit_terminator(editor, block, value),
                Some(_) if editor.local_op(value) == Op::Phi => _ = self.visit_phi(editor, block, value),
                Some(end) => self.visit_until(editor, block, value, end),
            }
        }
    }

    /// Visits an instruction, and then whatever folding puts in its place before `end`.
    #[inline]
    fn visit_until(&mut self, editor: &mut Editor<'_>, block: Block, mut value: Value, end: Value) {
        let mut rewrites = 0;
        while value != end {
            let (op, previous, next) = (editor.local_op(value), editor.previous(value), editor.next(value));
            let may_fold = if self.work.contains(Work::FOLD) {
                editor.review(value)
            } else {
                editor.resolve_args(value);
                false
            };
            if REWRITES.admits(rewrites + 1, editor) && self.rewrite(editor, block, value, op, may_fold)
                || self.reuse(editor, block, value) == Visit::Again
            {
                rewrites += 1;
                value = previous.map_or(editor.first(block), |previous| editor.next(previous)).unwrap_or(end);
            } else {
                value = next.unwrap_or(end);
            }
        }
    }

    /// Returns whether the instruction was rewritten or replaced.
    #[inline(always)]
    fn rewrite(&mut self, editor: &mut Editor<'_>, block: Block, value: Value, op: Op, may_fold: bool) -> bool {
        let is_rewritten = match op {
            Op::Load | Op::Store => return false,
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.work.contains(Work::COMBINE_CHAINS) && combine_chains(editor, value)
            }
            Op::Select | Op::LogicalAnd | Op::LogicalOr | Op::LogicalNot => {
                self.work.contains(Work::FOLD) && self.apply_conditions(editor, block, value)
            }
            _ => false,
        };
        is_rewritten
            || may_fold
                && match self.folder.fold(editor, value) {
                    Folded::Unchanged if op == Op::Nop => {
                        editor.remove(value);
                        true
                    }
                    Folded::Unchanged => false,
                    Folded::Rewritten => true,
                    Folded::Equals(equal) => editor.forward(value, equal),
                }
    }

    /// Returns whether any operand was a condition that a dominating branch decides.
    fn apply_conditions(&self, editor: &mut Editor<'_>, block: Block, user: Value) -> bool {
        let before = editor.revision();
        for index in 0..editor.local(user).args().len() {
            let known = self.conditions[editor.local(user).args()[index]];
            if let Some((_, truth)) = known.filter(|&(under, _)| self.dominators.dominates(under, block)) {
                let constant = editor.globals.bool_constant(truth);
                editor.set_arg(user, index, constant);
            }
        }
        editor.revision() != before
    }

    #[inline]
    fn reuse(&mut self, editor: &mut Editor<'_>, block: Block, value: Value) -> Visit {
        let inst = editor.local(value);
        let effects = effects_of(editor, inst);
        let (dominators, looks_far) = (self.dominators, self.work.contains(Work::ACROSS_BLOCKS));
        let is_in_reach = |home| home == block || looks_far && dominators.dominates(home, block);
        if ImageReads::concerns(inst, effects)
            && self.work.contains(Work::NUMBER | Work::ACROSS_BLOCKS)
            && let Some(earlier) = self.image_reads.find_or_add(editor.body(), inst, effects, is_in_reach)
        {
            editor.replace(value, earlier);
            return Visit::Done;
        }
        let touches_memory = effects.intersects(Effects::READS | Effects::WRITES | Effects::READS_IMAGE);
        if !touches_memory && Move::REUSE_IN_BLOCK.check(editor.body(), inst, effects).is_ok() {
            let looks_far = looks_far && Move::REUSE.check(editor.body(), inst, effects).is_ok();
            let is_available = |earlier: Inst<'_>| {
                earlier.block().is_some_and(|home| home == block || looks_far && dominators.dominates(home, block))
            };
            if self.work.contains(Work::NUMBER)
                && let Some(earlier) = self.numbering.find_or_add(editor.body(), inst, is_available)
            {
                editor.replace(value, earlier);
            }
            return Visit::Done;
        }
        if effects.may_change_lanes() {
            self.polls = None;
        } else if effects.contains(Effects::POLLS)
            && self.work.contains(Work::NUMBER)
            && let polls = self.polls.get_or_insert_with(|| Numbering::with_capacity(0))
            && let Some(earlier) = polls.find_or_add(editor.body(), inst, |earlier| earlier.block() == Some(block))
        {
            editor.replace(value, earlier);
            return Visit::Done;
        }
        let memory = self.memory.as_mut().filter(|_| effects != Effects::DEBUG);
        memory.map_or(Visit::Done, |memory| memory.visit(editor, value, effects, is_in_reach))
    }

    /// Returns whether the phi went.
    fn visit_phi(&mut self, editor: &mut Editor<'_>, block: Block, phi: Value) -> bool {
        editor.resolve_args(phi);
        if self.work.intersects(Work::FOLD | Work::PRUNE)
            && let Some(only) = self.only_input(editor, block, phi)
        {
            return editor.forward(phi, only);
        }
        if self.work.contains(Work::NUMBER)
            && let Some(earlier) =
                self.numbering.find_or_add(editor.body(), editor.inst(phi), |earlier| earlier.block() == Some(block))
        {
            editor.replace(phi, earlier);
            return true;
        }
        false
    }

    /// The one value that a phi can have, apart from itself and undefined ones.
    fn only_input(&self, editor: &mut Editor<'_>, block: Block, phi: Value) -> Option<Value> {
        let (mut only, mut may_be_undefined) = (None, false);
        for (&input, &pred) in editor.inst(phi).args().iter().zip(editor.predecessors(block)) {
            if input == phi || Some(input) == only || !self.may_be_taken(pred) {
                continue;
            }
            if editor.is_undef(input) {
                may_be_undefined = true;
            } else if only.replace(input).is_some() {
                return None;
            }
        }
        let Some(only) = only else { return editor.type_of(phi).map(|ty| editor.globals.undef(ty)) };
        // An undefined value is some value of its type, and poison is worse.
        if may_be_undefined
            && editor.type_of(only).is_some_and(|ty| editor.allows_phi(ty))
            && may_be_poison(editor.body(), only, None)
        {
            return None;
        }
        // A cycle with several entries may prove dead only later, and must not be made to define a value by itself.
        let is_available = |home| {
            self.dominators.strictly_dominates(home, block)
                || !may_be_undefined && home != block && self.reach[home] != Reach::Unvisited
        };
        editor.inst(only).block().is_none_or(is_available).then_some(only)
    }

    fn visit_terminator(&mut self, editor: &mut Editor<'_>, block: Block, terminator: Value) {
        editor.resolve_args(terminator);
        if !self.work.contains(Work::PRUNE) || editor.local_op(terminator) == Op::Branch {
            return;
        }
        if let (Form::BranchConditional { condition }, &[if_true, if_false]) =
            (editor.form(terminator), editor.successors(block))
            && let (Op::LogicalNot, &[opposite]) = (editor.op(condition), editor.inst(condition).args())
        {
            let weights: SmallVec<[u32; 2]> = editor.inst(terminator).literals().iter().rev().copied().collect();
            editor.set_terminator(
                block,
                Op::BranchConditional,
                &[editor.resolve(opposite)],
                &weights,
                &[if_false, if_true],
            );
        }
        self.apply_conditions(editor, block, terminator);
        if let Form::Switch { selector, .. } = editor.form(terminator)
            && let Some(&(case, outer)) = self.cases.get(&selector)
            && self.dominators.dominates(case, block)
            && let Some(target) = target_within_case(editor.body(), block, case, outer)
        {
            return take_only(editor, block, target);
        }
        prune(editor, block);
    }

    /// Looks at the phis of loop headers again, now that their back edges are known. Returns whether one that may have
    /// had users went.
    fn revisit_loop_phis(&mut self, editor: &mut Editor<'_>) -> bool {
        let mut has_changed = false;
        for header in std::mem::take(&mut self.loop_headers).into_iter().rev() {
            for phi in editor.phi_values(header) {
                has_changed |= self.visit_phi(editor, header, phi);
            }
        }
        has_changed
    }
}
