//! Choosing the next trial, so as to reach blocks that no conclusive run has.
//!
//! Fresh trials come from a seed alone. The others change one that did well, or one that got somewhere new and then
//! failed.

use super::evidence::Evidence;
use super::steering::{Hint, Knob, Parent, Slices, Steering, Target, Trial};
use crate::Scalar;
use crate::address::Role;
use crate::inputs::Inputs;
use crate::lower::{Setting, Specialization};
use crate::machine::{Influence, Machine, Report};
use crate::program::{Block, Program, SpecConstant};
use crate::random::{Random, mix};
use crate::recipe::{Reals, Recipe};
use crate::scalar::mask;
use rustc_hash::FxHashMap;

/// The caps on what is kept of each parent, and on their number, bound the work of steering.
const MAX_KNOBS: usize = 512;
const MAX_KNOBS_OF_SITE: usize = 16;
const MAX_HINTS: usize = 64;
const MAX_PARENTS: usize = 48;
/// Fresh trials change the specialization this seldom, since each change lowers both modules again.
const SEEDS_PER_SPECIALIZATION: u64 = 3;

/// However short a run is, it takes one of the turns, which is worth about this many steps.
const STEPS_PER_TURN: u64 = 30_000;
/// How many changes in a row try to mend a run that failed, without getting it any further.
const MENDING_TRIES: u32 = 6;
/// With every block reached, the search ends after this many runs in a row that check nothing new.
const MAX_STALE_RUNS: u32 = 128;

/// The best that any run has done in a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Visit {
    Never,
    Failed,
    /// The run was conclusive, but left some results undefined.
    Spoiled,
    Clean,
}

/// What a failed or spoiled run would bring if it were mended, and how near it is to that. Greater is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Promise {
    /// Of the blocks that it entered, those that no conclusive run has.
    uncovered: usize,
    /// How many blocks it entered before its first fault, and the line of that.
    headway: (usize, u32),
}

/// A run that is being mended.
struct Patient {
    parent: Parent,
    promise: Promise,
    tries: u32,
}

/// A run of the first module, as it has just ended.
pub struct Observation<'a> {
    pub trial: Trial,
    pub machine: &'a Machine,
    pub inputs: &'a Inputs,
    pub report: Report,
    pub is_conclusive: bool,
    /// Whether it failed, or left some results undefined.
    pub is_spoiled: bool,
    /// Empty if it was not traced.
    pub influence: Influence,
}

pub struct Search {
    /// By block.
    visits: Vec<Visit>,
    parents: Vec<Parent>,
    patient: Option<Patient>,
    /// How many patients were given up.
    failures: u64,
    /// How many runs there have been since one got anywhere new.
    stale_runs: u32,
    slices: Slices,
    /// The specialization constants that may be changed, with their defaults.
    variable: Vec<SpecConstant>,
    fixed: Specialization,
    is_strict: bool,
    random: Random,
}

impl Search {
    pub fn new(variable: Vec<SpecConstant>, fixed: Specialization, is_strict: bool, seed: u64) -> Self {
        let (visits, parents, patient, failures, stale_runs, slices) = Default::default();
        let random = Random(mix(seed, 0));
        Self { visits, parents, patient, failures, stale_runs, slices, variable, fixed, is_strict, random }
    }

    /// One of `seeds` fresh trials. The first few keep the specialization constants at their defaults.
    pub fn fresh(&self, first_seed: u64, ordinal: u64, seeds: u64) -> Trial {
        let seed = first_seed.wrapping_add(ordinal);
        let mut specialization = self.fixed.clone();
        // Until a run has begun, there may be no valid specialization to stay with.
        let stay = if self.visits.is_empty() { 1 } else { SEEDS_PER_SPECIALIZATION.min(seeds / 3).max(1) };
        let setting = ordinal / stay;
        let mut random = Random(mix(first_seed, setting));
        // The first change is to every constant, so that none is mistaken for its default.
        let odds = if setting == 1 { 1 } else { random.pick([1, 2, 3]) };
        for constant in self.variable.iter().filter(|_| !setting.is_multiple_of(4)) {
            if random.one_in(odds) {
                specialization.insert(constant.id, Setting::Bits(other_setting(constant, &mut random)));
            }
        }
        Trial { recipe: Recipe::new(seed, self.is_strict), specialization, dispatch: seed }
    }

    /// A change of an earlier trial.
    pub fn steered(&mut self, seed: u64, evidence: &Evidence<'_>) -> Option<Trial> {
        let (random, count) = (&mut self.random, self.parents.len() as u64);
        self.failures += u64::from(self.patient.take_if(|patient| patient.tries == 0).is_some());
        let parent = match &mut self.patient {
            Some(patient) if count == 0 || !random.one_in(3) => {
                patient.tries -= 1;
                &patient.parent
            }
            _ => {
                // Later parents reach further.
                let mut draw = || self.parents.get(random.below(count).max(random.below(count)) as usize);
                std::cmp::max_by_key(draw()?, draw()?, |parent| parent.worth)
            }
        };
        Some(Steering { parent, dependence: &evidence.dependence, slices: &mut self.slices, random }.child(seed))
    }

    /// Whether any specialization constant may be changed.
    pub fn has_choices(&self) -> bool {
        !self.variable.is_empty()
    }

    /// For each block, whether a conclusive run has entered it.
    pub fn covered(&self) -> impl Iterator<Item = bool> {
        self.visits.iter().map(|&visit| visit >= Visit::Spoiled)
    }

    pub fn is_stale(&self) -> bool {
        self.stale_runs >= MAX_STALE_RUNS
    }

    /// Whether a conclusive run did better in some block than any other has.
    pub fn is_best_yet(&self, reached: &[bool], is_spoiled: bool) -> bool {
        self.count_below(if is_spoiled { Visit::Spoiled } else { Visit::Clean }, reached) > 0
    }

    fn count_below(&self, bar: Visit, reached: &[bool]) -> usize {
        let is_below = |block: usize| self.visits.get(block).is_none_or(|&visit| visit < bar);
        (0..reached.len()).filter(|&block| reached[block] && is_below(block)).count()
    }

    /// Takes note of a run, and returns whether it got anywhere new. Without `evidence`, nothing will be steered.
    pub fn observe(&mut self, run: Observation<'_>, evidence: Option<&mut Evidence<'_>>) -> bool {
        let reached = &run.machine.reached;
        let visit = match (run.is_conclusive, run.is_spoiled) {
            (false, _) => Visit::Failed,
            (true, true) => Visit::Spoiled,
            (true, false) => Visit::Clean,
        };
        let is_novel = !run.influence.felt.is_empty() || self.count_below(visit, reached) > 0;
        self.stale_runs = if is_novel { 0 } else { self.stale_runs.saturating_add(1) };
        self.visits.resize(self.visits.len().max(reached.len()), Visit::Never);
        for (best, _) in self.visits.iter_mut().zip(reached).filter(|&(_, &reached)| reached) {
            *best = visit.max(*best);
        }
        let Some(evidence) = evidence else { return is_novel };
        let promise = self.promise(&run);
        if is_novel || self.random.one_in(if run.is_spoiled && promise.is_none() { 24 } else { 8 }) {
            if self.parents.len() == MAX_PARENTS {
                self.parents.remove(self.random.below(MAX_PARENTS as u64 / 2) as usize);
            }
            let parent = self.parent(&run, evidence);
            self.parents.push(parent);
        }
        if is_novel && run.is_conclusive {
            self.patient = None;
        }
        let is_admitted = |promise: &Promise| match &self.patient {
            Some(patient) => *promise > patient.promise,
            // Some shaders leave results undefined whatever their inputs.
            None => promise.uncovered > 0 || self.random.one_in(1 + self.failures / 2),
        };
        if let Some(promise) = promise.filter(is_admitted) {
            self.patient = Some(Patient { parent: self.parent(&run, evidence), promise, tries: MENDING_TRIES });
        }
        is_novel
    }

    /// A run that got somewhere and then failed may be a small change from one that completes.
    fn promise(&self, run: &Observation<'_>) -> Option<Promise> {
        let (report, reached) = (run.report, &run.machine.reached);
        let at_stop = report.stop.map(|stop| (reached.iter().filter(|&&reached| reached).count(), stop.line));
        let headway = report.blocks_before_undefined.zip(report.first_undefined).or(at_stop)?;
        (run.is_spoiled && self.count_below(Visit::Clean, reached) > 0)
            .then(|| Promise { uncovered: self.count_below(Visit::Spoiled, reached), headway })
    }

    fn parent(&mut self, run: &Observation<'_>, evidence: &mut Evidence<'_>) -> Parent {
        let Report { stop, first_undefined, last_undefined, .. } = run.report;
        let mut faults: Vec<_> = stop.map(|stop| stop.line).into_iter().collect();
        if stop.is_some_and(|stop| stop.is_overrun()) {
            faults = run.machine.loop_tests();
        } else if run.is_spoiled {
            // The later faults mostly follow from the first.
            faults.extend([first_undefined, first_undefined, first_undefined, last_undefined].into_iter().flatten());
        }
        let program = &run.machine.program;
        let mut is_wanted = evidence.feasibility(self.visits.len());
        is_wanted.iter_mut().zip(self.covered()).for_each(|(is_wanted, is_covered)| *is_wanted &= !is_covered);
        let is_frontier = |block: &Block| block.successors.iter().any(|&next| is_wanted[next as usize]);
        let frontier =
            program.blocks.iter().zip(&run.machine.reached).filter(|&(block, &is_in)| is_in && is_frontier(block));
        let mut goals: Vec<_> = frontier.map(|(block, _)| block.last_line).collect();
        let gaps = &evidence.standing().gaps;
        for _ in 0..goals.len().max(1) {
            goals.extend(self.random.choose(gaps).map(|&(line, _)| line));
            goals.extend(self.random.choose(&run.influence.masks));
        }
        let (knobs, hints) = (self.knobs(program, run.inputs), self.hints(run.machine, is_wanted));
        let blocks = run.machine.reached.iter().filter(|&&reached| reached).count() as u64;
        let worth =
            (blocks * blocks * STEPS_PER_TURN / (STEPS_PER_TURN + run.report.steps)) >> u32::from(run.is_spoiled);
        let is_long = run.report.steps > 4 * STEPS_PER_TURN;
        Parent {
            trial: run.trial.clone(),
            knobs,
            hints,
            faults,
            goals,
            worth,
            is_long,
            is_conclusive: run.is_conclusive,
        }
    }

    fn knobs(&self, program: &Program, inputs: &Inputs) -> Vec<Knob> {
        let constants = program.spec_constants.iter().filter(|_| !self.variable.is_empty());
        let constants = constants.filter(|constant| !self.fixed.contains_key(&constant.id)).take(MAX_KNOBS);
        let mut knobs: Vec<_> = constants
            .map(|&SpecConstant { id, line, scalar, bits }| Knob {
                target: Target::SpecConstant(id),
                site: line,
                scalar,
                bits,
                is_parameter: true,
            })
            .collect();
        let mut counts = FxHashMap::<u32, usize>::default();
        for is_parameter in [true, false] {
            let choices = inputs.choices.iter().filter(|choice| {
                (inputs.regions.role(choice.address) == Role::Parameters) == is_parameter && {
                    let count = counts.entry(choice.site).or_default();
                    *count += 1;
                    is_parameter || *count <= MAX_KNOBS_OF_SITE
                }
            });
            knobs.extend(choices.take(MAX_KNOBS).map(|choice| Knob {
                target: Target::Address(choice.address),
                site: choice.site,
                scalar: choice.scalar,
                bits: choice.bits,
                is_parameter,
            }));
        }
        knobs
    }

    fn hints(&mut self, machine: &Machine, mut is_near: Vec<bool>) -> Vec<Hint> {
        let (program, registers) = (&machine.program, machine.registers(self.random.bits()));
        // What is left may also hide behind selects, anywhere.
        let takes_all = !is_near.contains(&true) || self.random.one_in(3);
        // Two steps back, since `a && b` is tested in the block after the one that compares.
        for _ in 0..2 {
            let leads_near = |block: &Block| block.successors.iter().any(|&next| is_near[next as usize]);
            is_near = program.blocks.iter().zip(&is_near).map(|(block, &near)| near || leads_near(block)).collect();
        }
        let mut hints = Vec::new();
        for comparison in &program.comparisons {
            let block = comparison.block as usize;
            if let [Some(a), Some(b)] = comparison.operands.map(|register| registers[register as usize].get())
                && machine.reached[block]
                && (is_near[block] || takes_all)
            {
                hints.push(Hint { line: comparison.line, scalar: comparison.scalar, operands: [a, b] });
            }
        }
        while hints.len() > MAX_HINTS {
            hints.swap_remove(self.random.below(hints.len() as u64) as usize);
        }
        hints
    }
}

/// A plausible value for a specialization constant that is not its default.
fn other_setting(constant: &SpecConstant, random: &mut Random) -> u64 {
    let default = constant.bits;
    let bits = match constant.scalar {
        Scalar::Bool => !default,
        Scalar::Float(format) => Reals::Within(4.0).invent(format, false, random),
        _ if default.is_power_of_two() && default >= 16 => {
            random.pick([default / 2, default / 4, default.wrapping_mul(2)])
        }
        _ if random.one_in(3) => random.pick([4, 8, 16, 32, 64]),
        _ => default.wrapping_add(random.pick([1, 1, 2, 3])),
    };
    bits & mask(constant.scalar.width())
}
