//! Running one invocation until it ends or has to wait for others.

use super::built_in::Seat;
use super::order::Turn;
use super::private::Private;
use super::pure::Evaluation;
use super::{Run, evaluate, stand_in};
use crate::Scalar;
use crate::address::{ELEMENT, PRIVATE, is_in};
use crate::program::{BlockId, Collective, Register, Step, Team};
use crate::scalar::Cell;
use crate::stop::{Cause, Stop};
use std::cmp::Ordering;

const MAX_NESTING: usize = 1 << 16;
/// In place of an iteration, for an entry of a path that is a call.
pub const CALL: u32 = u32::MAX;
/// The fuel that a page of shared memory takes.
const PAGE_COST: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub enum State {
    New,
    Ready,
    Waiting(Team, Collective),
    Done,
}

pub struct Invocation {
    pub state: State,
    pub private: Private,
    /// The next step.
    pub next: usize,
    /// The calls and loops that it is in, outermost first: where each is, and the iteration of a loop.
    pub path: Vec<(u32, u32)>,
    pub is_discarded: bool,
    pub acquired: Turn,
    pub last_atomic: Turn,
}

#[inline]
const fn undefined(what: &'static str) -> Stop {
    Stop::new(Cause::Undefined, what)
}

#[inline]
fn address(pointer: Cell, offset: u64) -> Result<u64, Stop> {
    let address = pointer.get().and_then(|pointer| pointer.checked_add(offset));
    address.ok_or(undefined("an access out of bounds or through an undefined pointer"))
}

impl Invocation {
    pub fn new() -> Self {
        let (state, private, path) = (State::New, Private::default(), Vec::new());
        Self { state, private, next: 0, path, is_discarded: false, acquired: 0, last_atomic: 0 }
    }

    /// Which of two invocations is behind. They are equal if they are at the same instance of the same step.
    pub fn progress(&self, other: &Self) -> Ordering {
        let [own_end, other_end] = [self, other].map(|invocation| [(invocation.next as u32, 0)]);
        self.path.iter().chain(&own_end).cmp(other.path.iter().chain(&other_end))
    }

    #[inline]
    pub fn get(&self, register: Register) -> Cell {
        self.private.registers[register as usize]
    }

    #[inline]
    pub fn set(&mut self, register: Register, cell: Cell) {
        self.private.registers[register as usize] = cell;
    }

    #[inline]
    fn load(&mut self, address: u64, scalar: Scalar, atomic: bool, run: &mut Run<'_, '_>) -> Result<Cell, Stop> {
        if is_in(PRIVATE, address) {
            return self.private.load(address, scalar);
        }
        run.inputs.site = run.program.lines[self.next - 1];
        run.shared.load(address, scalar, atomic, run.inputs)
    }

    #[inline]
    fn store(
        &mut self,
        address: u64,
        scalar: Scalar,
        cell: Cell,
        atomic: bool,
        run: &mut Run<'_, '_>,
    ) -> Result<(), Stop> {
        match is_in(PRIVATE, address) {
            true => self.private.store(address, scalar.bytes(), cell),
            false if self.is_discarded => Ok(()),
            false => run.shared.store(address, scalar, cell, atomic, run.inputs),
        }
    }

    #[inline]
    pub fn enter(&mut self, block: BlockId, run: &mut Run<'_, '_>) -> Result<(), Stop> {
        run.reached[block as usize] = true;
        let block = &run.program.blocks[block as usize];
        run.spend(block.cost.into())?;
        self.next = block.start as usize;
        Ok(())
    }

    fn nest(&mut self, entry: (u32, u32)) -> Result<(), Stop> {
        self.path.push(entry);
        if self.path.len() > MAX_NESTING {
            Err(Stop::new(Cause::Unsupported, "loops or calls nested too deep"))
        } else {
            Ok(())
        }
    }

    pub fn resume(&mut self, index: usize, run: &mut Run<'_, '_>) -> Result<(), Stop> {
        let pages = run.shared.page_count();
        let outcome =
            if run.trace.is_some() { self.steps::<true>(index, run) } else { self.steps::<false>(index, run) };
        let outcome = outcome.map_err(|stop| stop.at(run.program.lines[self.next.saturating_sub(1)]));
        outcome.and(run.spend(PAGE_COST * (run.shared.page_count() - pages) as u64))
    }

    fn steps<const IS_TRACED: bool>(&mut self, index: usize, run: &mut Run<'_, '_>) -> Result<(), Stop> {
        let (program, floats) = (run.program, run.conditions.floats);
        loop {
            if IS_TRACED && let Some(trace) = &mut run.trace {
                trace.step(program, self, index);
            }
            let step = &program.steps[self.next];
            self.next += 1;
            match *step {
                Step::Pure(ref step) => match evaluate(step, &mut self.private.registers, floats) {
                    Evaluation::Done => {}
                    Evaluation::MadeUndefined => run.note_undefined(program.lines[self.next - 1]),
                    Evaluation::UndefinedBehaviour => {
                        return Err(undefined("a division by zero or by an undefined value, or one that overflows"));
                    }
                },
                Step::Load { to, pointer, offset, scalar, atomic } => {
                    let cell = self.load(address(self.get(pointer), offset)?, scalar, atomic, run)?;
                    self.set(to, cell);
                    if atomic {
                        self.last_atomic = run.shared.order.now();
                    }
                }
                Step::Store { from, pointer, offset, scalar, atomic } => {
                    self.store(address(self.get(pointer), offset)?, scalar, self.get(from), atomic, run)?
                }
                Step::Guard { condition, skipped } => {
                    if self.decide(condition)? == 0 {
                        self.next += skipped as usize;
                    }
                }
                Step::Jump(block) => self.enter(block, run)?,
                Step::Branch { condition, if_true, if_false } => {
                    self.enter(if self.decide(condition)? != 0 { if_true } else { if_false }, run)?
                }
                Step::Switch { selector, table } => {
                    self.enter(program.switches[table as usize].target(self.decide(selector)?), run)?
                }
                Step::Iterate => match self.path.last_mut() {
                    Some((header, iteration)) if *header == self.next as u32 - 1 && *iteration != CALL => {
                        *iteration = (*iteration + 1) % CALL;
                        if *iteration > run.conditions.max_iterations {
                            return Err(Stop::new(Cause::LongLoop, "a loop that goes on and on"));
                        }
                    }
                    _ => self.nest((self.next as u32 - 1, 0))?,
                },
                Step::LeaveLoop(header) => {
                    // A header iterates in its first step, or in its second if it is also a merge block.
                    let start = program.blocks[header as usize].start;
                    self.path.pop_if(|&mut (at, iteration)| iteration != CALL && (start..start + 2).contains(&at));
                }
                Step::Call(block) => {
                    self.nest((self.next as u32, CALL))?;
                    self.enter(block, run)?;
                }
                Step::Return => {
                    let call = std::iter::from_fn(|| self.path.pop()).find(|&(_, iteration)| iteration == CALL);
                    self.next = call.ok_or(undefined("a return without a call"))?.0 as usize;
                }
                Step::Collective(team, collective) => {
                    self.state = State::Waiting(team, collective);
                    return Ok(());
                }
                Step::Meet => {
                    if run.conditions.is_lockstep {
                        self.state = State::Waiting(Team::Subgroup, Collective::Meet);
                        return Ok(());
                    }
                }
                Step::Kill | Step::Finish => {
                    self.is_discarded |= matches!(step, Step::Kill);
                    self.state = State::Done;
                    let flags = program.discard_flags.filter(|_| !run.conditions.dispatch.is_helper(index));
                    let Some(flags) = flags else { return Ok(()) };
                    let flag = Cell::new(self.is_discarded.into());
                    return run.shared.store(flags + index as u64 * ELEMENT, Scalar::Bool, flag, false, run.inputs);
                }
                _ => self.rare_step(step, index, run)?,
            }
        }
    }

    #[inline]
    fn decide(&self, register: Register) -> Result<u64, Stop> {
        self.get(register).get().ok_or(undefined("a branch on an undefined value"))
    }

    #[inline(never)]
    fn rare_step(&mut self, step: &Step, index: usize, run: &mut Run<'_, '_>) -> Result<(), Stop> {
        match *step {
            Step::Forget { offset, size } => self.private.forget(offset, size),
            Step::CopyBytes { target, source, count } => {
                let count = self.decide(count)?;
                run.spend(count)?;
                for offset in 0..count {
                    let byte = self.load(address(self.get(source), offset)?, Scalar::Unsigned(8), false, run)?;
                    self.store(address(self.get(target), offset)?, Scalar::Unsigned(8), byte, false, run)?;
                }
            }
            Step::Acquire => (self.acquired, run.shared.order.acquired) = (self.last_atomic, self.last_atomic),
            Step::ArrayLength { to, block, offset, stride } => {
                let length = run.inputs.array_length(address(self.get(block), offset.into())?, stride.into())?;
                self.set(to, Cell::new(length));
            }
            Step::ImageExtent { to, image } => {
                let extent = run.inputs.image_extent(address(self.get(image), 0)?)?;
                (to..).zip(extent).for_each(|(to, extent)| self.set(to, Cell::new(extent.into())));
            }
            Step::Texel { to, image, coordinates, kind } => {
                let base = address(self.get(image), 0)?;
                let (extent, mut texel) = (run.inputs.image_extent(base)?, Some(0));
                for axis in (0..3).rev() {
                    let coordinate =
                        self.get(coordinates + axis).get().ok_or(undefined("an undefined texel coordinate"))?;
                    let extent = u64::from(extent[axis as usize]);
                    texel = texel.filter(|_| coordinate < extent).map(|outer| outer * extent + coordinate);
                }
                self.set(to, Cell::new(texel.map_or(0, |texel| base.wrapping_add(texel * 4 * kind.channel_bytes()))));
            }
            Step::BuiltIn { to, built_in, component } => {
                let (program, dispatch, workgroup) = (run.program, &run.conditions.dispatch, run.workgroup);
                let seat = Seat { program, dispatch, workgroup, index: index as u64, is_helper: self.is_discarded };
                self.set(to, seat.built_in(built_in, component.into()).into());
            }
            Step::StandIn(index) => {
                run.report.stand_in_line.get_or_insert(run.program.lines[self.next - 1]);
                stand_in::evaluate(&run.program.stand_ins[index as usize], &mut self.private.registers, run.inputs);
            }
            Step::Descriptor(address) => {
                if let Some(address) = self.get(address).get() {
                    run.note_descriptor(self, address);
                }
            }
            Step::Primitive { to } => {
                self.set(to, Cell::new(if run.conditions.has_many_primitives { index as u64 } else { 0 }))
            }
            Step::Demote => self.is_discarded = true,
            Step::Refuse(refusal) => return Err(Stop::new(Cause::Unsupported, refusal.0)),
            _ => return Err(undefined("code that is said to be unreachable")),
        }
        Ok(())
    }
}
