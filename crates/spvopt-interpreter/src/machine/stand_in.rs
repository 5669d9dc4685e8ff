//! The function that takes the place of sampling, and of other pure operations that are not modelled.
//!
//! It is smooth in its floating-point operands, so that a change in rounding stays small and a changed operand shows.

use crate::Scalar;
use crate::inputs::Inputs;
use crate::program::StandIn;
use crate::random::{Random, mix};
use crate::scalar::{Cell, mask, signed};

pub fn evaluate(stand_in: &StandIn, registers: &mut [Cell], inputs: &Inputs) {
    let (mut key, mut position) = (mix(stand_in.key, inputs.seed()), 0.0);
    for &(register, scalar, weight) in &stand_in.terms {
        let Cell { bits, defined } = registers[register as usize];
        let weight = 0.5 + Random(weight).fraction();
        match scalar {
            _ if !defined => position = f64::NAN,
            Scalar::Handle => key = mix(key, inputs.regions.key(bits)),
            Scalar::Float(format) => position += weight * libm::asinh(format.decode(bits)),
            _ => position += weight * signed(bits, scalar.width()) as f64,
        }
    }
    let mut random = Random(key);
    for &(register, scalar) in &stand_in.results {
        let wave =
            0.5 + 0.45 * libm::sin(random.fraction() * std::f64::consts::TAU + position * (1.0 + random.fraction()));
        let bits = match scalar {
            Scalar::Float(format) => format.encode(wave),
            _ => (1.0 + wave * 16.0) as u64 & mask(scalar.width()),
        };
        registers[register as usize] = wave.is_finite().then_some(bits).into();
    }
}
