//! Which earlier accesses to shared memory happen before the running invocation's.

use std::ops::Range;

/// The number of a turn: a stretch in which one invocation runs. Zero stands for "never".
pub type Turn = u32;

#[derive(Debug, Default)]
pub struct Order {
    /// The invocation, numbered across the whole dispatch, that took each turn.
    takers: Vec<u32>,
    pub invocation: u32,
    pub workgroup_start: u32,
    pub subgroup: Range<u32>,
    pub workgroup_barrier: Turn,
    pub subgroup_barrier: Turn,
    /// Everything up to this turn is ordered through an atomic.
    pub acquired: Turn,
}

impl Order {
    #[inline]
    pub fn now(&self) -> Turn {
        self.takers.len() as Turn
    }

    pub fn begin_turn(&mut self, invocation: u32) {
        self.invocation = invocation;
        self.takers.push(invocation);
    }

    #[inline]
    pub fn follows(&self, turn: Turn) -> bool {
        turn <= self.acquired || self.takers[turn as usize - 1] == self.invocation || self.is_fenced(turn)
    }

    /// Whether a turn is ordered by more than being this invocation's own.
    #[inline]
    pub fn is_fenced(&self, turn: Turn) -> bool {
        turn <= self.acquired || {
            let taker = self.takers[turn as usize - 1];
            (turn <= self.workgroup_barrier && taker >= self.workgroup_start)
                || (turn <= self.subgroup_barrier && self.subgroup.contains(&taker))
        }
    }
}
