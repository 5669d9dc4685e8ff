//! Freeing the records of removed instructions and blocks.

use super::Editor;
use crate::arena::{Arena, REMOVED, Span};
use crate::{Block, Function, Value};
use spvopt_format::Op;

/// Compacting pays once one record in this many is of something removed.
const WASTE_RATIO: usize = 3;

/// Code has two or three operands for each instruction, so pools with more than this are mostly waste.
const OPERANDS_PER_INSTRUCTION: usize = 4;

impl Function {
    /// Whether [shrinking](Editor::shrink_to_fit) it would free much.
    pub fn is_wasteful(&self) -> bool {
        self.removed_count * WASTE_RATIO >= self.value_count()
            || self.arena.args.len() + self.arena.literals.len() > OPERANDS_PER_INSTRUCTION * self.inst_count()
    }
}

impl Editor<'_> {
    /// Frees the records of removed instructions and blocks if they are many, so that later walks and tables are
    /// smaller. Both keep their order but not their handles: none that was held before means anything after.
    pub fn compact(&mut self) {
        self.tidy();
        if cfg!(debug_assertions) {
            self.check_invariants();
        }
        if self.removed_count * WASTE_RATIO >= self.value_count() {
            self.compact_values();
        }
        let removed_blocks = self.block_count() - self.blocks().count();
        if removed_blocks * WASTE_RATIO >= self.block_count() {
            self.compact_blocks();
        }
    }

    /// Like [`Editor::compact`], but frees all that it can, for a function that will be copied many times: a
    /// copy takes its waste along.
    pub fn shrink_to_fit(&mut self) {
        self.tidy();
        self.compact_values();
        self.compact_blocks();
        let Function { arena, blocks, .. } = self.function;
        let (args, literals) = (std::mem::take(&mut arena.args), std::mem::take(&mut arena.literals));
        arena.args.reserve(args.len().min(2 * arena.records.len()));
        for index in 0..arena.records.len() {
            let record = &mut arena.records[index];
            record.args = Span::push(&mut arena.args, &args[record.args.range()]);
            record.set_literals(Span::push(&mut arena.literals, &literals[record.literals().range()]));
            if let (Op::Phi, inputs) = (record.op, record.args) {
                arena.pad_phi(inputs);
            }
        }
        for header in blocks.iter_mut().filter_map(|block| block.header.as_mut()) {
            header.parameters = Span::push(&mut arena.literals, &literals[header.parameters.range()]);
        }
    }

    fn compact_blocks(&mut self) {
        // Remarks tell blocks apart by their handles.
        if self.globals.records_remarks() {
            return;
        }
        let mut numbers = self.block_map(None);
        self.blocks().enumerate().for_each(|(index, block)| numbers[block] = Some(Block::new(index)));
        let renumber = |block: &mut Block| *block = numbers[*block].expect("nothing refers to a removed block");

        let Function { arena, blocks, entry, cache, .. } = self.function;
        blocks.retain(|data| !data.removed);
        for data in blocks {
            data.preds.iter_mut().for_each(renumber);
            data.succs.iter_mut().for_each(renumber);
            data.merge_of.iter_mut().chain(&mut data.continue_of).for_each(renumber);
            if let Some(header) = &mut data.header {
                header.continue_target.iter_mut().chain([&mut header.merge]).for_each(renumber);
            }
        }
        arena.records.iter_mut().filter_map(|record| record.block.as_mut()).for_each(renumber);
        renumber(entry);
        *cache = Default::default();
    }

    fn compact_values(&mut self) {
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
