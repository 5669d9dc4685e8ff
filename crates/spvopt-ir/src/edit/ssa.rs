//! Building SSA form for things that are assigned more than once.
//!
//! Phis are placed at iterated dominance frontiers (Cytron and others, 1991), but only below a variable's first
//! assignment when that dominates all its accesses, and only the phis that a read can see are made.

use super::Editor;
use super::placement::Placement;
use crate::analysis::Lists;
use crate::{Block, Body, Function, Notes, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// Reads the old value to make the new one.
    Update,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub variable: u32,
    pub block: Block,
    pub kind: AccessKind,
}

/// What [`SsaPlan::apply`] needs to know about a variable.
#[derive(Clone, Copy, Debug)]
pub struct SsaVariable {
    pub ty: Value,
    /// Its value before any write, if that is defined.
    pub initial: Option<Value>,
    /// What its phis are given.
    pub notes: Notes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Definition {
    Initial,
    Access(u32),
    Phi(u32),
}

#[derive(Clone, Copy, Debug)]
struct Phi {
    variable: u32,
    block: Block,
    /// Where its inputs begin in [`SsaPlan::inputs`].
    first_input: usize,
    is_needed: bool,
}

/// Which definition each access sees. Making the plan changes nothing, so a caller may still give up on a variable.
#[derive(Debug)]
pub struct SsaPlan<'a> {
    accesses: &'a [Access],
    seen: Vec<Definition>,
    phis: Vec<Phi>,
    inputs: Vec<Definition>,
    needs_phi: Vec<bool>,
    /// In rising order.
    too_costly: Vec<u32>,
}

impl<'a> SsaPlan<'a> {
    /// `accesses` must follow the dominator tree's preorder, and the order of each block.
    pub fn new(body: Body<'_>, variables: usize, accesses: &'a [Access]) -> Self {
        Self::in_proportion(body, variables, accesses, |_| false)
    }

    /// The same, but a variable that `is_optional` may prove [too costly](Self::is_too_costly).
    pub fn in_proportion(
        body: Body<'_>,
        variables: usize,
        accesses: &'a [Access],
        is_optional: impl Fn(u32) -> bool,
    ) -> Self {
        let (function, seen) = (body.function, vec![Definition::Initial; accesses.len()]);
        let needs_phi = vec![false; variables];
        let mut plan = Self { accesses, seen, phis: Vec::new(), inputs: Vec::new(), needs_phi, too_costly: Vec::new() };
        let scopes = plan.scopes(function);
        let Placement { phis, too_costly } = Placement::new(body, accesses, &scopes, &is_optional);
        for (variable, block) in phis {
            plan.phis.push(Phi { variable, block, first_input: plan.inputs.len(), is_needed: false });
            plan.inputs.extend(function.predecessors(block).iter().map(|_| Definition::Initial));
        }
        plan.too_costly = too_costly;
        plan.rename(function, &scopes);
        if !plan.phis.is_empty() {
            plan.mark_needed(function);
        }
        plan
    }

    /// Whether a variable's phis would be out of all proportion to its accesses. The plan does not hold for it.
    pub fn is_too_costly(&self, variable: u32) -> bool {
        self.too_costly.binary_search(&variable).is_ok()
    }

    pub fn needs_phi(&self, variable: u32) -> bool {
        self.needs_phi[variable as usize]
    }

    /// For each variable, a block that dominates its accesses, and that it carries no earlier value into.
    fn scopes(&self, function: &Function) -> Vec<Block> {
        let mut scopes = vec![function.entry(); self.needs_phi.len()];
        if function.is_straight() {
            return scopes;
        }
        for access in self.accesses.iter().rev() {
            scopes[access.variable as usize] =
                if access.kind == AccessKind::Write { access.block } else { function.entry() };
        }
        let dominators = function.dominators();
        for access in self.accesses {
            let scope = &mut scopes[access.variable as usize];
            if !dominators.dominates(*scope, access.block) {
                *scope = function.entry();
            }
        }
        scopes
    }

    fn rename(&mut self, function: &Function, scopes: &[Block]) {
        let dominators = function.dominators();
        let pairs: Vec<(u32, u32)> =
            self.phis.iter().zip(0..).map(|(phi, number)| (phi.block.index() as u32, number)).collect();
        let phis_at = Lists::group(function.block_count(), &pairs);
        let joins = dominators.preorder().iter().filter(|block| !phis_at.get(block.index()).is_empty());
        let edges = joins.flat_map(|&to| {
            function.predecessors(to).iter().enumerate().map(move |(index, from)| (from.index() as u32, (to, index)))
        });
        let edges_from = Lists::group(function.block_count(), &edges.collect::<Vec<_>>());

        let mut current = vec![Definition::Initial; self.needs_phi.len()];
        let mut undo: Vec<(Block, u32, Definition)> = Vec::new();
        let mut number = 0;
        for &block in dominators.preorder() {
            while let Some((_, variable, earlier)) = undo.pop_if(|entry| !dominators.dominates(entry.0, block)) {
                current[variable as usize] = earlier;
            }
            for &phi in phis_at.get(block.index()) {
                let variable = self.phis[phi as usize].variable;
                undo.push((block, variable, std::mem::replace(&mut current[variable as usize], Definition::Phi(phi))));
            }
            while let Some(access) = self.accesses.get(number).filter(|access| access.block == block) {
                let (slot, is_write) = (&mut current[access.variable as usize], access.kind != AccessKind::Read);
                self.seen[number] = *slot;
                // Nothing looks at a variable after the walk has left its scope.
                if is_write & (block != scopes[access.variable as usize]) {
                    undo.push((block, access.variable, *slot));
                }
                *slot = if is_write { Definition::Access(number as u32) } else { *slot };
                number += 1;
            }
            for &(to, index) in edges_from.get(block.index()) {
                for phi in phis_at.get(to.index()).iter().map(|&phi| &self.phis[phi as usize]) {
                    self.inputs[phi.first_input + index] = current[phi.variable as usize];
                }
            }
        }
        debug_assert_eq!(number, self.accesses.len());
    }

    fn mark_needed(&mut self, function: &Function) {
        let mut pending = Vec::new();
        for (_, &seen) in self.accesses.iter().zip(&self.seen).filter(|entry| entry.0.kind != AccessKind::Write) {
            let mut next = Some(seen);
            while let Some(definition) = next {
                if let Definition::Phi(number) = definition
                    && let phi = &mut self.phis[number as usize]
                    && !phi.is_needed
                {
                    (phi.is_needed, self.needs_phi[phi.variable as usize]) = (true, true);
                    pending
                        .extend_from_slice(&self.inputs[phi.first_input..][..function.predecessors(phi.block).len()]);
                }
                next = pending.pop();
            }
        }
    }

    /// Makes the phis, and calls `rewrite` with each access's index and, unless it is a write, the value that it sees.
    /// For a write or an update, `rewrite` returns the new value, or none for an undefined one.
    /// Variables given as `None` are left alone.
    /// Returns the phis with their variables.
    pub fn apply(
        &self,
        editor: &mut Editor<'_>,
        variables: &[Option<SsaVariable>],
        mut rewrite: impl FnMut(&mut Editor<'_>, usize, Option<Value>) -> Option<Value>,
    ) -> Vec<(u32, Value)> {
        let mut phi_values = vec![None; self.phis.len()];
        for (phi, slot) in self.phis.iter().zip(&mut phi_values).rev().filter(|entry| entry.0.is_needed) {
            let Some(SsaVariable { ty, notes, .. }) = variables[phi.variable as usize] else { continue };
            // The type only holds the inputs' places until they are known.
            let placeholders = SmallVec::<[Value; 4]>::from_elem(ty, editor.predecessors(phi.block).len());
            let value = editor.add_phi(phi.block, ty, &placeholders);
            editor.set_notes(value, notes);
            *slot = Some(value);
        }

        let mut written = vec![None; self.accesses.len()];
        let value_of = |editor: &mut Editor<'_>, written: &[Option<Value>], definition, variable: SsaVariable| {
            let value = match definition {
                Definition::Initial => variable.initial,
                Definition::Access(number) => written[number as usize],
                Definition::Phi(number) => phi_values[number as usize],
            };
            value.unwrap_or_else(|| editor.globals.undef(variable.ty))
        };
        for (number, access) in self.accesses.iter().enumerate() {
            let Some(variable) = variables[access.variable as usize] else { continue };
            let seen =
                (access.kind != AccessKind::Write).then(|| value_of(editor, &written, self.seen[number], variable));
            written[number] = rewrite(editor, number, seen);
        }

        let mut made = Vec::new();
        for (phi, &value) in self.phis.iter().zip(&phi_values) {
            let (Some(value), Some(variable)) = (value, variables[phi.variable as usize]) else { continue };
            for index in 0..editor.predecessors(phi.block).len() {
                let input = value_of(editor, &written, self.inputs[phi.first_input + index], variable);
                editor.set_arg(value, index, input);
            }
            made.push((phi.variable, value));
        }
        made
    }
}
