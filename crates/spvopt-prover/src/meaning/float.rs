//! Operations on one component of floats: IEEE 754, rounded to the nearest, with denormals.

use super::{Encoder, Lane, Term, bit_vector, sort_of_bits};
use crate::types::{Kind, Type};
use spvopt_format::FPFastMathMode;

const DOUBLE: Type = Type { kind: Kind::Float, width: 64, ..Type::WORD };

/// The bits of a float's exponent and of its significand.
fn format_of(ty: Type) -> &'static str {
    match ty.width {
        16 => "5 11",
        32 => "8 24",
        _ => "11 53",
    }
}

pub fn conversion_to(ty: Type) -> String {
    format!("(_ to_fp {})", format_of(ty))
}

fn constant(ty: Type, value: f64) -> Term {
    let bits = ty.bits_of(&format!("{value:?}")).expect("the constant fits");
    format!("({} {})", conversion_to(ty), bit_vector(bits, ty.width))
}

/// Whether `a` comes before `b`, where -0 comes before +0.
fn precedes(a: &str, b: &str) -> Term {
    format!("(or (fp.lt {a} {b}) (and (fp.isNegative {a}) (fp.isPositive {b})))")
}

/// A minimum or maximum, which prefers a number to a NaN.
fn extreme(is_min: bool, a: &str, b: &str) -> Term {
    format!("(ite (or (fp.isNaN {a}) {}) {b} {a})", if is_min { precedes(b, a) } else { precedes(a, b) })
}

fn comparison(op: &str, a: &str, b: &str) -> Option<Term> {
    let holds = match op.strip_prefix("FOrd").or(op.strip_prefix("FUnord"))? {
        "Equal" => format!("(fp.eq {a} {b})"),
        "NotEqual" => format!("(or (fp.lt {a} {b}) (fp.gt {a} {b}))"),
        "LessThan" => format!("(fp.lt {a} {b})"),
        "LessThanEqual" => format!("(fp.leq {a} {b})"),
        "GreaterThan" => format!("(fp.gt {a} {b})"),
        _ => format!("(fp.geq {a} {b})"),
    };
    Some(if op.starts_with("FOrd") { holds } else { format!("(or (fp.isNaN {a}) (fp.isNaN {b}) {holds})") })
}

/// Addition, multiplication or division, at one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arithmetic {
    name: &'static str,
    ty: Type,
}

impl Arithmetic {
    fn apply(self, a: &str, b: &str) -> Term {
        format!("({}{} {a} {b})", self.name, self.ty.width)
    }

    /// The function with its meaning, or as one of which only the facts are known.
    pub fn declaration(self, is_exact: bool) -> String {
        let (Self { name, ty }, sort) = (self, format!("(_ FloatingPoint {})", format_of(self.ty)));
        match is_exact {
            true => format!("(define-fun {name}{} ((a {sort}) (b {sort})) {sort} (fp.{name} RNE a b))", ty.width),
            false => format!("(declare-fun {name}{} ({sort} {sort}) {sort})", ty.width),
        }
    }

    /// What follows from rounding being symmetric. Only a sum that cancels keeps its sign when both operands turn.
    fn symmetries(self, a: &str, b: &str) -> Term {
        let [minus_a, minus_b] = [a, b].map(|operand| format!("(fp.neg {operand})"));
        let (result, turned) = (self.apply(a, b), self.apply(&minus_a, &minus_b));
        let signs = match self.name {
            "add" => format!("(or (= {turned} (fp.neg {result})) (and (fp.isZero {turned}) (fp.isZero {result})))"),
            _ => format!(
                "(= {turned} {result} (fp.neg {}) (fp.neg {}))",
                self.apply(&minus_a, b),
                self.apply(a, &minus_b)
            ),
        };
        if self.name == "div" { signs } else { format!("(and {signs} (= {result} {}))", self.apply(b, a)) }
    }
}

impl Encoder {
    fn rounded(&mut self, name: &'static str, ty: Type, a: &str, b: &str) -> Term {
        if [a, b].iter().any(|operand| operand.contains("(_ bv")) {
            return self.name(format!("(fp.{name} RNE {a} {b})"));
        }
        let function = Arithmetic { name, ty: ty.with_lanes(1) };
        self.opaque.insert(function);
        self.symmetries.push(function.symmetries(a, b));
        self.name(function.apply(a, b))
    }

    /// A float's bits. Which NaN arithmetic gives is not specified, nor which zero where the licence says so.
    pub(super) fn encoding(&mut self, ty: Type, lane: &Lane) -> Lane {
        let (value, mut poison) = (&lane.value, vec![lane.poison.clone()]);
        poison.extend(self.assumptions.contains(FPFastMathMode::NSZ).then(|| format!("(fp.isZero {value})")));
        let bits = lane.bits.clone().unwrap_or_else(|| {
            let bits = format!("bits{}", self.auxiliaries.len());
            self.auxiliaries.push((bits.clone(), sort_of_bits(ty)));
            self.facts.push(format!("(= ({} {bits}) {value})", conversion_to(ty)));
            poison.push(format!("(fp.isNaN {value})"));
            bits
        });
        self.lane(bits, poison)
    }

    /// An operation's value, and when it is poison though its operands are not. That includes where it breaks what the
    /// licence assumes.
    pub(super) fn float_operation(
        &mut self,
        op: &str,
        ty: Type,
        types: &[Type],
        operands: &[&str],
    ) -> Option<(Term, Vec<Term>)> {
        let (value, mut poison) = self.unlicensed(op, ty, types[0], operands)?;
        let value = self.name(value);
        let floats = operands.iter().copied().filter(|_| types[0].kind == Kind::Float);
        for float in floats.chain((ty.kind == Kind::Float).then_some(&*value)) {
            for (flag, test) in [(FPFastMathMode::NotNaN, "fp.isNaN"), (FPFastMathMode::NotInf, "fp.isInfinite")] {
                poison.extend(self.assumptions.contains(flag).then(|| format!("({test} {float})")));
            }
        }
        // Here the sign of a zero would become the sign of an infinity.
        if let ("FDiv", [_, divisor], true) = (op, operands, self.assumptions.contains(FPFastMathMode::NSZ)) {
            poison.push(format!("(fp.isZero {divisor})"));
        }
        Some((value, poison))
    }

    fn unlicensed(&mut self, op: &str, ty: Type, from: Type, operands: &[&str]) -> Option<(Term, Vec<Term>)> {
        let whole = |rounding: &str, a: &str| format!("(fp.roundToIntegral {rounding} {a})");
        let number = |value| constant(ty, value);
        let mut poison = Vec::new();
        if matches!(op, "glsl.FMin" | "glsl.FMax" | "glsl.FClamp" | "glsl.FSign") {
            poison.extend(operands.iter().map(|operand| format!("(fp.isNaN {operand})")));
        }
        let value = match (op, operands) {
            ("FNegate", [a]) => format!("(fp.neg {a})"),
            ("FAdd", [a, b]) => self.rounded("add", ty, a, b),
            ("FSub", [a, b]) => self.rounded("add", ty, a, &format!("(fp.neg {b})")),
            ("FMul" | "VectorTimesScalar" | "MatrixTimesScalar", [a, b]) => self.rounded("mul", ty, a, b),
            ("FDiv", [a, b]) => self.rounded("div", ty, a, b),
            ("Dot", _) => {
                let (left, right) = operands.split_at(operands.len() / 2);
                let products: Vec<Term> = left.iter().zip(right).map(|(a, b)| self.rounded("mul", ty, a, b)).collect();
                products.into_iter().reduce(|sum, product| self.rounded("add", ty, &sum, &product))?
            }
            ("IsNan", [a]) => format!("(fp.isNaN {a})"),
            ("IsInf", [a]) => format!("(fp.isInfinite {a})"),
            ("FConvert" | "ConvertSToF", [a]) => format!("({} RNE {a})", conversion_to(ty)),
            ("ConvertUToF", [a]) => format!("((_ to_fp_unsigned {}) RNE {a})", format_of(ty)),
            ("ConvertFToS" | "ConvertFToU", [a]) => {
                // A double holds every float, and both ends of every range.
                let wide =
                    if from.width == 64 { (*a).to_owned() } else { format!("({} RNE {a})", conversion_to(DOUBLE)) };
                let (wide, span) = (self.name(wide), (1u128 << ty.width) as f64);
                let (function, least) = if op == "ConvertFToS" { ("sbv", -span / 2.0) } else { ("ubv", 0.0) };
                let [least, end] = [least, least + span].map(|bound| constant(DOUBLE, bound));
                poison.push(format!("(not (and (fp.leq {least} {}) (fp.lt {wide} {end})))", whole("RTZ", &wide)));
                format!("((_ fp.to_{function} {}) RTZ {wide})", ty.width)
            }
            ("glsl.FAbs", [a]) => format!("(fp.abs {a})"),
            ("glsl.FSign", [a]) => {
                format!("(ite (fp.isZero {a}) {a} (ite (fp.isNegative {a}) {} {}))", number(-1.0), number(1.0))
            }
            ("glsl.Floor", [a]) => whole("RTN", a),
            ("glsl.Ceil", [a]) => whole("RTP", a),
            ("glsl.Trunc", [a]) => whole("RTZ", a),
            ("glsl.RoundEven", [a]) => whole("RNE", a),
            ("glsl.Fract", [a]) => format!("(fp.add RNE {a} (fp.neg {}))", whole("RTN", a)),
            ("glsl.Step", [edge, x]) => format!("(ite (fp.lt {x} {edge}) {} {})", number(0.0), number(1.0)),
            ("glsl.FMin" | "glsl.NMin" | "glsl.FMax" | "glsl.NMax", [a, b]) => extreme(op.ends_with("Min"), a, b),
            ("glsl.FClamp" | "glsl.NClamp", [x, low, high]) => {
                poison.push(format!("(fp.gt {low} {high})"));
                extreme(true, &self.name(extreme(false, x, low)), high)
            }
            ("glsl.FMix", [x, y, a]) => {
                let rest = self.rounded("add", ty, &number(1.0), &format!("(fp.neg {a})"));
                let [first, second] =
                    [(*x, &*rest), (*y, *a)].map(|(end, weight)| self.rounded("mul", ty, end, weight));
                self.rounded("add", ty, &first, &second)
            }
            // Vulkan gives it the precision of a product and then a sum.
            ("glsl.Fma", [a, b, c]) => {
                let product = self.rounded("mul", ty, a, b);
                self.rounded("add", ty, &product, c)
            }
            (_, [a, b]) => comparison(op, a, b)?,
            _ => return None,
        };
        Some((value, poison))
    }
}
