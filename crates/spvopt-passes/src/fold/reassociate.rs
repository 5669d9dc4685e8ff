//! Merging the constants of two floating-point operations.
//!
//! ```text
//! (x * 3) * 5    →    x * 15
//! ```
//!
//! This changes rounding, so it is done only where the inner operation goes.

use super::evaluate::{Lanes, Numbers, declare, from_float, is_normal, round_to};
use super::licence::Licence;
use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::{Query, Value};

const REAL: Licence = Licence::EXACT.union(Licence::FAST);

/// A commutative operation, and the one that undoes it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Family {
    direct: Op,
    inverse: Op,
}

const SUMS: Family = Family { direct: Op::FAdd, inverse: Op::FSub };
const PRODUCTS: Family = Family { direct: Op::FMul, inverse: Op::FDiv };
const SCALINGS: Family = Family { direct: Op::VectorTimesScalar, inverse: Op::Nop };

/// An operand, and whether it is subtracted or divided by.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    is_inverted: bool,
}

/// An operation with one constant operand.
#[derive(Clone, Copy)]
struct Step {
    variable: Term,
    constant: Term,
}

impl Step {
    fn of(site: &Site<'_, '_>, family: Family, value: Value) -> Option<Self> {
        let inst = site.inst(value);
        let &[left, right] = inst.args() else { return None };
        if inst.op() != family.direct && inst.op() != family.inverse {
            return None;
        }
        let left = Term { value: site.resolve(left), is_inverted: false };
        let right = Term { value: site.resolve(right), is_inverted: inst.op() == family.inverse };
        match (site.is_constant(left.value), site.is_constant(right.value)) {
            (false, true) => Some(Self { variable: left, constant: right }),
            (true, false) if family != SCALINGS => Some(Self { variable: right, constant: left }),
            _ => None,
        }
    }

    /// The step as it counts towards a result that takes it as `term`.
    fn within(mut self, term: Term) -> Self {
        self.variable.is_inverted ^= term.is_inverted;
        self.constant.is_inverted ^= term.is_inverted;
        self
    }
}

pub fn sum(site: &mut Site<'_, '_>) -> Outcome {
    merge(site, SUMS)
}

pub fn product(site: &mut Site<'_, '_>) -> Outcome {
    merge(site, PRODUCTS)
}

pub fn scaling(site: &mut Site<'_, '_>) -> Outcome {
    merge(site, SCALINGS)
}

fn merge(site: &mut Site<'_, '_>, family: Family) -> Outcome {
    let [left, right] = site.operands()?;
    let inner_op = site.op(if left.is_local() { left } else { right });
    if left.is_local() && right.is_local() || inner_op != family.direct && inner_op != family.inverse {
        return None;
    }
    let outer = Step::of(site, family, site.value)?;
    let operand = site.definition(outer.variable.value)?.value();
    let inner = Step::of(site, family, operand)?.within(outer.variable);
    if !site.allows(REAL) || !site.allows_at(operand, REAL) || !site.consumes(operand) {
        return None;
    }
    if family == SUMS && (undoes_a_sum(site, operand) || site.users(site.value)?.any(|user| undoes_a_sum(site, user))) {
        return None;
    }
    let constant = combine(site, family, inner.constant, outer.constant)?;
    let x = inner.variable.value;
    match (inner.variable.is_inverted, constant.is_inverted) {
        (false, false) => site.becomes(family.direct, &[x, constant.value]),
        (false, true) => site.becomes(family.inverse, &[x, constant.value]),
        (true, false) => site.becomes(family.inverse, &[constant.value, x]),
        (true, true) => None,
    }
}

/// Whether a value is `(x + c) - c`, which is how programs round.
fn undoes_a_sum(site: &Site<'_, '_>, value: Value) -> bool {
    let addends = |term: Term| {
        let sign = if term.is_inverted { -1.0 } else { 1.0 };
        Some(Numbers::of(site.globals(), term.value)?.floats().map(|x| sign * x).collect::<Lanes<f64>>())
    };
    let cancels = || {
        let outer = Step::of(site, SUMS, value)?;
        let inner = Step::of(site, SUMS, outer.variable.value)?.within(outer.variable);
        Some(addends(inner.constant)?.iter().zip(addends(outer.constant)?).any(|(a, b)| a + b == 0.0))
    };
    cancels() == Some(true)
}

/// The least addend that rounds away half of the digits of a number near one. A program adds so much in order to round,
/// and may take it off again anywhere, or in parts.
fn least_rounding_addend(width: u32) -> f64 {
    let digits = match width {
        16 => half::f16::MANTISSA_DIGITS,
        32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    f64::from(1 << (digits / 2))
}

/// One constant that stands for two, if all three are normal at the precision that the device may use.
fn combine(site: &mut Site<'_, '_>, family: Family, first: Term, second: Term) -> Option<Term> {
    let (first, second) = if first.is_inverted { (second, first) } else { (first, second) };
    let (a, b) = (Numbers::of(site.globals(), first.value)?, Numbers::of(site.globals(), second.value)?);
    if a.shape != b.shape {
        return None;
    }
    let (opposes, precision) = (first.is_inverted != second.is_inverted, site.precision());
    let lane = |(a, b): (f64, f64)| {
        let both = match (family == SUMS, opposes) {
            (true, _) => {
                let b = if opposes { -b } else { b };
                // A rounded sum could swallow the small constant that keeps `(1 - x) + 1e-9` from zero.
                let is_exact = a + b - a == b && a + b - b == a && round_to(a + b, precision) == a + b;
                (is_exact && a.abs().max(b.abs()) < least_rounding_addend(precision)).then_some(a + b)?
            }
            (false, false) => a * b,
            (false, true) => a / b,
        };
        [a, b, both].iter().all(|&x| is_normal(x, precision)).then(|| from_float(both, site.width()))
    };
    let bits: Lanes = a.floats().zip(b.floats()).map(lane).collect::<Option<_>>()?;
    let ty = site.type_of(second.value)?;
    Some(Term { value: declare(site.editor.globals, ty, &bits), is_inverted: first.is_inverted })
}
