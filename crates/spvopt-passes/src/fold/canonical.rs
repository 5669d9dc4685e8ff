//! One spelling for each expression, so that rules match fewer patterns and value numbering finds more equals.

use super::evaluate::Kind;
use super::licence::Licence;
use super::site::{Outcome, Site};
use crate::portability::{may_become, must_stay_first};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Marks, Query, Value};

/// Drivers extend an index or a coordinate of fewer bits by its signedness.
pub const LEAST_SIGN_BLIND_INDEX: u32 = 32;

/// The operation that gives the same result with its two operands swapped.
pub fn mirror(op: Op) -> Option<Op> {
    Some(match op {
        Op::IAdd | Op::IMul | Op::FAdd | Op::FMul | Op::Dot => op,
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::IEqual | Op::INotEqual => op,
        Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual => op,
        Op::FOrdEqual | Op::FOrdNotEqual | Op::FUnordEqual | Op::FUnordNotEqual => op,
        _ => partner(
            op,
            &[
                (Op::ULessThan, Op::UGreaterThan),
                (Op::SLessThan, Op::SGreaterThan),
                (Op::ULessThanEqual, Op::UGreaterThanEqual),
                (Op::SLessThanEqual, Op::SGreaterThanEqual),
                (Op::FOrdLessThan, Op::FOrdGreaterThan),
                (Op::FOrdLessThanEqual, Op::FOrdGreaterThanEqual),
                (Op::FUnordLessThan, Op::FUnordGreaterThan),
                (Op::FUnordLessThanEqual, Op::FUnordGreaterThanEqual),
            ],
        )?,
    })
}

/// The comparison that is true exactly where this one is false.
pub fn inverse(op: Op) -> Option<Op> {
    partner(
        op,
        &[
            (Op::IEqual, Op::INotEqual),
            (Op::LogicalEqual, Op::LogicalNotEqual),
            (Op::ULessThan, Op::UGreaterThanEqual),
            (Op::SLessThan, Op::SGreaterThanEqual),
            (Op::UGreaterThan, Op::ULessThanEqual),
            (Op::SGreaterThan, Op::SLessThanEqual),
            (Op::FOrdEqual, Op::FUnordNotEqual),
            (Op::FOrdNotEqual, Op::FUnordEqual),
            (Op::FOrdLessThan, Op::FUnordGreaterThanEqual),
            (Op::FOrdGreaterThan, Op::FUnordLessThanEqual),
            (Op::FOrdLessThanEqual, Op::FUnordGreaterThan),
            (Op::FOrdGreaterThanEqual, Op::FUnordLessThan),
        ],
    )
}

fn partner(op: Op, pairs: &[(Op, Op)]) -> Option<Op> {
    pairs.iter().find_map(|&(a, b)| if op == a { Some(b) } else { (op == b).then_some(a) })
}

/// Puts locals first, in the order that they were made, then other globals, then constants.
#[inline(always)]
pub fn order_operands(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    if left.is_local() && left <= right { None } else { swap_operands(site, left, right) }
}

fn swap_operands(site: &mut Site<'_, '_>, left: Value, right: Value) -> Outcome {
    let rank = |value: Value| (value.is_global() && site.is_constant(value), value);
    // The order decides which NaN is passed on, and which product a driver fuses into a sum.
    let is_order_visible =
        || matches!(site.op, Op::FAdd | Op::FMul | Op::Dot) && !rank(left).0 && !site.allows(Licence::APPROXIMATE);
    if rank(left) <= rank(right) || is_order_visible() || must_stay_first(site.editor.body(), left) {
        return None;
    }
    site.is_respelled(mirror(site.op)?, &[right, left])
}

/// The source of a cast that only changes the signedness of an integer of at least some width.
#[inline]
pub fn uncast(site: &Site<'_, '_>, operand: Value, least_width: u32) -> Option<Value> {
    let [source] = site.made_by(Op::Bitcast, operand)?;
    let shape = site.shape_of(source).filter(|shape| shape.kind == Kind::Int && shape.width >= least_width)?;
    (site.shape_of(operand)? == shape && !site.marks(operand).contains(Marks::NON_UNIFORM)).then_some(source)
}

/// Looks through casts that only change signedness, for an instruction that reads its integers by its opcode.
#[inline(always)]
pub fn strip_sign_casts(site: &mut Site<'_, '_>) -> Outcome {
    let is_cast = |&operand: &Value| operand.is_local() && site.editor.local_op(operand) == Op::Bitcast;
    if site.editor.local(site.value).args().iter().any(is_cast) { strip_casts_of_signs(site) } else { None }
}

fn strip_casts_of_signs(site: &mut Site<'_, '_>) -> Outcome {
    let least_width =
        if matches!(site.op, Op::AccessChain | Op::InBoundsAccessChain) { LEAST_SIGN_BLIND_INDEX } else { 0 };
    let uncast = |operand| uncast(site, operand, least_width);
    let args = site.inst(site.value).args();
    args.iter().find_map(|&arg| uncast(arg))?;
    let all: SmallVec<[Value; 8]> = args.iter().map(|&arg| uncast(arg).unwrap_or(arg)).collect();
    // Translators may need the cast of a shift's base, and never that of its amount.
    let all_but_first = args.iter().take(1).chain(all.iter().skip(1)).copied().collect();
    let mut candidates = [all, all_but_first].into_iter().filter(|candidate| **candidate != *args);
    let args = candidates.find(|candidate| may_become(site.editor.body(), site.value, site.op, candidate, &[]))?;
    site.is_respelled(site.op, &args)
}

/// Whether two values have the same bits. Constants of different signedness may.
pub fn is_same(site: &Site<'_, '_>, a: Value, b: Value) -> bool {
    a == b || site.bits(a).is_some_and(|bits| site.bits(b) == Some(bits))
}
