//! Clearing up after instructions have been replaced or removed.

use super::{Editor, Novelty};
use crate::arena::{Arena, REMOVED, Record};
use crate::{Function, Inst, Query, Value};
use spvopt_format::{DebugOp, Op};

/// What a local value stands for. The chain of aliases is shortened on the way, so that long ones cost linear time.
#[inline(never)]
pub(super) fn follow(records: &mut [Record], value: Value) -> Value {
    let replacement = |records: &[Record], value: Value| records.get(value.local_index())?.replacement();
    let mut end = value;
    while let Some(next) = replacement(records, end) {
        end = next;
    }
    let mut link = value;
    while let Some(next) = replacement(records, link).filter(|&next| next != end) {
        records[link.index()].ty = Some(end);
        link = next;
    }
    end
}

#[inline(always)]
fn resolve_operands(records: &mut [Record], args: &mut [Value], user: usize) {
    for arg in &mut args[records[user].args.range()] {
        if records.get(arg.local_index()).is_some_and(|record| record.op == REMOVED) {
            (*arg, records[user].novelty) = (follow(records, *arg), Novelty::EDITED);
        }
    }
}

impl Editor<'_> {
    /// Rewrites one instruction's uses of replaced values, so that its operands can be compared.
    #[inline(always)]
    pub fn resolve_args(&mut self, value: Value) {
        let Arena { records, args, .. } = &mut self.function.arena;
        resolve_operands(records, args, value.local_index());
    }

    /// Rewrites every use of a replaced value, and removes the debug instructions whose subject is gone.
    pub fn resolve_aliases(&mut self) {
        if std::mem::take(&mut self.function.has_aliases) {
            let Arena { records, args, .. } = &mut self.function.arena;
            (0..records.len()).for_each(|user| resolve_operands(records, args, user));
        }
        if !self.function.has_removals {
            return;
        }
        if self.globals.has_debug_info() {
            let records = &self.function.arena.records;
            let is_gone = |arg: &Value| records.get(arg.local_index()).is_some_and(|record| record.op == REMOVED);
            let may_be_outdated = |inst: &Inst<'_>| {
                self.globals.is_debug_inst(*inst)
                    && (inst.literals() == [DebugOp::Declare.0] || inst.args().iter().any(is_gone))
            };
            let descriptions = self.all_insts().filter(may_be_outdated).map(Inst::value);
            descriptions.collect::<Vec<_>>().into_iter().for_each(|description| self.follow_subject(description));
        }
        let Function { variables, arena, has_removals, .. } = self.function;
        variables.retain(|&variable| !arena.inst(variable).is_removed());
        *has_removals = false;
    }

    /// Tidies after a walk that has resolved the operands of all reachable code since their last replacement.
    pub fn tidy_after_resolving(&mut self) {
        self.tidy_control_flow();
        debug_assert!(self.all_insts().flat_map(Inst::args).all(|&arg| arg.is_global() || self.resolve(arg) == arg));
        self.function.has_aliases = false;
        self.resolve_aliases();
    }

    /// Keeps a debug instruction valid after what it describes was replaced or removed.
    pub fn follow_subject(&mut self, description: Value) {
        if self.inst(description).args().iter().any(|&arg| self.inst(arg).is_removed()) {
            return self.remove(description);
        }
        // Only a variable or a parameter can be declared, and an argument that replaces a parameter may be neither.
        let Some((DebugOp::Declare, &[_, subject, ..])) = self.debug_info(description) else { return };
        if matches!(self.op(subject), Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter)
            || self.is_debug_info(subject)
        {
            return;
        }
        if self.storage_class(subject).is_some() {
            self.remove(description);
        } else {
            let args = self.inst(description).args().to_vec();
            self.rewrite(description, Op::ExtInst, &args, &[DebugOp::Value.0]);
        }
    }
}
