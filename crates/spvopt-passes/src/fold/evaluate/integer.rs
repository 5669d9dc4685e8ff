//! Constant operations on integers, Booleans and raw bits.

use super::{Kind, Lanes, Numbers, Shape, each};
use spvopt_format::Op;
use spvopt_ir::integer::{binary, signed, truncate, unary};

pub fn evaluate(op: Op, shape: Shape, operands: &[Numbers]) -> Option<Lanes> {
    match (op, operands) {
        (Op::Bitcast, [source]) => regroup(source, shape),
        (Op::Any, [vector]) => each(shape, |_| Some(vector.bits.contains(&1).into())),
        (Op::All, [vector]) => each(shape, |_| Some((!vector.bits.contains(&0)).into())),
        (Op::Select, [condition, if_true, if_false]) => {
            each(shape, |i| Some(if condition.lane(i) != 0 { if_true } else { if_false }.lane(i)))
        }
        (Op::VectorExtractDynamic, [vector, index]) => {
            each(shape, |_| vector.bits.get(usize::try_from(index.lane(0)).ok()?).copied())
        }
        (Op::VectorInsertDynamic, [vector, component, index]) => {
            let mut bits = vector.bits.clone();
            *bits.get_mut(usize::try_from(index.lane(0)).ok()?)? = component.lane(0);
            Some(bits)
        }
        (Op::BitFieldInsert, [base, insert, offset, count]) => {
            let (offset, _, mask) = field(offset, count, shape.width)?;
            each(shape, |i| Some(base.lane(i) & !(mask << offset) | (insert.lane(i) & mask) << offset))
        }
        (Op::BitFieldUExtract | Op::BitFieldSExtract, [base, offset, count]) => {
            let (offset, count, mask) = field(offset, count, shape.width)?;
            let extend = |bits| if op == Op::BitFieldSExtract { signed(bits, count) as u64 } else { bits };
            each(shape, |i| Some(extend(base.lane(i) >> offset & mask)))
        }
        (_, [first, ..]) if first.shape.kind == Kind::Float => None,
        (_, [a]) => each(shape, |i| unary(op, a.lane(i), a.shape.width)),
        (_, [a, b]) => each(shape, |i| binary(op, a.lane(i), b.lane(i), a.shape.width)),
        _ => None,
    }
}

/// A bit field's offset, its length and a mask of that length, if it lies within the width.
fn field(offset: &Numbers, count: &Numbers, width: u32) -> Option<(u32, u32, u64)> {
    match (offset.lane(0), count.lane(0)) {
        (offset, count) if offset.saturating_add(count) > width.into() => None,
        (_, 0) => Some((0, 0, 0)),
        (offset, count) => Some((offset as u32, count as u32, truncate(u64::MAX, count as u32))),
    }
}

/// The same bits in components of another width, the lowest first.
pub fn regroup(source: &Numbers, shape: Shape) -> Option<Lanes> {
    let (from, to) = (source.shape.width as usize, shape.width as usize);
    if from * source.bits.len() != to * shape.count() {
        return None;
    }
    let byte = |index: usize| source.lane(index * 8 / from) >> (index * 8 % from) & 0xff;
    each(shape, |i| Some((0..to / 8).fold(0, |bits, place| bits | byte(i * to / 8 + place) << (place * 8))))
}
