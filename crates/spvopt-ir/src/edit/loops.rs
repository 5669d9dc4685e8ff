//! Putting loops in the shapes that loop transforms need.

use super::Editor;
use crate::analysis::Loop;
use crate::{Block, Query, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

impl Editor<'_> {
    /// Gives a loop that is its own continue target another one, on its back edge.
    pub fn separate_continue_target(&mut self, header: Block) {
        if let Some(latch) = self.latch(header).filter(|_| self.continue_of(header) == Some(header)) {
            let target = self.split_edge(latch, header);
            self.set_header(header, self.header(header).map(|declaration| declaration.continuing_at(target)));
        }
    }

    /// The block that alone enters a loop and does nothing else but branch to it. One is added if need be.
    pub fn ensure_preheader(&mut self, of_loop: &Loop) -> Block {
        let header = of_loop.header;
        let entries: SmallVec<[Block; 2]> = of_loop.entries(self).collect();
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
            self.set_header(owner, self.header(owner).map(|declaration| declaration.merging_at(preheader)));
        }
        if let Some(owner) = continue_of {
            self.set_header(owner, self.header(owner).map(|declaration| declaration.continuing_at(preheader)));
        }
        preheader
    }

    /// Puts loops in closed SSA form: a value that leaves one passes a phi in its merge block, or is recomputed
    /// outside. `loops` must list outer loops before inner ones. No merge block may be a loop header:
    /// see [`Editor::interpose_merge`]. Returns for each whether it could be closed.
    pub fn close_loops(&mut self, loops: &[Loop]) -> Vec<bool> {
        let mut innermost = self.block_map(None);
        let mut parents: Vec<Option<usize>> = Vec::with_capacity(loops.len());
        for (number, of_loop) in loops.iter().enumerate() {
            parents.push(innermost[of_loop.header]);
            of_loop.blocks.iter().for_each(|&block| innermost[block] = Some(number));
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
            if let Some(ty) = self.type_of(value).filter(|&ty| self.allows_phi(ty)) {
                let phi = *exit_phis.entry(value).or_insert_with(|| {
                    self.add_phi(merge, ty, &SmallVec::<[Value; 4]>::from_elem(value, self.predecessors(merge).len()))
                });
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
