//! Computing once, ahead of a branch, what several of its ways compute.
//!
//! ```text
//! if (c) f(a * b); else g(a * b);    →    t = a * b;  if (c) f(t); else g(t);
//! if (c) f(a + b);  g(a + b);        →    t = a + b;  if (c) f(t);  g(t);
//! ```
//!
//! Work that both arms begin with is certain to run, so it may even be a load or a division. Any other must be safe to
//! run regardless, and either cheap or needed again where the arms meet.

use super::speculation::{MAX_SHARING_DISTANCE, speculation_cost};
use crate::values::Numbering;
use spvopt_format::Op;
use spvopt_ir::analysis::{Dominators, Effects, LoopNest, Move, effects_of};
use spvopt_ir::{Block, BlockMap, Body, Editor, Form, Inst, Query, Value, ValueMap};

/// How far up the dominator tree a common place is sought, so that each search costs the same in any function.
const MAX_DOMINATORS: usize = 32;

/// Where an instruction stands, or where a block ends.
#[derive(Clone, Copy, Debug)]
struct Point {
    /// How many instructions come before it, on the longest path that takes no back edge.
    time: u32,
    /// What those before it in its block do.
    passed: Effects,
}

struct Places<'a> {
    dominators: &'a Dominators,
    nest: LoopNest,
    ends: BlockMap<Point>,
    points: ValueMap<Point>,
}

/// The instructions that a later one may turn out to equal. Most use a value of their own block, and can have no equal
/// on another way until that value is hoisted.
struct Seen {
    numbering: Numbering,
    behind: ValueMap<Links>,
}

/// The lists of the instructions that each value holds back.
#[derive(Clone, Copy, Debug, Default)]
struct Links {
    /// The first that it holds back, and the next in the list that it is in itself.
    first: Option<Value>,
    next: Option<Value>,
}

/// Returns whether it made any change.
pub fn hoist_common_code(editor: &mut Editor<'_>) -> bool {
    editor.tidy();
    if editor.is_straight() {
        return false;
    }
    let (before, dominators) = (editor.revision(), editor.dominators().clone());
    let start = Point { time: 0, passed: Effects::empty() };
    let (ends, points) = (editor.block_map(start), editor.value_map(start));
    let mut places = Places { dominators: &dominators, nest: LoopNest::new(editor), ends, points };
    let mut seen = Seen {
        numbering: Numbering::with_capacity(editor.inst_count() / 2),
        behind: editor.value_map(Links::default()),
    };
    // What the entry block computes is available everywhere already.
    for &block in &dominators.preorder()[1..] {
        let time = editor.predecessors(block).iter().map(|&pred| places.ends[pred].time).max().unwrap_or(0);
        let mut now = Point { time, ..start };
        let mut next = editor.first(block);
        while let Some(value) = next.filter(|&value| editor.next(value).is_some()) {
            next = editor.next(value);
            if editor.revision() != before {
                editor.resolve_args(value);
            }
            let inst = editor.local(value);
            let effects = effects_of(editor, inst);
            places.points[value] = now;
            now = Point { time: now.time + u32::from(effects != Effects::DEBUG), passed: now.passed | effects };
            if !(Effects::GUARDED | Effects::READS).contains(effects)
                || inst.op() == Op::Phi
                || seen.holds_back(editor.body(), inst)
            {
                continue;
            }
            let mut place = None;
            let equal = seen.numbering.find_or_add(editor.body(), inst, |earlier| {
                place = places.common(editor.body(), earlier, inst);
                place.is_some()
            });
            if let Some((earlier, place)) = equal.zip(place) {
                if editor.inst(earlier).block() != Some(place) {
                    editor.move_to_end(earlier, place);
                    places.points[earlier] = places.ends[place];
                    seen.release_users(editor.body(), earlier);
                }
                editor.replace(value, earlier);
            }
        }
        places.ends[block] = now;
    }
    editor.tidy();
    editor.revision() != before
}

impl Seen {
    /// Keeps an instruction out of the table while an operand is in its own block.
    #[inline(always)]
    fn holds_back(&mut self, body: Body<'_>, inst: Inst<'_>) -> bool {
        let is_neighbour = |&&operand: &&Value| operand.is_local() && body.local(operand).block() == inst.block();
        let Some(&operand) = inst.args().iter().rev().find(is_neighbour) else { return false };
        self.behind[inst.value()].next = self.behind[operand].first.replace(inst.value());
        true
    }

    /// Enters what was held back only by a value that has left its block.
    fn release_users(&mut self, body: Body<'_>, hoisted: Value) {
        let mut next = self.behind[hoisted].first.take();
        while let Some(user) = next.map(|user| body.function.local(user)) {
            next = self.behind[user.value()].next;
            if !self.holds_back(body, user) {
                self.numbering.find_or_add(body, user, |_| false);
            }
        }
    }
}

impl Places<'_> {
    /// The block from which one of two equal instructions may stand for both, if that pays.
    fn common(&self, body: Body<'_>, earlier: Inst<'_>, later: Inst<'_>) -> Option<Block> {
        let points = [earlier, later].map(|inst| self.points[inst.value()]);
        let (homes, effects) = ([earlier.block()?, later.block()?], effects_of(&body, later));
        let allows = |how: Move| how.check(body, later, effects).is_ok();
        if self.dominators.dominates(homes[0], homes[1]) {
            return allows(Move::REUSE).then_some(homes[0]);
        }
        if let Some(fork) = fork_of(body, homes) {
            let passed = points[0].passed | points[1].passed;
            let how = if passed.has_side_effects() { Move::UNITE } else { Move::UNITE.past_no_writes() };
            // A call may end the invocation before it gets that far.
            if allows(how) && !passed.contains(Effects::CLOBBERS) {
                return Some(fork);
            }
        }
        // An address with constant indices takes neither time nor a register, and an input is at hand.
        let is_address = matches!(later.form(), Form::Chain { .. });
        let cost = match later.form() {
            Form::Chain { .. } | Form::Load { .. } => allows(Move::SPECULATE).then_some(1)?,
            _ => speculation_cost(body, later.value()).ok()?,
        };
        let place = self.above(body, homes, later).filter(|_| body.is_structured())?;
        let is_near = points.iter().all(|point| point.time <= self.ends[place].time + MAX_SHARING_DISTANCE);
        let is_needed_anyway = body.header(place).is_some_and(|header| header.merge == homes[1]);
        (is_address || is_near && (cost <= 1 || is_needed_anyway)).then_some(place)
    }

    /// The nearest block that dominates both homes, is in no loop that either is outside, and has the operands.
    /// A loop's header and its counter's step are left as they are, since translators make a `for` of them.
    fn above(&self, body: Body<'_>, homes: [Block; 2], inst: Inst<'_>) -> Option<Block> {
        let is_common = |&block: &Block| {
            let is_around = |header| homes.iter().all(|&home| self.nest.contains(header, home));
            self.dominators.dominates(block, homes[1])
                && !body.is_loop_header(block)
                && !self.nest.constructs().around(block).in_continue
                && self.nest.innermost(block).is_none_or(is_around)
        };
        let ancestors = std::iter::successors(Some(homes[0]), |&block| self.dominators.parent(block));
        let place = ancestors.take(MAX_DOMINATORS).find(is_common)?;
        let is_in_continue = self.nest.constructs().around(homes[1]).in_continue;
        let mut sources = inst.args().iter().filter_map(|&arg| body.inst(arg).block());
        let is_available =
            |source| self.dominators.dominates(source, place) && !(is_in_continue && body.is_loop_header(source));
        sources.all(is_available).then_some(place)
    }
}

/// The block that ends with a choice between just these two.
fn fork_of(body: Body<'_>, arms: [Block; 2]) -> Option<Block> {
    let &[fork] = body.predecessors(arms[0]) else { return None };
    let is_fork = body.predecessors(arms[1]) == [fork] && body.successors(fork).len() == 2;
    (is_fork && !body.is_loop_header(fork) && !arms.iter().any(|&arm| body.is_declared(arm))).then_some(fork)
}
