//! Questions about a function that also need the globals.

use crate::{Block, Function, Globals, Inst, Query, Value};
use spvopt_format::{LinkageType, Op};
use std::ops::Deref;

/// A function together with the globals that it refers to, for reading.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub globals: &'a Globals,
    pub function: &'a Function,
}

impl Query for Body<'_> {
    #[inline]
    fn globals(&self) -> &Globals {
        self.globals
    }

    #[inline(always)]
    fn inst(&self, value: Value) -> Inst<'_> {
        self.function.lookup(self.globals, value)
    }
}

impl Deref for Body<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl<'a> Body<'a> {
    /// The instruction behind a value in a module that is as it was loaded, and so has no aliases to follow.
    #[inline]
    pub fn loaded(self, value: Value) -> Inst<'a> {
        self.function.arena.local(value).unwrap_or_else(|| self.globals.arena.global(value))
    }

    /// The value that a phi takes when control comes from `from`.
    pub fn phi_input(&self, phi: Value, from: Block) -> Option<Value> {
        let phi = self.inst(phi);
        Some(self.resolve(phi.args()[self.edge_index(from, phi.block()?)?]))
    }

    /// The values of a switch's cases, zero-extended, each with its target.
    pub fn cases(&self, block: Block) -> impl Iterator<Item = (u64, Block)> {
        let switch = self.terminator(block);
        let width = switch.args().first().and_then(|&selector| self.value_type(selector).width()).unwrap_or(32);
        let value = move |words: &[u32]| {
            crate::integer::truncate(words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)), width)
        };
        switch
            .literals()
            .chunks(width.div_ceil(32).max(1) as usize)
            .map(value)
            .zip(self.successors(block).iter().copied().skip(1))
    }

    /// Where a conditional branch or a switch goes when its operand has these bits.
    pub fn target_for(&self, block: Block, bits: u64) -> Block {
        match (self.terminator(block).op(), self.successors(block)) {
            (Op::BranchConditional, &[if_true, if_false]) => {
                if bits != 0 {
                    if_true
                } else {
                    if_false
                }
            }
            (_, targets) => self.cases(block).find(|case| case.0 == bits).map_or(targets[0], |case| case.1),
        }
    }

    /// Whether a linker may put another definition in its place, so that callers cannot rely on this one.
    pub fn is_replaceable(&self) -> bool {
        self.globals.linkage(self.inst(self.value()).notes().decorations) == Some(LinkageType::WeakAMD)
    }

    /// Whether a block holds nothing but its terminator and debug information.
    pub fn is_empty_block(&self, block: Block) -> bool {
        self.insts(block).all(|inst| inst.op().is_terminator() || self.is_debug_info(inst.value()))
    }

    /// The number of instructions that a block is written as, debug information aside.
    pub fn block_size(&self, block: Block) -> usize {
        let label_and_merge = 1 + usize::from(self.header(block).is_some());
        label_and_merge + self.insts(block).filter(|&inst| !self.globals.is_debug_inst(inst)).count()
    }

    /// The number of instructions in all blocks, debug information aside.
    pub fn size(&self) -> usize {
        let labels_and_merges: usize = self.blocks().map(|block| 1 + usize::from(self.header(block).is_some())).sum();
        let in_no_block = self.parameters.len() + self.variables().count();
        labels_and_merges + self.inst_count_without_debug_info() - in_no_block
    }

    /// Whatever decides about code must use this in place of [`Function::inst_count`].
    pub fn inst_count_without_debug_info(&self) -> usize {
        let all = self.all_insts().take_while(|_| self.globals.has_debug_info());
        self.inst_count() - all.filter(|&inst| self.globals.is_debug_inst(inst)).count()
    }
}
