//! Getting values to uses that their definitions no longer reach: through phis, or by computing them again.

use super::{Access, AccessKind, Editor, SsaPlan, SsaVariable};
use crate::analysis::{Move, may_move};
use crate::{Block, Inst, Notes, Query, Value};
use rustc_hash::FxHashMap;
use spvopt_format::Op;

/// One operand of one instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub user: Value,
    pub index: usize,
}

/// What a block does with a value that is being repaired.
#[derive(Clone, Copy, Debug)]
enum Event {
    Defined(Value),
    Forgotten,
    Used(Use),
}

impl Editor<'_> {
    /// The block in which an operand must be available, and the instruction that it must come before.
    pub(super) fn site(&self, Use { user, index }: Use) -> Option<(Block, Value)> {
        let inst = self.inst(user);
        if inst.op() != Op::Phi {
            return Some((inst.block()?, user));
        }
        let pred = self.predecessors(inst.block()?)[index];
        Some((pred, self.terminator(pred).value()))
    }

    pub(super) fn operand(&self, operand: Use) -> Value {
        self.resolve(self.inst(operand.user).args()[operand.index])
    }

    /// Every use of a value from one block in another, for which `wanted(value, its block, the use's block)` holds.
    pub(super) fn distant_uses(&self, wanted: impl FnMut(Value, Block, Block) -> bool) -> Vec<Use> {
        self.distant_uses_among(self.all_insts(), wanted)
    }

    /// The same for only some users.
    pub(super) fn distant_uses_among<'a>(
        &self,
        users: impl Iterator<Item = Inst<'a>>,
        mut wanted: impl FnMut(Value, Block, Block) -> bool,
    ) -> Vec<Use> {
        let mut uses = Vec::new();
        for user in users {
            let Some(block) = user.block() else { continue };
            for (index, &arg) in user.args().iter().enumerate().filter(|entry| entry.1.is_local()) {
                let definition = self.inst(arg);
                let site = if user.op() == Op::Phi { self.predecessors(block)[index] } else { block };
                if definition.block().is_some_and(|home| home != site && wanted(definition.value(), home, site)) {
                    uses.push(Use { user: user.value(), index });
                }
            }
        }
        uses
    }

    pub(super) fn passes_through_phi(&self, value: Value) -> bool {
        self.type_of(value).is_some_and(|ty| self.allows_phi(ty)) && !self.is_only_for_stores(value)
    }

    /// Whether a copy of an instruction, anywhere after it, gives the same result.
    pub fn is_recomputable(&self, value: Value) -> bool {
        may_move(self.body(), value, Move::RECOMPUTE).is_ok()
    }

    /// Gives a use its own copy of the value, and returns the copy's uses of other values.
    pub(super) fn recompute_at(&mut self, operand: Use) -> impl Iterator<Item = Use> + use<> {
        let (_, anchor) = self.site(operand).expect("the user is in a block");
        let copy = self.insert_copy(anchor, self.operand(operand));
        self.set_arg(operand.user, operand.index, copy);
        (0..self.inst(copy).args().len()).map(move |index| Use { user: copy, index })
    }

    /// Restores dominance after new edges have let control pass around definitions. A value is undefined on those
    /// paths. Returns false, with the function broken, if some value can be neither merged nor recomputed: call it
    /// inside [`Editor::attempt`] unless [`Editor::can_always_repair`].
    #[must_use]
    pub fn repair_ssa(&mut self) -> bool {
        self.tidy();
        let dominators = self.dominators().clone();
        let constructs = self.constructs().clone();
        let is_broken = |home, site| dominators.is_reachable(site) && !dominators.dominates(home, site);
        let mut pending = self.distant_uses(|_, home, site| is_broken(home, site));
        let mut uses_in: FxHashMap<Block, Vec<(u32, Event)>> = FxHashMap::default();
        let (mut numbers, mut values) = (FxHashMap::default(), Vec::new());
        while let Some(operand) = pending.pop() {
            let Some((site, _)) = self.site(operand) else { continue };
            let value = self.operand(operand);
            let Some(home) = self.inst(value).block().filter(|&home| is_broken(home, site)) else { continue };
            if self.is_debug_info(operand.user) {
                self.remove(operand.user);
            } else if self.passes_through_phi(value) {
                let number = *numbers.entry(value).or_insert_with(|| {
                    values.push(value);
                    let number = values.len() as u32 - 1;
                    uses_in.entry(home).or_default().push((number, Event::Defined(value)));
                    // A use never saw the value of an earlier iteration, so no loop need carry it.
                    let outer = |&block: &Block| constructs.around(block).loop_header;
                    for header in std::iter::successors(outer(&home), outer) {
                        uses_in.entry(header).or_default().push((number, Event::Forgotten));
                    }
                    number
                });
                uses_in.entry(site).or_default().push((number, Event::Used(operand)));
            } else if self.is_recomputable(value) {
                pending.extend(self.recompute_at(operand));
            } else {
                return false;
            }
        }

        // No block both defines a value and has a broken use of it, so the order within blocks does not matter.
        self.reach_uses(&values, uses_in, |_| Notes::default());
        true
    }

    /// Makes each use of a value whose block is no longer reached use whichever of its copies has run. `copies` pairs
    /// such values with their copies, and must be given before the function is tidied. All may pass through phis.
    pub fn use_copies(&mut self, copies: &[(Value, Value)]) {
        let mut events: FxHashMap<Block, Vec<(u32, Event)>> = FxHashMap::default();
        let (mut numbers, mut values) = (FxHashMap::default(), Vec::new());
        for &(original, copy) in copies {
            let number = *numbers.entry(original).or_insert_with(|| {
                values.push(original);
                values.len() as u32 - 1
            });
            let home = self.inst(copy).block().expect("the copy is in a block");
            events.entry(home).or_default().push((number, Event::Defined(copy)));
        }
        // A debug instruction must not cause a phi, and goes with the original.
        let users = self.all_insts().filter(|&user| !self.globals.is_debug_inst(user));
        for operand in self.distant_uses_among(users, |value, _, _| numbers.contains_key(&value)) {
            let Some((site, _)) = self.site(operand) else { continue };
            events.entry(site).or_default().push((numbers[&self.operand(operand)], Event::Used(operand)));
        }
        self.reach_uses(&values, events, |inst| if inst.op() == Op::Phi { inst.notes() } else { Notes::default() });
    }

    /// Gives each use the last definition of its value, through phis that get `notes`. Events number the `values`.
    fn reach_uses(
        &mut self,
        values: &[Value],
        mut uses_in: FxHashMap<Block, Vec<(u32, Event)>>,
        notes: impl Fn(Inst<'_>) -> Notes,
    ) {
        let (mut accesses, mut events, dominators) = (Vec::new(), Vec::new(), self.dominators().clone());
        for &block in dominators.preorder() {
            for (variable, event) in uses_in.remove(&block).unwrap_or_default() {
                accesses.push(Access {
                    variable,
                    block,
                    kind: if matches!(event, Event::Used(_)) { AccessKind::Read } else { AccessKind::Write },
                });
                events.push(event);
            }
        }
        let variables: Vec<_> = values
            .iter()
            .map(|&value| {
                self.type_of(value).map(|ty| SsaVariable { ty, initial: None, notes: notes(self.inst(value)) })
            })
            .collect();
        let phis =
            SsaPlan::new(self.body(), values.len(), &accesses).apply(self, &variables, |editor, number, seen| {
                if let (Event::Used(operand), Some(seen)) = (events[number], seen) {
                    editor.set_arg(operand.user, operand.index, seen);
                }
                if let Event::Defined(value) = events[number] { Some(value) } else { None }
            });
        phis.into_iter().for_each(|(number, phi)| self.inherit_precision(phi, values[number as usize]));
    }

    /// Whether every value can pass through a phi or be recomputed.
    pub fn can_always_repair(&self) -> bool {
        let values =
            self.all_insts().filter(|inst| inst.block().is_some() && inst.ty().is_some()).map(|inst| inst.value());
        values.into_iter().all(|value| self.passes_through_phi(value) || self.is_recomputable(value))
    }
}
