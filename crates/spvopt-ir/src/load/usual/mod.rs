//! The loader's inner loops, which read runs of the commonest instructions straight from their words.
//!
//! They report nothing. Whatever is unusual or wrong ends the run, and is then read by the general code. The
//! validator's tests compare the two, through [`Module::load_without_shortcuts`](crate::Module::load_without_shortcuts).

mod code;
mod globals;

use super::{Definition, Ids, Loader, Owner, Stage};
use crate::Value;
use crate::arena::{Arena, Record, Span};
use spvopt_format::Op;

impl Loader<'_> {
    #[inline]
    pub(super) fn read_usual(&mut self) {
        match self.stage {
            _ if self.open.is_some() => self.read_usual_code(),
            Stage::Names | Stage::Annotations => self.read_usual_annotations(),
            Stage::Sources | Stage::Declarations => self.read_usual_globals(),
            _ => {}
        }
    }
}

/// An instruction's words, told apart. Its ids and its literals may each stand in two runs.
#[derive(Clone, Copy, Default)]
struct Parts<'a> {
    op: Op,
    ty: Option<u32>,
    result: Option<u32>,
    ids: &'a [u32],
    literals: &'a [u32],
    later_ids: &'a [u32],
    later_literals: &'a [u32],
}

impl<'a> Parts<'a> {
    #[inline(always)]
    fn of_value(op: Op, ty: u32, result: u32, ids: &'a [u32], literals: &'a [u32]) -> Self {
        Self { op, ty: Some(ty), result: Some(result), ids, literals, ..Self::default() }
    }

    #[inline(always)]
    fn of_statement(op: Op, ids: &'a [u32], literals: &'a [u32]) -> Self {
        Self { op, ids, literals, ..Self::default() }
    }

    /// Makes the next record of the arena of a function or of the globals, for the caller to push. It does nothing
    /// unless all operands are defined and the result is new.
    #[inline(always)]
    fn record(self, ids: &mut Ids, arena: &mut Arena, function: Option<u32>) -> Option<Record> {
        let ty = match self.ty {
            Some(id) => Some(ids.visible(id, Owner::GLOBALS)?),
            None => None,
        };
        let (start, index) = (arena.args.len(), arena.records.len());
        let (user, definition) = match function {
            Some(function) => (Owner::values_of(function), Definition::Local(function, Value::local(index))),
            None => (Owner::GLOBALS, Definition::Global(Value::global(index))),
        };
        let is_read = push_args(self.ids, ids, user, &mut arena.args)
            && push_args(self.later_ids, ids, user, &mut arena.args)
            && self.result.is_none_or(|id| ids.try_define(id, definition).is_some());
        if !is_read {
            arena.args.truncate(start);
            return None;
        }
        let args = Span { start: start as u32, len: (self.ids.len() + self.later_ids.len()) as u32 };
        let mut literals = Span::push(&mut arena.literals, self.literals);
        literals.len += Span::push(&mut arena.literals, self.later_literals).len;
        let mut record = Record::new(self.op, ty, args, literals);
        record.id = self.result.unwrap_or(0);
        Some(record)
    }
}

#[inline(always)]
fn push_args(operands: &[u32], ids: &Ids, user: Owner, args: &mut Vec<Value>) -> bool {
    for &id in operands {
        let Some(arg) = ids.visible(id, user) else { return false };
        args.push(arg);
    }
    true
}
