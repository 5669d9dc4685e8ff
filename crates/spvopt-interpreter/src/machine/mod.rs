//! Runs a [`Program`], one workgroup at a time.
//!
//! Each invocation runs alone until it ends or reaches a step that needs others. When all of a subgroup have stopped,
//! the ones that are furthest behind take their step together and go on. So invocations meet again at merge blocks,
//! continue targets and returns, as maximal reconvergence requires.

mod built_in;
mod invocation;
mod lanes;
mod order;
mod private;
mod pure;
mod rendezvous;
mod shared;
mod stand_in;
mod trace;

use crate::inputs::Inputs;
use crate::program::{Block, Program, Step, Team};
use crate::scalar::Cell;
use crate::stop::{Cause, Stop};
pub use built_in::is_computed;
use invocation::{CALL, Invocation, State};
pub use lanes::{Breaches, LaneRule};
use private::Private;
pub use pure::{Floats, evaluate};
use rustc_hash::FxHashMap;
pub use shared::Shared;
use std::ops::Range;
pub use trace::{Influence, Trace};

const MAX_PRIVATE_BYTES: usize = 768 << 20;
/// The fuel that it takes to give an invocation a turn.
const TURN_COST: u64 = 8;
/// Invocations are numbered from the count of turns, and this leaves their numbers room.
const MAX_TURNS: u32 = u32::MAX / 16;
/// Only the innermost loops are blamed for a run that is too long.
const MAX_OPEN_LOOPS: usize = 4;

#[derive(Clone, Debug)]
pub struct Dispatch {
    /// No count is zero.
    pub count: [u32; 3],
    /// The workgroups that are run, by their linear index.
    pub workgroups: Range<u64>,
    /// A bit for each fragment of the quad that the primitive does not cover, and that is a helper from the start.
    pub helpers: u8,
}

impl Dispatch {
    pub fn whole(count: [u32; 3]) -> Self {
        Self { count, workgroups: 0..count.map(u64::from).into_iter().fold(1, u64::saturating_mul), helpers: 0 }
    }

    fn is_helper(&self, index: usize) -> bool {
        self.helpers.checked_shr(index as u32).is_some_and(|rest| rest & 1 == 1)
    }
}

#[derive(Clone, Debug)]
pub struct Conditions {
    pub dispatch: Dispatch,
    pub fuel: u64,
    /// Of one loop, each time that it is entered.
    pub max_iterations: u32,
    pub floats: Floats,
    pub survives_races: bool,
    /// Gives invocations their turns last first.
    pub is_reversed: bool,
    /// Makes the lanes of a subgroup wait for each other at every iteration and merge block, as a device does.
    pub is_lockstep: bool,
    /// Gives each lane flat inputs of its own, as when a subgroup holds several primitives or instances.
    pub has_many_primitives: bool,
}

impl Conditions {
    /// Exact floats, and invocations in order.
    pub fn plain(dispatch: Dispatch, fuel: u64) -> Self {
        let (floats, survives_races, is_reversed, is_lockstep, has_many_primitives) = Default::default();
        Self {
            dispatch,
            fuel,
            max_iterations: u32::MAX,
            floats,
            survives_races,
            is_reversed,
            is_lockstep,
            has_many_primitives,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    pub stop: Option<Stop>,
    pub steps: u64,
    pub turns: u32,
    /// The first instruction that a stand-in took the place of.
    pub stand_in_line: Option<u32>,
    pub breaches: Breaches,
    /// The first and the last instruction that made an undefined float from defined operands.
    pub first_undefined: Option<u32>,
    pub last_undefined: Option<u32>,
    /// How many blocks had been entered by the first of those.
    pub blocks_before_undefined: Option<usize>,
}

/// A program, with the storage that its runs reuse.
#[derive(Default)]
pub struct Machine {
    pub program: Program,
    /// Which blocks the last run entered.
    pub reached: Vec<bool>,
    /// The bytes of registers and variables that runs have needed.
    pub allocated: usize,
    spare: Vec<Private>,
    /// The steps that begin the loops which the last run was in when it stopped.
    open_loops: Vec<u32>,
}

/// What all invocations of a run share.
struct Run<'a, 't> {
    program: &'a Program,
    conditions: &'a Conditions,
    inputs: &'a mut Inputs,
    shared: &'a mut Shared,
    reached: &'a mut [bool],
    spare: &'a mut Vec<Private>,
    allocated: &'a mut usize,
    trace: Option<&'a mut Trace<'t>>,
    workgroup: u64,
    /// The descriptor that the first lane chose, for each instance of an access in this workgroup.
    descriptors: FxHashMap<u64, u64>,
    /// Where some lanes last met while others were waiting further on.
    holdup: Option<u32>,
    report: Report,
}

impl Machine {
    pub fn new(program: Program) -> Self {
        Self { reached: vec![false; program.blocks.len()], program, ..Self::default() }
    }

    pub fn invocations(&self) -> u32 {
        self.program.workgroup_size.iter().product()
    }

    /// The registers of an invocation of the last run, as it left them.
    pub fn registers(&self, choice: u64) -> &[Cell] {
        let index = choice.checked_rem(self.spare.len() as u64);
        index.map_or(&self.program.registers, |index| &self.spare[index as usize].registers)
    }

    /// The lines of the branches that could have ended the loops which the last run stopped in.
    pub fn loop_tests(&self) -> Vec<u32> {
        let Program { steps, blocks, .. } = &self.program;
        let mut tests = Vec::new();
        for &start in &self.open_loops {
            let is_own_end = |step: &Step| matches!(*step, Step::LeaveLoop(header) if (start.saturating_sub(1)..=start).contains(&blocks[header as usize].start));
            let Some(length) = steps[start as usize..].iter().position(is_own_end) else { continue };
            let leaves = |block: &&Block| {
                block.successors.iter().any(|&next| blocks[next as usize].start == start + length as u32)
            };
            // A `break` is a block of its own, so the test is in the one before.
            let exits: Vec<_> = blocks.iter().filter(leaves).map(|block| block.start).collect();
            let tests_exit = |block: &&Block| {
                block.successors.len() > 1
                    && (leaves(block)
                        || block.successors.iter().any(|&next| exits.contains(&blocks[next as usize].start)))
            };
            tests.extend(blocks.iter().filter(tests_exit).map(|block| block.last_line));
        }
        tests
    }

    pub fn run(
        &mut self,
        conditions: &Conditions,
        inputs: &mut Inputs,
        shared: &mut Shared,
        trace: Option<&mut Trace<'_>>,
    ) -> Report {
        shared.clear();
        shared.survives_races = conditions.survives_races;
        self.reached.fill(false);
        let mut invocations: Vec<_> = (0..self.invocations()).map(|_| Invocation::new()).collect();
        let Self { program, reached, spare, allocated, .. } = self;
        let mut run = Run {
            program,
            conditions,
            inputs,
            shared,
            reached,
            spare,
            allocated,
            trace,
            workgroup: 0,
            descriptors: FxHashMap::default(),
            holdup: None,
            report: Report::default(),
        };
        let stop =
            conditions.dispatch.workgroups.clone().try_for_each(|workgroup| run.workgroup(workgroup, &mut invocations));
        if let (Err(Stop { cause: Cause::Fuel, .. }), Some(line)) = (stop, run.holdup) {
            run.report.breaches.note(LaneRule::WaitsEnd, line);
        }
        let report = Report { stop: stop.err(), turns: run.shared.order.now(), ..run.report };
        let paths = invocations.iter().map(|invocation| &invocation.path);
        let deepest = paths.max_by_key(|path| path.len()).filter(|_| stop.is_err()).into_iter().flatten();
        let loops = deepest.rev().filter(|&&(_, iteration)| iteration != CALL);
        self.open_loops = loops.map(|&(step, _)| step).take(MAX_OPEN_LOOPS).collect();
        let stopped = invocations.into_iter().map(|invocation| invocation.private);
        self.spare.extend(stopped.filter(|private| !private.registers.is_empty()));
        report
    }
}

impl Run<'_, '_> {
    #[inline]
    fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.report.steps = self.report.steps.saturating_add(steps);
        if self.report.steps > self.conditions.fuel { Err(Stop::new(Cause::Fuel, "no fuel")) } else { Ok(()) }
    }

    #[cold]
    fn note_undefined(&mut self, line: u32) {
        if self.report.last_undefined.replace(line).is_none() {
            self.report.first_undefined = Some(line);
            self.report.blocks_before_undefined = Some(self.reached.iter().filter(|&&reached| reached).count());
        }
    }

    fn workgroup(&mut self, workgroup: u64, invocations: &mut [Invocation]) -> Result<(), Stop> {
        self.workgroup = workgroup;
        self.shared.begin_workgroup();
        self.descriptors.clear();
        // Each invocation takes a turn, so numbers that start from the turn count are not yet in use.
        self.shared.order.workgroup_start = self.shared.order.now();
        invocations.iter_mut().for_each(|invocation| invocation.state = State::New);
        let lanes = self.program.subgroup_size as usize;
        let (subgroups, mut members) = (invocations.len().div_ceil(lanes), Vec::new());
        loop {
            for subgroup in 0..subgroups {
                let first = lanes * if self.conditions.is_reversed { subgroups - 1 - subgroup } else { subgroup };
                let end = invocations.len().min(first + lanes);
                self.subgroup(first, &mut invocations[first..end], &mut members)?;
            }
            if !self.rendezvous(Team::Workgroup, 0, invocations, &mut members)? {
                return Ok(());
            }
        }
    }

    fn subgroup(&mut self, first: usize, lanes: &mut [Invocation], members: &mut Vec<usize>) -> Result<(), Stop> {
        let start = self.shared.order.workgroup_start + first as u32;
        self.shared.order.subgroup = start..start + lanes.len() as u32;
        self.shared.order.subgroup_barrier = 0;
        loop {
            for lane in 0..lanes.len() {
                let lane = if self.conditions.is_reversed { lanes.len() - 1 - lane } else { lane };
                self.turn(first + lane, &mut lanes[lane])?;
            }
            if !self.rendezvous(Team::Subgroup, first, lanes, members)? {
                return Ok(());
            }
        }
    }

    fn turn(&mut self, index: usize, invocation: &mut Invocation) -> Result<(), Stop> {
        match invocation.state {
            State::New => {
                *invocation = Invocation {
                    private: self.private()?,
                    path: std::mem::take(&mut invocation.path),
                    is_discarded: self.conditions.dispatch.is_helper(index),
                    ..Invocation::new()
                };
                invocation.path.clear();
                if self.trace.is_some() {
                    invocation.private.origins.clear();
                    invocation.private.origins.resize(self.program.registers.len(), 0);
                }
                invocation.enter(0, self)?;
            }
            State::Ready => {}
            _ => return Ok(()),
        }
        if self.shared.order.now() > MAX_TURNS {
            return Err(Stop::new(Cause::Unsupported, "more than 2^28 invocations and waits"));
        }
        self.spend(TURN_COST)?;
        let order = &mut self.shared.order;
        order.begin_turn(order.workgroup_start + index as u32);
        order.acquired = invocation.acquired;
        invocation.resume(index, self)?;
        if let State::Done = invocation.state {
            self.spare.push(std::mem::take(&mut invocation.private));
        }
        Ok(())
    }

    /// Used storage needs no clearing: values are written before they are read, and variables are forgotten by steps.
    fn private(&mut self) -> Result<Private, Stop> {
        if let Some(private) = self.spare.pop() {
            return Ok(private);
        }
        if *self.allocated + Private::footprint(self.program) > MAX_PRIVATE_BYTES {
            return Err(Stop::new(Cause::Unsupported, "more than 768 MiB of registers and variables in a workgroup"));
        }
        *self.allocated += Private::footprint(self.program);
        Ok(Private::new(self.program))
    }
}
