//! The limit on what copying loops may add to a function, over the whole run.

use crate::Options;
use spvopt_ir::Editor;

/// All the loops of a function together may grow to twice the limit for one, and this many times its size.
const GROWTH_FACTOR: usize = 20;

pub struct Budget {
    for_one: usize,
    left: usize,
    /// What has been spent and not yet [booked](Self::book).
    spent: usize,
}

impl Budget {
    pub fn new(editor: &Editor<'_>, options: &Options) -> Self {
        let size = if editor.blocks().any(|block| editor.is_loop_header(block)) { editor.body().size() } else { 0 };
        // What earlier passes have copied earns no more.
        let (growth, copied) = (editor.globals.growth, editor.growth_by_loops());
        let size = if copied == 0 { size } else { size.min(growth.input_size + growth.by_inlining) };
        let total = options.unroll_limit.saturating_mul(2).saturating_add(GROWTH_FACTOR * size);
        Self { for_one: options.unroll_limit, left: total.saturating_sub(copied), spent: 0 }
    }

    /// How many copies of a loop of this size may be added.
    pub fn copies_of(&self, size: usize) -> u32 {
        (self.for_one.min(self.left) / size).try_into().unwrap_or(u32::MAX)
    }

    pub fn spend(&mut self, copies: u64, size: usize) {
        let cost = size.saturating_mul(copies as usize).min(self.left);
        (self.left, self.spent) = (self.left - cost, self.spent + cost);
    }

    /// Records what was spent with the function, for later passes.
    pub fn book(&mut self, editor: &mut Editor<'_>) {
        editor.note_loop_growth(std::mem::take(&mut self.spent));
    }
}
