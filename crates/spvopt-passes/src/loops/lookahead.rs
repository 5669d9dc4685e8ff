//! Running a loop's earlier iterations in a loop of their own, for as long as a guard says that its test would stay.

use super::survey::Survey;
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::{Comparison, Evolution, ExitTest, Loop, Move, Relation, may_move};
use spvopt_ir::edit::Copies;
use spvopt_ir::integer::truncate;
use spvopt_ir::{Block, Editor, Header, Query, Value};

/// A way to tell, at the start of an iteration, that the loop's only exit test will stay several more times.
#[derive(Clone)]
pub struct Lookahead {
    pub test: ExitTest,
    pub comparison: Comparison,
    /// The test's counter is this header phi, by number, plus `offset`.
    phi: usize,
    offset: u64,
    /// How far the counter moves between the first of those times and the last.
    reach: u64,
}

impl Lookahead {
    /// One that tells whether it stays once.
    ///
    /// Invocations may leave the first loop after different iterations, and then run the second together.
    pub fn new(survey: &Survey<'_>, of_loop: &Loop) -> Option<Self> {
        let body = survey.body;
        let test = of_loop.only_exit(body)?;
        let comparison = test.comparison(body, of_loop).filter(|found| !of_loop.defines(&body, found.bound))?;
        let approaches =
            comparison.ascending() - Relation::EQUAL == Relation::LESS || comparison.relation == Relation::UNEQUAL;
        if !approaches {
            return None;
        }
        let is_tested_anyway = survey.certainty(of_loop).runs(body, body.terminator(test.block).value());
        if survey.against_mixing_iterations(of_loop).is_some()
            || !is_tested_anyway && may_move(body, test.condition, Move::BRANCH_ON).is_err()
        {
            return None;
        }
        let (phi, offset) = body.phis(of_loop.header).enumerate().find_map(|(number, phi)| {
            let evolution = Evolution::of(body, of_loop, phi.value()).filter(Evolution::is_affine)?;
            let is_in_step =
                evolution.start.width == comparison.start.width && evolution.step.as_signed()? == comparison.step;
            Some((number, is_in_step.then(|| comparison.start.clone().minus(&evolution.start))?.as_constant()?))
        })?;
        Some(Self { test, comparison, phi, offset, reach: 0 })
    }

    /// One that tells whether it stays this many times.
    pub fn staying(&self, times: u64) -> Option<Self> {
        let reach = (times - 1).checked_mul(self.comparison.step.unsigned_abs())?;
        (truncate(reach, self.comparison.start.width) == reach).then(|| Self { reach, ..self.clone() })
    }

    /// Like [`Lookahead::emit`], a guard that holds until an iteration. The counter must start as a constant.
    pub fn emit_before(&self, editor: &mut Editor<'_>, block: Block, iteration: u64) -> Value {
        let counter = editor.phi_values(block)[self.phi];
        let (ty, bool_type) = (editor.type_of(counter).expect("a phi has a type"), editor.globals.bool_type());
        let start = self.comparison.start.constant.wrapping_sub(self.offset);
        let end =
            editor.globals.scalar_constant(ty, start.wrapping_add(iteration.wrapping_mul(self.comparison.step as u64)));
        editor.append(block, Op::INotEqual, Some(bool_type), &[counter, end], &[])
    }

    /// Computes the guard in a block whose phis stand for the header's.
    pub fn emit(&self, editor: &mut Editor<'_>, block: Block) -> Value {
        let Comparison { bound, relation, step, .. } = self.comparison;
        let mut counter = editor.phi_values(block)[self.phi];
        let (ty, bool_type) = (editor.type_of(counter).expect("a phi has a type"), editor.globals.bool_type());
        if self.offset != 0 {
            let offset = editor.globals.scalar_constant(ty, self.offset);
            counter = editor.append(block, Op::IAdd, Some(ty), &[counter, offset], &[]);
        }
        // Once the first test is known to stay, the gap is exact as an unsigned number.
        let gap =
            editor.append(block, Op::ISub, Some(ty), &if step > 0 { [bound, counter] } else { [counter, bound] }, &[]);
        let reach = editor.globals.scalar_constant(ty, self.reach);
        let exceeds = if relation.contains(Relation::EQUAL) { Op::UGreaterThanEqual } else { Op::UGreaterThan };
        let is_far = editor.append(block, exceeds, Some(bool_type), &[gap, reach], &[]);
        if !relation.is_ordering() {
            return is_far;
        }
        let stays = editor.append(block, self.comparison.opcode(), Some(bool_type), &[counter, bound], &[]);
        editor.append(block, Op::LogicalAnd, Some(bool_type), &[stays, is_far], &[])
    }
}

/// Puts a loop of `count` copies of the iteration before a prepared, closed loop. It runs while the value that `guard`
/// computes in its header is true. `adjust` must decide each copy's exits.
pub fn run_ahead(
    editor: &mut Editor<'_>,
    of_loop: &Loop,
    count: u64,
    control: LoopControl,
    copies: &mut Copies,
    guard: impl FnOnce(&mut Editor<'_>, Block) -> Value,
    mut adjust: impl FnMut(&mut Editor<'_>, &Copies),
) {
    let header = of_loop.header;
    let preheader = editor.ensure_preheader(of_loop);
    let top = editor.add_header_before(preheader, header);
    let latch = editor.copy_iterations(of_loop, top, count, copies, |editor, _, copies| adjust(editor, copies));
    editor.redirect_edge_with(latch, header, top, &editor.phi_inputs(header, latch));

    let (condition, merge) = (guard(editor, top), editor.add_block());
    editor.branch(top, condition, editor.successors(top)[0], merge);
    editor.jump(merge, header);
    editor.set_phi_inputs(header, merge, &editor.phi_values(top));
    editor.set_header(top, Some(Header::of_loop(merge, copies.block(of_loop.continue_target), control)));
}
