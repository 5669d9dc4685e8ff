//! Removing constructs that run once and exist only to be broken out of: loops that never repeat, and switches with
//! one target. Early returns and unrolled loops leave them behind.
//!
//! ```text
//! switch (0) { default: if (c) { a; break; } b; }    →    if (c) { a; } else { b; }
//! ```

use super::Editor;
use crate::analysis::{Constructs, Dominators, Order};
use crate::{Block, BlockMap, Cap, Form, Header, Query};

/// Each selection that a break leaves needs a merge block of its own, so with more the wrapper is the smaller.
const SELECTIONS: Cap = Cap::new(3, "selections that one early exit leaves");

impl Editor<'_> {
    /// Removes each wrapper that plain control flow can stand in for, and leaves the function tidy.
    pub fn dissolve_wrappers(&mut self) {
        self.tidy();
        if !self.is_structured() {
            return;
        }
        let loops: Vec<Block> = self.blocks().filter(|&block| self.never_repeats(block)).collect();
        if !loops.is_empty() {
            let constructs = self.constructs().clone();
            loops.into_iter().for_each(|header| self.dissolve_loop(header, &constructs));
        }
        self.dissolve_switches();
    }

    /// The same, but loops that never repeat stay if one would become a switch.
    pub fn dissolve_wrappers_adding_no_switch(&mut self) {
        self.dissolve_switches();
        if self.blocks().any(|block| self.never_repeats(block)) {
            self.attempt_adding_no_switch(|editor| {
                editor.dissolve_wrappers();
                true
            });
        }
    }

    /// [Attempts](Self::attempt) an edit, and keeps it only if plain control flow can stand in for the switches with
    /// one target that it makes. Some drivers crash on those.
    pub fn attempt_adding_no_switch(&mut self, edit: impl FnOnce(&mut Self) -> bool) -> bool {
        let count = |editor: &mut Self| {
            editor.dissolve_switches();
            editor.blocks().filter(|&block| editor.is_wrapper(block)).count()
        };
        let before = count(self);
        self.attempt(|editor| edit(editor) && count(editor) <= before)
    }

    fn dissolve_switches(&mut self) {
        self.tidy();
        if !self.is_structured() {
            return;
        }
        let wrappers: Vec<Block> = self.blocks().filter(|&block| self.is_wrapper(block)).collect();
        if !wrappers.is_empty() {
            let (order, dominators, constructs) =
                (self.order().clone(), self.dominators().clone(), self.constructs().clone());
            let mut has_join = self.block_map(false);
            for block in self.blocks().filter(|&block| !self.is_declared(block)) {
                let entries = self.predecessors(block).iter().filter(|&&pred| order.is_forward(pred, block)).count();
                if let Some(header) = constructs.around(block).header.filter(|_| entries > 1) {
                    has_join[header] = true;
                }
            }
            for wrapper in wrappers {
                if let Some(selections) = self.selections_left_by_breaks(wrapper, &constructs, &has_join) {
                    self.turn_breaks_into_arms(wrapper, selections, &order, &dominators);
                }
            }
            self.tidy();
        }
    }

    fn never_repeats(&self, block: Block) -> bool {
        let Some(Header { merge, continue_target: Some(target), .. }) = self.header(block) else { return false };
        target != block && self.predecessors(target).is_empty()
            || self.predecessors(block).iter().any(|&latch| match self.terminator(latch).form() {
                Form::BranchConditional { condition } => {
                    self.scalar(condition).is_some_and(|bits| self.body().target_for(latch, bits) == merge)
                        && self.latch(block) == Some(latch)
                }
                _ => false,
            })
    }

    /// Makes a loop that never repeats a selection without a choice, unless its exits need a loop.
    fn dissolve_loop(&mut self, header: Block, constructs: &Constructs) {
        let Some(Header { merge, continue_target: Some(target), .. }) = self.header(header) else { return };
        let Some(latch) = self.latch(header) else { return };
        // Exits are judged before any edit of this loop, and the edits of others add blocks only inside those.
        let nesting = |block| constructs.inside(self, block);
        let leaves_no_switch = |exits: &[Block]| exits.iter().all(|&exit| nesting(exit).breakable == Some(header));
        let falls_into_continue = match *self.predecessors(target) {
            _ if target == header => true,
            [] => true,
            [only] => {
                nesting(only).header == Some(header)
                    && self.successors(only).iter().all(|&next| next == target || next == merge)
            }
            _ => false,
        };
        let exit = if falls_into_continue && leaves_no_switch(self.predecessors(merge)) {
            merge
        } else if self.predecessors(merge) == [latch] && leaves_no_switch(self.predecessors(target)) {
            target
        } else {
            return;
        };

        if self.successors(latch).contains(&merge) {
            self.jump(latch, merge);
        } else {
            self.make_unreachable(latch);
        }
        self.set_header(header, None);
        if self.successors(header).len() > 1 {
            let tail = self.split_block(self.terminator(header).value());
            if !self.successors(tail).contains(&exit) {
                self.declare_selection_without_join(tail);
            }
        }
        self.declare_selection(header, exit);
    }

    /// The selections inside a wrapper that its breaks leave, if each has at most one arm that goes on after it.
    fn selections_left_by_breaks(
        &self,
        wrapper: Block,
        constructs: &Constructs,
        has_join: &BlockMap<bool>,
    ) -> Option<Vec<Block>> {
        let exit = self.header(wrapper)?.merge;
        let mut selections = Vec::new();
        for &from in self.predecessors(exit) {
            let mut selection = constructs.inside(self, from).header?;
            while selection != wrapper && !selections.contains(&selection) {
                let merge = self.header(selection)?.merge;
                let goes_on_plainly = match *self.predecessors(merge) {
                    [] => true,
                    [only] => {
                        only == selection || self.successors(only).iter().all(|&next| next == merge || next == exit)
                    }
                    _ => false,
                };
                if !goes_on_plainly
                    || has_join[selection]
                    || has_join[wrapper]
                    || constructs.around(selection).under_continue && self.predecessors(merge).is_empty()
                    || !SELECTIONS.admits(selections.len() + 1, self)
                {
                    return None;
                }
                selections.push(selection);
                selection = constructs.around(selection).header?;
            }
        }
        Some(selections)
    }

    /// Extends each selection over the code that followed it, so that its breaks become the ends of its arms.
    fn turn_breaks_into_arms(
        &mut self,
        wrapper: Block,
        mut selections: Vec<Block>,
        order: &Order,
        dominators: &Dominators,
    ) {
        let Some(Header { merge: exit, .. }) = self.header(wrapper) else { return };
        // Each exit, with a block from before these edits that has the same dominators.
        let mut exits: Vec<(Block, Block)> = self.predecessors(exit).iter().map(|&from| (from, from)).collect();
        if !selections.is_empty() && !exits.iter().all(|&(from, _)| dominators.is_reachable(from)) {
            return;
        }
        selections.sort_unstable_by_key(|&selection| std::cmp::Reverse(order.position(selection)));
        for selection in selections {
            let arms: Vec<Block> =
                exits.extract_if(.., |exit| dominators.dominates(selection, exit.1)).map(|exit| exit.0).collect();
            let join = self.split_predecessors(exit, &arms);
            self.set_merge(selection, join);
            exits.push((join, selection));
        }
        self.jump(wrapper, self.successors(wrapper)[0]);
    }
}
