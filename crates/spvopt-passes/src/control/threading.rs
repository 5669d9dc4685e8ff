//! Joining two neighbouring selections, where the way taken through the first decides the second.
//!
//! ```text
//! if (c) a; else b;  if (!c) d;                   →    if (c) a; else { b;  d; }
//! if (c) { a;  f = true; }  if (f) return;        →    if (c) { a;  return; }
//! ```
//!
//! Each arm of the first gets a copy of the few instructions between the two, and goes on into its arm of the second.

use super::if_conversion::Diamond;
use super::speculation::MAX_SHARING_DISTANCE;
use crate::fold::inverse;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::analysis::{Dominators, Move, may_move};
use spvopt_ir::{Block, BlockMap, Body, Editor, Form, Inst, Marks, Query, Subject, Value, integer};
use std::cell::OnceCell;

/// A selection is four instructions, so up to this many are copied at no cost in size.
const MAX_COPIED: usize = 4;

struct Thread {
    first: Diamond,
    /// For the first's true side and its false side, whether the second's condition holds.
    outcomes: [bool; 2],
}

/// Returns whether it made any change.
pub fn thread_selections(editor: &mut Editor<'_>) -> bool {
    editor.tidy();
    let threads = if editor.is_straight() { Vec::new() } else { plan(editor.body()) };
    if threads.is_empty() {
        return false;
    }
    let mut copies = Vec::new();
    threads.iter().for_each(|thread| thread.apply(editor, &mut copies));
    editor.use_copies(&copies);
    editor.tidy();
    true
}

/// The last comes first, so that in a run of selections each is joined to what the rest have become.
fn plan(body: Body<'_>) -> Vec<Thread> {
    let (dominators, mut threads) = (body.dominators(), Vec::new());
    let (holds_signal, holds_tie, sizes) = (OnceCell::new(), OnceCell::new(), OnceCell::new());
    let arms = |head| body.function.successors(head).iter().filter(move |&&arm| body.merge_of(arm) != Some(head));
    let arms_allow = |head: Block, how, table: &OnceCell<BlockMap<usize>>| {
        let count = |block| body.insts(block).filter(|inst| may_move(body, inst.value(), how).is_err()).count();
        let tied = table.get_or_init(|| sum_subtrees(body, dominators, count));
        arms(head).all(|&arm| tied[arm] == 0)
    };
    let has_long_arm = |head: Block| {
        let sizes = sizes.get_or_init(|| sum_subtrees(body, dominators, |block| body.block_size(block)));
        arms(head).any(|&arm| sizes[arm] > MAX_SHARING_DISTANCE as usize)
    };
    // The selections that are to have an arm from which control does not reach the merge block.
    let mut will_leave = BlockMap::new(0, false);
    for &head in dominators.preorder().iter().rev() {
        let Some((header, second)) = body.header(head).and_then(|first| Some((first, body.header(first.merge)?)))
        else {
            continue;
        };
        if second.is_loop() || second.selection_control() != header.selection_control() {
            continue;
        }
        let Some(thread) = Diamond::declared(body, head, dominators).and_then(|first| Thread::of(body, first)) else {
            continue;
        };
        // Beside a long arm, testing again costs nothing. Joined arms would share values, and hold their registers.
        if thread.is_retest(body) && has_long_arm(head) {
            continue;
        }
        // An arm that goes on into a break is no longer on its loop's cycle, and drivers may run it after the loop.
        let leaves = will_leave[header.merge] || Diamond::declared(body, header.merge, dominators).is_none();
        if arms_allow(header.merge, Move::OVERTAKE, &holds_signal)
            && (!leaves || arms_allow(head, Move::MIX_ITERATIONS, &holds_tie))
        {
            will_leave[head] = leaves;
            threads.push(thread);
        }
    }
    threads
}

/// For each block, the sum of a count over the blocks that it dominates.
fn sum_subtrees(body: Body<'_>, dominators: &Dominators, count: impl Fn(Block) -> usize) -> BlockMap<usize> {
    let mut sums = body.block_map(0);
    for &block in dominators.preorder().iter().rev() {
        sums[block] += count(block);
        if let Some(parent) = dominators.parent(block) {
            sums[parent] += sums[block];
        }
    }
    sums
}

impl Thread {
    fn of(body: Body<'_>, first: Diamond) -> Option<Self> {
        let Form::BranchConditional { condition } = body.terminator(first.join).form() else { return None };
        let outcomes = [outcome(body, first, condition, true)?, outcome(body, first, condition, false)?];
        let is_work = |inst: &Inst<'_>| !inst.op().is_terminator() && !body.globals.is_debug_inst(*inst);
        let code = || body.insts(first.join).filter(is_work);
        let can_copy = |inst: Inst<'_>| {
            let value = inst.value();
            let is_marked = inst.op() != Op::Phi && body.marks(value).contains(Marks::NON_UNIFORM);
            inst.ty().is_none_or(|ty| body.allows_phi(ty) && !body.is_only_for_stores(value) && !is_marked)
                && may_move(body, value, Move::MIX_ITERATIONS).is_ok()
        };
        let ends_plainly = |&end: &Block| end == first.head || body.terminator(end).op() == Op::Branch;
        (outcomes[0] != outcomes[1]
            && first.ends.iter().all(ends_plainly)
            && code().filter(|inst| inst.op() != Op::Phi).count() <= MAX_COPIED
            && code().all(can_copy))
        .then_some(Self { first, outcomes })
    }

    /// Whether the second tests the first's own condition, and not a flag that its arms have set.
    fn is_retest(&self, body: Body<'_>) -> bool {
        let Form::BranchConditional { condition } = body.terminator(self.first.join).form() else { return false };
        let (second, first) = (body.inst(condition), body.inst(self.first.condition));
        second.block() != Some(self.first.join) || second.args() == first.args()
    }

    /// Adds each value of the block between the two to `copies`, once with each of its copies.
    fn apply(&self, editor: &mut Editor<'_>, copies: &mut Vec<(Value, Value)>) {
        let Diamond { head, join, ends, .. } = self.first;
        let (Some(second), &[if_true, if_false]) = (editor.header(join), editor.successors(join)) else { return };
        editor.body().remark(Subject::Branch(join), "removed", || "the selection before it decides it".into());
        let code = editor.insts(join).filter(|inst| !inst.op().is_terminator());
        let code: SmallVec<[Value; 8]> = code.map(Inst::value).collect();
        for (end, outcome) in ends.into_iter().zip(self.outcomes) {
            let (bridge, mut made) = (editor.split_edge(end, join), rustc_hash::FxHashMap::default());
            for &original in &code {
                let copy = editor.insert_copy(editor.terminator(bridge).value(), original);
                if editor.op(original) == Op::Phi {
                    let input = editor.body().phi_input(original, bridge);
                    editor.rewrite(copy, Op::CopyObject, input.as_slice(), &[]);
                } else {
                    editor.map_args(copy, |arg| made.get(&arg).copied().unwrap_or(arg));
                }
                made.insert(original, copy);
                if editor.type_of(original).is_some() && !editor.is_debug_info(original) {
                    copies.push((original, copy));
                }
            }
            let target = if outcome { if_true } else { if_false };
            editor.redirect_edge_with(bridge, join, target, &editor.phi_inputs(target, join));
        }
        editor.set_header(join, None);
        editor.make_unreachable(join);
        editor.set_merge(head, second.merge);
    }
}

/// What a condition at the merge block is for the lanes that took one side.
fn outcome(body: Body<'_>, first: Diamond, condition: Value, side: bool) -> Option<bool> {
    let on_side = |value: Value| match body.inst(value) {
        phi if phi.op() == Op::Phi && phi.block() == Some(first.join) => {
            body.phi_input(value, first.ends[usize::from(!side)])
        }
        other => Some(other.value()),
    };
    let (inst, decided) = (body.inst(on_side(condition)?), body.inst(first.condition));
    let is_plain = |inst: Inst<'_>| inst.notes().decorations.is_empty();
    match *inst.args() {
        _ if inst.value() == decided.value() => Some(side),
        [] => body.scalar(inst.value()).map(|bits| bits != 0),
        [_, _] if !is_plain(inst) => None,
        _ if inverse(decided.op()) == Some(inst.op()) && inst.args() == decided.args() && is_plain(decided) => {
            Some(!side)
        }
        [left, right] if inst.block() == Some(first.join) => {
            let spvopt_ir::Type::Int { width, .. } = body.value_type(left) else { return None };
            let [left, right] = [left, right].map(|operand| body.scalar(on_side(operand)?));
            integer::binary(inst.op(), left?, right?, width).map(|bits| bits != 0)
        }
        _ => None,
    }
}
