//! Copying all of another function into this one.
//!
//! Its records and pools are appended as they stand, and every handle moves by the same distance. That takes no table
//! of copies and no walk along the lists, and costs a fraction of what [cloning a region](super::clone) does.

use super::{Editor, Novelty};
use crate::arena::{Arena, REMOVED};
use crate::function::BlockData;
use crate::{Block, Function, Header, Value};
use smallvec::SmallVec;
use spvopt_format::Op;

/// What the values and blocks of a function became in its copy.
#[derive(Debug)]
pub struct Graft {
    /// How many records were left out at the start. They are parameters.
    skipped: usize,
    /// The index of the first copy.
    start: usize,
    /// What the values up to the last parameter became.
    leading: SmallVec<[Value; 8]>,
    blocks: SmallVec<[Block; 16]>,
}

impl Graft {
    /// The copy of a value, or the argument for a parameter. A global stands for itself.
    #[inline]
    pub fn value(&self, original: Value) -> Value {
        self.leading.get(original.local_index()).copied().unwrap_or_else(|| self.moved(original))
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks[original.index()]
    }

    #[inline]
    fn moved(&self, original: Value) -> Value {
        original.moved(self.skipped, self.start)
    }
}

impl Editor<'_> {
    /// Makes room for copies of this many instructions and blocks, since growing step by step would move them often.
    pub fn reserve(&mut self, instructions: usize, blocks: usize) {
        self.function.arena.records.reserve(instructions);
        self.function.arena.args.reserve(2 * instructions);
        self.function.blocks.reserve(blocks);
    }

    /// Copies a tidy function's variables and blocks, with `arguments` for its parameters. Nothing leads to them yet.
    pub fn graft(&mut self, source: &Function, arguments: &[Value]) -> Graft {
        self.reshape();
        self.function.is_untidy = true;
        let mut blocks = SmallVec::from_elem(source.entry(), source.block_count());
        for (&block, index) in source.order().blocks().iter().zip(self.block_count()..) {
            blocks[block.index()] = Block::new(index);
        }
        let first_literal = self.function.arena.literals.len() as u32;
        let graft = self.graft_records(source, arguments, blocks);
        let copy_of = |&block: &Block| graft_block(source.data(block), &graft, first_literal);
        self.function.blocks.extend(source.order().blocks().iter().map(copy_of));
        graft
    }

    /// The same for a [straight](Function::is_straight) function, whose code, all but the terminator, goes before
    /// `anchor`.
    pub fn graft_before(&mut self, anchor: Value, source: &Function, arguments: &[Value]) -> Graft {
        let (home, before) = (self.local(anchor).block().expect("the anchor is in a block"), self.previous(anchor));
        let graft = self.graft_records(source, arguments, SmallVec::from_elem(home, source.block_count()));
        let terminator = graft.moved(source.terminator(source.entry()).value());
        let first = source.first(source.entry()).map_or(terminator, |first| graft.moved(first));

        let Function { arena: Arena { records, .. }, blocks, .. } = self.function;
        *before.map_or(&mut blocks[home.index()].first, |before| &mut records[before.index()].next) = Some(first);
        records[first.index()].prev = before;
        records[terminator.index()].next = Some(anchor);
        records[anchor.index()].prev = Some(terminator);
        self.function.unlink(terminator);
        self.drop_copy(terminator);
        graft
    }

    fn graft_records(&mut self, source: &Function, arguments: &[Value], blocks: SmallVec<[Block; 16]>) -> Graft {
        debug_assert!(!source.has_aliases && !source.has_removals);
        let (from, to) = (&source.arena, &mut self.function.arena);
        let skipped = from.records.iter().take_while(|record| record.op == Op::FunctionParameter).count();
        let mut graft = Graft { skipped, start: to.records.len(), leading: SmallVec::new(), blocks };
        let leading = source.parameters.iter().max().map_or(0, |last| last.index() + 1);
        graft.leading = (0..leading).map(|index| graft.moved(Value::local(index.max(skipped)))).collect();
        for (parameter, &argument) in source.parameters.iter().zip(arguments) {
            graft.leading[parameter.index()] = argument;
        }

        let (first_arg, first_literal) = (to.args.len() as u32, to.literals.len() as u32);
        let (leading, blocks) = (graft.leading.as_slice(), graft.blocks.as_slice());
        to.args
            .extend(from.args.iter().map(|&arg| leading.get(arg.local_index()).copied().unwrap_or(graft.moved(arg))));
        to.literals.extend_from_slice(&from.literals);
        to.records.extend(from.records[skipped..].iter().map(|original| {
            let mut copy = *original;
            (copy.id, copy.novelty) = (0, Novelty::EDITED);
            // A removed record may still name its replacement, by a handle that means something else here.
            copy.ty = original.ty.filter(|_| original.op != REMOVED);
            copy.args = original.args.moved(first_arg);
            copy.set_literals(original.literals().moved(first_literal));
            copy.block = original.block.map(|block| blocks[block.index()]);
            (copy.prev, copy.next) = (original.prev.map(|it| graft.moved(it)), original.next.map(|it| graft.moved(it)));
            copy
        }));

        self.function.revision += 1;
        self.function.removed_count += source.removed_count;
        self.function.variables.extend(source.variables.iter().map(|&variable| graft.moved(variable)));
        let late_parameters = source.parameters.iter().filter(|parameter| parameter.index() >= skipped);
        late_parameters.for_each(|&parameter| self.drop_copy(graft.moved(parameter)));
        graft
    }

    /// Removes a copy that is in no list, and that nothing names.
    fn drop_copy(&mut self, copy: Value) {
        self.record(copy).remove(None);
        self.function.removed_count += 1;
    }
}

fn graft_block(original: &BlockData, graft: &Graft, first_literal: u32) -> BlockData {
    let copy_of = |block| graft.block(block);
    let copies_of = |blocks: &[Block]| {
        let mut copies = SmallVec::from_slice(blocks);
        copies.iter_mut().for_each(|block| *block = copy_of(*block));
        copies
    };
    BlockData {
        first: original.first.map(|first| graft.moved(first)),
        last: original.last.map(|last| graft.moved(last)),
        preds: copies_of(&original.preds),
        succs: copies_of(&original.succs),
        header: original.header.map(|header| Header {
            merge: copy_of(header.merge),
            continue_target: header.continue_target.map(copy_of),
            parameters: header.parameters.moved(first_literal),
            ..header
        }),
        merge_of: original.merge_of.map(copy_of),
        continue_of: original.continue_of.map(copy_of),
        ..BlockData::default()
    }
}
