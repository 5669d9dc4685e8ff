//! Restoring the structured rules after edges have been removed.

use super::Editor;
use crate::function::BlockData;
use crate::{Block, BlockMap, Function, Header, Value};
use spvopt_format::Op;

impl Editor<'_> {
    /// Does the work that earlier edits have left: see the [module's documentation](super).
    #[inline]
    pub fn tidy(&mut self) {
        if self.function.is_untidy | self.function.has_aliases | self.function.has_removals {
            self.tidy_control_flow();
            self.resolve_aliases();
        }
    }

    /// Tidies all but the uses of replaced values, for a walk that will [resolve](Self::resolve_args) those as it goes.
    pub fn tidy_control_flow(&mut self) {
        if self.function.is_untidy && self.is_one_block() {
            self.function.is_untidy = false;
        } else if self.function.is_untidy {
            let reached = self.reached_blocks();
            let choiceless = self.review_branches(&reached);
            self.remove_unreached(&reached);
            if !choiceless.is_empty() {
                self.dissolve_selections(choiceless);
            }
            self.function.is_untidy = false;
        }
    }

    /// Runs edits that together leave no block unreached and no selection without a choice, and spares the search for
    /// those.
    pub fn staying_tidy<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        let was_untidy = self.function.is_untidy;
        let result = edit(self);
        self.function.is_untidy = was_untidy;
        result
    }

    /// Makes unreachable merge blocks branch somewhere, as the last edit. Opening the function again undoes it.
    pub fn finish_with_stub_edges(&mut self, edges: &[(Block, Block)]) {
        self.tidy();
        self.anchor_handles();
        edges.iter().for_each(|&(stub, target)| self.jump(stub, target));
        self.opened_at = self.revision();
    }

    fn reached_blocks(&self) -> BlockMap<bool> {
        let mut reached = self.block_map(false);
        reached[self.entry()] = true;
        let mut pending = Vec::with_capacity(self.block_count());
        pending.push(self.entry());
        while let Some(block) = pending.pop() {
            for &next in self.successors(block) {
                if !std::mem::replace(&mut reached[next], true) {
                    pending.push(next);
                }
            }
        }
        reached
    }

    /// Drops the declarations that are plainly of no use, and returns the other selections that have one way to go.
    fn review_branches(&mut self, reached: &BlockMap<bool>) -> Vec<Block> {
        let mut choiceless = Vec::new();
        for block in (0..self.block_count()).map(Block::new).filter(|&block| reached[block]) {
            if let &[first, second] = self.successors(block)
                && first == second
                && self.terminator(block).op() == Op::BranchConditional
            {
                self.jump(block, first);
            }
            let Some(header) = self.header(block) else { continue };
            let op = self.terminator(block).op();
            let is_choiceless = !header.is_loop() && op == Op::Branch;
            let is_whole = reached[header.merge] && header.continue_target.is_none_or(|target| reached[target]);
            let is_useless = if self.is_structured() { is_choiceless && !is_whole } else { is_choiceless || !is_whole };
            if is_useless || self.successors(block).is_empty() {
                self.set_header(block, None);
            } else if is_choiceless {
                choiceless.push(block);
            }
        }
        choiceless
    }

    fn remove_unreached(&mut self, reached: &BlockMap<bool>) {
        let unreached: Vec<Block> = self.blocks().filter(|&block| !reached[block]).collect();
        for &block in &unreached {
            if self.header(block).is_some() {
                self.set_header(block, None);
            }
        }
        let (stubs, others): (Vec<Block>, Vec<Block>) = unreached.iter().partition(|&&block| self.is_bare_stub(block));
        if !others.is_empty() {
            self.reshape();
            self.empty_blocks(&others);
        }
        let kept: Vec<Block> = others.into_iter().filter(|&block| !self.is_removed_block(block)).chain(stubs).collect();
        for &stub in &kept {
            let Some(header) = self.continue_of(stub) else { continue };
            if self.successors(stub).is_empty() {
                self.jump(stub, header);
            }
            for phi in self.phi_values(header) {
                if self.body().phi_input(phi, stub).is_some_and(|input| input.is_local()) {
                    let undef = self.undef_like(phi);
                    self.set_phi_input(phi, stub, undef);
                }
            }
        }
        if kept.iter().any(|&stub| self.continue_of(stub).is_none()) {
            self.lead_stubs_to_latches(&kept);
        }
    }

    /// Whether an unreachable block is declared by a header, and holds only what that takes.
    fn is_bare_stub(&self, block: Block) -> bool {
        let terminator = self.terminator(block);
        self.first(block) == Some(terminator.value())
            && match self.continue_of(block) {
                Some(header) => self.successors(block) == [header],
                None => self.merge_of(block).is_some() && terminator.op() == Op::Unreachable,
            }
    }

    /// Cuts unreachable blocks off. Those that a header declares are left with only `OpUnreachable`.
    fn empty_blocks(&mut self, blocks: &[Block]) {
        let mut is_emptied = self.block_map(false);
        let mut targets = Vec::new();
        for &block in blocks {
            is_emptied[block] = true;
            targets.extend(std::mem::take(&mut self.function.data_mut(block).succs));
            let is_kept = self.is_declared(block);
            let terminator = self.terminator(block).value();
            self.remove_until(block, is_kept.then_some(terminator));
            if is_kept {
                self.function.arena.rewrite(terminator, Op::Unreachable, &[], &[]);
                self.set_location(terminator, crate::LocationId::NONE);
            } else {
                *self.function.data_mut(block) = BlockData { removed: true, ..BlockData::default() };
            }
        }
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            self.retain_predecessors(target, |pred| !is_emptied[pred]);
        }
    }

    /// Removes a block's instructions up to `end`, or all of them. This spares unlinking each.
    fn remove_until(&mut self, block: Block, end: Option<Value>) {
        let mut next = std::mem::replace(&mut self.function.data_mut(block).first, end);
        let Function { arena, removed_count, has_removals, .. } = self.function;
        while let Some(value) = next.filter(|_| next != end) {
            let record = &mut arena.records[value.index()];
            record.remove(None);
            (record.block, next) = (None, record.next);
            *removed_count += 1;
        }
        end.into_iter().for_each(|end| arena.records[end.index()].prev = None);
        *has_removals = true;
    }

    /// Every path through a continue construct must end at the back edge, even one that is never taken.
    fn lead_stubs_to_latches(&mut self, stubs: &[Block]) {
        let constructs = self.constructs().clone();
        for &stub in stubs.iter().filter(|&&stub| constructs.around(stub).under_continue) {
            let nesting = constructs.around(stub);
            let Some(parent) = nesting.header.filter(|_| self.successors(stub).is_empty()) else { continue };
            let is_latch = nesting.in_continue && nesting.loop_header == Some(parent);
            let target = self.header(parent).filter(|_| !is_latch).map_or(parent, |header| header.merge);
            self.jump(stub, target);
        }
    }

    /// Deals with selections that always go one way, whose merge blocks are still reached.
    ///
    /// ```text
    /// one exit, at the end        the declaration goes
    /// conditional exits           it moves to the first of them
    /// exits from nested code      it stays, as a switch with only a default
    /// ```
    fn dissolve_selections(&mut self, mut headers: Vec<Block>) {
        // This is the usual case, and needs no analysis.
        if self.is_structured() && headers.iter().all(|&header| self.has_one_exit_at_end(header)) {
            return headers.into_iter().for_each(|header| self.set_header(header, None));
        }
        let (order, constructs) = (self.order().clone(), self.constructs().clone());
        headers.sort_unstable_by_key(|&header| std::cmp::Reverse(order.position(header)));
        let mut is_dissolved = self.block_map(false);
        for header in headers {
            let Some(Header { merge, .. }) = self.header(header) else { continue };
            let is_nested = |&exit: &Block| {
                let mut around = std::iter::successors(Some(exit), |&block| constructs.around(block).header);
                around.find(|&block| {
                    block == header || self.header(block).is_some() || block != exit && !is_dissolved[block]
                }) != Some(header)
            };
            if self.predecessors(merge).iter().any(is_nested) {
                self.enter_wrapper(header, self.successors(header)[0]);
                continue;
            }
            self.set_header(header, None);
            let first_exit = self.predecessors(merge).iter().copied().min_by_key(|&exit| order.position(exit));
            match first_exit.filter(|&exit| self.successors(exit).len() > 1) {
                Some(exit) => self.declare_selection(exit, merge),
                None => is_dissolved[header] = true,
            }
        }
    }

    /// Whether the only way to a selection's merge block leads through whole constructs and plain branches.
    fn has_one_exit_at_end(&self, header: Block) -> bool {
        let Some(Header { merge, .. }) = self.header(header) else { return false };
        let mut block = header;
        while let &[next] = self.successors(block) {
            if self.is_declared(next) || self.predecessors(next).len() > 1 && !self.is_loop_header(next) {
                return next == merge && self.predecessors(merge).len() == 1;
            }
            block = next;
            while let Some(inner) = self.header(block) {
                block = inner.merge;
            }
        }
        false
    }
}
