//! How much of each value is needed, for the passes that find that out from the users.
//!
//! One walk from the last instruction to the first meets nearly every user before its operands. Only what a loop
//! carries, or a construct needs, is asked for after the walk has passed it, and is then visited again.

use crate::{Function, Inst, Value};

/// A bit for each part of a value that a pass tells apart.
pub type Parts = u32;

const PASSED: u32 = 1 << Needs::PART_COUNT;

#[derive(Debug)]
pub struct Needs {
    /// One for each local value, and a last one for all the globals, so that an operand takes no branch.
    entries: Vec<u32>,
    /// The values whose need has grown since the walk passed them.
    late: Vec<Value>,
}

impl Needs {
    pub const PART_COUNT: u32 = Parts::BITS - 1;
    pub const WHOLE: Parts = PASSED - 1;

    /// Nothing local is needed yet. Variables are in no block, and count as passed.
    pub fn new(function: &Function) -> Self {
        let mut entries = vec![0; function.value_count() + 1];
        entries[function.value_count()] = Self::WHOLE;
        function.variables().for_each(|variable| entries[variable.index()] = PASSED);
        Self { entries, late: Vec::new() }
    }

    #[inline(always)]
    fn slot(&self, value: Value) -> usize {
        value.local_index().min(self.entries.len() - 1)
    }

    /// All of a global is needed, and so is all of a value that was made later.
    #[inline(always)]
    pub fn of(&self, value: Value) -> Parts {
        self.entries[self.slot(value)] & Self::WHOLE
    }

    #[inline(always)]
    pub fn add(&mut self, value: Value, parts: Parts) {
        let slot = self.slot(value);
        let old = self.entries[slot];
        self.entries[slot] = old | parts;
        if old & PASSED != 0 && parts & !old != 0 {
            self.late.push(value);
        }
    }

    /// Needs all of each of an instruction's operands.
    #[inline(always)]
    pub fn add_operands(&mut self, user: Inst<'_>) {
        match *user.args() {
            [] => {}
            // A loop over the usual one or two costs more than asking twice, and its end is hard to predict.
            ref few @ ([first] | [first, _]) => {
                self.add(first, Self::WHOLE);
                self.add(few[few.len() - 1], Self::WHOLE);
            }
            ref many => many.iter().for_each(|&operand| self.add(operand, Self::WHOLE)),
        }
    }

    /// Notes that the walk has come to an instruction, of which `parts` are needed in any case.
    #[inline(always)]
    pub fn pass(&mut self, value: Value, parts: Parts) {
        self.entries[value.local_index()] |= PASSED | parts;
    }

    /// A value that must be visited again.
    #[inline]
    pub fn next_late(&mut self) -> Option<Value> {
        self.late.pop()
    }
}
