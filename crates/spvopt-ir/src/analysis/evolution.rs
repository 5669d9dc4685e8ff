//! Scalar evolution: how an integer changes from one iteration of a loop to the next.
//!
//! All arithmetic is modulo two to the power of the width, as the machine's is, so every result here holds whether or
//! not anything wraps around. Whoever wants to order two values must first show that nothing does.

use super::Loop;
use crate::integer::{signed, truncate};
use crate::{Body, Cap, Query, Type, Value};
use smallvec::SmallVec;
use spvopt_format::Op;

/// A constant plus multiples of values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affine {
    pub width: u32,
    pub constant: u64,
    /// Each symbol with its factor, which is not zero, in the symbols' order.
    pub terms: SmallVec<[(Value, u64); 2]>,
}

impl Affine {
    pub fn of_constant(bits: u64, width: u32) -> Self {
        Self { width, constant: truncate(bits, width), terms: SmallVec::new() }
    }

    fn of_symbol(symbol: Value, width: u32) -> Self {
        Self { width, constant: 0, terms: SmallVec::from_slice(&[(symbol, 1)]) }
    }

    pub fn as_constant(&self) -> Option<u64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_signed(&self) -> Option<i64> {
        self.as_constant().map(|bits| signed(bits, self.width))
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    /// This plus a multiple of another.
    pub fn plus(mut self, other: &Self, factor: u64) -> Self {
        let width = self.width;
        let add = |sum: u64, addend: u64| truncate(sum.wrapping_add(addend.wrapping_mul(factor)), width);
        self.constant = add(self.constant, other.constant);
        for &(symbol, addend) in &other.terms {
            match self.terms.binary_search_by_key(&symbol, |term| term.0) {
                Ok(index) => self.terms[index].1 = add(self.terms[index].1, addend),
                Err(index) => self.terms.insert(index, (symbol, add(0, addend))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    pub fn minus(self, other: &Self) -> Self {
        self.plus(other, u64::MAX)
    }

    fn times(&self, factor: u64) -> Self {
        Self::of_constant(0, self.width).plus(self, factor)
    }
}

/// An integer that is `start + k * step + varying` in iteration `k`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evolution {
    /// The symbols of these two are from outside the loop.
    pub start: Affine,
    pub step: Affine,
    /// Values that the loop computes in some other way, such as by loading them.
    pub varying: Affine,
}

impl Evolution {
    /// The evolution of a scalar integer of up to 64 bits.
    pub fn of(body: Body<'_>, of_loop: &Loop, value: Value) -> Option<Self> {
        let width = integer_width(body, value)?;
        Some(Walk { body, of_loop, width, visited: 0, is_in_update: false }.visit(value))
    }

    /// Whether it is `start + k * step` and nothing else.
    pub fn is_affine(&self) -> bool {
        self.varying.is_zero()
    }

    /// Its value, if that is the same in every iteration.
    pub fn invariant(&self) -> Option<&Affine> {
        (self.is_affine() && self.step.is_zero()).then_some(&self.start)
    }

    fn fixed(start: Affine) -> Self {
        let zero = Affine::of_constant(0, start.width);
        Self { start, step: zero.clone(), varying: zero }
    }

    fn plus(self, other: &Self, factor: u64) -> Self {
        Self {
            start: self.start.plus(&other.start, factor),
            step: self.step.plus(&other.step, factor),
            varying: self.varying.plus(&other.varying, factor),
        }
    }

    fn times(&self, factor: u64) -> Self {
        Self { start: self.start.times(factor), step: self.step.times(factor), varying: self.varying.times(factor) }
    }

    /// The product with an invariant, if that is affine in the same symbols.
    fn scaled_by(&self, other: &Self) -> Option<Self> {
        let scale = other.invariant()?;
        if let Some(factor) = scale.as_constant() {
            return Some(self.times(factor));
        }
        let (start, step) = (scale.times(self.start.as_constant()?), scale.times(self.step.as_constant()?));
        self.is_affine().then(|| Self { step, ..Self::fixed(start) })
    }
}

pub(super) fn integer_width(body: Body<'_>, value: Value) -> Option<u32> {
    match body.value_type(value) {
        Type::Int { width: width @ 1..=64, .. } => Some(width),
        _ => None,
    }
}

struct Walk<'a> {
    body: Body<'a>,
    of_loop: &'a Loop,
    width: u32,
    visited: usize,
    /// While a counter's update is examined, the header's phis are symbols.
    is_in_update: bool,
}

impl Walk<'_> {
    /// The recursion is bounded by [`Cap::EXPRESSION`], and what lies beyond is a symbol.
    fn visit(&mut self, value: Value) -> Evolution {
        if let Some(bits) = self.body.scalar(value) {
            return Evolution::fixed(Affine::of_constant(bits, self.width));
        }
        self.expand(value).unwrap_or_else(|| {
            let symbol = Affine::of_symbol(self.body.resolve(value), self.width);
            if self.of_loop.defines(&self.body, value) {
                Evolution { varying: symbol, ..Evolution::fixed(Affine::of_constant(0, self.width)) }
            } else {
                Evolution::fixed(symbol)
            }
        })
    }

    fn expand(&mut self, value: Value) -> Option<Evolution> {
        self.visited += 1;
        Cap::EXPRESSION.admits(self.visited, &self.body).then_some(())?;
        let body = self.body;
        let inst = body.inst(value);
        match (inst.op(), inst.args()) {
            (Op::Phi, _) if inst.block() == Some(self.of_loop.header) => self.recurrence(inst.value()),
            (Op::Phi | Op::CopyObject | Op::Bitcast, &[source]) => {
                (integer_width(body, source) == Some(self.width)).then(|| self.visit(source))
            }
            (Op::IAdd, &[left, right]) => Some(self.visit(left).plus(&self.visit(right), 1)),
            (Op::ISub, &[left, right]) => Some(self.visit(left).plus(&self.visit(right), u64::MAX)),
            (Op::SNegate, &[operand]) => Some(self.visit(operand).times(u64::MAX)),
            (Op::ShiftLeftLogical, &[base, shift]) => {
                let shift = body.scalar(shift).filter(|&shift| shift < self.width.into())?;
                Some(self.visit(base).times(1 << shift))
            }
            (Op::IMul, &[left, right]) => {
                let (left, right) = (self.visit(left), self.visit(right));
                left.scaled_by(&right).or_else(|| right.scaled_by(&left))
            }
            _ => None,
        }
    }

    /// A header phi whose update adds an invariant to it.
    fn recurrence(&mut self, phi: Value) -> Option<Evolution> {
        if self.is_in_update {
            return None;
        }
        let initial = self.of_loop.initial_value(self.body, phi)?;
        let update = self.body.phi_input(phi, self.of_loop.latch)?;
        self.is_in_update = true;
        let update = self.visit(update);
        self.is_in_update = false;
        (update.varying == Affine::of_symbol(phi, self.width))
            .then(|| Evolution { step: update.start, ..self.visit(initial) })
    }
}
