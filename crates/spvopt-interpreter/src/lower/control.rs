//! Functions, blocks, phis and terminators.

use super::{Lowering, MALFORMED, Meaning, Registers, Value};
use crate::program::{Block, BlockId, Step, SwitchTable};
use crate::refusal::{Refusal, Result};
use crate::scalar::mask;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;
use spvopt_format::binary::Instruction;

/// How the reachable functions use an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Unused,
    LoadedOrStored,
    Other,
}

/// A function's instructions, from `OpFunction` to before `OpFunctionEnd`.
pub type Body<'a> = &'a [Instruction<'a>];

#[derive(Clone, Debug)]
pub struct Function {
    pub entry: BlockId,
    pub parameters: Vec<Value>,
    result: Value,
}

/// For each block's label, the copies to make as it ends: into a phi's inbox, from an id.
type Outgoing = FxHashMap<u32, Vec<(Value, u32)>>;

/// The nodes that `root` reaches, each after the ones that it leads to, cycles aside.
fn postorder(root: u32, mut successors: impl FnMut(u32) -> Result<Vec<u32>>) -> Result<Vec<u32>> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([root]));
    let mut stack = vec![(root, successors(root)?.into_iter())];
    while let Some((node, rest)) = stack.last_mut() {
        match rest.next() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next)?.into_iter())),
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    Ok(order)
}

fn callees(body: Body<'_>) -> impl Iterator<Item = u32> {
    body.iter().filter(|call| call.op == Op::FunctionCall).filter_map(|call| call.operands.first().copied())
}

impl<'a> Lowering<'a> {
    /// The instructions from an id's definition, which must be an `op`, up to and including the first `is_last`.
    fn span(&self, id: u32, op: Op, is_last: fn(Op) -> bool) -> Result<Body<'a>> {
        let rest = &self.module.instructions[self.module.position(id).ok_or(MALFORMED)?..];
        let length = rest.iter().skip(1).position(|next| is_last(next.op) || next.op == op);
        match length.map(|length| &rest[..length + 2]) {
            Some(span @ [first, .., last]) if first.op == op && last.op != op => Ok(span),
            _ => Err(Refusal("a function or block that is missing or not closed")),
        }
    }

    fn body(&self, function: u32) -> Result<Body<'a>> {
        self.span(function, Op::Function, |op| op == Op::FunctionEnd)
    }

    fn block_of(&self, label: u32) -> Result<Body<'a>> {
        self.span(label, Op::Label, Op::is_terminator)
    }

    /// The functions that the entry point may call, callees first. Also notes how they use each id.
    pub(super) fn reachable_functions(&mut self) -> Result<Vec<Body<'a>>> {
        let order = postorder(self.entry.function, |function| Ok(callees(self.body(function)?).collect()))?;
        let mut finished = FxHashSet::default();
        let mut bodies = Vec::new();
        for function in order {
            let body = self.body(function)?;
            if !callees(body).all(|callee| finished.contains(&callee)) {
                self.current = body[0];
                return Err(Refusal("recursion"));
            }
            finished.insert(function);
            body.iter().for_each(|instruction| self.note_usage(instruction));
            bodies.push(body);
        }
        Ok(bodies)
    }

    /// A literal that looks like an id counts as a use, which costs only speed.
    fn note_usage(&mut self, instruction: &Instruction<'_>) {
        if self.module.is_commentary(instruction) {
            return;
        }
        for (index, &word) in instruction.operands.iter().enumerate() {
            let is_accessed = index == 0 && matches!(instruction.op, Op::Load | Op::Store);
            if let Some(position) = self.module.position(word) {
                let usage = if is_accessed { Usage::LoadedOrStored } else { Usage::Other };
                self.usage[position] = self.usage[position].max(usage);
            }
        }
    }

    pub(super) fn declare_function(&mut self, body: Body<'a>) -> Result<()> {
        self.current = body[0];
        match self.signature(body) {
            Ok(function) => {
                self.meanings[body[0].line - 1] = Meaning::Function(self.functions.len() as u32);
                self.functions.push(function);
            }
            Err(refusal) => self.meanings[body[0].line - 1] = Meaning::Refused(refusal),
        }
        self.spend(0)
    }

    fn signature(&mut self, body: Body<'a>) -> Result<Function> {
        if !body.iter().any(|instruction| instruction.op == Op::Label) {
            return Err(Refusal("a call of an imported function"));
        }
        let result = self.fresh(self.result_type()?)?;
        let mut parameters = Vec::new();
        for &parameter in body.iter().filter(|instruction| instruction.op == Op::FunctionParameter) {
            self.current = parameter;
            let value = self.fresh(self.result_type()?)?;
            self.define(Meaning::Value(value))?;
            parameters.push(value);
        }
        Ok(Function { entry: self.new_block(), parameters, result })
    }

    fn new_block(&mut self) -> BlockId {
        self.program.blocks.push(Block::default());
        self.program.blocks.len() as BlockId - 1
    }

    pub(super) fn callee(&self, id: u32) -> Result<Function> {
        let Meaning::Function(index) = self.meaning(id)? else { return Err(MALFORMED) };
        Ok(self.functions[index as usize].clone())
    }

    pub(super) fn call(&mut self, callee: u32, arguments: &[u32]) -> Result<Registers> {
        let callee = self.callee(callee)?;
        self.spend(callee.parameters.len() as u64)?;
        if arguments.len() != callee.parameters.len() {
            return Err(MALFORMED);
        }
        for (&parameter, &argument) in callee.parameters.iter().zip(arguments) {
            self.assign(parameter, self.passed_value(argument)?)?;
        }
        self.emit(Step::Call(callee.entry));
        let result = self.fresh(callee.result.ty)?;
        self.assign(result, callee.result)?;
        Ok(result.registers().collect())
    }

    /// A switch's cases. The width of its literals is that of its selector's type.
    fn cases(&self, selector: u32, words: &'a [u32]) -> Result<impl Iterator<Item = (u64, u32)> + use<'a>> {
        let ty = self.module.definition(selector).and_then(|selector| selector.result_type).ok_or(MALFORMED)?;
        let width = self.types[self.ty(ty)?].scalar.width();
        Ok(words.chunks(if width > 32 { 3 } else { 2 }).filter_map(move |case| match *case {
            [value, label] => Some((u64::from(value) & mask(width), label)),
            [low, high, label] => Some((u64::from(high) << 32 | u64::from(low), label)),
            _ => None,
        }))
    }

    fn targets(&self, block: Body<'a>) -> Result<Vec<u32>> {
        let terminator = block[block.len() - 1];
        Ok(match (terminator.op, terminator.operands) {
            (Op::Branch, &[target]) => vec![target],
            (Op::BranchConditional, &[_, if_true, if_false, ..]) => vec![if_true, if_false],
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                self.cases(selector, cases)?.map(|(_, label)| label).chain([default]).collect()
            }
            _ => Vec::new(),
        })
    }

    /// The reachable blocks, in the order that [`crate::program`] describes.
    fn block_order(&self, entry: u32) -> Result<Vec<u32>> {
        let reachable = FxHashSet::from_iter(postorder(entry, |label| self.targets(self.block_of(label)?))?);
        let mut order = postorder(entry, |label| {
            let block = self.block_of(label)?;
            // What is visited first comes last.
            let mut successors = match block.iter().find(|merge| matches!(merge.op, Op::LoopMerge | Op::SelectionMerge))
            {
                Some(&Instruction { op: Op::LoopMerge, operands: &[merge, continue_target, ..], .. }) => {
                    vec![merge, continue_target]
                }
                Some(&Instruction { operands: &[merge, ..], .. }) => vec![merge],
                _ => Vec::new(),
            };
            successors.retain(|label| reachable.contains(label));
            successors.extend(self.targets(block)?);
            Ok(successors)
        })?;
        order.reverse();
        Ok(order)
    }

    pub(super) fn function(&mut self, body: Body<'a>) -> Result<()> {
        self.current = body[0];
        let Some(function) = body[0].result.and_then(|id| self.callee(id).ok()) else { return Ok(()) };
        let entry = body.iter().find(|label| label.op == Op::Label).and_then(|label| label.result).ok_or(MALFORMED)?;
        let order = self.block_order(entry)?;
        let (mut outgoing, mut loop_of_merge) = (Outgoing::default(), FxHashMap::default());
        let mut selection_merges = FxHashSet::default();
        for &label in &order {
            let block = self.block_of(label)?;
            if !(body[0].line..body[0].line + body.len()).contains(&block[0].line) {
                return Err(Refusal("a branch out of the function"));
            }
            let id = if label == entry { function.entry } else { self.new_block() };
            self.meanings[block[0].line - 1] = Meaning::Block(id);
            for &instruction in block {
                self.current = instruction;
                match (instruction.op, instruction.operands) {
                    (Op::LoopMerge, &[merge, ..]) => _ = loop_of_merge.insert(merge, id),
                    (Op::SelectionMerge, &[merge, ..]) => _ = selection_merges.insert(merge),
                    (Op::Phi, _) => self.attempt(|this| this.declare_phi(&mut outgoing))?,
                    _ => {}
                }
            }
        }
        for label in order {
            let block = self.block_of(label)?;
            self.current = block[0];
            self.block = self.block_id(label)?;
            let successors =
                self.targets(block)?.into_iter().map(|target| self.block_id(target)).collect::<Result<_>>()?;
            self.program.blocks[self.block as usize] = Block {
                line: block[0].line as u32,
                last_line: block[block.len() - 1].line as u32,
                start: self.program.steps.len() as u32,
                cost: 0,
                successors,
            };
            if let Some(&header) = loop_of_merge.get(&label) {
                self.emit(Step::LeaveLoop(header));
            }
            let is_header = block.iter().any(|instruction| instruction.op == Op::LoopMerge);
            if is_header {
                self.emit(Step::Iterate);
            }
            if is_header || loop_of_merge.contains_key(&label) || selection_merges.contains(&label) {
                self.meeting_place(is_header);
            }
            self.block_contents(block, outgoing.get(&label).map_or(&[], Vec::as_slice), function.result)?;
        }
        Ok(())
    }

    /// Runs `lower`, and turns a refusal into a step that stops the run.
    pub(super) fn attempt(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if let Err(refusal) = lower(self) {
            self.emit(Step::Refuse(refusal));
            self.define(Meaning::Refused(refusal))?;
        }
        self.spend(0)
    }

    /// Each predecessor fills a phi's inbox, and the phi copies it. So phis that read each other see the old values.
    fn declare_phi(&mut self, outgoing: &mut Outgoing) -> Result<()> {
        let inbox = self.fresh(self.result_type()?)?;
        for &[value, parent] in self.current.operands.as_chunks().0 {
            outgoing.entry(parent).or_default().push((inbox, value));
        }
        self.define(Meaning::Local(inbox))
    }

    fn phi(&mut self) -> Result<()> {
        let Meaning::Local(inbox) = self.meaning(self.current.result.ok_or(MALFORMED)?)? else { return Err(MALFORMED) };
        let value = self.fresh(inbox.ty)?;
        self.assign(value, inbox)?;
        self.define(Meaning::Value(value))
    }

    fn block_contents(&mut self, block: Body<'a>, outgoing: &[(Value, u32)], result: Value) -> Result<()> {
        for &instruction in &block[1..] {
            self.current = instruction;
            self.attempt(|this| match instruction.op {
                Op::SelectionMerge | Op::LoopMerge => Ok(()),
                Op::Phi => this.phi(),
                op if op.is_terminator() => {
                    for &(inbox, value) in outgoing {
                        this.assign(inbox, this.passed_value(value)?)?;
                    }
                    let step = this.terminator(result)?;
                    this.emit(step);
                    Ok(())
                }
                _ if this.module.is_commentary(&instruction) => Ok(()),
                op => this.instruction(op, instruction.operands),
            })?;
        }
        Ok(())
    }

    fn block_id(&self, label: u32) -> Result<BlockId> {
        if let Meaning::Block(block) = self.meaning(label)? { Ok(block) } else { Err(MALFORMED) }
    }

    fn terminator(&mut self, result: Value) -> Result<Step> {
        Ok(match (self.current.op, self.current.operands) {
            (Op::Branch, &[target]) => Step::Jump(self.block_id(target)?),
            (Op::BranchConditional, &[condition, if_true, if_false, ..]) => Step::Branch {
                condition: self.value(condition)?.single()?,
                if_true: self.block_id(if_true)?,
                if_false: self.block_id(if_false)?,
            },
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                let cases = self.cases(selector, cases)?.map(|(value, label)| Ok((value, self.block_id(label)?)));
                let mut cases = cases.collect::<Result<Vec<_>>>()?;
                cases.sort_by_key(|&(value, _)| value);
                let selector = self.value(selector)?;
                for &(value, _) in &cases {
                    let operands = [selector.single()?, self.constant(value)];
                    self.note_comparison(selector.scalar, operands);
                }
                self.program.switches.push(SwitchTable { cases, default: self.block_id(default)? });
                Step::Switch { selector: selector.single()?, table: self.program.switches.len() as u32 - 1 }
            }
            (Op::Return, _) => Step::Return,
            (Op::ReturnValue, &[value]) => {
                self.assign(result, self.passed_value(value)?)?;
                Step::Return
            }
            (Op::Kill | Op::TerminateInvocation, _) => Step::Kill,
            (Op::Unreachable, _) => Step::Unreachable,
            _ => return Err(super::NOT_MODELLED),
        })
    }
}
