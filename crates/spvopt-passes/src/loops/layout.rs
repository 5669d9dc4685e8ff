//! Replacing a loop with its iterations, laid end to end.
//!
//! Whole iterations are copied, the exit test included, and each copy's test is then decided. The loop's own blocks
//! serve as the last copy, in which the test leaves; so whatever that failing test does still happens.
//!
//! ```text
//! loop { a; if (!test) break; b; }    →    a; b;  a; b;  a;
//! ```
//!
//! If the loop has other exits, the copies stand in a loop that never repeats, for those to break from. If it has none
//! and `a` is its header, its own blocks are the last `a; b;` instead, so that no `b` is made only to die.

use crate::control::merge_chain;
use spvopt_ir::analysis::{Loop, TripCount};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Editor};

/// Replaces a prepared, closed loop with its iterations.
pub fn unroll_fully(editor: &mut Editor<'_>, of_loop: &Loop, trips: TripCount, copies: &mut Copies) {
    let is_plain = is_tested_on_top(editor.body(), of_loop, trips)
        && trips.stays > 0
        && of_loop.latch != of_loop.header
        && editor.predecessors(of_loop.merge) == [of_loop.header];
    if is_plain {
        lay_out_plainly(editor, of_loop, trips, copies);
    } else {
        lay_out(editor, of_loop, trips, copies, |_, _, _| {});
    }
}

/// Whether an exact count is that of the header's branch, which leaves to the merge block.
pub fn is_tested_on_top(body: Body<'_>, of_loop: &Loop, trips: TripCount) -> bool {
    trips.is_exact
        && (trips.test, trips.leave) == (of_loop.header, of_loop.merge)
        && [[trips.stay, trips.leave], [trips.leave, trips.stay]].iter().any(|ways| ways == body.successors(trips.test))
}

/// Lays out a loop whose body runs, and which has no exit but the test on top.
fn lay_out_plainly(editor: &mut Editor<'_>, of_loop: &Loop, trips: TripCount, copies: &mut Copies) {
    let Loop { header, merge, .. } = *of_loop;
    let entry = editor.ensure_preheader(of_loop);
    editor.set_header(header, None);
    editor.copy_head(&[header], of_loop.latch, copies);
    let last_test = copies.block(header);
    editor.jump(last_test, merge);
    editor.jump(header, trips.stay);

    // Blocks that are joined now need not be copied and joined for each iteration.
    let mut blocks = of_loop.blocks().to_vec();
    blocks.iter().for_each(|&block| merge_chain(editor, block, header));
    blocks.retain(|&block| !editor.is_removed_block(block));
    let latch = editor.predecessors(header).iter().copied().find(|&pred| pred != entry).expect("it still repeats");
    editor.copy_cycle(&blocks, latch, entry, trips.stays - 1, copies, |_, _, _| {});
    editor.redirect_edge(latch, header, last_test);
}

/// Lays out any prepared, closed loop. `adjust` sees each iteration but the last, which is the loop's own code.
pub fn lay_out(
    editor: &mut Editor<'_>,
    of_loop: &Loop,
    trips: TripCount,
    copies: &mut Copies,
    mut adjust: impl FnMut(&mut Editor<'_>, u64, &Copies),
) {
    let (latch, entry) = (of_loop.latch, undeclare(editor, of_loop, trips));
    editor.copy_iterations(of_loop, entry, trips.stays, copies, |editor, number, copies| {
        if trips.is_exact {
            editor.jump(copies.block(trips.test), copies.block(trips.stay));
        }
        adjust(editor, number, copies);
    });
    editor.jump(trips.test, trips.leave);
    if trips.test != latch {
        editor.make_unreachable(latch);
    }
}

/// Makes a loop's blocks plain code from which its exits can still leave, and returns the block that enters them.
fn undeclare(editor: &mut Editor<'_>, of_loop: &Loop, trips: TripCount) -> Block {
    let Loop { header, merge, .. } = *of_loop;
    let has_one_exit = trips.is_exact
        && editor.predecessors(merge) == [trips.test]
        && (trips.test == header || editor.header(trips.test).is_none());
    let entry = editor.ensure_preheader(of_loop);
    editor.set_header(header, None);
    if has_one_exit || !editor.is_structured() { entry } else { editor.add_breakable(entry, header, merge) }
}

/// How to lay out a loop whose body runs at most once. It copies and walks nothing but the way to the test, so it
/// stays good while the loops inside are unrolled.
pub struct SinglePass {
    trips: TripCount,
    /// Which of the test's targets stays. The blocks themselves may get preheaders.
    staying_side: usize,
    /// The blocks that run again to fail the test, if it stays once.
    head: Option<Vec<Block>>,
}

impl SinglePass {
    pub fn of(body: Body<'_>, of_loop: &Loop, trips: TripCount) -> Option<Self> {
        let is_bare_test = trips.test == of_loop.header || body.header(trips.test).is_none();
        let head = match trips.stays {
            0 => None,
            1 if is_bare_test && trips.leave == of_loop.merge => Some(of_loop.straight_head(body, trips.test)?),
            _ => return None,
        };
        let staying_side = body.successors(trips.test).iter().position(|&target| target == trips.stay)?;
        Some(Self { trips, staying_side, head })
    }

    pub fn lay_out(self, editor: &mut Editor<'_>, of_loop: &Loop, copies: &mut Copies) {
        let targets = editor.successors(self.trips.test);
        let trips = TripCount { stay: targets[self.staying_side], leave: targets[1 - self.staying_side], ..self.trips };
        let Some(head) = self.head else { return lay_out(editor, of_loop, trips, copies, |_, _, _| {}) };
        undeclare(editor, of_loop, trips);
        editor.copy_head(&head, of_loop.latch, copies);
        editor.jump(copies.block(trips.test), trips.leave);
        if trips.is_exact {
            editor.jump(trips.test, trips.stay);
        }
        editor.redirect_edge(of_loop.latch, of_loop.header, copies.block(of_loop.header));
    }
}
