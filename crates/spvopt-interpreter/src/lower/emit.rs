//! Scalar steps, each giving the register of its result.

use super::{Lowering, MALFORMED, Registers, Value};
use crate::float::{Rounding, narrow_sum};
use crate::module::{EntryPoint, Module};
use crate::program::{
    Comparison, FieldFunction, FloatFunction, FloatMode, FloatTest, IntegerFunction, Pure, Register, Step, Strictness,
};
use crate::refusal::Result;
use crate::scalar::Cell;
use crate::{Format, Scalar};
use spvopt_format::{BuiltIn, Decoration, ExecutionMode, FPFastMathMode, Op};

/// The rules for each format under an entry point's execution modes.
pub fn float_defaults(module: &Module<'_>, entry: &EntryPoint) -> [FloatMode; 4] {
    let modes = module.modes(entry);
    let has_explicit_licence = modes.iter().any(|&(mode, _)| mode == ExecutionMode::FPFastMathDefault);
    [Format::Half, Format::BFloat, Format::Single, Format::Double].map(|format| {
        let declares = |wanted| modes.iter().any(|&(mode, operands)| mode == wanted && operands == [format.width()]);
        let is_granted = modes.iter().any(|&(mode, operands)| {
            let (ExecutionMode::FPFastMathDefault, &[ty, flags]) = (mode, operands) else { return false };
            let (Some(ty), Some(flags)) = (module.definition(ty), module.definition(flags)) else { return false };
            ty.operands.first() == Some(&format.width())
                && flags.op == Op::Constant
                && flags.operands.first().is_some_and(|&flags| ignores_special_values(flags))
        });
        let is_implied =
            module.is_shader && !has_explicit_licence && !declares(ExecutionMode::SignedZeroInfNanPreserve);
        FloatMode {
            format,
            rounding: if declares(ExecutionMode::RoundingModeRTZ) {
                Rounding::TowardZero
            } else {
                Rounding::NearestEven
            },
            flushes_denormals: declares(ExecutionMode::DenormFlushToZero),
            ignores_special_values: is_granted || is_implied,
            is_approximate: true,
        }
    })
}

fn ignores_special_values(flags: u32) -> bool {
    use FPFastMathMode as Flags;
    Flags(flags).intersects(Flags::NotNaN | Flags::NotInf | Flags::NSZ | Flags::Fast)
}

pub fn addition(format: Format) -> FloatFunction {
    if format == Format::Double { |a, b, _| Some(a + b) } else { |a, b, _| Some(narrow_sum(a, b)) }
}

pub fn subtraction(format: Format) -> FloatFunction {
    if format == Format::Double { |a, b, _| Some(a - b) } else { |a, b, _| Some(narrow_sum(a, -b)) }
}

pub fn fused_multiply_add(format: Format) -> FloatFunction {
    // The product of two narrow floats is exact in an `f64`.
    if format == Format::Double { |a, b, c| Some(libm::fma(a, b, c)) } else { |a, b, c| Some(narrow_sum(a * b, c)) }
}

impl Lowering<'_> {
    pub(super) fn emit(&mut self, step: Step) {
        let bulk = match step {
            Step::Pure(Pure::Copy { count, .. }) => count / 8,
            Step::Forget { size, .. } => size / 64,
            Step::StandIn(index) => {
                let stand_in = &self.program.stand_ins[index as usize];
                2 * (stand_in.terms.len() + stand_in.results.len()) as u32
            }
            Step::Collective(..) => 8,
            _ => 0,
        };
        let cost = &mut self.program.blocks[self.block as usize].cost;
        *cost = cost.saturating_add(1 + bulk);
        self.program.steps.push(step);
        self.program.lines.push(self.current.line as u32);
    }

    pub(super) fn register(&mut self) -> Register {
        self.program.registers.push(Cell::UNDEFINED);
        self.program.registers.len() as Register - 1
    }

    /// Emits a step that writes one new register.
    pub(super) fn produce(&mut self, step: impl FnOnce(Register) -> Step) -> Register {
        let to = self.register();
        self.emit(step(to));
        to
    }

    fn pure(&mut self, step: impl FnOnce(Register) -> Pure) -> Register {
        self.produce(|to| Step::Pure(step(to)))
    }

    /// Emits steps that run only if a condition holds.
    pub(super) fn guarded(&mut self, condition: Register, body: impl FnOnce(&mut Self)) {
        let guard = self.program.steps.len();
        self.emit(Step::Guard { condition, skipped: 0 });
        body(self);
        self.program.steps[guard] = Step::Guard { condition, skipped: (self.program.steps.len() - guard - 1) as u32 };
    }

    pub(super) fn constant(&mut self, bits: u64) -> Register {
        *self.constants.entry(bits).or_insert_with(|| {
            self.program.registers.push(Cell::new(bits));
            self.program.registers.len() as Register - 1
        })
    }

    pub(super) fn float_constant(&mut self, format: Format, value: f64) -> Register {
        self.constant(format.encode(value))
    }

    pub(super) fn copy(&mut self, to: Register, from: Register, count: u32) {
        if count > 0 {
            self.emit(Step::Pure(Pure::Copy { to, from, count }));
        }
    }

    pub(super) fn assign(&mut self, to: Value, from: Value) -> Result<()> {
        if to.len != from.len {
            return Err(MALFORMED);
        }
        self.copy(to.first, from.first, to.len);
        Ok(())
    }

    pub(super) fn built_in(&mut self, built_in: BuiltIn, component: u8) -> Register {
        self.produce(|to| Step::BuiltIn { to, built_in, component })
    }

    pub(super) fn integer_with(
        &mut self,
        (function, strictness): (IntegerFunction, Strictness),
        [width, result_width]: [u32; 2],
        operands: [Register; 2],
    ) -> Register {
        let (width, result_width) = (width as u8, result_width as u8);
        self.pure(|to| Pure::Integer { to, operands, function, width, result_width, strictness })
    }

    pub(super) fn integer(&mut self, width: u32, operands: [Register; 2], function: IntegerFunction) -> Register {
        self.integer_with((function, Strictness::Plain), [width; 2], operands)
    }

    /// An operation whose second operand is a constant.
    pub(super) fn integer_by(&mut self, width: u32, operand: Register, by: u64, function: IntegerFunction) -> Register {
        let by = self.constant(by);
        self.integer(width, [operand, by], function)
    }

    pub(super) fn field(&mut self, width: u32, operands: [Register; 4], function: FieldFunction) -> Register {
        self.pure(|to| Pure::Field { to, operands, function, width: width as u8 })
    }

    pub(super) fn not(&mut self, condition: Register) -> Register {
        self.integer(1, [condition; 2], |a, _, _| Some(!a))
    }

    pub(super) fn equal(&mut self, a: Register, b: Register) -> Register {
        self.integer(64, [a, b], |a, b, _| Some((a == b).into()))
    }

    pub(super) fn select(&mut self, condition: Register, if_true: Register, if_false: Register) -> Register {
        self.pure(|to| Pure::Select { to, condition, if_true, if_false })
    }

    pub(super) fn note_comparison(&mut self, scalar: Scalar, operands: [Register; 2]) {
        self.program.comparisons.push(Comparison {
            block: self.block,
            line: self.current.line as u32,
            operands,
            scalar,
        });
    }

    pub(super) fn decoration(&self, kind: Decoration) -> Option<u32> {
        self.module.decoration(self.current.result?, kind)
    }

    /// The rules for the current instruction.
    pub(super) fn float_mode(&self, format: Format) -> FloatMode {
        let mut mode = self.float_defaults[format as usize];
        if let Some(flags) = self.decoration(Decoration::FPFastMathMode) {
            mode.ignores_special_values = ignores_special_values(flags);
        }
        let is_basic = matches!(self.current.op, Op::FAdd | Op::FSub | Op::FMul);
        mode.is_approximate = !is_basic || self.decoration(Decoration::NoContraction).is_none();
        mode
    }

    /// An operation on one, two or three operands.
    pub(super) fn float<const N: usize>(
        &mut self,
        format: Format,
        given: [Register; N],
        function: FloatFunction,
    ) -> Register {
        let (mode, operands) = (self.float_mode(format), std::array::from_fn(|index| given[index.min(N - 1)]));
        self.pure(|to| Pure::Float { to, operands, function, mode })
    }

    pub(super) fn add(&mut self, format: Format, a: Register, b: Register) -> Register {
        self.float(format, [a, b], addition(format))
    }

    pub(super) fn subtract(&mut self, format: Format, a: Register, b: Register) -> Register {
        self.float(format, [a, b], subtraction(format))
    }

    pub(super) fn multiply(&mut self, format: Format, a: Register, b: Register) -> Register {
        self.float(format, [a, b], |a, b, _| Some(a * b))
    }

    pub(super) fn divide(&mut self, format: Format, a: Register, b: Register) -> Register {
        self.float(format, [a, b], |a, b, _| Some(a / b))
    }

    pub(super) fn negate(&mut self, format: Format, a: Register) -> Register {
        self.integer(format.width(), [a; 2], |a, _, width| Some(a ^ 1 << (width - 1)))
    }

    pub(super) fn absolute(&mut self, format: Format, a: Register) -> Register {
        self.integer(format.width(), [a; 2], |a, _, width| Some(a & !(1 << (width - 1))))
    }

    pub(super) fn test(&mut self, format: Format, operands: [Register; 2], function: FloatTest) -> Register {
        let mode = self.float_mode(format);
        self.pure(|to| Pure::Test { to, operands, function, mode })
    }

    pub(super) fn convert(&mut self, from: Register, source: Scalar, target: Scalar) -> Register {
        self.convert_with(from, [source, target], None, false)
    }

    pub(super) fn convert_with(
        &mut self,
        from: Register,
        [source, target]: [Scalar; 2],
        rounding: Option<Rounding>,
        saturates: bool,
    ) -> Register {
        let mut mode = match (source, target) {
            (_, Scalar::Float(format)) => self.float_mode(format),
            (Scalar::Float(format), _) => FloatMode { rounding: Rounding::TowardZero, ..self.float_mode(format) },
            _ => self.float_defaults[0],
        };
        if let Some(rounding) = rounding {
            (mode.rounding, mode.is_approximate) = (rounding, false);
        }
        self.pure(|to| Pure::Convert { to, from, source, target, mode, saturates })
    }

    /// Applies an operation to each component. A scalar operand goes with every component of the others.
    pub(super) fn map<const N: usize>(
        &mut self,
        values: [Value; N],
        mut operation: impl FnMut(&mut Self, [Register; N]) -> Register,
    ) -> Result<Registers> {
        let len = values.iter().map(|value| value.len).max().unwrap_or(0);
        if values.iter().any(|value| value.len != len && value.len != 1) {
            return Err(MALFORMED);
        }
        Ok((0..len).map(|index| operation(self, values.map(|value| value.first + index % value.len))).collect())
    }

    pub(super) fn map_float<const N: usize>(&mut self, operands: &[u32], function: FloatFunction) -> Result<Registers> {
        let values = self.values::<N>(operands)?;
        let format = values[0].format()?;
        self.map(values, |this, registers| this.float(format, registers, function))
    }

    /// A componentwise operation on as many floats as there are operands.
    pub(super) fn map_floats(&mut self, operands: &[u32], function: FloatFunction) -> Result<Registers> {
        match operands.len() {
            1 => self.map_float::<1>(operands, function),
            2 => self.map_float::<2>(operands, function),
            _ => self.map_float::<3>(operands, function),
        }
    }

    /// A componentwise operation on one or two integers.
    pub(super) fn map_integers(
        &mut self,
        operands: &[u32],
        operation: (IntegerFunction, Strictness),
    ) -> Result<Registers> {
        let (&[a, b] | &[a @ b]) = operands else { return Err(MALFORMED) };
        let values = [self.value(a)?, self.value(b)?];
        let widths = [values[0].scalar.width(), self.result_scalar()?.width()];
        self.map(values, |this, registers| this.integer_with(operation, widths, registers))
    }

    /// A componentwise operation on three integers.
    pub(super) fn map_triples(&mut self, operands: &[u32], function: FieldFunction) -> Result<Registers> {
        let values = self.values::<3>(operands)?;
        self.map(values, |this, [a, b, c]| this.field(values[0].scalar.width(), [a, b, c, c], function))
    }
}
