//! The instruction that is being folded: what rules ask about it, and the ways that they answer.

use super::evaluate::{self, Operation, Shape};
use super::licence::Licence;
use super::policy::{FloatPolicy, Modes};
use crate::portability::may_become;
use spvopt_format::Op;
use spvopt_ir::analysis::{Dominators, Known, Relation, Uses, may_be_poison};
use spvopt_ir::{Editor, Globals, Inst, Marks, Query, Value};
use std::cell::RefCell;
use std::panic::Location;

/// The fewest bits that a `RelaxedPrecision` result may be computed in.
const RELAXED_WIDTH: u32 = 16;

/// What folding made of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    Unchanged,
    /// It was rewritten in place, and may fold further.
    Rewritten,
    /// It equals this value. The caller replaces it.
    Equals(Value),
}

/// What the instructions of one sweep have in common.
#[derive(Debug)]
pub struct Setting<'a> {
    pub policy: &'a FloatPolicy,
    pub modes: Modes,
    pub dominators: &'a Dominators,
    /// The instructions whose rules wait to know their operands' users.
    pub waiting: RefCell<Vec<Value>>,
    /// Known only after the sweep, since any step of it may give a value more users.
    pub uses: Option<Uses>,
    pub trace: Option<&'a Trace>,
}

/// The rules that were applied, each named by its place in the source.
pub type Trace = RefCell<Vec<&'static Location<'static>>>;

impl Setting<'_> {
    /// Every rule answers through here. A function that answers for several rules needs `#[track_caller]` too, so that
    /// the prover can tell them apart.
    #[track_caller]
    #[inline]
    pub fn answer(&self, folded: Folded) -> Folded {
        if let Some(trace) = self.trace {
            trace.borrow_mut().push(Location::caller());
        }
        folded
    }
}

/// What a group of rules made of an instruction, if one of them applied.
pub type Outcome = Option<Folded>;

pub struct Site<'s, 'e> {
    pub editor: &'s mut Editor<'e>,
    pub setting: &'s Setting<'s>,
    pub value: Value,
    pub op: Op,
    pub ty: Value,
    pub marks: Marks,
}

impl Query for Site<'_, '_> {
    #[inline]
    fn globals(&self) -> &Globals {
        self.editor.globals
    }

    #[inline(always)]
    fn inst(&self, value: Value) -> Inst<'_> {
        self.editor.inst(value)
    }
}

impl Site<'_, '_> {
    /// The instruction's id operands, if it has `N`.
    #[inline]
    pub fn operands<const N: usize>(&self) -> Option<[Value; N]> {
        self.editor.local(self.value).args().try_into().ok()
    }

    /// The shape of a value's type.
    #[inline]
    pub fn shape_of(&self, value: Value) -> Option<Shape> {
        Shape::of(self, self.type_of(value)?)
    }

    /// The instruction behind an operand, if its work may be merged into this one.
    #[inline(always)]
    pub fn definition(&self, operand: Value) -> Option<Inst<'_>> {
        let inst = self.inst(operand);
        let is_plain = inst.notes().decorations.is_empty() && !self.marks.contains(Marks::RELAXED_PRECISION);
        (inst.value().is_local() && (is_plain || self.suits_decorations_of(operand))).then_some(inst)
    }

    #[cold]
    fn suits_decorations_of(&self, operand: Value) -> bool {
        let loses_precision =
            self.marks.contains(Marks::RELAXED_PRECISION) && !self.marks(operand).contains(Marks::RELAXED_PRECISION);
        !loses_precision && !self.is_altered(operand)
    }

    /// The opcode and the `N` operands of an operand's [definition](Self::definition).
    #[inline]
    pub fn parts<const N: usize>(&self, operand: Value) -> Option<(Op, [Value; N])> {
        let inst = self.definition(operand)?;
        let mut args = <[Value; N]>::try_from(inst.args()).ok()?;
        args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
        Some((inst.op(), args))
    }

    /// The operands of an operand's definition, if that is an `op`.
    #[inline(always)]
    pub fn made_by<const N: usize>(&self, op: Op, operand: Value) -> Option<[Value; N]> {
        if operand.is_local() && self.op(operand) == op { self.parts(operand).map(|(_, args)| args) } else { None }
    }

    /// The bits of a constant scalar, or of each component of a vector of equal constants.
    #[inline]
    pub fn bits(&self, operand: Value) -> Option<u64> {
        if operand.is_global() { self.splat(operand) } else { None }
    }

    /// What is known about an integer wherever it is used.
    pub fn known(&self, value: Value) -> Option<Known> {
        Known::of(self.editor.body(), value)
    }

    /// The same with what the branches above the instruction tell. That costs more, and says little about single bits.
    pub fn known_here(&self, value: Value) -> Option<Known> {
        Known::at(self.editor.body(), value, self.inst(self.value).block()?, self.setting.dominators)
    }

    /// The ways that one integer may stand to another at the instruction.
    pub fn relation_here(&self, left: Value, right: Value, is_signed: bool) -> Option<Relation> {
        let block = self.inst(self.value).block()?;
        Relation::at(self.editor.body(), [left, right], is_signed, block, self.setting.dominators)
    }

    /// Whether a value may take the place of an undefined one. That is some value of its type, and poison is worse.
    pub fn may_replace_undefined(&self, value: Value) -> bool {
        self.is_undef(value) || !may_be_poison(self.editor.body(), value, None)
    }

    /// The scalar that a construction puts in every component of a vector.
    #[inline]
    pub fn splatted(&self, vector: Value) -> Option<Value> {
        let inst = self.inst(vector);
        let (&first, rest) = inst.args().split_first().filter(|_| inst.op() == Op::CompositeConstruct)?;
        (rest.iter().all(|&part| part == first) && self.value_type(first).is_scalar()).then(|| self.resolve(first))
    }

    /// The width of the result's components.
    #[inline]
    pub fn width(&self) -> u32 {
        self.ty(self.scalar_type(self.ty)).width().unwrap_or(1).clamp(1, 64)
    }

    /// The fewest bits that a device may compute the result's components in.
    pub fn precision(&self) -> u32 {
        if self.marks.contains(Marks::RELAXED_PRECISION) { self.width().min(RELAXED_WIDTH) } else { self.width() }
    }

    /// The users of the instruction or of an operand, debug information aside. During a sweep there is no answer, and
    /// the instruction is folded again after it.
    pub fn users(&self, value: Value) -> Option<impl Iterator<Item = Value>> {
        if self.setting.uses.is_none() {
            self.setting.waiting.borrow_mut().push(self.value);
        }
        Some(self.setting.uses.as_ref()?.of(value).iter().copied().filter(|&user| !self.is_debug_info(user)))
    }

    /// Whether merging an operand's definition into the instruction leaves it dead.
    pub fn consumes(&self, operand: Value) -> bool {
        self.users(operand).is_some_and(|mut users| users.all(|user| user == self.value))
    }

    pub fn licence(&self) -> Licence {
        self.licence_at(self.value)
    }

    pub fn licence_at(&self, value: Value) -> Licence {
        self.setting.modes.licence(self, value)
    }

    pub fn allows(&self, needed: Licence) -> bool {
        self.allows_at(self.value, needed)
    }

    pub fn allows_at(&self, value: Value, needed: Licence) -> bool {
        self.licence_at(value).contains(needed)
            && !(needed.intersects(Licence::FINITE) && self.setting.policy.expects_non_finite(self.globals()))
    }

    /// The constant of the result's type with these bits in each component.
    pub fn constant(&mut self, bits: u64) -> Value {
        self.editor.globals.splat_constant(self.ty, bits)
    }

    /// A constant like [`Site::constant`], of another value's type.
    pub fn constant_like(&mut self, model: Value, bits: u64) -> Option<Value> {
        let ty = self.type_of(model)?;
        Some(self.editor.globals.splat_constant(ty, bits))
    }

    /// Computes `op` on constants, giving the type `ty`.
    pub fn compute(&mut self, op: Op, ty: Value, args: &[Value]) -> Option<Value> {
        let licence = self.licence();
        evaluate::evaluate(self.editor.globals, Operation { op, ty, args, literals: &[] }, licence)
    }

    /// The result is this constant in each component.
    #[track_caller]
    pub fn gives_bits(&mut self, bits: u64) -> Outcome {
        Some(self.setting.answer(Folded::Equals(self.constant(bits))))
    }

    #[track_caller]
    pub fn gives_undefined(&mut self) -> Outcome {
        Some(self.setting.answer(Folded::Equals(self.editor.globals.undef(self.ty))))
    }

    /// The result has the bits of `value`, whose signedness may differ.
    #[track_caller]
    pub fn gives(&mut self, value: Value) -> Outcome {
        if self.type_of(value) == Some(self.ty) {
            Some(self.setting.answer(Folded::Equals(self.resolve(value))))
        } else if self.op != Op::Bitcast && self.shape_of(value)? == Shape::of(self, self.ty)? {
            self.becomes(Op::Bitcast, &[value])
        } else {
            None
        }
    }

    /// The instruction becomes another, if [translators](crate::portability) take that one.
    #[track_caller]
    pub fn becomes(&mut self, op: Op, args: &[Value]) -> Outcome {
        self.becomes_with(op, args, &[])
    }

    #[track_caller]
    pub fn becomes_with(&mut self, op: Op, args: &[Value], literals: &[u32]) -> Outcome {
        if !may_become(self.editor.body(), self.value, op, args, literals) {
            return None;
        }
        if self.marks.contains(Marks::OTHER) {
            self.editor.drop_wrap_promises(self.value);
        }
        self.editor.rewrite(self.value, op, args, literals);
        self.editor.resolve_args(self.value);
        Some(self.setting.answer(Folded::Rewritten))
    }

    /// The instruction does the same arithmetic under another spelling, and so keeps its promises not to wrap.
    #[track_caller]
    pub fn is_respelled(&mut self, op: Op, args: &[Value]) -> Outcome {
        if !may_become(self.editor.body(), self.value, op, args, &[]) {
            return None;
        }
        self.editor.rewrite(self.value, op, args, &[]);
        Some(self.setting.answer(Folded::Rewritten))
    }
}
