//! How many times a loop can run, found by running its exit tests or in closed form.
//!
//! Run, the tests and the counters behind them are evaluated as the machine would, so the count follows each
//! opcode's signedness and width, wrap-around, and counters that shift or multiply.

use super::{ExitTest, Loop};
use crate::{Block, Body, Cap, Query, Type, Value, integer};
use smallvec::SmallVec;
use spvopt_format::Op;

/// An exit test that every iteration passes, and that is known to leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TripCount {
    /// The block that ends with the test.
    pub test: Block,
    /// The test's target that leads to the next iteration, and the one that leads out.
    pub stay: Block,
    pub leave: Block,
    /// How many times the test stays before it leaves. Other exits may end the loop sooner.
    pub stays: u64,
    /// If not, the test may also leave sooner.
    pub is_exact: bool,
}

impl TripCount {
    fn at(test: ExitTest, stays: u64, is_exact: bool) -> Self {
        Self { test: test.block, stay: test.stay, leave: test.leave, stays, is_exact }
    }
}

/// Why running a loop's tests gave no count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncounted {
    /// No test depends on constants and counters alone, or those that do never leave.
    Unknown,
    /// A test ran, and had not left by the limit.
    PastLimit,
}

impl Loop {
    /// The test that ends the loop first, if running the tests shows that to happen within `limit` iterations.
    pub fn trip_count(&self, body: Body<'_>, mut limit: u32) -> Result<TripCount, Uncounted> {
        let mut soonest = Err(Uncounted::Unknown);
        for test in self.exit_tests(body) {
            let Some(program) = Program::of(body, self, test.condition) else { continue };
            match program.count((!test.stays_on).into(), limit) {
                Ok(stays) => {
                    soonest = Ok(TripCount::at(test, stays.into(), true));
                    let Some(fewer) = stays.checked_sub(1) else { break };
                    limit = fewer;
                }
                Err(Uncounted::PastLimit) => soonest = soonest.or(Err(Uncounted::PastLimit)),
                Err(Uncounted::Unknown) => {}
            }
        }
        soonest
    }

    /// The least count, exact or not, among the tests that compare an affine counter with a bound.
    pub fn closed_trip_count(&self, body: Body<'_>) -> Option<TripCount> {
        let count = |test: ExitTest| {
            let (stays, is_exact) = test.comparison(body, self)?.duration(body)?;
            Some(TripCount::at(test, stays, is_exact))
        };
        self.exit_tests(body).into_iter().filter_map(count).min_by_key(|trips| trips.stays)
    }
}

/// One instruction, reading and writing numbered registers.
struct Step {
    op: Op,
    operands: SmallVec<[usize; 3]>,
    operand_width: u32,
    result: usize,
    result_width: u32,
}

/// The part of a loop that one condition depends on.
#[derive(Default)]
struct Program {
    /// Constants, counters and results; `None` is an undefined result.
    registers: SmallVec<[Option<u64>; 8]>,
    /// The register of each value. They are few, so searching is quicker than hashing.
    numbers: SmallVec<[(Value, usize); 8]>,
    steps: SmallVec<[Step; 4]>,
    /// Each header phi's register, and the value that it takes from the latch.
    counters: SmallVec<[(usize, Value); 2]>,
    condition: usize,
}

impl Program {
    fn of(body: Body<'_>, of_loop: &Loop, condition: Value) -> Option<Self> {
        let mut program = Self::default();
        program.condition = program.add(body, of_loop, condition, 0)?;
        let mut next = 0;
        while let Some(&(_, update)) = program.counters.get(next) {
            program.add(body, of_loop, update, 0)?;
            next += 1;
        }
        Some(program)
    }

    fn number(&self, value: Value) -> Option<usize> {
        self.numbers.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
    }

    /// The register that holds a value. The recursion is bounded by [`Cap::EXPRESSION`].
    fn add(&mut self, body: Body<'_>, of_loop: &Loop, value: Value, depth: usize) -> Option<usize> {
        let inst = body.inst(value);
        if let Some(register) = self.number(inst.value()) {
            return Some(register);
        }
        let result_width =
            width(body, value).filter(|_| Cap::EXPRESSION.admits(depth.max(self.registers.len()) + 1, &body))?;
        let mut initial = body.scalar(value);
        if inst.op() == Op::Phi && inst.block() == Some(of_loop.header) {
            initial = Some(body.scalar(of_loop.initial_value(body, value)?)?);
            self.counters.push((self.registers.len(), body.phi_input(value, of_loop.latch)?));
        } else if let (Op::Phi, &[only]) = (inst.op(), inst.args()) {
            let register = self.add(body, of_loop, only, depth + 1)?;
            self.numbers.push((inst.value(), register));
            return Some(register);
        } else if initial.is_none() {
            let is_exact =
                body.marks(value).difference(crate::Marks::RELAXED_PRECISION).is_empty() || inst.op() == Op::IAdd;
            let operand_width = width(body, *inst.args().first().filter(|_| inst.op() != Op::Phi && is_exact)?)?;
            let mut operands = SmallVec::new();
            for &arg in inst.args() {
                operands.push(self.add(body, of_loop, arg, depth + 1)?);
            }
            self.steps.push(Step {
                op: inst.op(),
                operands,
                operand_width,
                result: self.registers.len(),
                result_width,
            });
        }
        self.numbers.push((inst.value(), self.registers.len()));
        self.registers.push(initial);
        Some(self.registers.len() - 1)
    }

    /// The number of iterations before the condition first equals `leaves_on`.
    fn count(mut self, leaves_on: u64, limit: u32) -> Result<u32, Uncounted> {
        let updates: SmallVec<[(usize, usize); 2]> =
            self.counters.iter().filter_map(|&(counter, update)| Some((counter, self.number(update)?))).collect();
        let (registers, steps) = (self.registers.as_mut_slice(), self.steps.as_slice());
        let mut next = SmallVec::<[Option<u64>; 4]>::new();
        for iteration in 0..=limit {
            for step in steps {
                registers[step.result] = step.run(registers);
            }
            if registers[self.condition].ok_or(Uncounted::Unknown)? == leaves_on {
                return Ok(iteration);
            }
            next.clear();
            next.extend(updates.iter().map(|&(_, update)| registers[update]));
            if updates.iter().zip(&next).all(|(&(counter, _), &value)| registers[counter] == value) {
                return Err(Uncounted::Unknown);
            }
            updates.iter().zip(&next).for_each(|(&(counter, _), &value)| registers[counter] = value);
        }
        Err(Uncounted::PastLimit)
    }
}

impl Step {
    fn run(&self, registers: &[Option<u64>]) -> Option<u64> {
        let bits = match (self.op, self.operands.as_slice()) {
            (Op::Bitcast | Op::CopyObject, &[source]) => registers[source],
            (op, &[operand]) => integer::unary(op, registers[operand]?, self.operand_width),
            (op, &[left, right]) => integer::binary(op, registers[left]?, registers[right]?, self.operand_width),
            (Op::Select, &[condition, if_true, if_false]) => {
                registers[if registers[condition]? != 0 { if_true } else { if_false }]
            }
            _ => None,
        };
        Some(integer::truncate(bits?, self.result_width))
    }
}

/// The width of a scalar integer or Boolean.
fn width(body: Body<'_>, value: Value) -> Option<u32> {
    match body.value_type(value) {
        Type::Int { width: width @ ..=64, .. } => Some(width),
        Type::Bool => Some(1),
        _ => None,
    }
}
