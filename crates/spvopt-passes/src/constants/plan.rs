//! Turning specialization constants into plain ones.
//!
//! All values are worked out before any declaration changes. So a plan that would make the module invalid leaves it
//! as it was, and the table of interned constants is built only once.

use super::{check, unify};
use crate::fold::evaluate::{Operation, evaluate, is_known};
use crate::fold::{FloatPolicy, Licence};
use crate::portability::may_name_part;
use crate::{Options, Result};
use smallvec::SmallVec;
use spvopt_format::{Decoration, Op};
use spvopt_ir::{Form, Globals, Module, Notes, Query, Section, Value, ValueMap};

type Values = SmallVec<[Value; 8]>;

/// Whether an opcode computes a specialization constant from others.
pub fn is_derived(op: Op) -> bool {
    matches!(op, Op::SpecConstantOp | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT)
}

#[derive(Debug)]
pub struct Plan {
    /// For a specialization constant, the plain constant or the earlier specialization constant that it equals.
    equals: ValueMap<Option<Value>>,
    planned: Vec<Value>,
    /// Declarations from this index on were made while planning.
    first_new: usize,
}

impl Plan {
    pub fn new(globals: &Globals) -> Self {
        Self { equals: ValueMap::default(), planned: Vec::new(), first_new: globals.value_count() }
    }

    pub fn fix(&mut self, value: Value, equal: Value) {
        if self.equals[value].replace(equal).is_none() {
            self.planned.push(value);
        }
    }

    /// Fixes a declaration at its default, if it is one that the application may set.
    pub fn fix_at_default(&mut self, globals: &mut Globals, value: Value) {
        let inst = globals.inst(value);
        let op = match inst.op() {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            Op::SpecConstantDataKHR => Op::ConstantDataKHR,
            _ => return,
        };
        let (ty, literals) = (inst.ty(), SmallVec::<[u32; 2]>::from_slice(inst.literals()));
        self.fix(value, globals.intern(op, ty, &[], &literals));
    }

    /// What a value will be.
    pub fn outcome(&self, value: Value) -> Value {
        self.equals[value].unwrap_or(value)
    }

    /// Works out every operation and composite that the values fixed so far decide.
    pub fn propagate(&mut self, module: &mut Module, options: &Options) {
        let licence = FloatPolicy::new(module, options).common_licence();
        let globals = &mut module.globals;
        for value in globals.values_in(Section::Declarations) {
            if is_derived(globals.op(value))
                && !globals.is_altered(value)
                && let Some(equal) = self.derive(globals, value, licence)
            {
                self.fix(value, equal);
            }
        }
    }

    fn derive(&self, globals: &mut Globals, value: Value, licence: Licence) -> Option<Value> {
        let inst = globals.inst(value);
        let (ty, args) = (inst.ty()?, inst.args().iter().map(|&arg| self.outcome(arg)).collect::<Values>());
        let Form::SpecConstantOp { op, literals, .. } = inst.form() else {
            let is_listed = inst.op() == Op::SpecConstantComposite;
            let op = if is_listed { Op::ConstantComposite } else { Op::ConstantCompositeReplicateEXT };
            return args.iter().all(|&arg| is_known(globals, arg)).then(|| globals.intern(op, Some(ty), &args, &[]));
        };
        let literals = SmallVec::<[u32; 4]>::from_slice(literals);
        let operation = Operation { op, ty, args: &args, literals: &literals };
        let equal = evaluate(globals, operation, licence).or_else(|| self.pass_through(globals, operation))?;
        let equal = if globals.is_undef(equal) { globals.null_constant(ty) } else { equal };
        let can_vanish = globals.inst(value).notes().decorations.is_empty() && !globals.is_pinned(value);
        (globals.type_of(equal) == Some(ty) && (can_vanish || globals.is_constant(equal))).then_some(equal)
    }

    /// The operand, or part of one, that an operation gives whatever its other operands are.
    fn pass_through(&self, globals: &mut Globals, operation: Operation<'_>) -> Option<Value> {
        let is = |operand, bits| globals.splat(operand) == Some(bits);
        match (operation.op, operation.args) {
            (Op::Select, &[condition, if_true, if_false]) => {
                Some(if globals.splat(condition)? != 0 { if_true } else { if_false })
            }
            (Op::CompositeExtract, &[composite]) => {
                let part = |whole, &index| {
                    let part = self.outcome(globals.constant_part(whole, index)?);
                    may_name_part(globals, whole, part).then_some(part)
                };
                operation.literals.iter().try_fold(composite, part)
            }
            (Op::IAdd | Op::BitwiseOr | Op::LogicalOr, &[x, zero] | &[zero, x]) if is(zero, 0) => Some(x),
            (Op::IMul | Op::LogicalAnd, &[x, one] | &[one, x]) if is(one, 1) => Some(x),
            (Op::IMul | Op::LogicalAnd, &[_, zero] | &[zero, _]) if is(zero, 0) => Some(zero),
            (Op::LogicalOr, &[_, one] | &[one, _]) if is(one, 1) => Some(one),
            (Op::UDiv | Op::SDiv, &[x, one]) if is(one, 1) => Some(x),
            _ => None,
        }
    }

    /// Rewrites the declarations. Each that becomes plain keeps its id, its name and any built-in.
    pub fn apply(self, module: &mut Module) -> Result {
        if self.planned.is_empty() {
            return Ok(());
        }
        check::sizes(module, &self)?;
        let (globals, mut has_aliases) = (&mut module.globals, false);
        for &value in &self.planned {
            let (old, new) = (globals.inst(value), globals.inst(self.outcome(value)));
            if !globals.is_constant(new.value()) && new.op() != Op::ConstantDataKHR {
                globals.replace(value, self.outcome(value));
                has_aliases = true;
                continue;
            }
            let args = Values::from_slice(if old.op() == Op::SpecConstantOp { new } else { old }.args());
            let (op, literals, notes) = (new.op(), SmallVec::<[u32; 2]>::from_slice(new.literals()), old.notes());
            globals.rewrite(value, op, &args, &literals);
            let decorations =
                globals.filter_annotations(notes.decorations, |entry| entry.decoration() != Some(Decoration::SpecId));
            globals.set_notes(value, Notes { decorations, ..notes });
        }
        self.remove_scratch(globals);
        if has_aliases {
            unify::merge_unique_types(module);
        }
        Ok(())
    }

    /// Removes the constants that only served to work others out.
    fn remove_scratch(&self, globals: &mut Globals) {
        let mut is_used = ValueMap::new(0, false);
        let mut scratch = globals.values_in(Section::Declarations);
        scratch.retain(|value| value.index() >= self.first_new);
        for &value in self.planned.iter().chain(scratch.iter().rev()) {
            if value.index() < self.first_new || is_used[value] {
                globals.inst(value).args().iter().for_each(|&part| is_used[part] = true);
            } else {
                globals.remove(value);
            }
        }
    }
}
