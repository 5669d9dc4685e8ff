//! Telling from a call's arguments which way the callee's branches go, so that the code behind the others need not be
//! copied.
//!
//! ```text
//! s = S(2, x);  f(&s);    f(p) { if (p->kind == 1) a; else b; }    →    only b is reached
//! ```
//!
//! It looks back from each condition for a few steps. What it misses is copied, and simplification removes it.

use crate::fold::Licence;
use crate::fold::evaluate::{Operation, evaluate};
use smallvec::SmallVec;
use spvopt_format::{Capability, Class, Op, StorageClass};
use spvopt_ir::analysis::{Link, Move, PointerUse, effects_of, may_move, root_of, visit_pointer_uses};
use spvopt_ir::{Block, BlockMap, Body, Cap, Contents, Form, Function, Globals, Marks, Query, Section, Value};

/// How far before a call the store of an argument is looked for: front ends put it just before. One that is missed only
/// makes the copy larger until it is simplified.
const MAX_DISTANCE: usize = 64;

type Path = SmallVec<[u32; 8]>;

/// Branches of a callee, each with the one target that it has in some call.
pub type Decisions = Vec<(Block, Block)>;

/// Whether a function can reach its caller's variables only through the pointers that are its arguments.
pub fn has_only_plain_pointers(globals: &Globals) -> bool {
    let types = globals.section(Section::Declarations).filter(|inst| inst.op().is_type());
    let mut containers = types.filter(|inst| !matches!(inst.op(), Op::TypeFunction | Op::TypeForwardPointer));
    globals.is_structured()
        && !globals.has_capability(Capability::Addresses)
        && !globals.has_capability(Capability::UntypedPointersKHR)
        && !containers.any(|ty| ty.args().iter().any(|&part| globals.contents(part).contains(Contents::POINTER)))
}

/// The parameters of a function that point to a variable and are only loaded from.
pub fn read_only_parameters(body: Body<'_>) -> Vec<Value> {
    let is_local_pointer = |&value: &Value| body.storage_class(value) == Some(StorageClass::Function);
    let is_plain = |&parameter: &Value| !body.marks(parameter).contains(Marks::VOLATILE);
    let (mut is_written, mut is_any_written) = (body.local_set(true), false);
    for user in body.all_insts() {
        visit_pointer_uses(&body, user, |pointer, how| {
            if !matches!(how, PointerUse::Load { .. } | PointerUse::Part(_) | PointerUse::Debug)
                && is_local_pointer(&pointer)
            {
                let root = root_of(&body, pointer);
                is_any_written |= !matches!(body.op(root), Op::Variable | Op::FunctionParameter);
                is_written.insert(root);
            }
        });
    }
    let pointers = body.parameters().iter().copied().filter(is_local_pointer).filter(is_plain);
    pointers.filter(|&parameter| !is_any_written && !is_written.contains(parameter)).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Caller,
    Callee,
}

pub struct Foresight<'a> {
    globals: &'a mut Globals,
    caller: &'a Function,
    call: Value,
    arguments: SmallVec<[Value; 16]>,
    callee: &'a Function,
    read_only: &'a [Value],
    is_reached: BlockMap<bool>,
    only_target: BlockMap<Option<Block>>,
    steps: u32,
}

impl<'a> Foresight<'a> {
    /// `read_only` are the parameters whose memory nothing in the callee writes, unless through another parameter.
    pub fn new(
        globals: &'a mut Globals,
        caller: &'a Function,
        call: Value,
        callee: &'a Function,
        read_only: &'a [Value],
    ) -> Self {
        let (is_reached, only_target) = (callee.block_map(false), callee.block_map(None));
        let arguments = match (Body { globals, function: caller }).form(call) {
            Form::Call { arguments, .. } => arguments.into(),
            _ => SmallVec::new(),
        };
        Self { globals, caller, call, arguments, callee, read_only, is_reached, only_target, steps: 0 }
    }

    pub fn decisions(mut self) -> Decisions {
        let (callee, mut decisions) = (self.callee, Vec::new());
        // Only then is a block that no earlier one reaches never reached.
        self.is_reached[callee.entry()] = callee.dominators().is_reducible();
        for &block in callee.order().blocks() {
            if !self.is_reached[block] {
                continue;
            }
            self.only_target[block] = self.decide(block);
            decisions.extend(self.only_target[block].map(|target| (block, target)));
            for &target in callee.successors(block) {
                self.is_reached[target] |= self.is_taken(block, target);
            }
        }
        decisions
    }

    fn body(&self, side: Side) -> Body<'_> {
        Body { globals: self.globals, function: if side == Side::Caller { self.caller } else { self.callee } }
    }

    fn is_taken(&self, from: Block, to: Block) -> bool {
        self.is_reached[from] && self.only_target[from].is_none_or(|only| only == to)
    }

    fn decide(&mut self, block: Block) -> Option<Block> {
        let (Form::BranchConditional { condition: operand } | Form::Switch { selector: operand, .. }) =
            self.callee.terminator(block).form()
        else {
            return None;
        };
        self.steps = Cap::EXPRESSION.most as u32;
        let bits = self.bits(Side::Callee, operand).filter(|_| self.callee.successors(block).len() > 1)?;
        Some(self.body(Side::Callee).target_for(block, bits))
    }

    fn bits(&mut self, side: Side, value: Value) -> Option<u64> {
        let constant = self.constant(side, value, &[])?;
        self.globals.scalar(constant)
    }

    /// The constant that the part of a value at `path` is.
    fn constant(&mut self, side: Side, value: Value, path: &[u32]) -> Option<Value> {
        self.steps = self.steps.checked_sub(1)?;
        let body = self.body(side);
        let inst = body.inst(value);
        let value = inst.value();
        if value.is_global() {
            let part = path.iter().try_fold(value, |whole, &index| self.globals.constant_part(whole, index))?;
            return self.globals.is_constant(part).then_some(part);
        }
        match (inst.form(), path) {
            _ if body.is_altered(value) => None,
            (Form::Copy { source }, _) => self.constant(side, source, path),
            (Form::Extract { composite, path: outer }, _) => {
                let path: Path = outer.iter().chain(path).copied().collect();
                self.constant(side, composite, &path)
            }
            (Form::Construct { parts }, &[index, ref inner @ ..]) => {
                let has_each_part = body.part_count(inst.ty()?)? as usize == parts.len();
                let &part = parts.get(index as usize).filter(|_| has_each_part)?;
                self.constant(side, part, inner)
            }
            (Form::Insert { object, composite, path: written }, _) => match path.strip_prefix(written) {
                Some(inner) => self.constant(side, object, inner),
                None if written.starts_with(path) => None,
                None => self.constant(side, composite, path),
            },
            (Form::Select { condition, if_true, if_false }, _) => {
                let chosen = if self.bits(side, condition)? != 0 { if_true } else { if_false };
                self.constant(side, chosen, path)
            }
            (Form::Phi { .. }, _) if side == Side::Callee => self.joined(value, path),
            (Form::Load { pointer, .. }, _)
                if side == Side::Callee && may_move(body, value, Move::FORWARD_STORE).is_ok() =>
            {
                self.loaded(pointer, path)
            }
            _ if side == Side::Callee && inst.op() == Op::FunctionParameter => {
                self.constant(Side::Caller, self.argument(value)?, path)
            }
            (_, []) if inst.op().class() == Class::RelationalAndLogical => {
                let (op, ty, args) = (inst.op(), inst.ty()?, SmallVec::<[Value; 4]>::from_slice(inst.args()));
                self.compared(side, op, ty, &args)
            }
            _ => None,
        }
    }

    fn compared(&mut self, side: Side, op: Op, ty: Value, args: &[Value]) -> Option<Value> {
        let known: SmallVec<[Value; 4]> = args.iter().filter_map(|&arg| self.constant(side, arg, &[])).collect();
        if known.len() == args.len() {
            let result = evaluate(self.globals, Operation { op, ty, args: &known, literals: &[] }, Licence::empty());
            return result.filter(|&result| self.globals.is_constant(result));
        }
        let decisive = match op {
            Op::LogicalAnd => 0,
            Op::LogicalOr => 1,
            _ => return None,
        };
        known.into_iter().find(|&constant| self.globals.scalar(constant) == Some(decisive))
    }

    /// The constant that a phi of the callee has on every edge that is taken.
    fn joined(&mut self, phi: Value, path: &[u32]) -> Option<Value> {
        let body = self.body(Side::Callee);
        let (block, mut inputs) = (body.inst(phi).block()?, SmallVec::<[Value; 4]>::new());
        let preds = self.callee.predecessors(block);
        if preds.len() > self.steps as usize || !preds.iter().all(|&pred| body.order().is_forward(pred, block)) {
            return None;
        }
        let edges = preds.iter().zip(body.inst(phi).args());
        inputs.extend(edges.filter(|&(&pred, _)| self.is_taken(pred, block)).map(|(_, &input)| input));
        let mut constants = inputs.into_iter().map(|input| self.constant(Side::Callee, input, path));
        constants.next()?.filter(|&first| constants.all(|other| other == Some(first)))
    }

    fn argument(&self, parameter: Value) -> Option<Value> {
        self.arguments.get(self.callee.parameters().iter().position(|&other| other == parameter)?).copied()
    }

    /// The constant that the callee reads through a pointer.
    fn loaded(&mut self, pointer: Value, path: &[u32]) -> Option<Value> {
        let callee = self.body(Side::Callee);
        let (parameter, indices) = match Link::of(callee.inst(pointer)) {
            Some(Link { base, path: Some(indices), .. }) if !callee.marks(pointer).contains(Marks::VOLATILE) => {
                (base, indices)
            }
            _ => (pointer, &[][..]),
        };
        let mut whole_path = indices.iter().map(|&index| callee.constant_index(index)).collect::<Option<Path>>()?;
        whole_path.extend_from_slice(path);
        let variable = self.argument(Some(parameter).filter(|parameter| self.read_only.contains(parameter))?)?;
        let content = self
            .content(variable)
            .filter(|&content| self.body(Side::Caller).type_of(content) == callee.pointee(parameter))?;
        self.constant(Side::Caller, content, &whole_path)
    }

    /// What the caller has stored in a variable just before the call, if no other argument points into it.
    fn content(&self, variable: Value) -> Option<Value> {
        let caller = self.body(Side::Caller);
        let variable = caller.resolve(variable);
        let may_point_into = |pointer: Value| {
            let root = root_of(&caller, pointer);
            caller.storage_class(pointer) == Some(StorageClass::Function)
                && (root == variable || !matches!(caller.op(root), Op::Variable | Op::FunctionParameter))
        };
        if !(variable.is_local() && caller.op(variable) == Op::Variable)
            || caller.marks(variable).contains(Marks::VOLATILE)
            || self.arguments.iter().filter(|&&argument| may_point_into(argument)).count() != 1
        {
            return None;
        }
        let earlier = std::iter::successors(caller.previous(self.call), |&value| caller.previous(value));
        let last_write = earlier
            .map(|value| caller.inst(value))
            .filter(|&inst| !caller.globals.is_debug_inst(inst))
            .take(MAX_DISTANCE)
            .find(|&inst| {
                effects_of(&caller, inst).has_side_effects() && inst.args().iter().any(|&arg| may_point_into(arg))
            })?;
        match last_write.form() {
            Form::Store { pointer, value, .. } if caller.resolve(pointer) == variable => Some(value),
            _ => None,
        }
    }
}
