//! Reading a function: its blocks, their edges and their phis.

use super::{Definition, Loader, Result, Stage, fail};
use crate::arena::Span;
use crate::function::BlockData;
use crate::{Block, Function, Header, Value};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_format::binary::{Context, Instruction};

/// What may still come in the current block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expecting {
    Label,
    Variables,
    Phis,
    Anything,
    /// The branch that this merge instruction belongs to.
    Branch(Op),
}

/// An instruction whose labels are resolved when its function ends.
struct Labelled {
    op: Op,
    block: Block,
    /// The phi, if it is one.
    value: Option<Value>,
    labels: Span,
    position: usize,
}

pub(super) struct OpenFunction {
    expecting: Expecting,
    labels: Vec<u32>,
    branches: Vec<Labelled>,
    phis: Vec<Labelled>,
    /// Debug instructions that came before a block's phis or variables had ended.
    early: Vec<Value>,
    /// Where this function's forward references begin.
    first_forward: usize,
}

impl OpenFunction {
    /// Whether an instruction can go at the end of the current block, with no debug instruction waiting to go first.
    #[inline]
    pub fn is_ready_for_code(&self) -> bool {
        self.expecting == Expecting::Anything || self.expecting == Expecting::Phis && self.early.is_empty()
    }

    #[inline]
    pub fn end_phis(&mut self) {
        self.expecting = Expecting::Anything;
    }
}

impl<'a> Loader<'a> {
    pub(super) fn open_function(&mut self, value: Value) {
        let mut function = Function::new(value, self.module.globals.is_structured());
        let (insts, blocks, words) = self.rest.measure_function();
        function.arena.records.reserve(insts + insts / 4);
        function.arena.positions.reserve(insts);
        function.arena.args.reserve(words / 2);
        function.arena.literals.reserve(insts / 4);
        function.blocks.reserve(blocks);
        self.module.functions.push(function);
        self.open = Some(OpenFunction {
            expecting: Expecting::Label,
            labels: Vec::with_capacity(2 * blocks),
            branches: Vec::with_capacity(blocks + blocks / 2),
            phis: Vec::new(),
            early: Vec::new(),
            first_forward: self.forwards.len(),
        });
    }

    #[inline]
    fn open(&mut self) -> &mut OpenFunction {
        self.open.as_mut().expect("a function is open")
    }

    /// Takes the instruction if it is a label, a plain merge declaration or a branch, in a place where it is expected.
    #[inline(always)]
    pub(super) fn read_control_flow(&mut self, instruction: &Instruction<'a>) -> Result<bool> {
        let (expecting, operands) = (self.open().expecting, instruction.operands);
        let is_in_block = self.open().is_ready_for_code();
        let (ids, literals) = match (instruction.op, operands) {
            (Op::Label, []) if expecting == Expecting::Label => return self.begin_block(instruction).map(|()| true),
            (Op::SelectionMerge, [_, 0]) if is_in_block => operands.split_at(1),
            (Op::LoopMerge, [_, _, 0..=2]) if is_in_block => operands.split_at(2),
            (Op::Branch, [_]) if is_in_block || expecting == Expecting::Branch(Op::LoopMerge) => (operands, &[][..]),
            (Op::BranchConditional, [_, _, _]) if is_in_block || matches!(expecting, Expecting::Branch(_)) => {
                (operands, &[][..])
            }
            _ => return Ok(false),
        };
        self.add_to_block(instruction, ids, literals).map(|()| true)
    }

    pub(super) fn place_local(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        let Instruction { op, line: position, .. } = *instruction;
        let expecting = self.open().expecting;
        if let Expecting::Branch(merge) = expecting {
            let other_branch = if merge == Op::LoopMerge { Op::Branch } else { Op::Switch };
            if op != Op::BranchConditional && op != other_branch {
                return fail(
                    position,
                    format_args!("{merge} must be directly before {other_branch} or OpBranchConditional"),
                );
            }
        }
        if self.track_location(instruction, ids, literals)? {
            return Ok(());
        }
        let owner = Some(self.module.functions.len() - 1);
        match op {
            Op::Label => self.begin_block(instruction),
            Op::FunctionEnd => self.close_function(position),
            Op::FunctionParameter if self.function().has_body() => {
                fail(position, format_args!("OpFunctionParameter must come directly after OpFunction"))
            }
            Op::FunctionParameter => {
                let parameter = self.add_record(instruction, ids, literals, owner)?;
                self.function().parameters.push(parameter);
                Ok(())
            }
            Op::Variable | Op::UntypedVariableKHR if expecting == Expecting::Variables => {
                let variable = self.add_record(instruction, ids, literals, owner)?;
                self.function().variables.push(variable);
                Ok(())
            }
            Op::Variable | Op::UntypedVariableKHR => {
                fail(position, format_args!("a function's variables must be the first instructions of its first block"))
            }
            Op::Phi if expecting == Expecting::Phis => self.add_phi(instruction, ids),
            Op::Phi => fail(position, format_args!("OpPhi must be at the start of a block other than the first")),
            Op::Function => fail(position, format_args!("OpFunction cannot be inside a function")),
            _ if !op.is_terminator() && Stage::of(op).is_some() => {
                fail(position, format_args!("{op} cannot be inside a function"))
            }
            _ if expecting == Expecting::Anything => self.add_to_block(instruction, ids, literals),
            Op::ExtInst if ids.first().and_then(|&set| self.ext_set(set)).is_some_and(|set| set.is_debug_info()) => {
                let value = self.add_record(instruction, ids, literals, owner)?;
                self.open().early.push(value);
                Ok(())
            }
            _ if expecting == Expecting::Label => fail(position, format_args!("{op} must be inside a block")),
            _ => {
                self.open().expecting = Expecting::Anything;
                let block = self.current_block();
                for value in std::mem::take(&mut self.open().early) {
                    self.function().link(value, block, None);
                }
                self.add_to_block(instruction, ids, literals)
            }
        }
    }

    #[inline]
    fn current_block(&mut self) -> Block {
        Block::new(self.function().blocks.len() - 1)
    }

    /// Whether the last block has ended. An unknown instruction at its end is taken for a terminator.
    #[inline]
    fn is_between_blocks(&mut self) -> bool {
        self.open().expecting == Expecting::Label || {
            let (block, function) = (self.current_block(), self.function());
            function.insts(block).last().is_some_and(|last| last.op().info().is_none())
        }
    }

    fn begin_block(&mut self, label: &Instruction<'a>) -> Result<()> {
        if !self.is_between_blocks() {
            return fail(label.line, format_args!("the block before this OpLabel has no terminator"));
        }
        let (id, owner) = (label.result.unwrap_or(0), self.module.functions.len() as u32 - 1);
        self.function().blocks.push(BlockData { id, ..BlockData::default() });
        let block = self.current_block();
        self.open().expecting = if block.index() == 0 { Expecting::Variables } else { Expecting::Phis };
        self.ids.define(id, Definition::Label(owner, block), label.line)
    }

    fn add_phi(&mut self, instruction: &Instruction<'a>, ids: &[u32]) -> Result<()> {
        let inputs: SmallVec<[u32; 8]> = ids.iter().copied().step_by(2).collect();
        let parents: SmallVec<[u32; 8]> = ids.iter().copied().skip(1).step_by(2).collect();
        let phi = self.add_record(instruction, &inputs, &[], Some(self.module.functions.len() - 1))?;
        let (block, function) = (self.current_block(), self.function());
        function.arena.pad_phi(function.arena.records[phi.index()].args);
        function.link(phi, block, None);
        let open = self.open();
        let labels = Span::push(&mut open.labels, &parents);
        open.phis.push(Labelled { op: Op::Phi, block, value: Some(phi), labels, position: instruction.line });
        Ok(())
    }

    #[inline]
    fn add_to_block(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        let (op, block) = (instruction.op, self.current_block());
        let (ids, labels) = match op {
            Op::Branch | Op::SelectionMerge | Op::LoopMerge => ids.split_at(0),
            Op::BranchConditional | Op::Switch => ids.split_at(1),
            _ => (ids, &[][..]),
        };
        if !labels.is_empty() {
            let open = self.open();
            let labels = Span::push(&mut open.labels, labels);
            open.branches.push(Labelled { op, block, value: None, labels, position: instruction.line });
        }
        if let (Op::SelectionMerge | Op::LoopMerge, &[control, ref parameters @ ..]) = (op, literals) {
            let function = self.function();
            let parameters = Span::push(&mut function.arena.literals, parameters);
            function.data_mut(block).header = Some(Header { merge: block, continue_target: None, control, parameters });
            self.open().expecting = Expecting::Branch(op);
            return Ok(());
        }
        let value = self.add_record(instruction, ids, literals, Some(self.module.functions.len() - 1))?;
        self.function().link(value, block, None);
        if op.is_terminator() {
            self.open().expecting = Expecting::Label;
            self.location.end_block();
        }
        Ok(())
    }

    fn close_function(&mut self, position: usize) -> Result<()> {
        if !self.is_between_blocks() {
            return fail(position, format_args!("the function's last block has no terminator"));
        }
        let open = self.open.take().expect("a function is open");
        self.location.end_block();
        if let [.., previous, last] = self.module.functions.as_slice()
            && previous.has_body()
            && !last.has_body()
        {
            return fail(position, format_args!("functions without a body must come before those with one"));
        }
        for &stray in &open.early {
            self.function().arena.records[stray.index()].remove(None);
            self.function().removed_count += 1;
        }
        for branch in &open.branches {
            let targets = self.blocks_named(&open.labels[branch.labels.range()], branch.position)?;
            self.connect(branch, targets)?;
        }
        self.order_phi_inputs(&open)
    }

    #[inline]
    fn blocks_named(&self, labels: &[u32], position: usize) -> Result<SmallVec<[Block; 4]>> {
        let mut blocks = SmallVec::new();
        for &id in labels {
            match self.ids.get(id) {
                Definition::Label(owner, block) if owner as usize + 1 == self.module.functions.len() => {
                    blocks.push(block)
                }
                _ => return fail(position, format_args!("%{id} is not a label in this function")),
            }
        }
        Ok(blocks)
    }

    fn connect(&mut self, branch: &Labelled, targets: SmallVec<[Block; 4]>) -> Result<()> {
        let Labelled { op, block, position, .. } = *branch;
        let function = self.function();
        if matches!(op, Op::SelectionMerge | Op::LoopMerge) {
            let (merge, continue_target) = (targets[0], targets.get(1).copied());
            let shares_merge = function.data_mut(merge).merge_of.replace(block).is_some();
            let shares_continue =
                continue_target.and_then(|target| function.data_mut(target).continue_of.replace(block)).is_some();
            let data = function.data_mut(block);
            data.header = data.header.map(|header| Header { merge, continue_target, ..header });
            if shares_merge && function.is_structured {
                return fail(
                    position,
                    format_args!("%{} is already the merge block of another header", function.data(merge).id),
                );
            }
            // The editor keeps one header for each block, and could not keep both of these right.
            function.is_frozen |= shares_merge || shares_continue;
            return Ok(());
        }
        for &target in &targets {
            if target == function.entry {
                return fail(position, format_args!("{op} targets the first block of its function"));
            }
            let preds = &mut function.data_mut(target).preds;
            if preds.last() != Some(&block) {
                preds.push(block);
            }
        }
        function.data_mut(block).succs = targets;
        Ok(())
    }

    /// Puts each phi's inputs in the order of its block's predecessors, which is by number.
    fn order_phi_inputs(&mut self, open: &OpenFunction) -> Result<()> {
        let mut moved_to = rustc_hash::FxHashMap::default();
        for phi in &open.phis {
            let parents = self.blocks_named(&open.labels[phi.labels.range()], phi.position)?;
            let function = self.function();
            let (Some(value), preds) = (phi.value, function.predecessors(phi.block)) else { continue };
            if parents.as_slice() == preds {
                continue;
            }
            let args = function.arena.records[value.index()].args.range();
            let mut inputs: SmallVec<[(Block, usize, Value); 4]> = parents
                .iter()
                .zip(args.clone())
                .map(|(&parent, slot)| (parent, slot, function.arena.args[slot]))
                .collect();
            inputs.sort_unstable();
            if !inputs.iter().map(|input| input.0).eq(preds.iter().copied()) {
                return fail(phi.position, format_args!("OpPhi must name each predecessor of its block exactly once"));
            }
            for (slot, (_, old_slot, input)) in args.zip(inputs) {
                function.arena.args[slot] = input;
                moved_to.insert(old_slot, slot);
            }
        }
        for forward in &mut self.forwards[open.first_forward..] {
            forward.slot = moved_to.get(&forward.slot).copied().unwrap_or(forward.slot);
        }
        Ok(())
    }
}
