//! Leaving several constructs at once, which structured control flow allows only one at a time.
//!
//! ```text
//! loop { if (c) LEAVE; a; }  b;    →    loop { if (c) { left = true; break; } a; }  if (left) LEAVE;  b;
//! ```

use super::Editor;
use crate::analysis::{Constructs, Nesting};
use crate::{Block, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A block that is to jump out of its constructs, and the values that it takes along.
#[derive(Clone, Debug)]
pub struct Exit {
    pub block: Block,
    pub nesting: Nesting,
    pub values: SmallVec<[Value; 2]>,
}

/// For an exit that is conditional: the condition, and where its block goes when that is false.
type Otherwise = Option<(Value, Block)>;

impl Editor<'_> {
    /// Makes each exit's block lead to `target`, the merge block of a wrapper directly inside the loop `within` or
    /// the function. `phis` are the target's, and take the exits' values.
    ///
    /// Returns whether any exit had to pass a loop or a switch; the caller must then [repair SSA](Editor::repair_ssa).
    pub fn route_exits(
        &mut self,
        exits: Vec<Exit>,
        target: Block,
        phis: &[Value],
        within: Option<Block>,
        constructs: &Constructs,
    ) -> bool {
        // Exits wait at the construct that they must leave next, and the deepest is dealt with first.
        let next_to_leave = |nesting: Nesting| {
            let construct = if nesting.loop_header != within { nesting.loop_header } else { nesting.breakable };
            construct.filter(|_| construct != within).map(|header| (constructs.around(header).depth, header))
        };
        let mut waiting: BTreeMap<_, Vec<(Exit, Otherwise)>> = BTreeMap::new();
        for exit in exits {
            waiting.entry(next_to_leave(exit.nesting)).or_default().push((exit, None));
        }

        let passes_construct = waiting.keys().any(Option::is_some);
        while let Some((construct, exits)) = waiting.pop_last() {
            let merge = construct.map_or(target, |(_, header)| self.interpose_merge(header));
            let ordinary = self.predecessors(merge).len();
            for &(Exit { block, .. }, otherwise) in &exits {
                match otherwise {
                    Some((is_leaving, onward)) => self.branch(block, is_leaving, merge, onward),
                    None => self.jump(block, merge),
                }
            }
            let carried: FxHashMap<Block, &Exit> = exits.iter().map(|(exit, _)| (exit.block, exit)).collect();
            let preds = self.predecessors(merge).to_vec();
            let mut values = SmallVec::new();
            for (number, &final_phi) in phis.iter().enumerate() {
                let undef = self.undef_like(final_phi);
                let phi = if construct.is_some() { self.add_phi_like(merge, undef) } else { final_phi };
                self.inherit_precision(phi, final_phi);
                for (index, pred) in preds.iter().enumerate().skip(ordinary) {
                    self.set_arg(phi, index, carried[pred].values[number]);
                }
                values.push(phi);
            }

            let Some((_, header)) = construct else { break };
            let otherwise = (ordinary > 0).then(|| {
                let (no, yes) = (self.globals.bool_constant(false), self.globals.bool_constant(true));
                let is_leaving = self.add_phi_like(merge, no);
                (ordinary..preds.len()).for_each(|index| self.set_arg(is_leaving, index, yes));
                (is_leaving, self.successors(merge)[0])
            });
            let nesting = constructs.around(header);
            waiting
                .entry(next_to_leave(nesting))
                .or_default()
                .push((Exit { block: merge, nesting, values }, otherwise));
        }
        passes_construct
    }
}
