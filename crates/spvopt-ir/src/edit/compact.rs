//! Freeing the records of removed instructions.

use super::Editor;
use crate::arena::{Arena, REMOVED};
use crate::{Function, Value};

/// Compacting pays once one record in this many is of a removed instruction.
const WASTE_RATIO: usize = 3;

impl Editor<'_> {
    /// Frees the records of removed instructions if they are many, so that later walks and tables are smaller.
    /// The local values keep their order but not their handles: none that was held before means anything after.
    pub fn compact(&mut self) {
        self.tidy();
        if cfg!(debug_assertions) {
            self.check_invariants();
        }
        if self.removed_count * WASTE_RATIO < self.value_count() {
            return;
        }
        self.function.removed_count = 0;
        let Function { arena: Arena { records, args, positions, .. }, blocks, parameters, variables, .. } =
            self.function;
        let (mut numbers, mut kept) = (vec![None; records.len()], 0);
        for (index, number) in numbers.iter_mut().enumerate() {
            if records[index].op != REMOVED {
                (*number, records[kept]) = (Some(Value::local(kept)), records[index]);
                kept += 1;
            }
        }
        records.truncate(kept);

        let renumber = |value: &mut Value| {
            if let Some(number) = numbers.get(value.local_index()) {
                *value = number.expect("nothing refers to a removed instruction");
            }
        };
        for record in records {
            args[record.args.range()].iter_mut().for_each(renumber);
            record.prev.iter_mut().for_each(renumber);
            record.next.iter_mut().for_each(renumber);
        }
        blocks.iter_mut().flat_map(|block| block.first.iter_mut().chain(&mut block.last)).for_each(renumber);
        parameters.iter_mut().chain(variables).for_each(renumber);
        positions.clear();
    }
}
