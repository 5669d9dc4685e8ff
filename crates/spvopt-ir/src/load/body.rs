//! Reading a function: its blocks, their edges and their phis.

use super::{Definition, Loader, Result, Stage, fail};
use crate::arena::{Arena, Span};
use crate::function::BlockData;
use crate::{Block, Function, Header, Value};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_format::binary::{Context, Extent, Instruction};

/// What may still come in the current block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Expecting {
    Variables,
    Phis,
    Anything,
    #[default]
    Label,
    /// The branch that a merge instruction belongs to.
    LoopBranch,
    SelectionBranch,
}

impl Expecting {
    /// Whether an ordinary instruction may come next.
    #[inline]
    pub fn takes_code(self) -> bool {
        matches!(self, Self::Variables | Self::Phis | Self::Anything)
    }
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

#[derive(Default)]
pub(super) struct OpenFunction {
    pub expecting: Expecting,
    labels: Vec<u32>,
    branches: Vec<Labelled>,
    phis: Vec<Labelled>,
    /// Debug instructions that came before a block's phis or variables had ended.
    pub early: Vec<Value>,
    /// Where this function's forward references begin.
    first_forward: usize,
}

impl OpenFunction {
    #[inline]
    pub fn begin_block(&mut self, function: &mut Function, id: u32) {
        self.expecting = if function.has_body() { Expecting::Phis } else { Expecting::Variables };
        function.blocks.push(BlockData { id, ..BlockData::default() });
    }

    /// Notes the labels that a branch or a merge instruction names.
    #[inline(always)]
    pub fn name_labels(&mut self, op: Op, block: Block, labels: &[u32], position: usize) {
        let labels = Span::push(&mut self.labels, labels);
        self.branches.push(Labelled { op, block, value: None, labels, position });
    }

    /// Notes the labels that a phi names.
    #[inline]
    pub fn name_parents(&mut self, phi: Value, block: Block, labels: &[u32], position: usize) {
        let labels = Span::push(&mut self.labels, labels);
        self.phis.push(Labelled { op: Op::Phi, block, value: Some(phi), labels, position });
    }

    /// Makes a block a header. Its merge block and continue target are filled in when the function ends.
    #[inline]
    pub fn declare(&mut self, function: &mut Function, op: Op, block: Block, control: u32, parameters: &[u32]) {
        let parameters = Span::push(&mut function.arena.literals, parameters);
        function.data_mut(block).header = Some(Header { merge: block, continue_target: None, control, parameters });
        self.expecting = if op == Op::LoopMerge { Expecting::LoopBranch } else { Expecting::SelectionBranch };
    }
}

impl<'a> Loader<'a> {
    pub(super) fn open_function(&mut self, value: Value) {
        let mut function = Function::new(value, self.module.globals.is_structured());
        let Extent { instructions: insts, blocks, variables, words } = self.rest.measure_function();
        function.arena = Arena {
            records: Vec::with_capacity(insts + insts / 4),
            args: Vec::with_capacity(words / 2),
            literals: Vec::with_capacity(insts / 2 + words.saturating_sub(4 * insts)),
            positions: Vec::with_capacity(insts),
        };
        (function.variables, function.blocks) = (Vec::with_capacity(variables), Vec::with_capacity(blocks));
        self.module.functions.push(function);
        let mut open = std::mem::take(&mut self.closed);
        open.labels.clear();
        open.labels.reserve(2 * blocks);
        open.branches.clear();
        open.branches.reserve(blocks + blocks / 2);
        open.phis.clear();
        open.early.clear();
        (open.expecting, open.first_forward) = (Expecting::Label, self.forwards.len());
        self.open = Some(open);
    }

    #[inline]
    fn open(&mut self) -> &mut OpenFunction {
        self.open.as_mut().expect("a function is open")
    }

    #[inline]
    fn open_and_function(&mut self) -> (&mut OpenFunction, &mut Function) {
        self.open.as_mut().zip(self.module.functions.last_mut()).expect("a function is open")
    }

    pub(super) fn place_local(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        let Instruction { op, line: position, .. } = *instruction;
        let expecting = self.open().expecting;
        if matches!(expecting, Expecting::LoopBranch | Expecting::SelectionBranch) {
            let is_loop = expecting == Expecting::LoopBranch;
            let (merge, other_branch) =
                if is_loop { (Op::LoopMerge, Op::Branch) } else { (Op::SelectionMerge, Op::Switch) };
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
        let (open, function) = self.open_and_function();
        open.begin_block(function, id);
        let block = self.current_block();
        self.ids.define(id, Definition::Label(owner, block), label.line)
    }

    fn add_phi(&mut self, instruction: &Instruction<'a>, ids: &[u32]) -> Result<()> {
        let (mut inputs, mut parents) = (SmallVec::<[u32; 8]>::new(), SmallVec::<[u32; 8]>::new());
        for &[input, parent] in ids.as_chunks().0 {
            inputs.push(input);
            parents.push(parent);
        }
        let phi = self.add_record(instruction, &inputs, &[], Some(self.module.functions.len() - 1))?;
        let (block, function) = (self.current_block(), self.function());
        function.arena.pad_phi(function.arena.records[phi.index()].args);
        function.link(phi, block, None);
        self.open().name_parents(phi, block, &parents, instruction.line);
        Ok(())
    }

    #[inline]
    fn add_to_block(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        self.module.globals.has_float_tests |= is_float_test(instruction.op);
        let (op, block) = (instruction.op, self.current_block());
        let (ids, labels) = match op {
            Op::Branch | Op::SelectionMerge | Op::LoopMerge => ids.split_at(0),
            Op::BranchConditional | Op::Switch => ids.split_at(1),
            _ => (ids, &[][..]),
        };
        if !labels.is_empty() {
            self.open().name_labels(op, block, labels, instruction.line);
        }
        if let (Op::SelectionMerge | Op::LoopMerge, &[control, ref parameters @ ..]) = (op, literals) {
            let (open, function) = self.open_and_function();
            open.declare(function, op, block, control, parameters);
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
        self.order_phi_inputs(&open)?;
        self.closed = open;
        Ok(())
    }

    #[inline(always)]
    fn blocks_named(&self, labels: &[u32], position: usize) -> Result<SmallVec<[Block; 4]>> {
        let block = |id: u32| match self.ids.label(id, self.module.functions.len() as u32 - 1) {
            Some(block) => Ok(block),
            None => fail(position, format_args!("%{id} is not a label in this function")),
        };
        let mut blocks = SmallVec::new();
        for &id in labels {
            blocks.push(block(id)?);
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
            if parents.iter().eq(preds) {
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

#[inline(always)]
pub(super) fn is_float_test(op: Op) -> bool {
    matches!(op, Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal | Op::Ordered | Op::Unordered)
}
