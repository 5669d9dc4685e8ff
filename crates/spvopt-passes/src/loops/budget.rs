//! The limit on what copying loops may add to a function, over the whole run.

use crate::Options;
use crate::refusal::Refusal;
use spvopt_ir::{Cap, Editor, Growth, LoopGrowth};

/// All the loops of a function together may grow to twice the limit for one, and [`Growth::FACTOR`] times its size.
pub struct Budget {
    for_one: usize,
    growth: LoopGrowth,
}

impl Budget {
    pub fn new(editor: &Editor<'_>, options: &Options) -> Self {
        let has_loops = || editor.blocks().any(|block| editor.is_loop_header(block));
        let untouched = || LoopGrowth { from_size: if has_loops() { editor.body().size() } else { 0 }, added: 0 };
        // What earlier passes have copied earns no more.
        Self { for_one: options.unroll_limit, growth: editor.loop_growth().unwrap_or_else(untouched) }
    }

    /// The cap that binds.
    fn cap(&self) -> Cap {
        let total = self.for_one.saturating_mul(2).saturating_add(Growth::FACTOR * self.growth.from_size);
        match total.saturating_sub(self.growth.added) {
            left if left < self.for_one => Cap::new(left, "more instructions in copies of this function's loops"),
            _ => Cap::new(self.for_one, "instructions in copies of one loop"),
        }
    }

    /// How many copies of a loop of this size may be added.
    pub fn copies_of(&self, size: usize) -> u32 {
        (self.cap().most / size).try_into().unwrap_or(u32::MAX)
    }

    /// Why there can be no more.
    pub fn refusal(&self) -> Refusal {
        Refusal::Capped(self.cap(), Some("see --unroll-limit"))
    }

    pub fn spend(&mut self, copies: u64, size: usize) {
        self.growth.added = self.growth.added.saturating_add(size.saturating_mul(copies as usize));
    }

    /// Records what was spent with the function, for later passes.
    pub fn book(&self, editor: &mut Editor<'_>) {
        if self.growth.added > 0 {
            editor.set_loop_growth(self.growth);
        }
    }
}
