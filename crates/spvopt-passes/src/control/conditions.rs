//! Testing two conditions with one branch, where both skip the same code or lead to the same exit.
//!
//! ```text
//! if (a) { if (b) x; }              →    if (a && b) x;
//! if (a) return;  if (b) return;    →    if (a || b) return;
//! ```
//!
//! The first branch goes, so what computes the second condition must be cheap and safe to run regardless.

use super::exits::Ending;
use super::speculation::speculation_cost;
use smallvec::SmallVec;
use spvopt_format::{Op, SelectionControl};
use spvopt_ir::{Block, BlockMap, Body, Editor, Form, Inst, Query, Subject, Value};

/// The simple instructions that may run in vain, over a whole run of conditions: half of what turning a branch into
/// selects may cost, since a branch stays.
const MAX_SPECULATED: u32 = 6;

/// A selection with one arm.
#[derive(Clone, Copy, Debug)]
struct Guard {
    head: Block,
    condition: Value,
    arm: Block,
    /// The condition's value when the arm is taken.
    enters_on: bool,
    merge: Block,
    /// The merge block's predecessor when it is not.
    bypass: Block,
}

/// Two guards, of which the first may go.
struct Pair {
    first: Guard,
    second: Guard,
    /// Whether the second's arm is taken when the first does not lead to the second.
    is_either: bool,
}

/// Returns whether it made any change.
pub fn join_conditions(editor: &mut Editor<'_>) -> bool {
    editor.tidy();
    if editor.is_straight() {
        return false;
    }
    let (before, order, mut spent) = (editor.revision(), editor.order().clone(), BlockMap::new(0, 0));
    for &head in order.blocks() {
        let body = editor.body();
        let Some(first) = Guard::at(body, head) else { continue };
        let Some(pair) = Pair::nested(body, first).or_else(|| Pair::of_exits(body, first)) else { continue };
        let is_work = |inst: &Inst<'_>| !inst.op().is_terminator() && !body.globals.is_debug_inst(*inst);
        let add = |sum: u32, inst: Inst<'_>| Some(sum + speculation_cost(body, inst.value()).ok()?);
        let cost = body.insts(pair.second.head).filter(is_work).try_fold(spent[head], add);
        if let Some(cost) = cost.filter(|&cost| cost <= MAX_SPECULATED) {
            spent[pair.second.head] = cost;
            pair.join(editor);
        }
    }
    editor.tidy();
    editor.revision() != before
}

impl Guard {
    fn at(body: Body<'_>, head: Block) -> Option<Self> {
        let header = body.header(head).filter(|header| !header.is_loop())?;
        let (Form::BranchConditional { condition }, &[if_true, if_false]) =
            (body.terminator(head).form(), body.successors(head))
        else {
            return None;
        };
        let (merge, is_plain) = (header.merge, |block| body.predecessors(block) == [head] && !body.is_declared(block));
        let bypass = |side: Block| {
            let is_empty = || is_plain(side) && body.is_empty_block(side) && leads_to(body, side, merge);
            if side == merge { Some(head) } else { is_empty().then_some(side) }
        };
        let (arm, bypass) =
            bypass(if_false).map(|end| (if_true, end)).or_else(|| Some((if_false, bypass(if_true)?)))?;
        (is_plain(arm) && !header.selection_control().contains(SelectionControl::DontFlatten)).then_some(Self {
            head,
            condition,
            arm,
            enters_on: arm == if_true,
            merge,
            bypass,
        })
    }
}

fn leads_to(body: Body<'_>, block: Block, target: Block) -> bool {
    body.terminator(block).op() == Op::Branch && body.successors(block) == [target] && body.header(block).is_none()
}

impl Pair {
    /// The second is all of the first's arm, and skipping either leaves the same values.
    fn nested(body: Body<'_>, first: Guard) -> Option<Self> {
        let second = Guard::at(body, first.arm).filter(|second| leads_to(body, second.merge, first.merge))?;
        let only_merges =
            |inst: Inst<'_>| matches!(inst.op(), Op::Phi | Op::Branch) || body.globals.is_debug_inst(inst);
        let agrees = |phi: Inst<'_>| {
            let inner = body.phi_input(phi.value(), second.merge).and_then(|input| match body.inst(input).block() {
                Some(home) if home == second.merge => body.phi_input(input, second.bypass),
                _ => Some(input),
            });
            inner == body.phi_input(phi.value(), first.bypass)
        };
        (body.predecessors(first.merge).len() == 2
            && body.insts(second.merge).all(only_merges)
            && body.phis(first.merge).all(agrees))
        .then_some(Self { first, second, is_either: false })
    }

    /// The second follows the first, and both arms only end the function in one way.
    fn of_exits(body: Body<'_>, first: Guard) -> Option<Self> {
        let ending = Ending::of(body, first.arm)?;
        let second = Guard::at(body, first.merge).filter(|second| Ending::of(body, second.arm) == Some(ending))?;
        Some(Self { first, second, is_either: true })
    }

    fn join(&self, editor: &mut Editor<'_>) {
        let Self { first, second, is_either } = *self;
        editor.body().remark(Subject::Branch(first.head), "removed", || "the next branch tests both conditions".into());
        // What a debugger is told on the way would be false for the lanes that did not come this way before.
        let now_entered = [second.head, second.bypass, second.merge].into_iter().take(if is_either { 1 } else { 3 });
        let notes = now_entered.flat_map(|block| editor.insts(block)).map(Inst::value);
        let notes: SmallVec<[Value; 4]> = notes.filter(|&value| editor.is_debug_info(value)).collect();
        notes.into_iter().for_each(|note| editor.remove(note));

        // Unlike a logical operation, a select keeps poison in the second condition from the lanes that never tested it.
        let mut arms = [second.condition, editor.globals.bool_constant(second.enters_on == is_either)];
        if first.enters_on == is_either {
            arms.reverse();
        }
        let ty = editor.type_of(first.condition);
        let both = editor.append(second.head, Op::Select, ty, &[first.condition, arms[0], arms[1]], &[]);
        editor.replace_arg(editor.terminator(second.head).value(), second.condition, both);
        editor.set_header(first.head, None);
        editor.jump(first.head, second.head);
    }
}
