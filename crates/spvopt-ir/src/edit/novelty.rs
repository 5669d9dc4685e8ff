//! Which instructions a repeated simplification can skip.
//!
//! What can be done to an instruction depends on it, on the few definitions behind its operands, and on the globals.
//! Edits mark what they touch, and a review carries the mark a few uses onward. A wrong answer loses an optimization,
//! and nothing else.

use super::Editor;
use super::aliases::follow;
use crate::Value;
use crate::arena::{Arena, REMOVED};
use spvopt_format::Op;

/// How near an instruction was to an edit, when it was last reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Novelty(u8);

impl Novelty {
    /// Made or changed since then. As an operand it counts for nothing, since variables are never reviewed.
    pub const EDITED: Self = Self(0);
    const SETTLED: Self = Self(1);
    /// Each use takes one off, so this reaches as many uses as the deepest rule looks through.
    const NEAREST: Self = Self(6);
}

impl Editor<'_> {
    /// Lets later steps skip the whole function, unless it is edited first.
    pub fn mark_finished(&mut self) {
        self.function.finished_at = Some(self.revision());
    }

    /// Starts a walk that [reviews](Self::review) every instruction, each after the definitions of its operands.
    pub fn begin_review(&mut self) {
        if std::mem::replace(&mut self.function.reviewed_under, self.globals.revision) != self.globals.revision {
            self.function.arena.records.iter_mut().for_each(|record| record.novelty = Novelty::EDITED);
        }
    }

    /// [Resolves](Self::resolve_args) an instruction's operands, and returns whether it or something just behind them
    /// has changed since the last review.
    #[inline(always)]
    pub fn review(&mut self, value: Value) -> bool {
        let Arena { records, args, .. } = &mut self.function.arena;
        let record = &records[value.local_index()];
        let mut novelty = if record.novelty == Novelty::EDITED { Novelty::NEAREST } else { Novelty::SETTLED };
        for arg in &mut args[record.args.range()] {
            match records.get(arg.local_index()) {
                Some(operand) if operand.op == REMOVED => (*arg, novelty) = (follow(records, *arg), Novelty::NEAREST),
                Some(operand) => novelty = novelty.max(Novelty(operand.novelty.0.saturating_sub(1))),
                None => {}
            }
        }
        let record = &mut records[value.local_index()];
        // Nothing looks through a load.
        record.novelty = if record.op == Op::Load { Novelty::SETTLED } else { novelty };
        novelty > Novelty::SETTLED
    }
}
