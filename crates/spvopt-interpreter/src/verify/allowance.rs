//! How long a run of the first module may be.
//!
//! Most long runs come from absurd inputs, so the limits start low. Every second run that meets one is followed by a
//! run with twice the room, every fourth by one with four times, and so on: each length gets about the same effort.

use super::Options;
use crate::machine::Report;
use crate::stop::Cause;

/// The share of the fuel that runs start with.
const FIRST_SHARE: u64 = 16;
/// Enough for a loop over the lanes of the largest subgroup.
const FIRST_ITERATIONS: u64 = 128;
/// With fewer seeds there are too few runs to learn from, and each gets all the room.
const FEW_SEEDS: u32 = 16;

struct Limit {
    usual: u64,
    next: u64,
    most: u64,
    shortages: u64,
}

impl Limit {
    fn new(usual: u64, most: u64) -> Self {
        Self { usual, next: usual, most, shortages: 0 }
    }

    /// `power` makes the room grow faster.
    fn learn(&mut self, was_met: bool, was_worthwhile: bool, power: u32) {
        if was_worthwhile && !was_met {
            self.usual = self.next;
        }
        self.shortages += u64::from(was_met);
        let factor = if was_met { 1u64 << self.shortages.trailing_zeros() } else { 1 };
        self.next = self.usual.saturating_mul(factor.saturating_pow(power)).min(self.most);
    }
}

pub struct Allowance {
    fuel: Limit,
    iterations: Limit,
}

impl Allowance {
    pub fn new(options: &Options) -> Self {
        let (all_fuel, all_iterations) = (options.fuel, u32::MAX.into());
        let (fuel, iterations) = match options.seeds {
            ..FEW_SEEDS => (all_fuel, all_iterations),
            _ => (all_fuel.div_ceil(FIRST_SHARE), FIRST_ITERATIONS),
        };
        Self { fuel: Limit::new(fuel, all_fuel), iterations: Limit::new(iterations, all_iterations) }
    }

    pub fn fuel(&self) -> u64 {
        self.fuel.next
    }

    /// The most iterations of one loop.
    pub fn iterations(&self) -> u32 {
        self.iterations.next as u32
    }

    /// More room becomes usual once a run has got somewhere new with it.
    pub fn learn(&mut self, report: &Report, is_novel: bool) {
        let met = |cause| report.stop.is_some_and(|stop| stop.cause == cause);
        let has_ended = !met(Cause::Fuel) && !met(Cause::LongLoop);
        self.fuel.learn(met(Cause::Fuel), is_novel && has_ended && report.steps > self.fuel.usual, 1);
        // The fuel bounds what more iterations can cost.
        self.iterations.learn(met(Cause::LongLoop), is_novel && has_ended, 2);
    }
}
