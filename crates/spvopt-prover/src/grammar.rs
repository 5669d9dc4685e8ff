//! The operations that generated expressions are made of, and the constants at the edges of each type.

use crate::types::{Kind, Type};

pub const INTEGER_WIDTHS: [u64; 4] = [8, 16, 32, 64];
const FLOAT_WIDTHS: [u64; 3] = [16, 32, 64];

/// An operation, and the types of its operands.
pub type Production = (&'static str, Vec<Type>);

/// The ways to compute a value of a type. Operands of another kind of number take their width from `theme`.
pub fn productions(ty: Type, theme: Type) -> Vec<Production> {
    let mut all = Vec::new();
    let mut add = |ops: &'static str, operands: &[Type]| {
        all.extend(ops.split_whitespace().map(|op| (op, operands.to_vec())));
    };
    let (flat, is_about_floats) = (theme.with_lanes(ty.lanes), theme.kind == Kind::Float);
    let (boolean, scalar) = (ty.with_kind(Kind::Bool).with_lanes(ty.lanes), ty.with_lanes(1));
    let other_widths = |kind, widths: &'static [u64]| widths.iter().map(move |&width| Type { kind, width, ..ty });
    match ty.kind {
        _ if ty.parts > 0 => {}
        Kind::Bool => {
            add("LogicalNot", &[ty]);
            add("LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", &[ty, ty]);
            if is_about_floats {
                add("IsNan IsInf", &[flat]);
                add(
                    "FOrdEqual FOrdNotEqual FOrdLessThan FOrdLessThanEqual FOrdGreaterThan FOrdGreaterThanEqual",
                    &[flat; 2],
                );
                add("FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan", &[flat; 2]);
                add("FUnordGreaterThanEqual", &[flat; 2]);
            } else {
                add("IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual", &[flat; 2]);
                add("SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual", &[flat; 2]);
            }
            if ty.lanes == 1 {
                add("Any All", &[ty.with_lanes(2)]);
            }
        }
        Kind::Float => {
            add("FNegate glsl.FAbs glsl.FSign glsl.Floor glsl.Ceil glsl.Trunc glsl.RoundEven glsl.Fract", &[ty]);
            add("FAdd FSub FMul FDiv glsl.FMin glsl.FMax glsl.NMin glsl.NMax glsl.Step", &[ty, ty]);
            add("glsl.FClamp glsl.NClamp glsl.FMix glsl.Fma", &[ty; 3]);
            add("Bitcast ConvertSToF ConvertUToF", &[ty.with_kind(Kind::Unsigned)]);
            other_widths(ty.kind, &FLOAT_WIDTHS).filter(|&from| from != ty).for_each(|from| add("FConvert", &[from]));
            match ty.lanes {
                1 => add("Dot", &[ty.with_lanes(2); 2]),
                _ => add("VectorTimesScalar", &[ty, scalar]),
            }
        }
        _ if is_about_floats => {
            add("ConvertFToS ConvertFToU Bitcast", &[flat]);
            add("SConvert UConvert", &[Type { width: INTEGER_WIDTHS[0], ..ty }]);
        }
        _ => {
            let is_unsigned = ty.kind == Kind::Unsigned;
            add("SNegate Not BitReverse BitCount glsl.SAbs glsl.SSign", &[ty]);
            add("IAdd ISub IMul SDiv SRem SMod BitwiseAnd BitwiseOr BitwiseXor", &[ty, ty]);
            add("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", &[ty, ty]);
            add("glsl.UMin glsl.UMax glsl.SMin glsl.SMax", &[ty, ty]);
            add("glsl.UClamp glsl.SClamp", &[ty; 3]);
            add("BitFieldUExtract BitFieldSExtract", &[ty, Type::WORD, Type::WORD]);
            add("BitFieldInsert", &[ty, ty, Type::WORD, Type::WORD]);
            add("Bitcast", &[ty.with_kind(if is_unsigned { Kind::Signed } else { Kind::Unsigned })]);
            add(if is_unsigned { "UDiv UMod" } else { "" }, &[ty, ty]);
            add(if ty.width == 32 { "glsl.FindILsb glsl.FindSMsb glsl.FindUMsb" } else { "" }, &[ty]);
            for from in other_widths(Kind::Unsigned, &INTEGER_WIDTHS).filter(|from| from.width != ty.width) {
                add(if is_unsigned { "UConvert SConvert" } else { "SConvert" }, &[from]);
            }
            if ty.lanes <= 2 && ty.width > INTEGER_WIDTHS[0] {
                add("Bitcast", &[Type { lanes: 2 * ty.lanes, width: ty.width / 2, ..ty }]);
            }
        }
    }
    all.push(("Select", vec![if ty.parts > 0 { boolean.with_lanes(1) } else { boolean }, ty, ty]));
    all.push(("If", vec![boolean.with_lanes(1), ty, ty]));
    all.extend(rearrangements(ty));
    all
}

/// The ways to get a value of a type by moving components.
pub fn rearrangements(ty: Type) -> Vec<Production> {
    let part = ty.part();
    let (array, pair) = (Type { parts: 2, ..ty }, ty.with_lanes(2));
    match (ty.parts, ty.lanes) {
        (0, 1) => vec![
            ("CompositeExtract", vec![pair]),
            ("CompositeExtract", vec![ty.with_lanes(3)]),
            ("CompositeExtract", vec![array]),
            ("VectorExtractDynamic", vec![pair, Type::WORD]),
        ],
        (0, lanes) => vec![
            ("CompositeExtract", vec![array]),
            ("CompositeInsert", vec![part, ty]),
            ("CompositeConstruct", vec![part; lanes as usize]),
            ("CompositeConstruct", vec![part, ty.with_lanes(lanes - 1)]),
            ("VectorShuffle", vec![ty, ty]),
            ("VectorShuffle", vec![pair, ty.with_lanes(3)]),
            ("VectorInsertDynamic", vec![ty, part, Type::WORD]),
        ],
        (parts, _) => vec![
            ("CompositeConstruct", vec![part; parts as usize]),
            ("CompositeInsert", vec![part, ty]),
            ("CompositeInsert", vec![ty.with_lanes(1), ty]),
        ],
    }
}

/// The bits of the constants that rules are most likely to be wrong about.
pub fn edges(ty: Type) -> Vec<u64> {
    let (all, sign, width) = (ty.mask(), 1 << (ty.width - 1), ty.width);
    match ty.kind {
        Kind::Bool => vec![0, 1],
        Kind::Float => {
            let spelled = "0 0 -0.0 1 1 -1 2 0.5 -4 3 0.1 -7.5 255.5 inf -inf NaN".split(' ');
            let infinity = ty.bits_of("inf").unwrap_or_default();
            let least_normal = 1 << infinity.trailing_zeros();
            let extremes = [1, least_normal, infinity - least_normal, infinity - 1];
            spelled.filter_map(|literal| ty.bits_of(literal)).chain(extremes).collect()
        }
        _ => {
            let small = [0, 1, 1, 2, 2, 3, 4, 4, 6, 7, 8, 12, 15, 16, 0x7f, 0xf0, 0xff];
            let large = [sign / 2, sign - 1, sign, sign + 1, all - 3, all - 1, all, all >> (width / 2)];
            small.into_iter().chain([width / 2, width - 1, width]).chain(large).collect()
        }
    }
}
