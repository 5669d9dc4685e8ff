//! Building and taking apart composites, and conversions.

use super::{Lowering, MALFORMED, Registers, Value};
use crate::address::{PRIVATE, REGION, WORKGROUP, is_in};
use crate::float::Rounding;
use crate::program::Register;
use crate::refusal::Result;
use crate::types::{Kind, Sequence};
use crate::{Format, Scalar};
use smallvec::smallvec;
use spvopt_format::{Decoration, Op};
use std::ops::Range;

const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Lowering<'_> {
    pub(super) fn composite(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let is_cooperative =
            matches!(self.types[self.result_type()?].kind, Kind::Sequence { shape: Sequence::Cooperative { .. }, .. });
        let op = if is_cooperative && op == Op::CompositeConstruct { Op::CompositeConstructReplicateEXT } else { op };
        Ok(match (op, operands) {
            (Op::CompositeConstruct | Op::CopyLogical, parts) => {
                let mut registers = Registers::new();
                for &part in parts {
                    let part = self.passed_value(part)?;
                    self.spend(part.len.into())?;
                    registers.extend(part.registers());
                }
                registers
            }
            (Op::CompositeConstructReplicateEXT, &[part]) => {
                self.value(part)?.registers().cycle().take(self.result_len()? as usize).collect()
            }
            (Op::CompositeExtract, &[composite, ref path @ ..]) => {
                let composite = self.value(composite)?;
                match self.part_at(composite, path)? {
                    Some(part) => part.collect(),
                    None => self.fresh(self.result_type()?)?.registers().collect(),
                }
            }
            (Op::CompositeInsert, &[object, composite, ref path @ ..]) => {
                let (object, composite) = (self.passed_value(object)?, self.value(composite)?);
                let Some(part) = self.part_at(composite, path)? else { return Err(MALFORMED) };
                let Range { start, end } = composite.registers();
                (start..part.start).chain(object.registers()).chain(part.end..end).collect()
            }
            (Op::VectorShuffle, &[first, second, ref components @ ..]) => {
                let both = self.value(first)?.registers().chain(self.value(second)?.registers());
                let pick = |&component: &u32| match component {
                    UNDEFINED_COMPONENT => Ok(self.register()),
                    _ => both.clone().nth(component as usize).ok_or(MALFORMED),
                };
                components.iter().map(pick).collect::<Result<_>>()?
            }
            (Op::VectorExtractDynamic, _) => {
                let [vector, index] = self.values(operands)?;
                smallvec![self.choose(vector.registers(), index.single()?)]
            }
            (Op::VectorInsertDynamic, _) => {
                let [vector, component, index] = self.values(operands)?;
                let (component, len) = (component.single()?, vector.len.into());
                let index = self.integer_by(64, index.single()?, len, |index, len, _| (index < len).then_some(index));
                let undefined = self.register();
                let is_valid = self.equal(index, index);
                let insert = |(position, old)| {
                    let position = self.constant(position);
                    let is_here = self.equal(index, position);
                    let new = self.select(is_here, component, old);
                    self.select(is_valid, new, undefined)
                };
                (0..).zip(vector.registers()).map(insert).collect()
            }
            (Op::Transpose, &[matrix]) => self.matrix(self.value(matrix)?)?.transposed().registers(),
            _ => return self.unmodelled(op, operands),
        })
    }

    /// The registers of a part, or `None` if an index is out of range.
    fn part_at(&self, composite: Value, path: &[u32]) -> Result<Option<Range<Register>>> {
        let (mut ty, mut start) = (composite.ty, composite.first);
        if self.types.registers(ty)? != composite.len {
            return Err(MALFORMED);
        }
        for &index in path {
            let Some(part) = self.types.part(ty, index.into()) else { return Ok(None) };
            (ty, start) = (part.ty, start + part.start as u32);
        }
        Ok(Some(start..start + self.types.registers(ty)?))
    }

    /// The choice at an index, or an undefined value if there is none.
    pub(super) fn choose(&mut self, choices: impl Iterator<Item = Register>, index: Register) -> Register {
        let none = self.register();
        (0..).zip(choices).fold(none, |otherwise, (position, choice)| {
            let position = self.constant(position);
            let is_chosen = self.equal(index, position);
            self.select(is_chosen, choice, otherwise)
        })
    }

    pub(super) fn conversion(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let [value] = self.values(operands)?;
        let (source, target) = (value.scalar, self.result_scalar()?);
        let types = match op {
            Op::FConvert => [source, target],
            Op::ConvertFToU => [source, target.as_unsigned()],
            Op::ConvertFToS => [source, target.as_signed()],
            Op::ConvertUToF => [source.as_unsigned(), target],
            Op::ConvertSToF => [source.as_signed(), target],
            Op::UConvert => [source.as_unsigned(), target.as_unsigned()],
            Op::SConvert => [source.as_signed(), target.as_signed()],
            Op::SatConvertSToU => [source.as_signed(), target.as_unsigned()],
            Op::SatConvertUToS => [source.as_unsigned(), target.as_signed()],
            Op::QuantizeToF16 => return self.map([value], |this, [from]| this.quantize(from)),
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => return self.bitcast(op, value, target),
            Op::PtrCastToGeneric | Op::GenericCastToPtr => return Ok(value.registers().collect()),
            _ => return self.unmodelled(op, operands),
        };
        let rounding = self.decoration(Decoration::FPRoundingMode).map(Rounding::from_mode);
        let saturates = matches!(op, Op::SatConvertSToU | Op::SatConvertUToS)
            || self.decoration(Decoration::SaturatedConversion).is_some();
        self.map([value], |this, [from]| this.convert_with(from, types, rounding, saturates))
    }

    fn quantize(&mut self, from: Register) -> Register {
        let (single, half) = (Scalar::Float(Format::Single), Scalar::Float(Format::Half));
        let narrow = self.convert(from, single, half);
        let normal = self.integer(16, [narrow; 2], |bits, _, _| Some(Format::Half.flush(bits)));
        self.convert(normal, half, single)
    }

    fn bitcast(&mut self, op: Op, value: Value, target: Scalar) -> Result<Registers> {
        let mut registers: Registers = value.registers().collect();
        if value.scalar == Scalar::Pointer && target != Scalar::Pointer {
            // Where a variable lies is the implementation's choice.
            let visible = |address, _, _| (!is_in(PRIVATE, address) && !is_in(WORKGROUP, address)).then_some(address);
            registers = self.map([value], |this, [address]| this.integer(64, [address; 2], visible))?;
        }
        if op == Op::Bitcast {
            registers = self.repack(&registers, value.scalar.width(), target.width());
        } else {
            let types = [value.scalar.as_unsigned(), target.as_unsigned()];
            registers = registers.iter().map(|&from| self.convert_with(from, types, None, false)).collect();
        }
        if target == Scalar::Pointer && value.scalar != Scalar::Pointer && self.module.is_shader {
            let physical = |address, _, _| (address < REGION).then_some(address);
            registers = registers.iter().map(|&address| self.integer(64, [address; 2], physical)).collect();
        }
        Ok(registers)
    }

    /// The same bits in scalars of another width, the lowest first.
    pub(super) fn repack(&mut self, registers: &[Register], from: u32, to: u32) -> Registers {
        let mut packed = Registers::new();
        if from > to {
            for &wide in registers {
                for shift in (0..from).step_by(to as usize) {
                    packed.push(self.integer_by(to, wide, shift.into(), |bits, shift, _| Some(bits >> shift)));
                }
            }
        } else {
            let width = self.constant(from.into());
            for parts in registers.chunks((to / from) as usize) {
                packed.extend(parts.iter().rev().copied().reduce(|high, low| {
                    self.field(to, [high, low, width, width], |[high, low, width, _], _| Some(high << width | low))
                }));
            }
        }
        packed
    }
}
