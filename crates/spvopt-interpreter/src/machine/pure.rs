//! Steps that only read and write registers.

use crate::Scalar;
use crate::address::{ELEMENT, REGION};
use crate::float::{Format, Rounding, round_to_odd};
use crate::program::{FloatMode, Pure, Register, Strictness};
use crate::random::{Random, mix};
use crate::scalar::{Cell, integer_range, integer_value, mask, signed};

/// How a run treats the freedom that an optimizer has with floats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Floats {
    /// Makes a result undefined if it rests on a NaN, or on an infinity that arose, that may be assumed away.
    pub distrusts_special_values: bool,
    /// If not zero, seeds small changes to every result that another valid evaluation might round otherwise.
    pub jitter: u64,
    /// Gives computed NaNs another sign and payload, which no rule fixes and a bitcast can show.
    pub has_other_nans: bool,
}

impl FloatMode {
    #[inline]
    fn read(self, bits: u64) -> f64 {
        self.format.decode(if self.flushes_denormals { self.format.flush(bits) } else { bits })
    }

    #[inline]
    fn distrusts(self, floats: Floats) -> bool {
        floats.distrusts_special_values && self.ignores_special_values
    }

    #[inline]
    fn write(self, exact: f64, operands: [f64; 3], floats: Floats, site: Register) -> Option<u64> {
        let format = self.format;
        let mut bits = format.round(exact, self.rounding);
        if self.distrusts(floats) {
            let arose = bits & format.infinity() == format.infinity() && operands.iter().all(|x| x.is_finite());
            if arose || exact.is_nan() || operands.iter().any(|x| x.is_nan()) {
                return None;
            }
        }
        if floats.has_other_nans && exact.is_nan() {
            bits ^= format.sign() | 1;
        }
        if floats.jitter != 0 && self.is_approximate {
            bits = self
                .cancelled(exact, operands, floats.jitter)
                .unwrap_or_else(|| self.jittered(bits, exact, floats.jitter, site));
        }
        Some(if self.flushes_denormals { format.flush(bits) } else { bits })
    }

    /// Where rounded terms nearly cancel, their sum is exact, but only a multiple of their last place. Another
    /// evaluation may give anything in between, which a function such as `Fract` can tell.
    #[cold]
    fn cancelled(self, exact: f64, [a, b, _]: [f64; 3], seed: u64) -> Option<u64> {
        let (format, larger) = (self.format, a.abs().max(b.abs()));
        let is_cancelled = (exact == a + b || exact == a - b) && exact != 0.0 && 4.0 * exact.abs() < larger;
        let bits = format.encode(larger);
        // A term that uses its last few digits was probably rounded.
        (is_cancelled && bits.trailing_zeros() < format.width() / 4).then(|| {
            let last_place = larger - format.decode(bits - 1);
            format.encode(exact + last_place * (Random(mix(seed, bits)).fraction() - 0.5))
        })
    }

    #[cold]
    fn jittered(self, bits: u64, exact: f64, seed: u64, site: Register) -> u64 {
        let (format, magnitude) = (self.format, bits & !self.format.sign());
        // Under half of the seeds, equal calculations stay equal.
        let choice = mix(seed ^ bits, if seed.is_multiple_of(2) { site.into() } else { 0 });
        let is_exact =
            if format == Format::Double { bits.trailing_zeros() >= 16 } else { format.decode(bits) == exact };
        match magnitude {
            0 if self.ignores_special_values => choice & format.sign(),
            _ if magnitude < format.smallest_normal() && choice.is_multiple_of(2) => bits & format.sign(),
            _ if is_exact || !(2..format.infinity() - 2).contains(&magnitude) => bits,
            _ => bits - 2 + choice % 5,
        }
    }
}

pub enum Evaluation {
    Done,
    /// A float is undefined although its operands are not.
    MadeUndefined,
    /// The result is left undefined.
    UndefinedBehaviour,
}

#[inline(always)]
pub fn evaluate(step: &Pure, registers: &mut [Cell], floats: Floats) -> Evaluation {
    let read = |register: Register| registers[register as usize];
    let (to, result) = match *step {
        Pure::Copy { to, from, count: 1 } => (to, read(from)),
        Pure::Copy { to, from, count } => {
            registers.copy_within(from as usize..(from + count) as usize, to as usize);
            return Evaluation::Done;
        }
        Pure::Integer { to, operands: [a, b], function, width, result_width, strictness } => {
            let (a, b, ones) = (read(a), read(b), mask(result_width.into()));
            let result = if a.defined & b.defined { function(a.bits, b.bits, width.into()) } else { None };
            let Some(bits) = result else {
                let settles = |bits| [a.get(), b.get()].contains(&Some(bits)).then_some(bits);
                registers[to as usize] = Cell::from(match strictness {
                    Strictness::ZeroSettles => settles(0),
                    Strictness::OnesSettle => settles(ones),
                    _ => None,
                });
                let is_harmless =
                    strictness != Strictness::Division || (!a.defined && b.get().is_some_and(|divisor| divisor != 0));
                return if is_harmless { Evaluation::Done } else { Evaluation::UndefinedBehaviour };
            };
            (to, Cell::new(bits & ones))
        }
        Pure::Field { to, operands, function, width } => {
            let operands = operands.map(read);
            let defined = operands.iter().all(|operand| operand.defined);
            let result = if defined { function(operands.map(|operand| operand.bits), width.into()) } else { None };
            (to, result.map(|bits| bits & mask(width.into())).into())
        }
        Pure::Float { to, operands: [a, b, c], function, mode } => {
            let (a, b, c) = (read(a), read(b), read(c));
            let operands @ [x, y, z] = [mode.read(a.bits), mode.read(b.bits), mode.read(c.bits)];
            let is_defined = a.defined & b.defined & c.defined;
            let exact = if is_defined { function(x, y, z) } else { None };
            let result = exact.and_then(|exact| mode.write(exact, operands, floats, to));
            if is_defined && result.is_none() {
                registers[to as usize] = Cell::UNDEFINED;
                return Evaluation::MadeUndefined;
            }
            (to, result.into())
        }
        Pure::Test { to, operands: [a, b], function, mode } => {
            let (a, b) = (read(a), read(b));
            let (x, y) = (mode.read(a.bits), mode.read(b.bits));
            let defined = a.defined && b.defined && !(mode.distrusts(floats) && (x.is_nan() || y.is_nan()));
            (to, defined.then(|| function(x, y).into()).into())
        }
        Pure::Convert { to, from, source, target, mode, saturates } => {
            (to, read(from).get().and_then(|bits| convert(bits, [source, target], mode, saturates, floats, to)).into())
        }
        Pure::Select { to, condition, if_true, if_false } => match read(condition).get() {
            Some(condition) => (to, read(if condition != 0 { if_true } else { if_false })),
            None if read(if_true) == read(if_false) => (to, read(if_true)),
            None => (to, Cell::UNDEFINED),
        },
        Pure::Index { to, base, index, width, count, stride } => {
            let moved = read(base).get().zip(read(index).get()).and_then(|(base, index)| {
                let index = signed(index, width.into());
                let address = base.checked_add_signed(index.checked_mul(stride as i64)?)?;
                let reach = if base < REGION || stride >= ELEMENT { REGION } else { ELEMENT };
                ((address ^ base) < reach && (count == 0 || (index as u64) < count.into())).then_some(address)
            });
            (to, moved.into())
        }
    };
    registers[to as usize] = result;
    Evaluation::Done
}

fn convert(
    bits: u64,
    types: [Scalar; 2],
    mode: FloatMode,
    saturates: bool,
    floats: Floats,
    site: Register,
) -> Option<u64> {
    let integer = match types {
        [Scalar::Float(format), Scalar::Float(_)] => {
            let value = format.decode(bits);
            return mode.write(value, [value; 3], floats, site);
        }
        [source, Scalar::Float(format)] => {
            let integer = integer_value(bits, source);
            return mode.write(to_float(integer, format, mode.rounding), [0.0; 3], floats, site);
        }
        [Scalar::Float(_), target] => {
            let value = mode.rounding.to_integer(mode.read(bits));
            let (least, greatest) = integer_range(target);
            (saturates || (!value.is_nan() && (least..=greatest).contains(&(value as i128))))
                .then_some(value as i128)?
        }
        [source, _] => integer_value(bits, source),
    };
    let [_, target] = types;
    let (least, greatest) = integer_range(target);
    Some(if saturates { integer.clamp(least, greatest) } else { integer } as u64 & mask(target.width()))
}

/// An `f64` that rounds to the same value of `format` as the integer does.
fn to_float(integer: i128, format: Format, rounding: Rounding) -> f64 {
    if let Ok(small) = i32::try_from(integer) {
        return small.into();
    }
    let nearest = integer as f64;
    let error = (integer - nearest as i128) as f64;
    let toward_zero = if integer < 0 { Rounding::Up } else { Rounding::Down };
    match if rounding == Rounding::TowardZero { toward_zero } else { rounding } {
        _ if format != Format::Double => round_to_odd(nearest, error),
        Rounding::Up if error > 0.0 => nearest.next_up(),
        Rounding::Down if error < 0.0 => nearest.next_down(),
        _ => nearest,
    }
}
