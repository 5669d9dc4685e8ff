//! Writing the fewest line and scope instructions that give each instruction its location.

use super::Writer;
use crate::{DebugLine, Location, LocationId, Scope, Value};
use spvopt_format::{DebugOp, Op, binary};

impl Writer<'_> {
    /// Puts only a location's `OpLine` in force, for the places where extended instructions cannot stand.
    #[inline]
    pub(super) fn line(&mut self, id: LocationId) {
        if self.location_id != Some(id) {
            self.change_line(id);
        }
    }

    fn change_line(&mut self, id: LocationId) {
        let wanted = self.globals.location(id).line;
        if wanted == self.location.line {
            return;
        }
        (self.location.line, self.location_id) = (wanted, None);
        match wanted {
            Some(line) => {
                let file = self.id(line.file);
                binary::encode(&mut self.out, Op::Line, &[file, line.line, line.column]);
            }
            None => binary::encode(&mut self.out, Op::NoLine, &[]),
        }
    }

    #[inline]
    pub(super) fn locate(&mut self, id: LocationId) {
        if self.location_id != Some(id) {
            self.change_location(id);
        }
    }

    fn change_location(&mut self, id: LocationId) {
        let wanted = *self.globals.location(id);
        match (self.location.scope, wanted.scope) {
            (old, new) if old == new => {}
            (_, Some(Scope { void, set, scope, inlined_at })) => {
                self.debug_instruction(void, set, DebugOp::Scope, [scope].into_iter().chain(inlined_at));
            }
            (old, None) => {
                old.into_iter().for_each(|old| self.debug_instruction(old.void, old.set, DebugOp::NoScope, []))
            }
        }
        match (self.location.debug_line, wanted.debug_line) {
            (old, new) if old == new => {}
            (_, Some(DebugLine { void, set, source, lines, columns })) => {
                self.debug_instruction(void, set, DebugOp::Line, [source].into_iter().chain(lines).chain(columns));
            }
            (old, None) => {
                old.into_iter().for_each(|old| self.debug_instruction(old.void, old.set, DebugOp::NoLine, []))
            }
        }
        self.change_line(id);
        (self.location, self.location_id) = (wanted, Some(id));
    }

    fn debug_instruction(&mut self, void: Value, set: Value, op: DebugOp, operands: impl IntoIterator<Item = Value>) {
        let start = self.out.len();
        let words = [0, self.id(void), self.fresh_id(), self.id(set), op.0];
        self.out.extend(words);
        operands.into_iter().for_each(|operand| self.push_id(operand));
        self.end(start, Op::ExtInst);
    }

    /// A location reaches no further than the end of its block.
    pub(super) fn forget_location(&mut self) {
        if self.location_id != Some(LocationId::NONE) {
            (self.location, self.location_id) = (Location::default(), Some(LocationId::NONE));
        }
    }
}
