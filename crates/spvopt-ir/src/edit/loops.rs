//! Putting loops in the shapes that loop transforms need, and copying them and their iterations.

use super::{Copies, Editor};
use crate::analysis::Loop;
use crate::{Block, Header, Marks, Query, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{LoopControl, Op};

impl Editor<'_> {
    pub fn set_loop_growth(&mut self, growth: crate::LoopGrowth) {
        self.function.loop_growth = Some(growth);
    }

    /// Gives a loop that is its own continue target another one, on its back edge.
    pub fn separate_continue_target(&mut self, header: Block) {
        if let Some(latch) = self.latch(header).filter(|_| self.continue_of(header) == Some(header)) {
            let target = self.split_edge(latch, header);
            self.set_continue_target(header, target);
        }
    }

    /// The block that alone enters a loop and does nothing else but branch to it. One is added if need be.
    pub fn ensure_preheader(&mut self, of_loop: &Loop) -> Block {
        self.ensure_preheader_of(of_loop.header, of_loop.latch)
    }

    /// The same for a loop whose other blocks are not known.
    pub fn ensure_preheader_of(&mut self, header: Block, latch: Block) -> Block {
        let entries: SmallVec<[Block; 2]> =
            self.predecessors(header).iter().copied().filter(|&pred| pred != latch).collect();
        let (merge_of, continue_of) =
            (self.merge_of(header), self.continue_of(header).filter(|&owner| owner != header));
        if let ([only], None, None) = (entries.as_slice(), merge_of, continue_of)
            && self.successors(*only).len() == 1
            && self.header(*only).is_none()
        {
            return *only;
        }
        let preheader = self.split_predecessors(header, &entries);
        if let Some(owner) = merge_of {
            self.set_merge(owner, preheader);
        }
        if let Some(owner) = continue_of {
            self.set_continue_target(owner, preheader);
        }
        preheader
    }

    /// Puts copies of a closed loop's iteration, end to end, on the edge from `entry` to its header, and returns the
    /// block that then enters it. The copies leave to the loop's merge block. `adjust` sees each with its number,
    /// and must leave its back edge in place.
    pub fn copy_iterations(
        &mut self,
        of_loop: &Loop,
        entry: Block,
        count: u64,
        copies: &mut Copies,
        adjust: impl FnMut(&mut Self, u64, &Copies),
    ) -> Block {
        self.copy_cycle(of_loop.blocks(), of_loop.latch, entry, count, copies, adjust)
    }

    /// The same for what is left of a loop: its blocks in order, and the one that branches back to the first.
    pub fn copy_cycle(
        &mut self,
        blocks: &[Block],
        latch: Block,
        mut entry: Block,
        count: u64,
        copies: &mut Copies,
        mut adjust: impl FnMut(&mut Self, u64, &Copies),
    ) -> Block {
        if count == 0 {
            return entry;
        }
        let header = blocks[0];
        let (mut values, updates) = (self.phi_inputs(header, entry), self.phi_inputs(header, latch));
        let instructions: usize = blocks.iter().map(|&block| self.insts(block).count()).sum();
        self.reserve(count as usize * instructions, count as usize * blocks.len());
        for number in 0..count {
            self.copy_entered_with(blocks, entry, &values, copies);
            self.redirect_edge(entry, header, copies.block(header));
            adjust(self, number, copies);
            entry = copies.block(latch);
            self.redirect_edge(entry, copies.block(header), header);
            values = updates.iter().map(|&update| copies.value(update)).collect();
        }
        self.set_phi_inputs(header, entry, &values);
        entry
    }

    /// Copies a loop's first blocks as they run after the latch, with their edges out. Nothing enters the copy yet.
    pub fn copy_head(&mut self, head: &[Block], latch: Block, copies: &mut Copies) {
        self.copy_entered_with(head, latch, &self.phi_inputs(head[0], latch), copies);
    }

    /// Copies blocks, with the `values` that `entry` has for the phis of the first.
    fn copy_entered_with(&mut self, blocks: &[Block], entry: Block, values: &[Value], copies: &mut Copies) {
        copies.clear();
        for (phi, &(mut value)) in self.phi_values(blocks[0]).into_iter().zip(values) {
            if self.marks(phi).contains(Marks::NON_UNIFORM) {
                value = self.append(entry, Op::CopyObject, self.type_of(phi), &[value], &[]);
                self.set_notes(value, self.inst(phi).notes());
            }
            copies.map(phi, value);
        }
        self.clone_blocks(blocks, copies);
    }

    /// Puts a block on the edge from `entry` to a loop's header, with a phi for each of the header's, in their order.
    /// It is to head a new loop around copies of the iteration.
    pub fn add_header_before(&mut self, entry: Block, header: Block) -> Block {
        let block = self.split_edge(entry, header);
        for (phi, input) in self.phi_values(header).into_iter().zip(self.phi_inputs(header, block)).rev() {
            let copy = self.add_phi_like(block, input);
            self.set_notes(copy, self.inst(phi).notes());
            self.set_phi_input(phi, block, copy);
        }
        block
    }

    /// Puts the header of a loop that never repeats on an edge, so that the code after it can break to `merge`.
    pub fn add_breakable(&mut self, from: Block, to: Block, merge: Block) -> Block {
        let (header, never) = (self.split_edge(from, to), self.add_block());
        self.jump(never, header);
        self.set_header(header, Some(Header::of_loop(merge, never, LoopControl::None)));
        header
    }

    /// Copies a closed loop. Nothing enters the copy yet, and its merge block, which is returned, leads to the loop's.
    pub fn copy_loop(&mut self, of_loop: &Loop, copies: &mut Copies) -> Block {
        let exits = self.predecessors(of_loop.merge).len();
        copies.clear();
        self.clone_blocks(of_loop.blocks(), copies);
        let exits = self.predecessors(of_loop.merge)[exits..].to_vec();
        let merge = self.split_predecessors(of_loop.merge, &exits);
        let continue_target = Some(copies.block(of_loop.continue_target));
        let declaration = self.header(of_loop.header).map(|original| Header { merge, continue_target, ..original });
        self.set_header(copies.block(of_loop.header), declaration);
        merge
    }

    /// Puts loops in closed SSA form: a value that leaves one passes a phi in its merge block, or is recomputed
    /// outside. `loops` must list outer loops before inner ones. No merge block may be a loop header:
    /// see [`Editor::interpose_merge`]. Returns for each whether it could be closed.
    pub fn close_loops(&mut self, loops: &[&Loop]) -> Vec<bool> {
        let (mut innermost, mut parents) = (self.block_map(None::<usize>), vec![None; loops.len()]);
        for (number, of_loop) in loops.iter().enumerate().rev() {
            let (mut blocks, keeps_loops_together) = (of_loop.blocks(), of_loop.has_inner_loop());
            while let Some(&block) = blocks.first() {
                let mut claimed = 1;
                match innermost[block] {
                    None => innermost[block] = Some(number),
                    Some(inner) => {
                        parents[inner].get_or_insert(number);
                        claimed = if keeps_loops_together { loops[inner].blocks().len() } else { 1 };
                    }
                }
                blocks = blocks.get(claimed..).unwrap_or_default();
            }
        }
        let left_loop = |home: Block, site: Block| innermost[home].filter(|&number| !loops[number].contains(site));

        let mut is_closed = vec![true; loops.len()];
        let mut exit_phis: FxHashMap<Value, Value> = FxHashMap::default();
        let mut pending = self.distant_uses(|_, home, site| left_loop(home, site).is_some());
        while let Some(operand) = pending.pop() {
            let Some((site, _)) = self.site(operand) else { continue };
            let value = self.operand(operand);
            let Some(number) = self.inst(value).block().and_then(|home| left_loop(home, site)) else { continue };
            let merge = loops[number].merge;
            if self.passes_through_phi(value) {
                let phi = *exit_phis.entry(value).or_insert_with(|| self.add_phi_like(merge, value));
                self.inherit_precision(phi, value);
                self.set_arg(operand.user, operand.index, phi);
                pending.push(operand);
            } else if self.is_debug_info(operand.user) {
                self.remove(operand.user);
            } else if self.is_recomputable(value) {
                pending.extend(self.recompute_at(operand));
            } else {
                let around = std::iter::successors(Some(number), |&inner| parents[inner]);
                around.take_while(|&number| !loops[number].contains(site)).for_each(|number| is_closed[number] = false);
            }
        }
        is_closed
    }
}
