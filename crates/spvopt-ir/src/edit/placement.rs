//! Where the variables' phis go, and whether they stay in proportion to the code.
//!
//! A phi names an input for every edge, so a thousand variables that are live across a switch of a thousand cases take
//! a million operands, which their loads and stores do not. Such variables are better left in memory, and finding that
//! out must not cost what making the phis would.

use super::{Access, AccessKind};
use crate::analysis::{Dominators, Lists};
use crate::{Block, BlockMap, Body, Cap, Function};

/// A variable's phis may always have this many inputs, and some more for each load or store that they replace.
const INPUTS_PER_VARIABLE: usize = 32;
const INPUTS_PER_ACCESS: usize = 8;
/// The variables that need more share this many, and one for each instruction, with the phis that exist.
const SHARED_INPUTS: usize = 2048;

#[derive(Debug, Default)]
pub(super) struct Placement {
    /// Each phi's variable and block, by variable.
    pub phis: Vec<(u32, Block)>,
    /// The variables that were given none because they need too many.
    pub too_costly: Vec<u32>,
}

/// Which variables may be refused their phis.
pub(super) type IsOptional<'a> = &'a dyn Fn(u32) -> bool;

impl Placement {
    /// Places each variable's phis on the iterated frontier of its writes, below its scope.
    pub fn new(body: Body<'_>, accesses: &[Access], scopes: &[Block], is_optional: IsOptional<'_>) -> Self {
        let is_nested_write =
            |access: &&Access| (access.kind != AccessKind::Read) & (access.block != scopes[access.variable as usize]);
        let mut writes: Vec<(u32, Block)> =
            accesses.iter().filter(is_nested_write).map(|write| (write.variable, write.block)).collect();
        if writes.is_empty() {
            return Self::default();
        }
        writes.sort_by_key(|write| write.0);
        writes.dedup();
        let mut quotas = vec![INPUTS_PER_VARIABLE; scopes.len()];
        accesses.iter().for_each(|access| quotas[access.variable as usize] += INPUTS_PER_ACCESS);

        let mut placer = Placer::new(body.function, scopes);
        let mut costly: Vec<Writes<'_>> = writes.chunk_by(|a, b| a.0 == b.0).collect();
        costly.retain(|writes| {
            let variable = writes[0].0;
            placer.place(writes, &mut { quotas[variable as usize] }, |_| true).is_none()
        });
        if costly.is_empty() {
            return Self { phis: placer.phis, too_costly: Vec::new() };
        }

        // A temporary that is declared at the top of its function is dead at most joins.
        let mut liveness = Liveness::new(body.function, accesses, scopes.len());
        costly.retain(|writes| {
            let (variable, mut unlimited) = (writes[0].0, usize::MAX);
            if liveness.find(variable, quotas[variable as usize]) {
                placer.place(writes, &mut unlimited, |block| liveness.live_in[block] == variable).is_none()
            } else {
                is_optional(variable) || placer.place(writes, &mut unlimited, |_| true).is_none()
            }
        });

        // To take only some of them would add much and save little.
        let (before, shared) = (placer.phis.len(), spare_inputs(body));
        let mut left = shared;
        if costly.iter().all(|writes| placer.place(writes, &mut left, |_| true).is_some()) {
            costly.clear();
        } else {
            Cap::new(shared, "more inputs of phis, beyond which variables stay in memory").report(&body);
            placer.phis.truncate(before);
        }
        placer.phis.sort_by_key(|phi| phi.0);
        Self { phis: placer.phis, too_costly: costly.iter().map(|writes| writes[0].0).collect() }
    }
}

fn spare_inputs(body: Body<'_>) -> usize {
    let taken: usize = body.blocks().map(|block| body.phis(block).count() * body.predecessors(block).len()).sum();
    (SHARED_INPUTS + body.inst_count_without_debug_info()).saturating_sub(taken)
}

/// The blocks that write one variable, each with the variable's number.
type Writes<'a> = &'a [(u32, Block)];

struct Placer<'a> {
    function: &'a Function,
    scopes: &'a [Block],
    frontiers: Lists<Block>,
    phis: Vec<(u32, Block)>,
    /// The last attempt that came to each block.
    placed_in: BlockMap<u32>,
    attempt: u32,
    pending: Vec<Block>,
}

impl<'a> Placer<'a> {
    fn new(function: &'a Function, scopes: &'a [Block]) -> Self {
        let frontiers = dominance_frontiers(function, function.dominators());
        let placed_in = function.block_map(0);
        Self { function, scopes, frontiers, phis: Vec::new(), placed_in, attempt: 0, pending: Vec::new() }
    }

    /// Places all of a variable's phis and takes their inputs from `quota`, or places none if that runs out.
    fn place(&mut self, writes: Writes<'_>, quota: &mut usize, may_be_live: impl Fn(Block) -> bool) -> Option<()> {
        let (variable, dominators, before) = (writes[0].0, self.function.dominators(), self.phis.len());
        self.attempt += 1;
        self.pending.clear();
        self.pending.extend(writes.iter().map(|write| write.1));
        while let Some(written) = self.pending.pop() {
            for &block in self.frontiers.get(written.index()) {
                // A loop's header stands for those around it, even where it needs no phi itself.
                let needs_phi = may_be_live(block);
                if !dominators.strictly_dominates(self.scopes[variable as usize], block)
                    || !needs_phi && !dominators.dominates(block, written)
                    || std::mem::replace(&mut self.placed_in[block], self.attempt) == self.attempt
                {
                    continue;
                }
                if needs_phi {
                    let Some(left) = quota.checked_sub(self.function.predecessors(block).len()) else {
                        self.phis.truncate(before);
                        return None;
                    };
                    *quota = left;
                    self.phis.push((variable, block));
                }
                self.pending.push(block);
            }
        }
        Some(())
    }
}

/// Where one variable at a time is live. A block's entry in a map is the last variable that it held for.
struct Liveness<'a> {
    function: &'a Function,
    accesses: Lists<Access>,
    live_in: BlockMap<u32>,
    accessed: BlockMap<u32>,
}

impl<'a> Liveness<'a> {
    fn new(function: &'a Function, accesses: &[Access], variables: usize) -> Self {
        let pairs: Vec<(u32, Access)> = accesses.iter().map(|&access| (access.variable, access)).collect();
        let (live_in, accessed) = (function.block_map(u32::MAX), function.block_map(u32::MAX));
        Self { function, accesses: Lists::group(variables, &pairs), live_in, accessed }
    }

    /// Walks back from a variable's reads to its writes. Returns whether that took at most `quota` edges.
    fn find(&mut self, variable: u32, mut quota: usize) -> bool {
        let mut pending = Vec::new();
        for &Access { block, kind, .. } in self.accesses.get(variable as usize) {
            if std::mem::replace(&mut self.accessed[block], variable) != variable && kind != AccessKind::Write {
                self.live_in[block] = variable;
                pending.push(block);
            }
        }
        while let Some(block) = pending.pop() {
            let Some(left) = quota.checked_sub(self.function.predecessors(block).len()) else { return false };
            quota = left;
            for &pred in self.function.predecessors(block) {
                if self.accessed[pred] != variable && std::mem::replace(&mut self.live_in[pred], variable) != variable {
                    pending.push(pred);
                }
            }
        }
        true
    }
}

/// Of the loop headers in a block's frontier only the innermost is listed, since that one's frontier leads to the
/// others. In a nest of loops that test at the bottom, the innermost blocks would otherwise list them all.
fn dominance_frontiers(function: &Function, dominators: &Dominators) -> Lists<Block> {
    let mut pairs = Vec::new();
    let (mut last_join, mut loop_header) = (function.block_map(None), function.block_map(None));
    for &join in dominators.preorder().iter().rev().filter(|&&block| function.predecessors(block).len() > 1) {
        for &pred in function.predecessors(join).iter().filter(|&&pred| dominators.is_reachable(pred)) {
            let (mut runner, is_back_edge) = (Some(pred), dominators.dominates(join, pred));
            while let Some(block) =
                runner.filter(|&block| runner != dominators.parent(join) && last_join[block] != Some(join))
            {
                last_join[block] = Some(join);
                runner = loop_header[block].filter(|_| is_back_edge);
                if runner.is_none() {
                    pairs.push((block.index() as u32, join));
                    loop_header[block] = loop_header[block].or(Some(join).filter(|_| is_back_edge && block != join));
                    runner = dominators.parent(block);
                }
            }
        }
    }
    pairs.reverse();
    Lists::group(function.block_count(), &pairs)
}
