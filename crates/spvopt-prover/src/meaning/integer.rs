//! Operations on one component of integers and Booleans.

use super::{Lane, Term, any, bit_vector};
use crate::types::Type;

/// The operations that SMT-LIB has under another name.
const RENAMED: [(&str, &str); 30] = [
    ("IAdd", "bvadd"),
    ("ISub", "bvsub"),
    ("IMul", "bvmul"),
    ("SNegate", "bvneg"),
    ("UDiv", "bvudiv"),
    ("SDiv", "bvsdiv"),
    ("UMod", "bvurem"),
    ("SRem", "bvsrem"),
    ("SMod", "bvsmod"),
    ("Not", "bvnot"),
    ("BitwiseAnd", "bvand"),
    ("BitwiseOr", "bvor"),
    ("BitwiseXor", "bvxor"),
    ("IEqual", "="),
    ("INotEqual", "distinct"),
    ("ULessThan", "bvult"),
    ("ULessThanEqual", "bvule"),
    ("UGreaterThan", "bvugt"),
    ("UGreaterThanEqual", "bvuge"),
    ("SLessThan", "bvslt"),
    ("SLessThanEqual", "bvsle"),
    ("SGreaterThan", "bvsgt"),
    ("SGreaterThanEqual", "bvsge"),
    ("LogicalNot", "not"),
    ("LogicalAnd", "and"),
    ("LogicalOr", "or"),
    ("LogicalEqual", "="),
    ("LogicalNotEqual", "distinct"),
    ("All", "and"),
    ("Any", "or"),
];

/// Their operands are sorted, so that a solver need not compare two circuits that differ only in that.
const COMMUTATIVE: [&str; 9] = ["bvadd", "bvmul", "bvand", "bvor", "bvxor", "=", "distinct", "and", "or"];

/// Enough bits to count those of any integer.
const COUNT_WIDTH: u64 = 7;

fn renamed(op: &str, operands: &[impl AsRef<str>]) -> Option<Term> {
    let (_, function) = RENAMED.iter().find(|entry| entry.0 == op)?;
    let mut operands: Vec<&str> = operands.iter().map(AsRef::as_ref).collect();
    if COMMUTATIVE.contains(function) {
        operands.sort_unstable();
    }
    Some(format!("({function} {})", operands.join(" ")))
}

fn resized(value: &str, from: u64, to: u64, is_signed: bool) -> Term {
    match to.checked_sub(from) {
        None => format!("((_ extract {} 0) {value})", to - 1),
        Some(0) => value.to_owned(),
        Some(more) => format!("((_ {}_extend {more}) {value})", if is_signed { "sign" } else { "zero" }),
    }
}

pub fn is_division(op: &str) -> bool {
    matches!(op, "UDiv" | "UMod" | "SDiv" | "SRem" | "SMod")
}

/// When an operation has undefined behaviour.
pub fn fault(op: &str, ty: Type, operands: &[Lane]) -> Option<Term> {
    let [dividend, divisor] = operands else { return None };
    let is =
        |lane: &Lane, bits| any([lane.poison.clone(), format!("(= {} {})", lane.value, bit_vector(bits, ty.width))]);
    let overflows = || format!("(and {} {})", is(dividend, 1 << (ty.width - 1)), is(divisor, u64::MAX));
    is_division(op).then(|| any([is(divisor, 0)].into_iter().chain(op.starts_with('S').then(overflows))))
}

/// When an operation breaks its promise: when its result differs from that in twice the bits.
pub fn wraps(promise: &str, op: &str, ty: Type, operands: &[&str]) -> Option<Term> {
    let widened = |value: &str| resized(value, ty.width, 2 * ty.width, promise == "NoSignedWrap");
    let exact = renamed(op, &operands.iter().map(|operand| widened(operand)).collect::<Vec<_>>())?;
    Some(format!("(distinct {exact} {})", widened(&renamed(op, operands)?)))
}

/// An operation's value, and when it is poison though its operands are not.
pub fn operation(op: &str, ty: Type, types: &[Type], operands: &[&str]) -> Option<(Term, Option<Term>)> {
    let width = ty.width;
    let number = |bits: u64| bit_vector(bits, width);
    let less = if op.starts_with("glsl.S") { "bvslt" } else { "bvult" };
    let min = |a: &str, b: &str| format!("(ite ({less} {b} {a}) {b} {a})");
    let max = |a: &str, b: &str| format!("(ite ({less} {a} {b}) {b} {a})");
    let bit = |value: &str, index: u64| format!("((_ extract {index} {index}) {value})");
    let find_last = |value: &str, indices: &mut dyn Iterator<Item = u64>| {
        indices.fold(number(u64::MAX), |rest, at| format!("(ite (= {} #b1) {} {rest})", bit(value, at), number(at)))
    };
    let value = match (op, operands) {
        ("UConvert" | "SConvert", [a]) => resized(a, types[0].width, width, op == "SConvert"),
        ("ShiftLeftLogical" | "ShiftRightLogical" | "ShiftRightArithmetic", [base, amount]) => {
            let function = match op {
                "ShiftLeftLogical" => "bvshl",
                "ShiftRightLogical" => "bvlshr",
                _ => "bvashr",
            };
            let is_too_long = format!("(bvuge {amount} {})", bit_vector(width, types[1].width));
            let amount = resized(amount, types[1].width, width, false);
            return Some((format!("({function} {base} {amount})"), Some(is_too_long)));
        }
        ("BitFieldInsert" | "BitFieldUExtract" | "BitFieldSExtract", _) => return field(op, width, types, operands),
        ("BitReverse", [a]) => format!("(concat {})", (0..width).map(|at| bit(a, at)).collect::<Vec<_>>().join(" ")),
        ("BitCount", [a]) => {
            let bits: Vec<Term> = (0..types[0].width).map(|at| resized(&bit(a, at), 1, COUNT_WIDTH, false)).collect();
            resized(&renamed("IAdd", &bits)?, COUNT_WIDTH, width, false)
        }
        ("glsl.UMin" | "glsl.SMin", [a, b]) => min(a.min(b), a.max(b)),
        ("glsl.UMax" | "glsl.SMax", [a, b]) => max(a.min(b), a.max(b)),
        ("glsl.UClamp" | "glsl.SClamp", [x, low, high]) => {
            return Some((min(&max(x, low), high), Some(format!("({less} {high} {low})"))));
        }
        ("glsl.SAbs", [a]) => format!("(ite (bvslt {a} {}) (bvneg {a}) {a})", number(0)),
        ("glsl.SSign", [a]) => min(&max(a, &number(u64::MAX)), &number(1)),
        ("glsl.FindILsb", [a]) => find_last(a, &mut (0..width).rev()),
        ("glsl.FindUMsb", [a]) => find_last(a, &mut (0..width)),
        ("glsl.FindSMsb", [a]) => {
            find_last(&format!("(ite (bvslt {a} {}) (bvnot {a}) {a})", number(0)), &mut (0..width))
        }
        _ => renamed(op, operands)?,
    };
    Some((value, None))
}

fn field(op: &str, width: u64, types: &[Type], operands: &[&str]) -> Option<(Term, Option<Term>)> {
    let (&[base, ref inserted @ .., offset, count], &[.., offset_type, count_type]) = (operands, types) else {
        return None;
    };
    let at_width =
        |width| [(offset, offset_type), (count, count_type)].map(|(n, ty)| resized(n, ty.width, width, false));
    // The sum of any two operands fits in 65 bits.
    let is_outside = format!("(bvugt (bvadd {}) {})", at_width(65).join(" "), bit_vector(width, 65));
    let [offset, count] = at_width(width);
    let mask = format!("(bvnot (bvshl {} {count}))", bit_vector(u64::MAX, width));
    let unused = format!("(bvsub {} {count})", bit_vector(width, width));
    let value = match (op, inserted) {
        ("BitFieldInsert", [new]) => {
            format!("(bvor (bvand {base} (bvnot (bvshl {mask} {offset}))) (bvshl (bvand {new} {mask}) {offset}))")
        }
        ("BitFieldUExtract", _) => format!("(bvand (bvlshr {base} {offset}) {mask})"),
        _ => format!("(bvashr (bvshl (bvlshr {base} {offset}) {unused}) {unused})"),
    };
    Some((value, Some(is_outside)))
}
