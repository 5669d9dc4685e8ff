//! A function: a graph of blocks, each a linked list of instructions.

use crate::analysis::{Cache, Constructs, Dominators, Order};
use crate::arena::Arena;
use crate::{Block, BlockMap, Globals, Header, Inst, LocalSet, Notes, Value, ValueMap};
use smallvec::SmallVec;
use spvopt_format::Op;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub first: Option<Value>,
    pub last: Option<Value>,
    pub preds: SmallVec<[Block; 4]>,
    pub succs: SmallVec<[Block; 4]>,
    pub header: Option<Header>,
    pub merge_of: Option<Block>,
    pub continue_of: Option<Block>,
    pub notes: Notes,
    pub id: u32,

    pub removed: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) value: Value,
    pub(crate) arena: Arena,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) entry: Block,
    pub(crate) parameters: Vec<Value>,
    pub(crate) variables: Vec<Value>,
    pub(crate) is_structured: bool,
    pub(crate) is_frozen: bool,
    /// Whether an operand may still name a value that was replaced.
    pub(crate) has_aliases: bool,
    /// Whether the variables and the debug instructions may still name a value that was removed or replaced.
    pub(crate) has_removals: bool,
    /// How many records of the arena are of removed instructions.
    pub(crate) removed_count: usize,
    /// Whether an edit may have left blocks unreachable or a selection without a choice.
    pub(crate) is_untidy: bool,
    /// Whether the blocks' numbering is no longer a valid order to write them in.
    pub(crate) is_reshaped: bool,
    pub(crate) revision: u64,
    /// The globals' revision when a review last began.
    pub(crate) reviewed_under: u64,
    /// Its revision when a pipeline last had no more to do to it.
    pub(crate) finished_at: Option<u64>,
    pub(crate) loop_growth: Option<crate::LoopGrowth>,
    /// Whether an editor has changed it and is yet to be [closed](crate::Module::close_editors).
    pub(crate) is_suspended: bool,
    pub(crate) cache: Cache,
}

impl Function {
    pub(crate) fn new(value: Value, is_structured: bool) -> Self {
        Self {
            value,
            arena: Arena::default(),
            blocks: Vec::new(),
            entry: Block::new(0),
            parameters: Vec::new(),
            variables: Vec::new(),
            is_structured,
            is_frozen: false,
            has_aliases: false,
            has_removals: false,
            removed_count: 0,
            is_untidy: true,
            is_reshaped: false,
            revision: 0,
            reviewed_under: 0,
            finished_at: None,
            loop_growth: None,
            is_suspended: false,
            cache: Cache::default(),
        }
    }

    /// Its `OpFunction`, a global value whose type is the return type.
    pub fn value(&self) -> Value {
        self.value
    }

    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Whether it holds an instruction that the grammar lacks, and so must stay as it is.
    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// Whether passes may change its body.
    pub fn is_editable(&self) -> bool {
        self.has_body() && !self.is_frozen
    }

    /// Whether the rules of structured control flow bind it. In a kernel, merge declarations are only hints.
    pub fn is_structured(&self) -> bool {
        self.is_structured
    }

    /// A number that grows with every edit.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether it is unchanged since it was [marked as finished](crate::Editor::mark_finished).
    pub fn is_finished(&self) -> bool {
        self.finished_at == Some(self.revision)
    }

    /// What copies of loops have added to it in this run, if anything.
    pub fn loop_growth(&self) -> Option<crate::LoopGrowth> {
        self.loop_growth
    }

    pub fn entry(&self) -> Block {
        self.entry
    }

    /// Whether all its code is in the entry block.
    #[inline]
    pub fn is_straight(&self) -> bool {
        self.successors(self.entry).is_empty()
    }

    pub fn parameters(&self) -> &[Value] {
        &self.parameters
    }

    pub fn variables(&self) -> impl Iterator<Item = Value> + Clone {
        self.variables.iter().copied().filter(|&variable| !self.arena.inst(variable).is_removed())
    }

    /// One more than the largest index of a local value. Removed ones count.
    pub fn value_count(&self) -> usize {
        self.arena.records.len()
    }

    /// How many parameters, variables and instructions it has.
    pub fn inst_count(&self) -> usize {
        self.value_count() - self.removed_count
    }

    /// One more than the largest index of a block. Removed ones count.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn value_map<T: Clone>(&self, default: T) -> ValueMap<T> {
        ValueMap::new(self.value_count(), default)
    }

    /// A set with no values, or with only the globals.
    pub fn local_set(&self, has_globals: bool) -> LocalSet {
        LocalSet::new(self.value_count(), has_globals)
    }

    pub fn block_map<T: Clone>(&self, default: T) -> BlockMap<T> {
        BlockMap::new(self.block_count(), default)
    }

    /// All blocks, in the order that they were made. [`Function::order`] follows control flow.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.blocks.iter().enumerate().filter(|(_, data)| !data.removed).map(|(index, _)| Block::new(index))
    }

    /// All parameters, variables and instructions, in the order that they were made. This is the quickest walk.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst<'_>> + Clone {
        self.arena.locals()
    }

    /// Every local value so far, as a list that outlives edits. Ask whether each [is present](Self::is_present).
    pub fn all_values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.values_since(0)
    }

    /// The instructions of all blocks, each after its operands unless it is a phi, as a list that outlives edits.
    pub fn values_in_order(&self) -> Vec<Value> {
        self.order().blocks().iter().flat_map(|&block| self.insts(block)).map(Inst::value).collect()
    }

    /// Whether a value is local, and has been neither removed nor replaced.
    #[inline]
    pub fn is_present(&self, value: Value) -> bool {
        self.arena.local(value).is_some_and(|inst| !inst.is_removed())
    }

    /// The instructions that were made since [`Function::value_count`] was `count`, as a list that outlives edits.
    pub fn values_since(&self, count: usize) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (count..self.value_count()).map(Value::local)
    }

    #[inline]
    pub(crate) fn data(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }

    #[inline]
    pub(crate) fn data_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }

    #[inline]
    pub fn is_removed_block(&self, block: Block) -> bool {
        self.data(block).removed
    }

    /// The instructions of a block, its terminator last.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst<'_>> + Clone {
        let mut next = self.data(block).first;
        std::iter::from_fn(move || self.arena.local(next?).inspect(|inst| next = inst.record.next))
    }

    /// The instructions of a block, its terminator first.
    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst<'_>> {
        let mut next = self.data(block).last;
        std::iter::from_fn(move || self.arena.local(next?).inspect(|inst| next = inst.record.prev))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst<'_>> + Clone {
        self.insts(block).take_while(|inst| inst.op() == Op::Phi)
    }

    /// The phis of a block, as a list that outlives edits.
    #[inline]
    pub fn phi_values(&self, block: Block) -> SmallVec<[Value; 8]> {
        let mut values = SmallVec::new();
        self.phis(block).for_each(|phi| values.push(phi.value()));
        values
    }

    #[inline]
    pub fn has_phis(&self, block: Block) -> bool {
        self.phis(block).next().is_some()
    }

    #[inline]
    pub fn first(&self, block: Block) -> Option<Value> {
        self.data(block).first
    }

    /// The first instruction after the phis.
    pub fn first_after_phis(&self, block: Block) -> Value {
        self.insts(block).find(|inst| inst.op() != Op::Phi).expect("a block ends with a terminator").value()
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Inst<'_> {
        self.arena.inst(self.data(block).last.expect("a block ends with a terminator"))
    }

    /// The instruction behind a local value, without following aliases. It is quicker than [`crate::Query::inst`].
    #[inline(always)]
    pub fn local(&self, value: Value) -> Inst<'_> {
        self.arena.local(value).expect("the value is local")
    }

    /// The opcode of a local value, without following aliases: a removed one has an opcode that names nothing.
    #[inline]
    pub fn local_op(&self, value: Value) -> Op {
        self.arena.records[value.local_index()].op
    }

    /// The next instruction in the block. One that was removed remembers what followed it then.
    #[inline]
    pub fn next(&self, value: Value) -> Option<Value> {
        self.arena.records[value.local_index()].next
    }

    #[inline]
    pub fn previous(&self, value: Value) -> Option<Value> {
        self.arena.records[value.local_index()].prev
    }

    /// The blocks that branch here, each once.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.data(block).preds
    }

    /// The terminator's targets in operand order, repeats included.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.data(block).succs
    }

    /// Where `from` stands among the predecessors of `to`, and so among the inputs of its phis.
    #[inline]
    pub fn edge_index(&self, from: Block, to: Block) -> Option<usize> {
        self.predecessors(to).iter().rposition(|&pred| pred == from)
    }

    #[inline]
    pub fn header(&self, block: Block) -> Option<Header> {
        self.data(block).header
    }

    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.header(block).is_some_and(Header::is_loop)
    }

    /// The literals that follow a loop's control mask.
    pub fn loop_parameters(&self, header: Header) -> &[u32] {
        &self.arena.literals[header.parameters.range()]
    }

    /// The header whose merge block this is.
    #[inline]
    pub fn merge_of(&self, block: Block) -> Option<Block> {
        self.data(block).merge_of
    }

    /// The loop header whose continue target this is.
    #[inline]
    pub fn continue_of(&self, block: Block) -> Option<Block> {
        self.data(block).continue_of
    }

    /// Whether some header names this block as its merge block or continue target.
    #[inline]
    pub fn is_declared(&self, block: Block) -> bool {
        self.merge_of(block).or(self.continue_of(block)).is_some()
    }

    pub fn block_notes(&self, block: Block) -> Notes {
        self.data(block).notes
    }

    /// The id that a block's label had in the input.
    pub fn block_id(&self, block: Block) -> Option<u32> {
        Some(self.data(block).id).filter(|&id| id != 0)
    }

    /// The blocks in an order that follows control flow. Like the analyses below, it is kept until control flow
    /// changes; a clone of the `Arc` is a snapshot that outlives edits.
    pub fn order(&self) -> &Arc<Order> {
        self.cache().order.get_or_init(|| Arc::new(Order::new(self)))
    }

    pub fn dominators(&self) -> &Arc<Dominators> {
        self.cache().dominators.get_or_init(|| Arc::new(Dominators::new(self)))
    }

    pub fn constructs(&self) -> &Arc<Constructs> {
        self.cache().constructs.get_or_init(|| Arc::new(Constructs::new(self)))
    }

    /// Most functions are one block, and all of those have the same analyses.
    #[inline]
    fn cache(&self) -> &Cache {
        static OF_ONE_BLOCK: Cache = Cache::new();
        if self.is_one_block() { &OF_ONE_BLOCK } else { &self.cache }
    }

    /// Whether it is [straight](Self::is_straight), and holds no other block, not even a removed one.
    #[inline]
    pub(crate) fn is_one_block(&self) -> bool {
        matches!(self.blocks.as_slice(), [only] if only.succs.is_empty() && only.header.is_none())
    }

    /// Puts an instruction that is in no block into `block`, before another or at the end.
    #[inline]
    pub(crate) fn link(&mut self, value: Value, block: Block, before: Option<Value>) {
        let (records, data) = (&mut self.arena.records, &mut self.blocks[block.index()]);
        let prev = match before {
            Some(next) => records[next.index()].prev.replace(value),
            None => data.last.replace(value),
        };
        match prev {
            Some(prev) => records[prev.index()].next = Some(value),
            None => data.first = Some(value),
        }
        let record = &mut records[value.index()];
        (record.block, record.prev, record.next) = (Some(block), prev, before);
    }

    #[inline]
    pub(crate) fn unlink(&mut self, value: Value) {
        let records = &mut self.arena.records;
        let record = &mut records[value.index()];
        let Some(block) = record.block.take() else { return };
        let (prev, next, data) = (record.prev, record.next, &mut self.blocks[block.index()]);
        *prev.map_or(&mut data.first, |prev| &mut records[prev.index()].next) = next;
        *next.map_or(&mut data.last, |next| &mut records[next.index()].prev) = prev;
    }

    /// Moves an instruction and all after it in its block to the end of another block.
    pub(crate) fn move_tail(&mut self, first: Value, to: Block) {
        let records = &mut self.arena.records;
        let from = &mut self.blocks[records[first.index()].block.expect("the instruction is in a block").index()];
        let (before, last) = (records[first.index()].prev, from.last);
        from.last = before;
        *before.map_or(&mut from.first, |before| &mut records[before.index()].next) = None;

        let data = &mut self.blocks[to.index()];
        let end = std::mem::replace(&mut data.last, last);
        *end.map_or(&mut data.first, |end| &mut records[end.index()].next) = Some(first);
        records[first.index()].prev = end;
        let mut next = Some(first);
        while let Some(record) = next.map(|value| &mut records[value.local_index()]) {
            (record.block, next) = (Some(to), record.next);
        }
    }

    /// The instruction behind a local or global value, following aliases.
    #[inline(always)]
    pub(crate) fn lookup<'a>(&'a self, globals: &'a Globals, value: Value) -> Inst<'a> {
        let inst = self.arena.local(value).unwrap_or_else(|| globals.arena.global(value));
        if inst.is_removed() { self.follow_aliases(globals, inst) } else { inst }
    }

    #[inline(never)]
    fn follow_aliases<'a>(&'a self, globals: &'a Globals, mut inst: Inst<'a>) -> Inst<'a> {
        while let Some(value) = inst.record.replacement() {
            inst = if value.is_global() { &globals.arena } else { &self.arena }.inst(value);
        }
        inst
    }
}
