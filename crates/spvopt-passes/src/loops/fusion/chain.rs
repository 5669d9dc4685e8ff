//! Finding the loops that can be fused. Each is compared once with what those before it have become.

use super::congruence::twin_counters;
use crate::loops::{Context, comparable_accesses};
use crate::refusal::{Planned, Refusal, require};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::{
    COMPARED_ACCESSES, ExitTest, IndexedAccess, Iterations, Loop, LoopMemory, LoopNest, Memory, Pressure, Relation,
    needs_register,
};
use spvopt_ir::{Block, Body, Header, MAX_NESTING, Query, Value};
use std::cell::OnceCell;

const IN_THE_WAY: Refusal = Refusal::Because("the code before the next loop cannot be moved away");

/// Loops with one exit each, and only straight code between them.
pub struct Chain {
    pub first: Member,
    pub followers: Vec<Follower>,
}

pub struct Member {
    pub of_loop: Loop,
    pub test: ExitTest,
    pub control: LoopControl,
}

pub struct Follower {
    pub member: Member,
    /// Its blocks up to its test, whose code goes before the test of the loops before it.
    /// There are none if all test at the bottom.
    pub head: Vec<Block>,
    /// Phis of the first header and of its own that are always equal.
    pub twins: Vec<(Value, Value)>,
    /// The code before it that goes before the first loop.
    pub rising: Vec<Value>,
    /// Its debug instructions about values that it no longer follows.
    pub outdated: Vec<Value>,
}

impl Chain {
    pub fn last(&self) -> &Member {
        self.followers.last().map_or(&self.first, |follower| &follower.member)
    }
}

pub struct Planner<'a> {
    body: Body<'a>,
    nest: &'a LoopNest,
    memory: LoopMemory,
    pressure: Pressure,
    registers: u32,
    inputs: OnceCell<FxHashMap<Block, FxHashSet<Value>>>,
}

/// The loops of a chain as one.
#[derive(Default)]
struct Whole<'a> {
    /// The most values that are live in it. It keeps its inputs and its phis from one iteration to the next.
    peak: u32,
    inputs: FxHashSet<Value>,
    phis: u32,
    /// Its different accesses, each with whether it comes after the test.
    accesses: Vec<(IndexedAccess<'a>, bool)>,
    /// The code between the loops that goes before it, and the different accesses of the rest.
    risen: FxHashSet<Value>,
    staying: Vec<IndexedAccess<'a>>,
}

impl<'a> Planner<'a> {
    pub fn new(body: Body<'a>, nest: &'a LoopNest, context: &Context, registers: u32) -> Self {
        let memory = LoopMemory::new(body, nest, &Memory::new(body, &context.memory), &context.quiet);
        Self { body, nest, memory, pressure: Pressure::new(body, nest), registers, inputs: OnceCell::new() }
    }

    /// The longest chain that starts with a loop.
    pub fn chain_from(&self, header: Block) -> Planned<Chain> {
        let of_loop = self.nest.at(&self.body, header).ok_or(Refusal::IRREGULAR_LOOP)?;
        self.next_loop(&of_loop)?;
        let first = self.member(of_loop, "it has several exits, or none")?;
        let (mut chain, mut whole) = (Chain { first, followers: Vec::new() }, Whole::default());
        loop {
            match self.follower(&chain, &mut whole) {
                Ok(follower) => chain.followers.push(follower),
                Err(refusal) if chain.followers.is_empty() => return Err(refusal),
                Err(_) => return Ok(chain),
            }
        }
    }

    /// The blocks after a loop that lead straight to another, and that one's header.
    fn next_loop(&self, of_loop: &Loop) -> Planned<(Vec<Block>, Block)> {
        const ALONE: Refusal = Refusal::Because("no loop follows it directly");
        let (body, mut between, mut next) = (self.body, Vec::new(), of_loop.merge);
        loop {
            let entries = body.predecessors(next).len() - usize::from(body.is_loop_header(next));
            let is_foreign = |owner| owner != of_loop.header && owner != next;
            require(entries == 1 || next != of_loop.merge, "it has several exits, or none")?;
            require(
                entries == 1 && !body.merge_of(next).into_iter().chain(body.continue_of(next)).any(is_foreign),
                ALONE,
            )?;
            match (body.header(next), body.terminator(next).op(), body.successors(next)) {
                (Some(header), ..) if header.is_loop() => return Ok((between, next)),
                (None, Op::Branch, &[target]) => between.push(std::mem::replace(&mut next, target)),
                _ => return Err(ALONE),
            }
        }
    }

    fn member(&self, of_loop: Loop, without_one_exit: &'static str) -> Planned<Member> {
        let test = of_loop.only_exit(self.body).ok_or(without_one_exit)?;
        let control = self.body.header(of_loop.header).map_or(LoopControl::None, Header::loop_control);
        // What either promises about dependences may not hold for both, and is dropped.
        let understood = LoopControl::Unroll
            | LoopControl::DontUnroll
            | LoopControl::DependencyInfinite
            | LoopControl::DependencyLength;
        require(understood.contains(control), "one of the two has a loop control that would no longer be true")?;
        Ok(Member { of_loop, test, control })
    }

    /// Adds the next loop to the `whole` of a chain. What costs nothing to ask comes first.
    fn follower<'s>(&'s self, chain: &Chain, whole: &mut Whole<'s>) -> Planned<Follower> {
        let (body, first, last) = (self.body, &chain.first, chain.last());
        let (between, header) = self.next_loop(&last.of_loop)?;
        let of_loop = self.nest.at(&body, header).ok_or(Refusal::IRREGULAR_LOOP)?;
        let next = self.member(of_loop, "the next loop has several exits, or none")?;
        require(self.nest.deepest(header) < MAX_NESTING, Refusal::TOO_DEEP)?;
        let twins = twin_counters(body, [&first.of_loop, &next.of_loop], [first.test, next.test])
            .ok_or("the next loop has another start, test or step")?;
        let is_at_bottom = |member: &Member| member.test.block == member.of_loop.latch;
        let is_all_at_bottom = chain.followers.last().map_or(is_at_bottom(first), |last| last.head.is_empty());
        let head = match is_all_at_bottom && is_at_bottom(&next) {
            true => Vec::new(),
            false => {
                next.of_loop.straight_head(body, next.test.block).ok_or("the next loop branches before its test")?
            }
        };

        self.admit(self.pressure.of(first.of_loop.header).max(self.pressure.of(header)))?;
        if chain.followers.is_empty() {
            self.add_values(whole, first, &[])?;
            whole.add_accesses(self.accesses(first)?)?;
        }
        self.add_values(whole, &next, &twins)?;
        let is_reversed = |(earlier, is_past_test): &(IndexedAccess<'_>, bool), later: &IndexedAccess<'_>| {
            let directions = earlier.dependence(later, body).directions;
            directions.contains(Relation::GREATER)
                || directions.contains(Relation::EQUAL) && *is_past_test && head.contains(&later.access.block)
        };
        let mut later = Vec::new();
        for (access, is_past_test) in self.accesses(&next)? {
            let reverses = whole.accesses.iter().any(|earlier| is_reversed(earlier, &access));
            require(!reverses, "that could reverse a dependence through memory")?;
            later.push((access, is_past_test));
        }

        let rising = self.sort_between(whole, chain, &between)?;
        let is_overtaken = |staying| later.iter().any(|(later, _)| later.dependence(staying, body).exists());
        require(!whole.staying.iter().any(is_overtaken), IN_THE_WAY)?;
        require(self.inputs(header).all(|input| self.is_early(whole, first, input)), "the next loop uses its results")?;
        whole.add_accesses(later)?;

        let is_too_late = |&arg: &Value| !self.is_early(whole, first, arg) && !next.of_loop.defines(&body, arg);
        let code = next.of_loop.blocks().iter().flat_map(|&block| body.insts(block));
        let outdated = code.filter(|inst| inst.args().iter().any(is_too_late)).map(|inst| inst.value()).collect();
        Ok(Follower { member: next, head, twins, rising, outdated })
    }

    fn admit(&self, live: u32) -> Planned<()> {
        require(live <= self.registers, Refusal::Pressure { live, registers: self.registers })
    }

    /// While either part runs, the other keeps its phis and its inputs, apart from those that they share.
    fn add_values(&self, whole: &mut Whole<'_>, member: &Member, twins: &[(Value, Value)]) -> Planned<()> {
        let (header, before) = (member.of_loop.header, whole.inputs.len() as u32);
        let inputs: Vec<Value> = self.inputs(header).filter(|&input| needs_register(self.body, input)).collect();
        whole.inputs.extend(&inputs);
        let (all_inputs, phis) = (whole.inputs.len() as u32, self.body.phis(header).count() as u32);
        let new_phis = self.body.phis(header).filter(|phi| twins.iter().all(|it| it.1 != phi.value())).count() as u32;
        let in_others = whole.peak + all_inputs - before + new_phis;
        let in_member = self.pressure.of(header) + all_inputs - inputs.len() as u32 + whole.phis + new_phis - phis;
        (whole.peak, whole.phis) = (in_others.max(in_member), whole.phis + new_phis);
        self.admit(whole.peak)
    }

    /// The local values from outside that a loop uses. It must be within the registers, which bounds their number.
    fn inputs(&self, header: Block) -> impl Iterator<Item = Value> {
        let (body, nest) = (self.body, self.nest);
        let all = self.inputs.get_or_init(|| {
            let mut all = FxHashMap::<Block, FxHashSet<Value>>::default();
            let admitted = nest.headers().iter().rev().filter(|&&header| self.pressure.of(header) <= self.registers);
            for of_loop in admitted.filter_map(|&header| nest.at(&body, header)) {
                let code = of_loop.own_blocks().flat_map(|block| body.insts(block));
                let own = code.filter(|inst| !body.is_debug_info(inst.value())).flat_map(|inst| inst.args());
                let used = own.chain(of_loop.inner_loops().filter_map(|inner| all.get(&inner)).flatten());
                let is_input = |&value: &Value| {
                    body.inst(value).block().map_or_else(|| needs_register(body, value), |home| !of_loop.contains(home))
                };
                let inputs = used.map(|&value| body.resolve(value)).filter(is_input).collect();
                all.insert(of_loop.header, inputs);
            }
            all
        });
        all.get(&header).into_iter().flatten().copied()
    }

    /// A loop's accesses, each with whether it comes after the test.
    fn accesses<'s: 'm, 'm>(
        &'s self,
        member: &'m Member,
    ) -> Planned<impl Iterator<Item = (IndexedAccess<'s>, bool)> + use<'s, 'm>> {
        let Member { of_loop, test, .. } = member;
        let iterations = Iterations::of(self.body, self.nest, of_loop);
        let accesses = comparable_accesses(&self.memory, of_loop)?.iter();
        Ok(accesses.map(move |access| (iterations.index(access), of_loop.is_past(test.block, access.block))))
    }

    /// Whether a value will be there before the first loop.
    fn is_early(&self, whole: &Whole<'_>, first: &Member, value: Value) -> bool {
        let inst = self.body.inst(value);
        let position = inst.block().and_then(|home| self.body.order().position(home));
        position.is_none_or(|position| position < first.of_loop.span().start) || whole.risen.contains(&inst.value())
    }

    /// Divides the code after a chain into what can go before it, which is returned, and what must stay behind.
    fn sort_between<'s>(&'s self, whole: &mut Whole<'s>, chain: &Chain, between: &[Block]) -> Planned<Vec<Value>> {
        let (body, mut rising) = (self.body, Vec::new());
        let iterations = Iterations::of(body, self.nest, &chain.last().of_loop);
        for &block in between {
            let position = body.order().position(block).ok_or(IN_THE_WAY)?;
            let mut accesses = self.memory.accesses(position..position + 1).or(Err(IN_THE_WAY))?.iter().peekable();
            for inst in body.insts(block).filter(|inst| inst.op() != Op::Branch) {
                let own = std::iter::from_fn(|| accesses.next_if(|access| access.instruction == inst.value()));
                let own: Vec<IndexedAccess<'_>> = own.map(|access| iterations.index(access)).collect();
                let is_held_back = |access: &IndexedAccess<'_>| {
                    let mut passed = whole.accesses.iter().map(|(other, _)| other).chain(&whole.staying);
                    passed.any(|other| access.dependence(other, body).exists())
                };
                let can_rise = inst.op() != Op::Phi
                    && !body.is_debug_info(inst.value())
                    && inst.args().iter().all(|&arg| self.is_early(whole, &chain.first, arg))
                    && !own.iter().any(is_held_back);
                if can_rise {
                    whole.risen.insert(inst.value());
                    rising.push(inst.value());
                } else {
                    whole.add_staying(own)?;
                }
            }
        }
        Ok(rising)
    }
}

impl<'a> Whole<'a> {
    fn add_accesses(&mut self, accesses: impl IntoIterator<Item = (IndexedAccess<'a>, bool)>) -> Planned<()> {
        for (access, is_past_test) in accesses {
            match self.accesses.iter_mut().find(|(known, _)| known.is_like(&access)) {
                Some((_, is_any_past_test)) => *is_any_past_test |= is_past_test,
                None => self.accesses.push((access, is_past_test)),
            }
        }
        // There is room for two loops that each come up to the cap.
        require(self.accesses.len() <= 2 * COMPARED_ACCESSES.most, COMPARED_ACCESSES)
    }

    fn add_staying(&mut self, accesses: Vec<IndexedAccess<'a>>) -> Planned<()> {
        for access in accesses {
            if !self.staying.iter().any(|known| known.is_like(&access)) {
                self.staying.push(access);
            }
        }
        require(self.staying.len() <= COMPARED_ACCESSES.most, COMPARED_ACCESSES)
    }
}
