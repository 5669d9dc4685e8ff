//! What a few instructions' worth of definitions say about an integer's bits and size.

use spvopt_format::{Glsl, Op};
use spvopt_ir::integer::truncate;
use spvopt_ir::{Form, Marks, Query, Type, Value};

const MAX_DEPTH: u32 = 4;

/// Facts about every component of an integer, read as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The bits that may be set.
    pub ones: u64,
    pub max: u64,
}

/// All the bits up to the highest one that is set.
fn smear(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Known {
    pub fn of(code: &impl Query, value: Value) -> Self {
        Self::within(code, value, MAX_DEPTH)
    }

    pub fn is_non_negative(self, width: u32) -> bool {
        self.max >> (width - 1) == 0
    }

    /// How many low bits are zero.
    pub fn alignment(self) -> u32 {
        self.ones.trailing_zeros()
    }

    fn new(ones: u64, max: u64) -> Self {
        let ones = ones & smear(max);
        Self { ones, max: max.min(ones) }
    }

    fn within(code: &impl Query, value: Value, depth: u32) -> Self {
        let inst = code.inst(value);
        if let Some(bits) = inst.value().is_global().then(|| code.splat(value)).flatten() {
            return Self { ones: bits, max: bits };
        }
        let Some(Type::Int { width, .. }) = inst.ty().map(|ty| code.ty(code.scalar_type(ty))) else {
            return Self { ones: u64::MAX, max: u64::MAX };
        };
        let all = truncate(u64::MAX, width);
        // A relaxed result may be computed in fewer bits and then sign-extended.
        let is_plain = depth > 0 && !code.marks(value).contains(Marks::RELAXED_PRECISION);
        let derived =
            (is_plain && !super::site::is_altered(code, value)).then(|| Self::derive(code, value, width, depth));
        derived.flatten().map_or(Self { ones: all, max: all }, |known| Self::new(known.ones & all, known.max))
    }

    /// A maximum that exceeds the width stands for a result that may have wrapped.
    fn derive(code: &impl Query, value: Value, width: u32, depth: u32) -> Option<Self> {
        let of = |operand| Self::within(code, operand, depth - 1);
        let aligned = |zeros: u32, max| Self { ones: u64::MAX.checked_shl(zeros).unwrap_or(0), max };
        let either = |a: Self, b: Self| Self { ones: a.ones | b.ones, max: a.max.max(b.max) };
        let shift = |amount| code.splat(amount).filter(|&amount| amount < width.min(64).into());
        let inst = code.inst(value);
        let (op, args) = match inst.form() {
            Form::SpecConstantOp { op, operands, .. } => (op, operands),
            _ => (inst.op(), inst.args()),
        };
        Some(match (op, args) {
            (Op::BitwiseAnd, &[a, b]) => {
                let (a, b) = (of(a), of(b));
                Self { ones: a.ones & b.ones, max: a.max.min(b.max) }
            }
            (Op::BitwiseOr | Op::BitwiseXor, &[a, b]) => Self { ones: of(a).ones | of(b).ones, max: u64::MAX },
            (Op::IAdd, &[a, b]) => {
                let (a, b) = (of(a), of(b));
                let sum = aligned(a.alignment().min(b.alignment()), a.max.saturating_add(b.max));
                if a.ones & b.ones == 0 { Self { ones: a.ones | b.ones, ..sum } } else { sum }
            }
            (Op::IMul, &[a, b]) => {
                let (a, b) = (of(a), of(b));
                aligned(a.alignment() + b.alignment(), a.max.saturating_mul(b.max))
            }
            (Op::ShiftLeftLogical, &[a, amount]) => {
                let (amount, a) = (shift(amount)?, of(a));
                Self { ones: a.ones << amount, max: a.max.saturating_mul(1 << amount) }
            }
            (Op::ShiftRightLogical, &[a, amount]) => match (of(a), shift(amount)) {
                (a, Some(amount)) => Self { ones: a.ones >> amount, max: a.max >> amount },
                _ => return None,
            },
            (Op::UDiv, &[a, divisor]) => aligned(0, code.splat(divisor).and_then(|by| of(a).max.checked_div(by))?),
            (Op::UMod, &[_, divisor]) => aligned(0, code.splat(divisor)?.checked_sub(1)?),
            (Op::BitFieldUExtract, &[_, _, count]) => aligned(0, truncate(u64::MAX, shift(count)? as u32)),
            (Op::UConvert, &[a]) => of(a),
            (Op::Bitcast, &[a]) if code.ty(code.scalar_type(code.type_of(a)?)).width() == Some(width) => of(a),
            (Op::Select, &[_, a, b]) => either(of(a), of(b)),
            (Op::ExtInst, _) => match code.glsl(value)? {
                (Glsl::UMin, &[a, b]) => aligned(0, of(a).max.min(of(b).max)),
                (Glsl::UMax, &[a, b]) => either(of(a), of(b)),
                _ => return None,
            },
            _ => return None,
        })
    }
}
