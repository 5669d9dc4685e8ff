//! Partial unrolling: several iterations in one trip of the loop. The result is marked `DontUnroll`.
//!
//! With a known count, only the copy in which the test leaves keeps it, so the last trip runs just the residue:
//!
//! ```text
//! for (i = 0; i < 7; i++) a;    →    loop { a; if (i >= 7) break; a; a; }
//! ```
//!
//! With a count that is fixed when the loop starts, a loop without tests runs while a whole trip is sure, and the
//! loop as it was runs the residue:
//!
//! ```text
//! for (i = 0; i < n; i++) a;    →    while (i < n && n - i > 2) { a; a; a; }  for (; i < n; i++) a;
//! ```
//!
//! In any other loop, each copy keeps its tests.

use super::lookahead::{Lookahead, run_ahead};
use super::survey::Survey;
use spvopt_format::LoopControl;
use spvopt_ir::analysis::{Loop, TripCount};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Editor, Function, Header};

/// The factor that a loop's `PartialCount` asks for.
pub fn hinted_factor(function: &Function, header: Header) -> Option<u32> {
    let earlier = LoopControl::DependencyLength
        | LoopControl::MinIterations
        | LoopControl::MaxIterations
        | LoopControl::IterationMultiple
        | LoopControl::PeelCount;
    let control = header.loop_control();
    let parameter = function.loop_parameters(header).get((control.0 & earlier.0).count_ones() as usize);
    parameter.copied().filter(|_| control.contains(LoopControl::PartialCount))
}

/// Unrolls a prepared, closed loop of a shader. `trips` is its exact count, if it has one.
pub fn unroll_by(editor: &mut Editor<'_>, of_loop: &Loop, factor: u64, trips: Option<TripCount>, copies: &mut Copies) {
    let Loop { header, merge, continue_target, latch, .. } = *of_loop;
    if trips.is_none()
        && let Some(ahead) =
            Lookahead::new(&Survey::new(editor.body()), of_loop).and_then(|ahead| ahead.staying(factor))
    {
        let guard = |editor: &mut Editor<'_>, block| ahead.emit(editor, block);
        run_ahead(editor, of_loop, factor, LoopControl::DontUnroll, copies, guard, |editor, copies| {
            editor.jump(copies.block(ahead.test.block), copies.block(ahead.test.stay));
        });
        editor.set_header(header, Some(Header::of_loop(merge, continue_target, LoopControl::DontUnroll)));
        return;
    }

    let always_stays = |number| trips.filter(|trips| trips.stays % factor != number);
    let preheader = editor.ensure_preheader(of_loop);
    let top = editor.add_header_before(preheader, header);
    editor.copy_iterations(of_loop, top, factor - 1, copies, |editor, number, copies| {
        if let Some(trips) = always_stays(number) {
            editor.jump(copies.block(trips.test), copies.block(trips.stay));
        }
    });
    if let Some(trips) = always_stays(factor - 1) {
        editor.jump(trips.test, trips.stay);
    }
    editor.redirect_edge_with(latch, header, top, &editor.phi_inputs(header, latch));
    editor.set_header(header, None);
    editor.set_header(top, Some(Header::of_loop(merge, continue_target, LoopControl::DontUnroll)));
}
