//! Simplifying one instruction from its operands' definitions.
//!
//! An instruction whose operands are constants is [evaluated](evaluate). Any other goes to the rules for its opcode,
//! which are grouped in a file for each topic. Rules only go downhill: none adds an instruction, and each makes the
//! instruction simpler, more canonical or dependent on earlier values, so rewriting ends.
//! A rule on floats names the [`Licence`] that it needs, and one that changes rounding must remove an instruction.

mod access;
mod aggregate;
mod arms;
mod bits;
mod canonical;
mod chains;
mod compare;
mod convert;
pub mod evaluate;
mod float;
mod glance;
mod glsl;
mod integer;
mod licence;
mod limits;
mod logic;
mod policy;
mod reassociate;
mod select;
mod site;
mod vector;

pub use canonical::inverse;
pub use licence::Licence;
pub use policy::FloatPolicy;
pub use site::{Folded, Trace};

use evaluate::{Kind, Operation, Shape};
use limits::MAX_REBUILT_PARTS;
use site::{Outcome, Setting, Site};
use smallvec::SmallVec;
use spvopt_format::{Capability, Class, Decoration, Op};
use spvopt_ir::analysis::{Dominators, Uses};
use spvopt_ir::{Body, Contents, Editor, Marks, Query, Value};

/// Folds the instructions of one function. One is made for each sweep.
#[derive(Debug)]
pub struct Folder<'a> {
    setting: Setting<'a>,
    has_non_uniform: bool,
}

impl<'a> Folder<'a> {
    /// While it is in use, edges may be removed and none added.
    pub fn new(policy: &'a FloatPolicy, body: Body<'_>, dominators: &'a Dominators) -> Self {
        let modes = policy.modes_of(body.value());
        let setting = Setting { policy, modes, dominators, waiting: Default::default(), uses: None, trace: None };
        Self { setting, has_non_uniform: body.globals.has_capability(Capability::ShaderNonUniform) }
    }

    pub fn traced(mut self, trace: Option<&'a Trace>) -> Self {
        self.setting.trace = trace;
        self
    }

    /// Ends a sweep with the rules that need to know who uses a value.
    pub fn finish(mut self, editor: &mut Editor<'_>) {
        let waiting = self.setting.waiting.take();
        if waiting.is_empty() {
            return;
        }
        self.setting.uses = Some(Uses::new(editor.body()));
        for value in waiting {
            while editor.is_present(value) {
                editor.resolve_args(value);
                match self.fold(editor, value) {
                    Folded::Rewritten => {}
                    Folded::Equals(equal) if editor.forward(value, equal) => {}
                    _ => break,
                }
            }
        }
        editor.resolve_aliases();
    }

    /// Simplifies an instruction that is neither a phi nor a terminator, and whose operands are resolved.
    #[inline(always)]
    pub fn fold(&mut self, editor: &mut Editor<'_>, value: Value) -> Folded {
        if glance::is_plainly_irreducible(editor, editor.local(value)) {
            debug_assert_eq!(self.fold_by_rules(editor, value), Folded::Unchanged, "a glance has missed a rule");
            return Folded::Unchanged;
        }
        self.fold_by_rules(editor, value)
    }

    fn fold_by_rules(&mut self, editor: &mut Editor<'_>, value: Value) -> Folded {
        let inst = editor.local(value);
        match (inst.op(), inst.ty(), inst.args()) {
            (Op::Load, ..) | (_, None, _) => Folded::Unchanged,
            (Op::ExtInst, ..) if editor.globals.is_debug_inst(inst) => Folded::Unchanged,
            (Op::CopyObject, _, &[source]) => self.setting.answer(Folded::Equals(source)),
            (Op::Undef, Some(ty), _) => Folded::Equals(editor.globals.undef(ty)),
            (op, Some(ty), _) if self.has_non_uniform => self.apply_rules_keeping_non_uniform(editor, value, op, ty),
            (op, Some(ty), _) => self.apply_rules(editor, value, op, ty).unwrap_or(Folded::Unchanged),
        }
    }

    /// A result that no longer comes from its `NonUniform` operand takes the decoration itself.
    fn apply_rules_keeping_non_uniform(&self, editor: &mut Editor<'_>, value: Value, op: Op, ty: Value) -> Folded {
        let has_marked_operand = |editor: &Editor<'_>| {
            editor.inst(value).args().iter().any(|&arg| editor.marks(arg).contains(Marks::NON_UNIFORM))
        };
        let inherits = !editor.marks(value).contains(Marks::NON_UNIFORM) && has_marked_operand(editor);
        let folded = self.apply_rules(editor, value, op, ty).unwrap_or(Folded::Unchanged);
        let is_lost = match folded {
            Folded::Unchanged => false,
            Folded::Rewritten => !has_marked_operand(editor),
            // The caller keeps a copy where that is needed.
            Folded::Equals(equal) => equal.is_local(),
        };
        if inherits && is_lost {
            let notes = editor.inst(value).notes();
            let notes = editor.globals.with_decoration(notes, Decoration::NonUniform, &[]);
            editor.set_notes(value, notes);
        }
        folded
    }

    #[inline]
    fn apply_rules(&self, editor: &mut Editor<'_>, value: Value, op: Op, ty: Value) -> Outcome {
        let inst = editor.local(value);
        let (args, marks) = (inst.args(), editor.globals.marks_in(inst.notes().decorations));
        let is_constant = are_known(editor, op, args);
        if is_constant {
            if let Some(bits) = integer_result(editor, value) {
                return Some(self.setting.answer(Folded::Equals(editor.globals.scalar_constant(ty, bits))));
            }
            let args = SmallVec::<[Value; 8]>::from_slice(args);
            if let Some(constant) = self.evaluate(editor, value, &args) {
                return Some(self.setting.answer(Folded::Equals(constant)));
            }
        }
        let contents = editor.contents(ty);
        let is_exotic = contents.contains(Contents::ENCODED_FLOAT) || editor.is_storage_only(ty);
        if is_exotic || !marks.is_empty() && editor.is_altered(value) {
            return None;
        }
        let site = &mut Site { editor, setting: &self.setting, value, op, ty, marks };
        match op {
            Op::CompositeExtract => aggregate::extract(site),
            Op::CompositeInsert => aggregate::insert(site),
            Op::CompositeConstruct => aggregate::construct(site),
            Op::CopyLogical => aggregate::copy_logical(site),
            Op::VectorShuffle => vector::rebuild(site),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => vector::dynamic_index(site),
            Op::AccessChain | Op::InBoundsAccessChain => access::chain(site),
            Op::Select => select::select(site),
            // Constants that could not be evaluated give something undefined, or infinite, that no rule should hide.
            _ if is_constant || contents.contains(Contents::COOPERATIVE) => None,
            _ => arithmetic(site),
        }
    }

    /// The constant that a local instruction gives when its id operands are the global values `args`.
    pub fn evaluate(&self, editor: &mut Editor<'_>, value: Value, args: &[Value]) -> Option<Value> {
        let inst = editor.local(value);
        let (op, ty, literals) = (inst.op(), inst.ty()?, SmallVec::<[u32; 8]>::from_slice(inst.literals()));
        if op == Op::CompositeInsert {
            literals.iter().try_fold(ty, |whole, &index| {
                editor.part_count(whole).filter(|&count| count <= MAX_REBUILT_PARTS).and(editor.part_type(whole, index))
            })?;
        }
        if !are_known(editor, op, args) || editor.is_altered(value) {
            return None;
        }
        let licence = self.setting.modes.licence(editor, value);
        let is_float = |&value: &Value| {
            editor.type_of(value).and_then(|ty| Shape::of(editor, ty)).is_some_and(|shape| shape.kind == Kind::Float)
        };
        if licence.is_empty() && op.class() != Class::Composite && args.iter().chain([&value]).any(is_float) {
            return None;
        }
        evaluate::evaluate(editor.globals, Operation { op, ty, args, literals: &literals }, licence)
    }
}

/// A short cut for what unrolling leaves most of: an undecorated operation on two 32-bit integer constants.
#[inline]
fn integer_result(editor: &Editor<'_>, value: Value) -> Option<u64> {
    let inst = editor.local(value);
    let &[left, right] = inst.args() else { return None };
    let is_plain = inst.notes().decorations.is_empty()
        && matches!(editor.value_type(left), spvopt_ir::Type::Int { width: 32, .. });
    spvopt_ir::integer::binary(inst.op(), editor.scalar(left).filter(|_| is_plain)?, editor.scalar(right)?, 32)
}

/// Whether all of an instruction's operands are constant or undefined.
#[inline(always)]
fn are_known(editor: &Editor<'_>, op: Op, args: &[Value]) -> bool {
    let operands = args.get(usize::from(op == Op::ExtInst)..).unwrap_or_default();
    operands.iter().all(|arg| arg.is_global()) && operands.iter().all(|&arg| evaluate::is_known(editor, arg))
}

type Rules = fn(&mut Site<'_, '_>) -> Outcome;

/// The rules for operations on numbers and Booleans.
#[inline]
fn arithmetic(site: &mut Site<'_, '_>) -> Outcome {
    let sign_blind = |site: &mut Site<'_, '_>, rules: Rules| canonical::strip_sign_casts(site).or_else(|| rules(site));
    let ordered = |site: &mut Site<'_, '_>, rules: Rules| canonical::order_operands(site).or_else(|| rules(site));
    let commutative =
        |site: &mut Site<'_, '_>, rules: Rules| canonical::strip_sign_casts(site).or_else(|| ordered(site, rules));
    match site.op {
        Op::IAdd => commutative(site, integer::add).or_else(|| chains::gather_constants(site)),
        Op::IMul => commutative(site, integer::multiply).or_else(|| chains::gather_constants(site)),
        Op::ISub => sign_blind(site, integer::subtract).or_else(|| chains::gather_constants(site)),
        Op::SNegate => sign_blind(site, integer::negate),
        Op::SDiv | Op::SRem | Op::SMod => sign_blind(site, integer::divide),
        Op::UDiv | Op::UMod => integer::divide(site),

        Op::BitwiseAnd => commutative(site, bits::and)
            .or_else(|| bits::extract_field(site))
            .or_else(|| chains::gather_constants(site)),
        Op::BitwiseOr => commutative(site, bits::or).or_else(|| chains::gather_constants(site)),
        Op::BitwiseXor => commutative(site, bits::xor).or_else(|| chains::gather_constants(site)),
        Op::Not => sign_blind(site, bits::not),
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            sign_blind(site, bits::shift).or_else(|| bits::extract_field(site))
        }
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => bits::field(site),
        op if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => commutative(site, compare::integers),

        Op::LogicalNot => logic::not(site),
        Op::LogicalAnd | Op::LogicalOr => ordered(site, logic::connective),
        Op::LogicalEqual | Op::LogicalNotEqual => ordered(site, logic::equality),
        Op::Any | Op::All => logic::reduction(site),

        Op::Bitcast => convert::bitcast(site).or_else(|| arms::push_into(site)),
        Op::UConvert | Op::SConvert => sign_blind(site, convert::resize).or_else(|| arms::push_into(site)),
        Op::ConvertSToF | Op::ConvertUToF => sign_blind(site, convert::from_widened).or_else(|| arms::push_into(site)),
        Op::FConvert | Op::ConvertFToS | Op::ConvertFToU => {
            convert::from_widened(site).or_else(|| arms::push_into(site))
        }

        Op::FAdd => ordered(site, float::add_or_subtract),
        Op::FSub => float::add_or_subtract(site),
        Op::FMul => ordered(site, float::multiply),
        Op::VectorTimesScalar | Op::MatrixTimesScalar => float::multiply(site),
        Op::FDiv => float::divide(site),
        Op::FNegate => float::negate(site),
        Op::Dot => ordered(site, float::dot),
        Op::Transpose => float::transpose(site),
        op if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => ordered(site, float::compare),

        Op::ExtInst => glsl::function(site),
        Op::ImageRead => access::texel_coordinate(site),
        Op::ImageFetch => access::texel_coordinate(site).or_else(|| access::image_offset(site)),
        op if access::takes_offset(op) => access::image_offset(site),
        _ => None,
    }
}
