//! Which values may be poison: the result of an operation outside its domain, which spreads to all that is computed
//! from it. Computing with poison is harmless, and a select that does not choose it stops it, but a branch on it is
//! undefined behaviour.

use super::{Effects, Known, effects_of};
use crate::{Body, Cap, Form, Inst, Marks, Query, Type, Value};
use smallvec::{SmallVec, smallvec};
use spvopt_format::{Capability, Class, Glsl, Op, StorageClass};

/// The component that `OpVectorShuffle` leaves undefined.
const UNDEFINED_LANE: u32 = u32::MAX;

type Sources = SmallVec<[Value; 16]>;

/// Whether a value may be poison or undefined, even where `given` is not.
pub fn may_be_poison(body: Body<'_>, value: Value, given: Option<Value>) -> bool {
    let code = &body;
    let sound = given.map(|given| spreading_to(code, given)).unwrap_or_default();
    let (mut sources, mut next): (Sources, _) = (smallvec![code.resolve(value)], 0);
    while let Some(inst) = sources.get(next).map(|&source| code.inst(source)) {
        next += 1;
        match origin(code, inst) {
            _ if sound.contains(&inst.value()) => {}
            Origin::Sound => {}
            Origin::Operands if Cap::EXPRESSION.admits(sources.len() + inst.args().len(), code) => {
                add_operands(code, inst, &mut sources)
            }
            _ => return true,
        }
    }
    false
}

fn add_operands(code: &impl Query, inst: Inst<'_>, sources: &mut Sources) {
    for operand in inst.args().iter().map(|&arg| code.resolve(arg)) {
        if code.scalar(operand).is_none() && !sources.contains(&operand) {
            sources.push(operand);
        }
    }
}

/// Some of the values that would make this one poison if they were.
fn spreading_to(code: &impl Query, value: Value) -> Sources {
    let (mut sources, mut next): (Sources, _) = (smallvec![code.resolve(value)], 0);
    while let Some(inst) =
        sources.get(next).filter(|_| sources.len() < Cap::EXPRESSION.most).map(|&source| code.inst(source))
    {
        next += 1;
        if matches!(inst.op().class(), Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Conversion)
            && inst.op() != Op::Select
        {
            add_operands(code, inst, &mut sources);
        }
    }
    sources
}

enum Origin {
    Sound,
    /// It is poison only if an operand is.
    Operands,
    MayBePoison,
}

fn origin(code: &Body<'_>, inst: Inst<'_>) -> Origin {
    let (value, effects) = (inst.value(), effects_of(code, inst));
    let width = || inst.ty().and_then(|ty| code.ty(code.scalar_type(ty)).width()).map_or(0, u64::from);
    let is_total = match (inst.form(), inst.op(), inst.args()) {
        (_, Op::FreezeKHR | Op::ExtInstImport | Op::ArrayLength, _) => return Origin::Sound,
        (Form::Load { pointer, .. }, ..) => return origin_in_memory(code, pointer),
        (_, op, &[pointer, ..]) if op.class() == Class::Atomic => return origin_in_memory(code, pointer),
        // A sampler takes any coordinate. Other reads may miss the image, or take a derivative that is undefined.
        (_, op, _) if op.class() == Class::Image => matches!(
            op,
            Op::Image
                | Op::SampledImage
                | Op::ImageSampleExplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageQuerySize
                | Op::ImageQueryLevels
                | Op::ImageQuerySamples
        ),
        (_, Op::Undef | Op::PoisonKHR | Op::FunctionParameter, _) => false,
        (Form::SpecConstantOp { op, operands, .. }, ..) => is_total(code, op, operands, width),
        _ if value.is_global() => true,
        // Such decorations promise that nothing wraps or is NaN.
        _ if code.marks(value).contains(Marks::OTHER) => false,
        // So may an entry point's `FPFastMathDefault`, for every instruction.
        _ if code.globals.has_capability(Capability::FloatControls2) && computes_with_floats(code, inst) => false,
        (Form::Shuffle { lanes, .. }, ..) => !lanes.contains(&UNDEFINED_LANE),
        (_, Op::ExtInst, _) => {
            code.glsl(value).is_some_and(|(function, operands)| is_total_function(code, function, operands))
        }
        (_, op, args) => effects == Effects::empty() && is_total(code, op, args, width),
    };
    if is_total { Origin::Operands } else { Origin::MayBePoison }
}

/// What a program keeps for itself may never have been written, or may hold poison.
fn origin_in_memory(code: &impl Query, pointer: Value) -> Origin {
    match code.storage_class(pointer) {
        Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup | StorageClass::Output) => {
            Origin::MayBePoison
        }
        _ => Origin::Sound,
    }
}

fn computes_with_floats(code: &impl Query, inst: Inst<'_>) -> bool {
    let is_float = |ty| matches!(code.ty(code.scalar_type(ty)), Type::Float { .. } | Type::Matrix { .. });
    let only_moves = inst.op().class() == Class::Composite || matches!(inst.op(), Op::Select | Op::Phi);
    !only_moves && inst.ty().into_iter().chain(inst.args().iter().filter_map(|&arg| code.type_of(arg))).any(is_float)
}

/// Whether an operation is defined for every value that its operands can have.
fn is_total(code: &Body<'_>, op: Op, operands: &[Value], width: impl Fn() -> u64) -> bool {
    match (op, operands) {
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[_, amount]) => {
            upper_bound(code, amount).is_some_and(|most| most < width())
        }
        (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, &[.., offset, count]) => {
            upper_bound(code, offset).zip(upper_bound(code, count)).is_some_and(|(a, b)| a.saturating_add(b) <= width())
        }
        (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod, &[_, divisor]) => {
            code.splat(divisor).is_some_and(|bits| bits != 0)
        }
        (Op::FDiv | Op::FRem | Op::FMod, &[_, divisor]) => {
            code.splat(divisor).is_some_and(|bits| bits != 0 && bits != 1 << width().saturating_sub(1).min(63))
        }
        _ => true,
    }
}

fn upper_bound(code: &Body<'_>, value: Value) -> Option<u64> {
    code.splat(value).or_else(|| Known::of(*code, value)?.interval(false).max.try_into().ok())
}

fn is_total_function(code: &impl Query, function: Glsl, operands: &[Value]) -> bool {
    use Glsl as G;
    match (function, operands) {
        // Constants of one sign are ordered as their bits are, and those with no sign bit are the usual ones.
        (G::FClamp | G::NClamp | G::SClamp | G::UClamp | G::SmoothStep, &[first, second, third]) => {
            let (low, high) = if function == G::SmoothStep { (first, second) } else { (second, third) };
            let width = code.type_of(high).and_then(|ty| code.ty(code.scalar_type(ty)).width()).unwrap_or(64);
            let bounds = code.splat(low).zip(code.splat(high));
            bounds.is_some_and(|(low, high)| low < high && crate::integer::signed(high, width) > 0)
        }
        (G::Tan | G::Asin | G::Acos | G::Acosh | G::Atanh | G::Atan2 | G::Pow | G::Log | G::Log2, _) => false,
        (G::Sqrt | G::InverseSqrt | G::MatrixInverse | G::Normalize | G::Refract | G::Ldexp, _) => false,
        (G::Modf | G::Frexp | G::FrexpStruct | G::PackDouble2x32, _) => false,
        (G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset, _) => false,
        _ => true,
    }
}
