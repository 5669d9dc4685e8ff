//! What one run of the first module shows about the second.

use super::compare::{Comparison, Discrepancy, compare};
use super::pair::{FIRST, Pair, SECOND, blame};
use super::{Mismatch, Options};
use crate::machine::{Breaches, Conditions, Floats, LaneRule, Report};
use crate::stop::Cause;
use crate::{Error, Number};

/// How many times each module is run under other roundings before a difference is believed.
const JITTERED_RUNS: u64 = 12;
/// The second module may take this many times the steps of the first, or all of the fuel if that is more.
const SLOWDOWN: u64 = 64;

pub enum Finding {
    /// Some results agree, and none differs.
    Agreement(Comparison),
    Mismatch(Mismatch),
    /// The first module's run proves nothing.
    Void(String),
    /// The second module does something that is not modelled.
    Unknown(String),
}

/// A run that the first module has completed.
pub struct Judge<'p, 'a> {
    pub pair: &'p mut Pair<'a>,
    pub options: &'p Options,
    pub conditions: Conditions,
    pub report: Report,
}

fn unstable() -> Finding {
    Finding::Void("the results depend on rounding or on the order of invocations".into())
}

impl Judge<'_, '_> {
    fn conditions_of_second(&self) -> Conditions {
        let fuel = self.options.fuel.max(self.report.steps.saturating_mul(SLOWDOWN));
        Conditions {
            fuel,
            max_iterations: u32::MAX,
            floats: Floats::default(),
            survives_races: true,
            ..self.conditions.clone()
        }
    }

    /// Runs the second module, and compares all that the two do.
    pub fn compare_results(mut self) -> Finding {
        self.pair.inputs.enforce_sizes(self.pair.memories[FIRST].accessed_ends());
        let second = self.conditions_of_second();
        let report = self.pair.run(SECOND, &second);
        let may_reorder = report.turns != self.report.turns;
        if let Some(stop) = report.stop {
            let module = self.pair.sides[SECOND].module;
            let wait = report.breaches.only(LaneRule::WaitsEnd).describe(module);
            let error = wait.map_or_else(|| stop.to_error(module, second.fuel), Error::Undefined);
            return match stop.cause {
                Cause::Unsupported => Finding::Unknown(blame(SECOND, &error)),
                _ if !self.first_always(may_reorder, |_| true) => unstable(),
                _ => Finding::Mismatch(Mismatch::Stopped(error)),
            };
        }
        let [ours, theirs] = &self.pair.memories;
        let mut comparison = compare([ours, theirs], &mut self.pair.inputs, self.options.strict_floats);
        if let Some(mismatch) = self.new_breach(report.breaches, may_reorder) {
            return Finding::Mismatch(mismatch);
        }
        if !comparison.discrepancies.is_empty() {
            let completes = self.rule_out_chance(&second, may_reorder, &mut comparison.discrepancies);
            if !completes || (comparison.discrepancies.is_empty() && comparison.agreed.is_empty()) {
                return unstable();
            }
        }
        let regions = &self.pair.inputs.regions;
        let placed = comparison.discrepancies.iter().filter_map(|found| Some((regions.place(found.address)?, found)));
        match placed.min_by_key(|&(place, _)| place) {
            Some((place, &Discrepancy { scalar, values, .. })) => {
                let [first, second] = values.map(|cell| Number { scalar, bits: cell.get() });
                Finding::Mismatch(Mismatch::Value { place, first, second })
            }
            None if comparison.agreed.is_empty() => {
                Finding::Void("the first module writes nothing that is defined".into())
            }
            None => Finding::Agreement(comparison),
        }
    }

    /// Runs the second module, and only sees whether it keeps the rules between lanes that the first does.
    pub fn compare_lanes(mut self) -> Option<Mismatch> {
        let report = self.pair.run(SECOND, &self.conditions_of_second());
        // Lanes of several primitives are not a real quad.
        self.new_breach(report.breaches.beyond(report.breaches.only(LaneRule::WholeQuad)), false)
    }

    fn new_breach(&mut self, breaches: Breaches, may_reorder: bool) -> Option<Mismatch> {
        let breaches = breaches.beyond(self.report.breaches);
        let message = breaches.describe(self.pair.sides[SECOND].module)?;
        self.first_always(may_reorder, |report| !breaches.beyond(report.breaches).is_empty())
            .then_some(Mismatch::Stopped(Error::Undefined(message)))
    }

    /// The first module's conditions under each other legal rounding or schedule.
    ///
    /// Invocations only interleave otherwise if one module waits where the other does not.
    fn variations(&self, may_reorder: bool) -> Vec<Conditions> {
        let own = &self.conditions;
        let reversed = may_reorder.then(|| Conditions { is_reversed: true, ..own.clone() });
        let jitters = (1..=JITTERED_RUNS).filter(|_| !self.options.strict_floats);
        let jittered = jitters.map(|jitter| Conditions { floats: Floats { jitter, ..own.floats }, ..own.clone() });
        let other_nans = Conditions { floats: Floats { has_other_nans: true, ..own.floats }, ..own.clone() };
        reversed.into_iter().chain(jittered).chain([other_nans]).collect()
    }

    /// Whether the first module completes under every variation, with a report that passes a test.
    fn first_always(&mut self, may_reorder: bool, test: impl Fn(&Report) -> bool) -> bool {
        self.variations(may_reorder).iter().all(|conditions| {
            let report = self.pair.run(FIRST, conditions);
            report.stop.is_none() && test(&report)
        })
    }

    /// Drops the discrepancies that a variation accounts for. Returns false if the first module does not even complete
    /// under one.
    fn rule_out_chance(&mut self, second: &Conditions, may_reorder: bool, found: &mut Vec<Discrepancy>) -> bool {
        // A race that the first module got away with may leave it undefined too, under the second's conditions.
        self.pair.run(FIRST, &Conditions { survives_races: true, ..self.conditions.clone() });
        let Pair { memories, inputs, .. } = self.pair;
        found.retain(|found| memories[FIRST].result(found.address, found.scalar, inputs).defined);
        for first in self.variations(may_reorder) {
            let floats = Floats { jitter: first.floats.jitter, ..second.floats };
            let second = (floats.jitter != 0).then(|| (SECOND, Conditions { floats, ..second.clone() }));
            for (side, conditions) in [(FIRST, first)].into_iter().chain(second) {
                if found.is_empty() {
                    return true;
                }
                match self.pair.run(side, &conditions).stop {
                    Some(_) if side == FIRST => return false,
                    Some(_) => continue,
                    None => {}
                }
                let Pair { memories, inputs, .. } = self.pair;
                found.retain(|at| !at.is_explained_by(side, memories[side].result(at.address, at.scalar, inputs)));
            }
        }
        true
    }
}
