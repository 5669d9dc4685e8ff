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
use crate::machine::{Machine, Report};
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

/// How many changes in a row try to mend a run that failed in code that is not yet covered.
const MENDING_TRIES: u32 = 4;

/// A run of the first module, as it has just ended.
pub struct Observation<'a> {
    pub trial: Trial,
    pub machine: &'a Machine,
    pub inputs: &'a Inputs,
    pub report: Report,
    pub is_conclusive: bool,
    /// Whether it checked operations that none had.
    pub has_checked_more: bool,
}

pub struct Search {
    /// The blocks that conclusive runs have entered.
    pub covered: Vec<bool>,
    /// The blocks that any run has entered.
    touched: Vec<bool>,
    parents: Vec<Parent>,
    /// The failed run that is being mended, with the number of uncovered blocks that it entered and the tries left.
    patient: Option<(Parent, usize, u32)>,
    slices: Slices,
    /// The specialization constants that may be changed, with their defaults.
    variable: Vec<SpecConstant>,
    fixed: Specialization,
    is_strict: bool,
    random: Random,
}

impl Search {
    pub fn new(variable: Vec<SpecConstant>, fixed: Specialization, is_strict: bool, seed: u64) -> Self {
        let (covered, touched, parents, patient, slices) = Default::default();
        Self { covered, touched, parents, patient, slices, variable, fixed, is_strict, random: Random(mix(seed, 0)) }
    }

    /// One of `seeds` fresh trials. The first few keep the specialization constants at their defaults.
    pub fn fresh(&self, first_seed: u64, ordinal: u64, seeds: u64) -> Trial {
        let seed = first_seed.wrapping_add(ordinal);
        let mut specialization = self.fixed.clone();
        // Until a run has begun, there may be no valid specialization to stay with.
        let stay = if self.touched.is_empty() { 1 } else { SEEDS_PER_SPECIALIZATION.min(seeds / 3).max(1) };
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
        self.patient.take_if(|&mut (_, _, tries)| tries == 0);
        let parent = match &mut self.patient {
            Some((patient, _, tries)) if count == 0 || !random.one_in(3) => {
                *tries -= 1;
                &*patient
            }
            // Later parents reach further.
            _ => self.parents.get(random.below(count).max(random.below(count)) as usize)?,
        };
        Some(Steering { parent, dependence: &evidence.dependence, slices: &mut self.slices, random }.child(seed))
    }

    /// Whether any specialization constant may be changed.
    pub fn has_choices(&self) -> bool {
        !self.variable.is_empty()
    }

    pub fn has_covered_all(&self) -> bool {
        !self.covered.is_empty() && !self.covered.contains(&false)
    }

    /// Whether a run entered a block that no conclusive one has.
    pub fn is_uncovered(&self, reached: &[bool]) -> bool {
        self.count_uncovered(reached) > 0
    }

    fn count_uncovered(&self, reached: &[bool]) -> usize {
        (0..reached.len()).filter(|&block| reached[block] && self.covered.get(block) != Some(&true)).count()
    }

    /// Takes note of a run, and returns whether it got anywhere new. Without `evidence`, nothing will be steered.
    pub fn observe(&mut self, run: Observation<'_>, evidence: Option<&mut Evidence<'_>>) -> bool {
        let reached = &run.machine.reached;
        let blocks = self.covered.len().max(reached.len());
        self.covered.resize(blocks, false);
        self.touched.resize(blocks, false);
        let mut is_novel = run.has_checked_more;
        for (block, _) in reached.iter().enumerate().filter(|&(_, &reached)| reached) {
            is_novel |= !std::mem::replace(&mut self.touched[block], true);
            is_novel |= run.is_conclusive && !std::mem::replace(&mut self.covered[block], true);
        }
        let Some(evidence) = evidence else { return is_novel };
        // A run that got somewhere and then failed may be a small change from one that completes.
        let promise = self.count_uncovered(reached);
        if is_novel || self.random.one_in(if promise > 0 { 8 } else { 12 }) {
            if self.parents.len() == MAX_PARENTS {
                self.parents.remove(self.random.below(MAX_PARENTS as u64 / 2) as usize);
            }
            let parent = self.parent(&run, evidence);
            self.parents.push(parent);
        }
        let has_fault = run.report.stop.is_some() || run.report.first_undefined.is_some();
        if is_novel && run.is_conclusive {
            self.patient = None;
        } else if has_fault && promise > 0 && self.patient.as_ref().is_none_or(|&(_, best, _)| promise >= best) {
            let tries = self.patient.as_ref().filter(|&&(_, best, _)| promise == best).map(|&(_, _, tries)| tries);
            self.patient = Some((self.parent(&run, evidence), promise, tries.unwrap_or(MENDING_TRIES)));
        }
        is_novel
    }

    fn parent(&mut self, run: &Observation<'_>, evidence: &mut Evidence<'_>) -> Parent {
        let Report { stop, first_undefined, last_undefined, .. } = run.report;
        let mut faults: Vec<_> = stop.map(|stop| stop.line).into_iter().collect();
        if stop.is_some_and(|stop| stop.is_overrun()) {
            faults = run.machine.loop_tests();
        } else if !run.is_conclusive || self.random.one_in(2) {
            faults.extend(first_undefined.into_iter().chain(last_undefined));
        }
        let program = &run.machine.program;
        let is_frontier = |block: &Block| block.successors.iter().any(|&next| !self.covered[next as usize]);
        let frontier =
            program.blocks.iter().zip(&run.machine.reached).filter(|&(block, &is_in)| is_in && is_frontier(block));
        let mut goals: Vec<_> = frontier.map(|(block, _)| block.last_line).collect();
        let gaps = &evidence.standing().gaps;
        goals.extend((0..goals.len().max(1)).filter_map(|_| Some(self.random.choose(gaps)?.0)));
        let (knobs, hints) = (self.knobs(program, run.inputs), self.hints(run.machine));
        Parent { trial: run.trial.clone(), knobs, hints, faults, goals, is_conclusive: run.is_conclusive }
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

    fn hints(&mut self, machine: &Machine) -> Vec<Hint> {
        let (program, registers) = (&machine.program, machine.registers(self.random.bits()));
        let mut is_near: Vec<bool> = self.covered.iter().map(|covered| !covered).collect();
        // Two steps back, since `a && b` is tested in the block after the one that compares.
        for _ in 0..2 {
            let leads_near = |block: &Block| block.successors.iter().any(|&next| is_near[next as usize]);
            is_near = program.blocks.iter().zip(&is_near).map(|(block, &near)| near || leads_near(block)).collect();
        }
        // With every block reached, what is left hides behind selects.
        let (mut hints, has_covered_all) = (Vec::new(), self.has_covered_all());
        for comparison in &program.comparisons {
            let block = comparison.block as usize;
            if let [Some(a), Some(b)] = comparison.operands.map(|register| registers[register as usize].get())
                && machine.reached[block]
                && (is_near[block] || has_covered_all)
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
