//! Standing in for sampling, interpolation and the other pure operations that are not modelled.

use super::{Lowering, MALFORMED, NOT_MODELLED, Registers, Value};
use crate::Scalar;
use crate::program::{Register, StandIn, Step};
use crate::random::mix;
use crate::refusal::Result;
use spvopt_format::{Class, Glsl, Op};

/// The most scalars that a stand-in takes, and that it gives.
const MAX_SCALARS: usize = 256;

type Terms = Vec<(Register, Scalar, u64)>;

impl Lowering<'_> {
    /// An input, moved a little by where it is interpolated.
    pub(super) fn interpolate(&mut self, function: Glsl, input: Value, place: &[u32]) -> Result<Registers> {
        let centre = self.load(input.first, self.pointee(input)?)?;
        let Scalar::Float(format) = self.result_scalar()? else { return Err(MALFORMED) };
        let terms = self.terms(place)?;
        let shift = *self.stand_in(u64::from(function.0) << 32, terms)?.first().ok_or(MALFORMED)?;
        Ok(centre
            .into_iter()
            .map(|centre| self.float(format, [centre, shift], |x, shift, _| Some(x + shift / 8.0)))
            .collect())
    }

    /// An instruction that has no model of its own. A stand-in will do if it is known to be pure.
    pub(super) fn unmodelled(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let info = op.info().ok_or(NOT_MODELLED)?;
        let is_pure =
            matches!(info.class, Class::Arithmetic | Class::Bit | Class::Conversion | Class::RelationalAndLogical)
                || matches!(op, Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE | Op::FDot4MixAcc32VALVE);
        match operands.split_at_checked(info.leading_ids.into()) {
            Some((ids, literals)) if is_pure => {
                self.stand_in_for(literals.iter().fold(op.0.into(), |key, &literal| mix(key, literal.into())), ids)
            }
            _ => Err(NOT_MODELLED),
        }
    }

    pub(super) fn stand_in_for(&mut self, key: u64, operands: &[u32]) -> Result<Registers> {
        let terms = self.terms(operands)?;
        self.stand_in(key, terms)
    }

    pub(super) fn terms(&mut self, operands: &[u32]) -> Result<Terms> {
        let mut terms = Terms::new();
        for (position, &operand) in (0..).zip(operands) {
            self.add_terms(&mut terms, self.value(operand)?, position)?;
        }
        Ok(terms)
    }

    pub(super) fn add_terms(&mut self, terms: &mut Terms, value: Value, key: u64) -> Result<()> {
        for ((component, register), leaf) in (0..).zip(value.registers()).zip(self.leaves(value.ty)?) {
            if leaf.scalar == Scalar::Pointer || terms.len() > MAX_SCALARS {
                return Err(NOT_MODELLED);
            }
            terms.push((register, leaf.scalar, mix(key, component)));
        }
        Ok(())
    }

    pub(super) fn stand_in(&mut self, key: u64, terms: Terms) -> Result<Registers> {
        let leaves = self.leaves(self.result_type()?)?;
        if leaves.len() > MAX_SCALARS
            || leaves.iter().any(|leaf| matches!(leaf.scalar, Scalar::Pointer | Scalar::Handle))
        {
            return Err(NOT_MODELLED);
        }
        let results: Vec<_> = leaves.into_iter().map(|leaf| (self.register(), leaf.scalar)).collect();
        let registers = results.iter().map(|&(register, _)| register).collect();
        self.program.stand_ins.push(StandIn { key, terms, results });
        self.emit(Step::StandIn(self.program.stand_ins.len() as u32 - 1));
        Ok(registers)
    }
}
