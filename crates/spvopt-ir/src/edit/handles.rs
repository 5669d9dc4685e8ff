//! Keeping images and samplers in the blocks that use them, as SPIR-V requires of `OpSampledImage` and drivers expect
//! of loads.

use super::Editor;
use crate::analysis::{Effects, effects, takes_only_data, use_counts};
use crate::{Contents, Inst, Query};
use spvopt_format::Op;

impl Editor<'_> {
    /// Copies loads of images and samplers, and `OpSampledImage`, into each block that uses them.
    pub(super) fn anchor_handles(&mut self) {
        if !self.globals.all_contents.contains(Contents::HANDLE) || self.is_straight() {
            return;
        }
        let must_follow = |editor: &Self, value| {
            matches!(editor.op(value), Op::Load | Op::SampledImage)
                && effects(editor, value).contains(Effects::ANCHORED)
                && editor.is_recomputable(value)
        };
        let (may_store, has_unusual_sets) = (self.globals.may_store_handles, self.globals.has_unusual_sets());
        // Which of these an opcode is cannot be predicted, so the test does not branch.
        let takes_none = |op: Op| {
            takes_only_data(op)
                | (op == Op::Load)
                | (op == Op::AccessChain)
                | (op == Op::Variable)
                | (op == Op::Store) & !may_store
                | (op == Op::ExtInst) & !has_unusual_sets
        };
        // These take a handle only to give one.
        let passes_data = |user: &Inst<'_>| {
            matches!(user.op(), Op::Phi | Op::CompositeConstruct | Op::Select | Op::CopyObject)
                && user.ty().is_some_and(|ty| !self.contents(ty).contains(Contents::HANDLE))
        };
        let users = self.all_insts().filter(|user| !takes_none(user.op()) && !passes_data(user));
        let mut pending = self.distant_uses_among(users, |value, _, _| must_follow(self, value));
        let mut left_behind = Vec::new();
        while let Some(operand) = pending.pop() {
            let value = self.operand(operand);
            let home = self.inst(value).block();
            if home.is_some()
                && home != self.site(operand).map(|site| site.0)
                && must_follow(self, value)
                && !self.is_debug_info(operand.user)
            {
                pending.extend(self.recompute_at(operand));
                left_behind.push(value);
            }
        }
        if !left_behind.is_empty() {
            let counts = use_counts(self.body());
            left_behind.into_iter().filter(|&value| counts[value] == 0).for_each(|value| self.remove(value));
            self.resolve_aliases();
        }
    }
}
