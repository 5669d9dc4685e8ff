//! Barriers, group operations and derivatives, in terms of reading another invocation's value and folding them all.

use super::arithmetic::{float_operation, integer_operation};
use super::glsl::{float_function, integer_function};
use super::{Lowering, MALFORMED, NOT_MODELLED, Registers, Value};
use crate::Scalar;
use crate::program::{Collective, IntegerFunction, Pure, Register, Span, Step, Team};
use crate::refusal::Result;
use crate::scalar::mask;
use smallvec::smallvec;
use spvopt_format::{BuiltIn, Glsl, GroupOperation, Op, Scope};

/// What a fold combines values with.
#[derive(Clone, Copy)]
enum Combine {
    Core(Op),
    Extended(Glsl),
}

fn combination(op: Op) -> Option<Combine> {
    use Combine::{Core, Extended};
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupIAdd | Op::GroupIAddNonUniformAMD => Core(Op::IAdd),
        Op::GroupNonUniformFAdd | Op::GroupFAdd | Op::GroupFAddNonUniformAMD => Core(Op::FAdd),
        Op::GroupNonUniformIMul | Op::GroupIMulKHR => Core(Op::IMul),
        Op::GroupNonUniformFMul | Op::GroupFMulKHR => Core(Op::FMul),
        Op::GroupNonUniformSMin | Op::GroupSMin | Op::GroupSMinNonUniformAMD => Extended(Glsl::SMin),
        Op::GroupNonUniformUMin | Op::GroupUMin | Op::GroupUMinNonUniformAMD => Extended(Glsl::UMin),
        Op::GroupNonUniformFMin | Op::GroupFMin | Op::GroupFMinNonUniformAMD => Extended(Glsl::NMin),
        Op::GroupNonUniformSMax | Op::GroupSMax | Op::GroupSMaxNonUniformAMD => Extended(Glsl::SMax),
        Op::GroupNonUniformUMax | Op::GroupUMax | Op::GroupUMaxNonUniformAMD => Extended(Glsl::UMax),
        Op::GroupNonUniformFMax | Op::GroupFMax | Op::GroupFMaxNonUniformAMD => Extended(Glsl::NMax),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Core(Op::BitwiseAnd),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Core(Op::BitwiseOr),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Core(Op::BitwiseXor),
        _ => return None,
    })
}

impl Combine {
    fn identity(self, scalar: Scalar) -> u64 {
        let ones = mask(scalar.width());
        match (self, scalar) {
            (Self::Core(Op::FMul), Scalar::Float(format)) => format.encode(1.0),
            (Self::Extended(Glsl::NMin), Scalar::Float(format)) => format.encode(f64::INFINITY),
            (Self::Extended(Glsl::NMax), Scalar::Float(format)) => format.encode(f64::NEG_INFINITY),
            (Self::Core(Op::IMul), _) => 1,
            (Self::Core(Op::BitwiseAnd) | Self::Extended(Glsl::UMin), _) => ones,
            (Self::Extended(Glsl::SMin), _) => ones >> 1,
            (Self::Extended(Glsl::SMax), _) => ones ^ ones >> 1,
            _ => 0,
        }
    }
}

/// The lane that a shuffle reads, from the reader's own lane and the instruction's operand.
fn source_lane(op: Op) -> Option<IntegerFunction> {
    Some(match op {
        Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformShuffle
        | Op::GroupBroadcast
        | Op::SubgroupReadInvocationKHR => |_, lane, _| Some(lane),
        Op::GroupNonUniformShuffleXor => |own, bits, _| Some(own ^ bits),
        Op::GroupNonUniformShuffleUp => |own, distance, _| own.checked_sub(distance),
        Op::GroupNonUniformShuffleDown => |own, distance, _| own.checked_add(distance),
        Op::GroupNonUniformQuadBroadcast => |own, index, _| (index < 4).then_some(own & !3 | index),
        Op::GroupNonUniformQuadSwap => |own, direction, _| (direction < 3).then(|| own ^ (direction + 1)),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn lane(&mut self, team: Team) -> Register {
        let index =
            if team == Team::Subgroup { BuiltIn::SubgroupLocalInvocationId } else { BuiltIn::LocalInvocationIndex };
        self.built_in(index, 0)
    }

    pub(super) fn read_lane(&mut self, team: Team, value: Register, lane: Register) -> Register {
        self.produce(|to| Step::Collective(team, Collective::Read { to, value, lane }))
    }

    fn fold(&mut self, team: Team, span: Span, combine: Combine, scalar: Scalar, value: Register) -> Result<Register> {
        let step = if let Scalar::Float(format) = scalar {
            let function = match combine {
                Combine::Core(op) => float_operation(op, format),
                Combine::Extended(function) => float_function(function, format),
            };
            Pure::Float {
                to: 0,
                operands: [0, 1, 1],
                function: function.ok_or(MALFORMED)?,
                mode: self.float_mode(format),
            }
        } else {
            let operation = match combine {
                Combine::Core(op) => integer_operation(op),
                Combine::Extended(function) => integer_function(function),
            };
            let ((function, strictness), width) = (operation.ok_or(MALFORMED)?, scalar.width() as u8);
            Pure::Integer { to: 0, operands: [0, 1], function, width, result_width: width, strictness }
        };
        let (identity, combiner) = (self.constant(combine.identity(scalar)), self.program.combiners.len() as u32);
        self.program.combiners.push(step);
        Ok(self.produce(|to| Step::Collective(team, Collective::Fold { to, value, identity, combiner, span })))
    }

    fn first_lane(&mut self, team: Team) -> Result<Register> {
        let lane = self.lane(team);
        self.fold(team, Span::All, Combine::Extended(Glsl::UMin), Scalar::Unsigned(32), lane)
    }

    fn vote(&mut self, team: Team, span: Span, op: Op, condition: Register) -> Result<Registers> {
        Ok(smallvec![self.fold(team, span, Combine::Core(op), Scalar::Bool, condition)?])
    }

    pub(super) fn collective(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let (team, operands) = match (op, operands) {
            (Op::MemoryBarrier, &[_scope, semantics]) => {
                self.acquire(semantics);
                return Ok(Registers::new());
            }
            (Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR, &[condition]) => {
                let combine = if op == Op::GroupNonUniformQuadAllKHR { Op::BitwiseAnd } else { Op::BitwiseOr };
                return self.vote(Team::Subgroup, Span::Cluster(4), combine, self.value(condition)?.single()?);
            }
            (Op::SubgroupBallotKHR | Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR, _)
            | (Op::SubgroupAllKHR | Op::SubgroupAnyKHR | Op::SubgroupAllEqualKHR, _) => (Team::Subgroup, operands),
            (_, &[scope, ref rest @ ..]) => match Scope(self.constant_operand(scope)? as u32) {
                Scope::Subgroup => (Team::Subgroup, rest),
                Scope::Workgroup => (Team::Workgroup, rest),
                _ => return Err(NOT_MODELLED),
            },
            _ => return Err(MALFORMED),
        };
        if let (Some(combine), &[operation, value, ref cluster @ ..]) = (combination(op), operands) {
            let (span, value) = (self.span_of(operation, cluster)?, self.value(value)?);
            return value
                .registers()
                .map(|component| self.fold(team, span, combine, value.scalar, component))
                .collect();
        }
        if let Some(function) = source_lane(op) {
            let ([value, operand], own) = (self.values(operands)?, self.lane(team));
            let lane = self.integer(64, [own, operand.single()?], function);
            return self.map([value], |this, [value]| this.read_lane(team, value, lane));
        }
        self.group_operation(team, op, operands)
    }

    fn span_of(&self, operation: u32, cluster: &[u32]) -> Result<Span> {
        Ok(match (GroupOperation(operation), cluster) {
            (GroupOperation::Reduce, _) => Span::All,
            (GroupOperation::InclusiveScan, _) => Span::Inclusive,
            (GroupOperation::ExclusiveScan, _) => Span::Exclusive,
            (GroupOperation::ClusteredReduce, &[size]) => {
                Span::Cluster(self.constant_operand(size)?.clamp(1, 1024) as u16)
            }
            _ => return Err(NOT_MODELLED),
        })
    }

    fn group_operation(&mut self, team: Team, op: Op, operands: &[u32]) -> Result<Registers> {
        match (op, operands) {
            (Op::ControlBarrier, _) => {
                self.emit(Step::Collective(team, Collective::Barrier));
                Ok(Registers::new())
            }
            (Op::GroupNonUniformElect, _) => {
                let (own, first) = (self.lane(team), self.first_lane(team)?);
                Ok(smallvec![self.equal(own, first)])
            }
            (Op::GroupNonUniformAll | Op::GroupAll | Op::SubgroupAllKHR, &[condition]) => {
                self.vote(team, Span::All, Op::BitwiseAnd, self.value(condition)?.single()?)
            }
            (Op::GroupNonUniformAny | Op::GroupAny | Op::SubgroupAnyKHR, &[condition]) => {
                self.vote(team, Span::All, Op::BitwiseOr, self.value(condition)?.single()?)
            }
            (Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR, &[value]) => {
                let (value, first, mut all_equal) = (self.value(value)?, self.first_lane(team)?, self.constant(1));
                for own in value.registers() {
                    let other = self.read_lane(team, own, first);
                    let is_equal = match value.scalar {
                        Scalar::Float(format) => self.test(format, [own, other], |a, b| a == b),
                        _ => self.equal(own, other),
                    };
                    all_equal = self.integer(1, [all_equal, is_equal], |a, b, _| Some(a & b));
                }
                self.vote(team, Span::All, Op::BitwiseAnd, all_equal)
            }
            (Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR, &[value]) => {
                let first = self.first_lane(team)?;
                self.map([self.value(value)?], |this, [value]| this.read_lane(team, value, first))
            }
            (Op::GroupNonUniformRotateKHR, &[value, distance, ref cluster @ ..]) => {
                let size =
                    cluster.first().map_or(Ok(self.program.subgroup_size.into()), |&id| self.constant_operand(id))?;
                let operands =
                    [self.lane(team), self.value(distance)?.single()?, self.constant(size), self.constant(size)];
                let lane = self.field(64, operands, |[own, distance, size, _], _| {
                    Some(own - own.checked_rem(size)? + own.wrapping_add(distance) % size)
                });
                self.map([self.value(value)?], |this, [value]| this.read_lane(team, value, lane))
            }
            (Op::GroupNonUniformBallot | Op::SubgroupBallotKHR, &[condition]) => {
                let operands = [self.value(condition)?.single()?, self.lane(team)];
                let bit = self.integer(64, operands, |condition, lane, _| condition.checked_shl(lane as u32));
                let bits = self.fold(team, Span::All, Combine::Core(Op::BitwiseOr), Scalar::Unsigned(64), bit)?;
                let zero = self.constant(0);
                Ok(self.repack(&[bits, zero], 64, 32))
            }
            _ => Ok(smallvec![self.inspect_ballot(op, operands)?]),
        }
    }

    /// The bits of a ballot that stand for invocations.
    fn ballot_bits(&mut self, ballot: u32) -> Result<Register> {
        let words: Registers =
            self.value(ballot)?.registers().take(self.program.subgroup_size.div_ceil(32) as usize).collect();
        let bits = *self.repack(&words, 32, 64).first().ok_or(MALFORMED)?;
        Ok(self.integer_by(64, bits, mask(self.program.subgroup_size), |bits, lanes, _| Some(bits & lanes)))
    }

    fn inspect_ballot(&mut self, op: Op, operands: &[u32]) -> Result<Register> {
        let own = self.lane(Team::Subgroup);
        let bit: IntegerFunction = |bits, lane, _| (lane < 64).then(|| bits >> lane & 1);
        let (ballot, lane, function): (u32, Register, IntegerFunction) = match (op, operands) {
            (Op::GroupNonUniformInverseBallot, &[ballot]) => (ballot, own, bit),
            (Op::GroupNonUniformBallotBitExtract, &[ballot, index]) => (ballot, self.value(index)?.single()?, bit),
            (Op::GroupNonUniformBallotFindLSB, &[ballot]) => {
                (ballot, own, |bits, _, _| (bits != 0).then(|| bits.trailing_zeros().into()))
            }
            (Op::GroupNonUniformBallotFindMSB, &[ballot]) => {
                (ballot, own, |bits, _, _| bits.checked_ilog2().map(u64::from))
            }
            (Op::GroupNonUniformBallotBitCount, &[operation, ballot]) => (
                ballot,
                own,
                match self.span_of(operation, &[])? {
                    Span::Inclusive => |bits, own, _| Some((bits << (63 - own)).count_ones().into()),
                    Span::Exclusive => |bits, own, _| Some((bits << (63 - own) << 1).count_ones().into()),
                    _ => |bits, _, _| Some(bits.count_ones().into()),
                },
            ),
            _ => return Err(NOT_MODELLED),
        };
        let bits = self.ballot_bits(ballot)?;
        Ok(self.integer(64, [bits, lane], function))
    }

    /// A derivative is undefined if a neighbour in the quad does not reach it too.
    pub(super) fn derivative(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let [value]: [Value; 1] = self.values(operands)?;
        self.derivative_of(op, value)
    }

    pub(super) fn derivative_of(&mut self, op: Op, value: Value) -> Result<Registers> {
        const X: u64 = 1;
        const Y: u64 = 2;
        self.zero_if_quad_is_whole();
        let (format, mut own) = (value.format()?, self.lane(Team::Subgroup));
        if matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse) {
            own = self.integer_by(64, own, X | Y, |own, quad, _| Some(own & !quad));
        }
        let along = |this: &mut Self, axis, value| {
            let before = this.integer_by(64, own, axis, |own, axis, _| Some(own & !axis));
            let after = this.integer_by(64, own, axis, |own, axis, _| Some(own | axis));
            let [before, after] = [before, after].map(|lane| this.read_lane(Team::Subgroup, value, lane));
            this.subtract(format, after, before)
        };
        self.map([value], |this, [value]| match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => along(this, X, value),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => along(this, Y, value),
            _ => {
                let slopes = [along(this, X, value), along(this, Y, value)];
                this.float(format, slopes, |x, y, _| Some(x.abs() + y.abs()))
            }
        })
    }
}
