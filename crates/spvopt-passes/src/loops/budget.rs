//! The limit on what copying loops may add to a function.

use crate::Options;
use spvopt_ir::Editor;

/// All the loops of a function together may grow to twice the limit for one, and this many times its size.
const GROWTH_FACTOR: usize = 20;

pub struct Budget {
    for_one: usize,
    left: usize,
}

impl Budget {
    pub fn new(editor: &Editor<'_>, options: &Options) -> Self {
        let size = if editor.blocks().any(|block| editor.is_loop_header(block)) { editor.body().size() } else { 0 };
        let left = options.unroll_limit.saturating_mul(2).saturating_add(GROWTH_FACTOR * size);
        Self { for_one: options.unroll_limit, left }
    }

    /// How many copies of a loop of this size may be added.
    pub fn copies_of(&self, size: usize) -> u32 {
        (self.for_one.min(self.left) / size).try_into().unwrap_or(u32::MAX)
    }

    pub fn spend(&mut self, copies: u64, size: usize) {
        self.left = self.left.saturating_sub(size.saturating_mul(copies as usize));
    }
}
