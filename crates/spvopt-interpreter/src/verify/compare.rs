//! Comparing what two runs left in memory.

use crate::inputs::Inputs;
use crate::machine::Shared;
use crate::scalar::Cell;
use crate::{Resource, Scalar};

/// How many times its own spread under other roundings a float may differ by.
const SPREAD_FACTOR: f64 = 16.0;

/// A place where the second module's result is not the first's.
#[derive(Clone, Copy, Debug)]
pub struct Discrepancy {
    pub address: u64,
    pub scalar: Scalar,
    /// The first's value, which is defined, and the second's.
    pub values: [Cell; 2],
}

pub struct Comparison {
    /// The addresses of the defined results that agree.
    pub agreed: Vec<u64>,
    pub discrepancies: Vec<Discrepancy>,
    /// Whether any of the first module's results is undefined.
    pub is_spoiled: bool,
}

fn agree(scalar: Scalar, a: u64, b: u64, is_strict: bool) -> bool {
    let Scalar::Float(format) = scalar else { return a == b };
    let (x, y) = (format.decode(a), format.decode(b));
    let allowed = (format.tolerance() * x.abs().max(y.abs())).max(format.decode(format.smallest_normal()));
    a == b || (x.is_nan() && y.is_nan()) || (!is_strict && allowed.is_finite() && (x - y).abs() <= allowed)
}

pub fn compare([first, second]: [&Shared; 2], inputs: &mut Inputs, is_strict: bool) -> Comparison {
    let (mut agreed, mut discrepancies, mut is_spoiled) = (Vec::new(), Vec::new(), false);
    let expected = first.written();
    let is_covered = |address: u64, scalar: Scalar| {
        let from = expected.partition_point(|&(start, scalar)| start + (scalar.bytes() as u64 - 1) < address);
        expected.get(from).is_some_and(|&(start, own)| {
            start <= address && address - start + scalar.bytes() as u64 <= own.bytes() as u64
        })
    };
    let extra: Vec<_> =
        second.written().into_iter().filter(|&(address, scalar)| !is_covered(address, scalar)).collect();
    for (position, &(address, scalar)) in expected.iter().chain(&extra).enumerate() {
        let values @ [a, b] = [first, second].map(|memory| memory.result(address, scalar, inputs));
        is_spoiled |= !a.defined && position < expected.len();
        if a.defined && !(b.defined && agree(scalar, a.bits, b.bits, is_strict)) {
            discrepancies.push(Discrepancy { address, scalar, values });
        } else if a.defined && position < expected.len() {
            // That a fragment was kept says little; that it was discarded is a result.
            let is_kept =
                a.bits == 0 && inputs.regions.place(address).is_some_and(|place| place.resource == Resource::Discarded);
            agreed.extend((!is_kept).then_some(address));
        }
    }
    Comparison { agreed, discrepancies, is_spoiled }
}

impl Discrepancy {
    /// Whether it is within what one side's result moved by, under another legal rounding or schedule.
    pub fn is_explained_by(&self, side: usize, moved: Cell) -> bool {
        let own = self.values[side];
        match (self.scalar, self.values.map(Cell::get), moved.get()) {
            (_, [Some(_), None], _) => moved.defined != own.defined,
            (Scalar::Float(format), [Some(a), Some(b)], Some(moved)) => {
                let spread = (format.decode(moved) - format.decode(own.bits)).abs();
                spread > 0.0 && (format.decode(a) - format.decode(b)).abs() <= SPREAD_FACTOR * spread
            }
            _ => moved != own,
        }
    }
}
