//! GLSL.std.450 functions.

use super::float::{FINITE_ANY_ZERO, number};
use super::licence::Licence;
use super::site::{Outcome, Site};
use smallvec::SmallVec;
use spvopt_format::{ExtSet, Glsl, Op};
use spvopt_ir::analysis::Relation;
use spvopt_ir::{Query, Value};

type Operands = SmallVec<[Value; 4]>;

/// The function and operands of the call that defines a value.
pub fn call(site: &Site<'_, '_>, value: Value) -> Option<(Glsl, Operands)> {
    let (function, operands) = site.glsl(value).filter(|_| value == site.value || site.definition(value).is_some())?;
    let mut resolved = Operands::new();
    operands.iter().for_each(|&operand| resolved.push(site.resolve(operand)));
    Some((function, resolved))
}

/// The instruction becomes a call, if the module imports the set.
#[track_caller]
pub fn becomes_call(site: &mut Site<'_, '_>, function: Glsl, operands: &[Value]) -> Outcome {
    let set = site.globals().import_of(ExtSet::Glsl)?;
    let args: Operands = std::iter::once(set).chain(operands.iter().copied()).collect();
    site.becomes_with(Op::ExtInst, &args, &[function.0])
}

pub fn function(site: &mut Site<'_, '_>) -> Outcome {
    let (function, operands) = call(site, site.value)?;
    match (function, &*operands) {
        (Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax, &[x, y]) => integer_extreme(site, function, x, y),
        (Glsl::SAbs, &[x]) if site.known_here(x)?.is_non_negative() => site.gives(x),
        (Glsl::FMin | Glsl::FMax | Glsl::NMin | Glsl::NMax, &[x, y]) => float_extreme(site, function, x, y),
        (Glsl::FMix, &[x, y, weight]) => match number(site, weight) {
            Some(0.0) if site.allows(FINITE_ANY_ZERO) => site.gives(x),
            Some(1.0) if site.allows(FINITE_ANY_ZERO) => site.gives(y),
            _ if x == y && site.allows(Licence::EXACT | Licence::FAST) => site.gives(x),
            None if number(site, x) == Some(0.0) && site.allows(FINITE_ANY_ZERO) => {
                site.becomes(Op::FMul, &[y, weight])
            }
            _ => None,
        },
        (Glsl::Fma, &[a, b, c]) => match (number(site, a), number(site, b), number(site, c)) {
            (Some(0.0), ..) | (_, Some(0.0), _) if site.allows(FINITE_ANY_ZERO) => site.gives(c),
            (Some(1.0), ..) if site.allows(Licence::IDENTITY) => site.becomes(Op::FAdd, &[b, c]),
            (_, Some(1.0), _) if site.allows(Licence::IDENTITY) => site.becomes(Op::FAdd, &[a, c]),
            (.., Some(0.0)) if site.allows(FINITE_ANY_ZERO) => site.becomes(Op::FMul, &[a, b]),
            _ => None,
        },
        (Glsl::Pow, &[x, exponent]) if number(site, exponent) == Some(1.0) => {
            site.allows(Licence::EXACT | Licence::APPROXIMATE | Licence::NO_NAN).then(|| site.gives(x))?
        }
        (Glsl::UClamp | Glsl::SClamp, &[x, low, high]) if is_within(site, x, low, high, function == Glsl::SClamp) => {
            site.gives(x)
        }
        (Glsl::FClamp | Glsl::NClamp | Glsl::UClamp | Glsl::SClamp, &[x, ref bounds @ ..]) => {
            let (inner, clamped) = call(site, x)?;
            match clamped.split_first() {
                Some((_, first)) if inner == function && first == bounds => site.gives(x),
                Some((&y, first)) if inner == function && matches!(function, Glsl::FClamp | Glsl::NClamp) => {
                    nested_clamp(site, function, y, first, bounds)
                }
                _ => None,
            }
        }
        // These two are how the functions are defined.
        (Glsl::Length, &[x]) => {
            let [a, b] = site.made_by(Op::FSub, x).filter(|_| may_absorb(site, x))?;
            becomes_call(site, Glsl::Distance, &[a, b])
        }
        (Glsl::Sqrt, &[x]) => {
            let [a, b] = site.made_by(Op::Dot, x)?;
            (a == b && may_absorb(site, x)).then(|| becomes_call(site, Glsl::Length, &[a]))?
        }
        (Glsl::FAbs, &[x]) if site.allows(Licence::IDENTITY) => match site.made_by(Op::FNegate, x) {
            Some([y]) => becomes_call(site, function, &[y]),
            None => (call(site, x)?.0 == Glsl::FAbs).then(|| site.gives(x))?,
        },
        (_, &[x]) if is_rounding(function) => is_rounding(call(site, x)?.0).then(|| site.gives(x))?,
        _ => None,
    }
}

pub fn is_rounding(function: Glsl) -> bool {
    matches!(function, Glsl::Floor | Glsl::Ceil | Glsl::Trunc | Glsl::Round | Glsl::RoundEven)
}

/// Whether the instruction and one operand's definition may be computed in any accurate way, and as one instruction.
fn may_absorb(site: &Site<'_, '_>, operand: Value) -> bool {
    site.allows(Licence::all()) && site.allows_at(operand, Licence::all()) && site.consumes(operand)
}

/// Clamping to two ranges that overlap is clamping to what they share.
fn nested_clamp(site: &mut Site<'_, '_>, function: Glsl, x: Value, inner: &[Value], outer: &[Value]) -> Outcome {
    let (&[inner_low, inner_high], &[outer_low, outer_high]) = (inner, outer) else { return None };
    let is_less = |a, b| Some(number(site, a)?.partial_cmp(&number(site, b)?)?.is_lt());
    let low = if is_less(inner_low, outer_low)? { outer_low } else { inner_low };
    let high = if is_less(outer_high, inner_high)? { outer_high } else { inner_high };
    (is_less(low, high)? && site.allows(FINITE_ANY_ZERO)).then(|| becomes_call(site, function, &[x, low, high]))?
}

/// Whether `inner` is a call of `function` that already takes `operand` into account.
fn repeats(site: &Site<'_, '_>, function: Glsl, inner: Value, operand: Value) -> bool {
    call(site, inner).is_some_and(|(called, operands)| called == function && operands.contains(&operand))
}

fn integer_extreme(site: &mut Site<'_, '_>, function: Glsl, x: Value, y: Value) -> Outcome {
    if x == y || repeats(site, function, x, y) {
        return site.gives(x);
    }
    if (site.is_constant(x), x) > (site.is_constant(y), y) {
        return becomes_call(site, function, &[y, x]);
    }
    let is_signed = matches!(function, Glsl::SMin | Glsl::SMax);
    let (lesser, greater) = match site.relation_here(x, y, is_signed)? {
        possible if !possible.contains(Relation::GREATER) => (x, y),
        possible if !possible.contains(Relation::LESS) => (y, x),
        _ => return integer_clamp(site, function, x, y),
    };
    site.gives(if matches!(function, Glsl::UMin | Glsl::SMin) { lesser } else { greater })
}

/// `min(max(x, low), high)` is the definition of a clamp, for bounds that do not cross.
fn integer_clamp(site: &mut Site<'_, '_>, function: Glsl, raised: Value, high: Value) -> Outcome {
    let (inner, operands) = call(site, raised)?;
    let (clamp, x, low) = match (inner, &*operands, function) {
        (Glsl::UMax, &[x, low], Glsl::UMin) => (Glsl::UClamp, x, low),
        (Glsl::SMax, &[x, low], Glsl::SMin) => (Glsl::SClamp, x, low),
        _ => return None,
    };
    let are_ordered = !site.relation_here(low, high, clamp == Glsl::SClamp)?.contains(Relation::GREATER);
    let are_constants = site.is_constant(low) && site.is_constant(high);
    (are_ordered && are_constants).then(|| becomes_call(site, clamp, &[x, low, high]))?
}

/// Whether an integer already lies between two others.
fn is_within(site: &Site<'_, '_>, x: Value, low: Value, high: Value, is_signed: bool) -> bool {
    let never = |relation, bound| site.relation_here(x, bound, is_signed).is_some_and(|r| !r.contains(relation));
    never(Relation::GREATER, high) && never(Relation::LESS, low)
}

fn float_extreme(site: &mut Site<'_, '_>, function: Glsl, x: Value, y: Value) -> Outcome {
    if x == y {
        return site.allows(Licence::IDENTITY).then(|| site.gives(x))?;
    }
    let (inner, operands) =
        call(site, x).filter(|_| site.allows(FINITE_ANY_ZERO) && site.allows_at(x, FINITE_ANY_ZERO))?;
    match (inner, &*operands, function) {
        _ if inner == function && operands.contains(&y) => site.gives(x),
        // This is the definition of a clamp.
        (Glsl::FMax, &[value, low], Glsl::FMin) if number(site, low)? <= number(site, y)? => {
            becomes_call(site, Glsl::FClamp, &[value, low, y])
        }
        (Glsl::FClamp, &[_, low, _], Glsl::FMax) if number(site, y)? <= number(site, low)? => site.gives(x),
        (Glsl::FClamp, &[_, _, high], Glsl::FMin) if number(site, high)? <= number(site, y)? => site.gives(x),
        _ => None,
    }
}
