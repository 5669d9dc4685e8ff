//! Writing types, constants and variables, each after those that it refers to.

use super::Writer;
use crate::{Inst, Section, Value};
use spvopt_format::{DebugOp, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Written, being written, or not a declaration.
    Available,
    Waiting,
    /// A pointer type that `OpTypeForwardPointer` has announced.
    Announced,
}

impl Writer<'_> {
    pub(super) fn declarations(&mut self) {
        let declarations = self.globals.section(Section::Declarations);
        let mut states = vec![State::Available; self.globals.value_count()];
        declarations.clone().for_each(|inst| states[inst.value().index()] = State::Waiting);

        let mut stack: Vec<(Value, usize)> = Vec::new();
        for root in declarations {
            if std::mem::replace(&mut states[root.value().index()], State::Available) == State::Available {
                continue;
            }
            let is_available = |operand: &Value| states[operand.index()] == State::Available;
            if root.ty().iter().all(is_available)
                && root.args().iter().all(is_available)
                && self.named_by_decorations(root).all(|named| is_available(&named))
            {
                self.declaration(root);
                continue;
            }
            stack.push((root.value(), 0));
            while let Some((value, next)) = stack.last_mut() {
                let inst = self.global(*value);
                let beyond =
                    || inst.ty().into_iter().chain(self.named_by_decorations(inst)).nth(*next - inst.args().len());
                let Some(operand) = inst.args().get(*next).copied().or_else(beyond) else {
                    stack.pop();
                    self.declaration(inst);
                    continue;
                };
                *next += 1;
                let state = &mut states[operand.index()];
                if inst.op() == Op::TypeForwardPointer && *state == State::Waiting {
                    *state = State::Announced;
                } else if *state == State::Waiting && !self.may_precede(inst, operand)
                    || *state == State::Announced && inst.ty().is_some()
                {
                    *state = State::Available;
                    stack.push((operand, 0));
                }
            }
        }
    }

    /// What `OpDecorateId` names must come before what it decorates.
    fn named_by_decorations(&self, inst: Inst<'_>) -> impl Iterator<Item = Value> {
        self.globals.annotations(inst.notes().decorations).flat_map(|entry| entry.args).copied()
    }

    /// Whether a debug instruction may stand before this operand, as a composite type does before its members.
    fn may_precede(&self, user: Inst<'_>, operand: Value) -> bool {
        use crate::Query;
        let may_look_ahead = user.op() == Op::ExtInstWithForwardRefsKHR
            || self
                .globals
                .extended(user.value())
                .is_some_and(|(set, number, _)| !set.is_non_semantic() && DebugOp(number) == DebugOp::TypeComposite);
        may_look_ahead && self.global(operand).op().is_extended()
    }

    fn declaration(&mut self, inst: Inst<'_>) {
        if inst.op() == Op::Nop {
            // It stands for the result of an unknown instruction.
            let id = self.id(inst.value());
            self.annotate(id, inst.notes());
        } else {
            self.line(inst.location());
            self.instruction(inst);
        }
    }
}
