//! Copying a region of blocks within a function.

use super::Editor;
use super::aliases::follow;
use crate::arena::{Record, Span};
use crate::{Block, BlockMap, Header, Inst, Query, Value, ValueMap};
use smallvec::SmallVec;
use spvopt_format::Op;

/// What each value and block of a region became. Clearing it costs only what was put in, so one serves many regions.
#[derive(Debug, Default)]
pub struct Copies {
    values: ValueMap<Option<Value>>,
    blocks: BlockMap<Option<Block>>,
    mapped_values: Vec<Value>,
    mapped_blocks: Vec<Block>,
}

impl Copies {
    pub fn clear(&mut self) {
        self.mapped_values.drain(..).for_each(|value| self.values[value] = None);
        self.mapped_blocks.drain(..).for_each(|block| self.blocks[block] = None);
    }

    /// Says what stands for a local value in the copy. An instruction that is mapped beforehand is not copied.
    #[inline]
    pub fn map(&mut self, original: Value, copy: Value) {
        self.values[original] = Some(copy);
        self.mapped_values.push(original);
    }

    /// The copy of a value, or the value itself if it is from outside the region.
    #[inline]
    pub fn value(&self, original: Value) -> Value {
        self.values[original].unwrap_or(original)
    }

    /// The copy of a block, or the block itself if it is outside the region.
    #[inline]
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].unwrap_or(original)
    }
}

impl Editor<'_> {
    /// Copies blocks, which must come after those that dominate them, with their locations and decorations.
    ///
    /// Edges into the region are not copied. Edges out of it are, with their phi inputs. A merge declaration is copied
    /// if its merge block is.
    pub fn clone_blocks(&mut self, blocks: &[Block], copies: &mut Copies) {
        self.function.is_untidy = true;
        for &block in blocks {
            copies.blocks[block] = Some(self.add_bare_block());
            copies.mapped_blocks.push(block);
        }
        let mut phis = SmallVec::<[Value; 16]>::new();
        for &block in blocks {
            let mut next = self.first(block);
            while let Some(value) = next {
                let record = self.function.arena.records[value.index()];
                next = record.next;
                if copies.values[value].is_none() {
                    let copy = self.clone_record(&record, copies);
                    self.function.link(copy, copies.block(block), None);
                    copies.map(value, copy);
                    if record.op == Op::Phi {
                        phis.push(value);
                    }
                }
            }
        }
        for &block in blocks {
            self.clone_edges(block, copies);
        }
        for phi in phis {
            let original = self.local(phi);
            let edges = original.block().map_or(&[][..], |block| self.predecessors(block)).iter().zip(original.args());
            let inner = edges.filter(|&(&pred, _)| copies.blocks[pred].is_some());
            let inputs: SmallVec<[Value; 4]> = inner.map(|(_, &input)| copies.value(self.resolve(input))).collect();
            self.function.arena.rewrite(copies.value(phi), Op::Phi, &inputs, &[]);
        }
    }

    /// Adds a copy of an instruction, in no block. A phi is given no inputs.
    #[inline(always)]
    fn clone_record(&mut self, record: &Record, copies: &Copies) -> Value {
        let arena = &mut self.function.arena;
        let (start, args) = (arena.args.len(), if record.op == Op::Phi { 0..0 } else { record.args.range() });
        for slot in args {
            let mut arg = arena.args[slot];
            if arena.local(arg).is_some_and(Inst::is_removed) {
                arg = follow(&mut arena.records, arg);
            }
            arena.args.push(copies.value(arg));
        }
        let mut copy = Record::new(record.op, record.ty, Span::since(&arena.args, start), record.literals());
        (copy.location, copy.notes) = (record.location, record.notes);
        arena.records.push(copy);
        Value::local(arena.records.len() - 1)
    }

    fn clone_edges(&mut self, block: Block, copies: &Copies) {
        let (copy, data) = (copies.block(block), self.data(block));
        let preds = data.preds.iter().filter_map(|&pred| copies.blocks[pred]).collect();
        let succs = data.succs.iter().map(|&target| copies.block(target)).collect();
        let leaves_region = data.succs.iter().any(|&target| copies.blocks[target].is_none());
        let header = data.header.filter(|header| copies.blocks[header.merge].is_some());
        let data = self.function.data_mut(copy);
        (data.preds, data.succs) = (preds, succs);

        if let Some(header) = header {
            let (merge, continue_target) =
                (copies.block(header.merge), header.continue_target.map(|target| copies.block(target)));
            self.set_header(copy, Some(Header { merge, continue_target, ..header }));
        }
        if leaves_region {
            for target in self.distinct_successors(block).into_iter().filter(|&target| copies.blocks[target].is_none())
            {
                let index = self.edge_index(block, target).expect("the edge exists");
                self.add_predecessor(target, copy, |editor, phi| {
                    copies.value(editor.resolve(editor.inst(phi).args()[index]))
                });
            }
        }
    }
}
