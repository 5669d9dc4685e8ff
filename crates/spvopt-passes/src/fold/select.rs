//! Selections.

use super::evaluate::Numbers;
use super::site::{Outcome, Site};
use smallvec::SmallVec;
use spvopt_format::{Glsl, Op, Version};
use spvopt_ir::analysis::may_be_poison;
use spvopt_ir::{Query, Value};

pub fn select(site: &mut Site<'_, '_>) -> Outcome {
    let [condition, if_true, if_false] = site.operands()?;
    match site.bits(condition) {
        Some(0) => return site.gives(if_false),
        Some(_) => return site.gives(if_true),
        None if if_true == if_false || site.is_undef(if_false) && site.may_replace_undefined(if_true) => {
            return site.gives(if_true);
        }
        None if site.is_undef(condition) || site.is_undef(if_true) && site.may_replace_undefined(if_false) => {
            return site.gives(if_false);
        }
        None if site.is_constant(condition) => return blend(site, condition, if_true, if_false),
        None => {}
    }
    if let Some([negated]) = site.made_by(Op::LogicalNot, condition) {
        return site.becomes(Op::Select, &[negated, if_false, if_true]);
    }
    if let Some(scalar) = site.splatted(condition).filter(|_| site.globals().version() >= Version::v1(4)) {
        return site.becomes(Op::Select, &[scalar, if_true, if_false]);
    }
    match (site.made_by(Op::Select, if_true), site.made_by(Op::Select, if_false)) {
        (Some([inner, taken, _]), _) if inner == condition => site.becomes(Op::Select, &[condition, taken, if_false]),
        (_, Some([inner, _, taken])) if inner == condition => site.becomes(Op::Select, &[condition, if_true, taken]),
        _ if site.type_of(condition) == Some(site.ty) => of_booleans(site, condition, if_true, if_false),
        _ => of_compared(site, condition, if_true, if_false),
    }
}

/// A constant vector condition is a shuffle.
fn blend(site: &mut Site<'_, '_>, condition: Value, if_true: Value, if_false: Value) -> Outcome {
    let choices = Numbers::of(site.globals(), condition)?.bits;
    let lanes =
        choices.iter().zip(0..).map(|(&choice, lane)| if choice != 0 { lane } else { lane + choices.len() as u32 });
    site.becomes_with(Op::VectorShuffle, &[if_true, if_false], &lanes.collect::<SmallVec<[u32; 4]>>())
}

fn of_booleans(site: &mut Site<'_, '_>, condition: Value, if_true: Value, if_false: Value) -> Outcome {
    let when = |arm, taken| if arm == condition { Some(taken) } else { site.bits(arm) };
    // A select keeps poison in the arm that it does not take from spreading, and a logical operation does not.
    let is_sound = |arm| !may_be_poison(site.editor.body(), arm, Some(condition));
    match (when(if_true, 1), when(if_false, 0)) {
        (Some(1), Some(0)) => site.gives(condition),
        (Some(0), Some(1)) => site.becomes(Op::LogicalNot, &[condition]),
        (Some(1), _) if is_sound(if_false) => site.becomes(Op::LogicalOr, &[condition, if_false]),
        (_, Some(0)) if is_sound(if_true) => site.becomes(Op::LogicalAnd, &[condition, if_true]),
        _ => None,
    }
}

/// `a == b ? a : b` is `b`, and `a < b ? a : b` is a minimum.
fn of_compared(site: &mut Site<'_, '_>, condition: Value, if_true: Value, if_false: Value) -> Outcome {
    let (op, compared) = site.parts(condition)?;
    match op {
        _ if compared != [if_true, if_false] && compared != [if_false, if_true] => None,
        Op::IEqual => site.gives(if_false),
        Op::INotEqual => site.gives(if_true),
        _ => {
            let op = if compared == [if_true, if_false] { op } else { super::canonical::mirror(op)? };
            let function = match op {
                Op::ULessThan | Op::ULessThanEqual => Glsl::UMin,
                Op::SLessThan | Op::SLessThanEqual => Glsl::SMin,
                Op::UGreaterThan | Op::UGreaterThanEqual => Glsl::UMax,
                Op::SGreaterThan | Op::SGreaterThanEqual => Glsl::SMax,
                _ => return None,
            };
            super::glsl::becomes_call(site, function, &[if_true, if_false])
        }
    }
}
