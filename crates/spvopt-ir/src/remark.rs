//! What passes did to each loop, branch and call, or why they did not. Nothing is recorded or formatted unless asked.

use crate::{Block, Body, Cap, Globals, Inst, Query, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::decode_string;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The loop with this header.
    Loop(Block),
    /// The branch that ends this block.
    Branch(Block),
    Call(Value),
    /// The function, or else the module, in which a cap was reached.
    Capped(Cap),
}

/// A step of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepLabel {
    pub name: &'static str,
    /// How many steps began before it.
    pub index: usize,
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub step: StepLabel,
    pub subject: Subject,
    /// What was done or not done, such as "unrolled".
    pub action: &'static str,
    pub is_done: bool,
    /// How it was done, or why it was not.
    pub detail: String,
    pub function: String,
    /// The input's id for the subject's label or result.
    pub id: Option<u32>,
    pub source: Option<(String, u32)>,
    owner: Option<Value>,
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    /// They are behind a lock so that code which only reads a function can say why it leaves it alone.
    remarks: Mutex<Vec<Remark>>,
    step: StepLabel,
    edited_function: Option<Value>,
}

impl Journal {
    fn entries(&self) -> MutexGuard<'_, Vec<Remark>> {
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Journal {
    fn clone(&self) -> Self {
        Self { remarks: Mutex::new(self.entries().clone()), ..*self }
    }
}

impl Globals {
    pub fn record_remarks(&mut self) {
        self.journal.get_or_insert_default();
    }

    #[inline]
    pub fn records_remarks(&self) -> bool {
        self.journal.is_some()
    }

    /// Says which step the next remarks are from.
    pub fn label_remarks(&mut self, step: StepLabel) {
        self.journal.iter_mut().for_each(|journal| journal.step = step);
    }

    #[inline]
    pub(crate) fn note_edited_function(&mut self, function: Option<Value>) {
        self.journal.iter_mut().for_each(|journal| journal.edited_function = function);
    }

    pub(crate) fn record_cap(&self, cap: Cap) {
        let Some(journal) = &self.journal else { return };
        let (subject, owner, mut remarks) = (Subject::Capped(cap), journal.edited_function, journal.entries());
        // One walk may meet a cap at every instruction.
        if remarks.last().is_none_or(|last| (last.subject, last.owner) != (subject, owner)) {
            remarks.push(Remark {
                step: journal.step,
                subject,
                action: "optimized further",
                is_done: false,
                detail: format!("it reached {cap}"),
                function: owner.map_or_else(|| "the module".to_owned(), |function| self.function_name(function)),
                id: None,
                source: None,
                owner,
            });
        }
    }

    fn function_name(&self, function: Value) -> String {
        self.name(function).unwrap_or_else(|| self.describe(function))
    }

    /// The remarks since the last call. Of a pass's attempts on one subject, only successes or else the last refusal
    /// are kept, and copies of one piece of source that fared alike are listed once.
    pub fn take_remarks(&mut self) -> Vec<Remark> {
        let all = self.journal.as_ref().map(|journal| std::mem::take(&mut *journal.entries())).unwrap_or_default();
        let key = |remark: &Remark| (remark.owner, remark.subject, remark.action);
        let done: FxHashSet<_> = all.iter().filter(|remark| remark.is_done).map(key).collect();
        let last: FxHashMap<_, usize> = all.iter().map(key).zip(0..).collect();
        let mut seen = FxHashSet::default();
        let is_current = |(index, remark): &(usize, Remark)| {
            remark.is_done || !done.contains(&key(remark)) && last[&key(remark)] == *index
        };
        let is_new = |remark: &Remark| {
            let place = (remark.owner, remark.source.clone(), remark.id.filter(|_| remark.source.is_none()));
            seen.insert((place, remark.action, remark.is_done, remark.detail.clone()))
        };
        all.into_iter().enumerate().filter(is_current).map(|entry| entry.1).filter(is_new).collect()
    }

    /// The file and line that an instruction was compiled from.
    pub fn source_line(&self, inst: Inst<'_>) -> Option<(String, u32)> {
        let location = self.location(inst.location());
        let (file, line) = match (location.line, location.debug_line) {
            (Some(line), _) => (line.file, line.line),
            (None, Some(line)) => (*self.debug_info(line.source)?.1.first()?, self.scalar(line.lines[0])? as u32),
            (None, None) => return None,
        };
        Some((decode_string(self.inst(file).literals()), line))
    }
}

impl Body<'_> {
    /// Says that something is being done.
    #[inline]
    pub fn remark(&self, subject: Subject, action: &'static str, how: impl FnOnce() -> String) {
        if self.globals.records_remarks() {
            self.record(subject, action, true, how());
        }
    }

    /// Says why something is not done.
    #[inline]
    pub fn refuse(&self, subject: Subject, action: &'static str, why: impl FnOnce() -> String) {
        if self.globals.records_remarks() {
            self.record(subject, action, false, why());
        }
    }

    #[cold]
    fn record(&self, subject: Subject, action: &'static str, is_done: bool, detail: String) {
        let (id, source) = match subject {
            Subject::Call(call) => (self.inst(call).id(), self.globals.source_line(self.inst(call))),
            Subject::Capped(_) => (None, None),
            Subject::Loop(block) | Subject::Branch(block) => {
                let mut insts = [self.terminator(block)].into_iter().chain(self.insts(block));
                (self.block_id(block), insts.find_map(|inst| self.globals.source_line(inst)))
            }
        };
        let (owner, function) = (Some(self.value()), self.globals.function_name(self.value()));
        if let Some(journal) = &self.globals.journal {
            let step = journal.step;
            journal.entries().push(Remark { step, subject, action, is_done, detail, function, id, source, owner });
        }
    }
}
