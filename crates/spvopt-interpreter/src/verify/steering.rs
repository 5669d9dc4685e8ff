//! Changing a trial, so that it gets past what ended it or takes a branch that none has.
//!
//! Only the inputs that the offending instruction depends on are changed, and the nearest most often. Where it is a
//! comparison, an input that equals one side is given the value of the other.

use super::dependence::Dependence;
use crate::Scalar;
use crate::lower::{Setting, Specialization};
use crate::random::Random;
use crate::recipe::{Bias, Integers, Reals, Recipe, Style};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub struct Trial {
    pub recipe: Recipe,
    pub specialization: Specialization,
    /// Seeds the choice of workgroups.
    pub dispatch: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Address(u64),
    SpecConstant(u32),
}

/// An input that a run read.
#[derive(Clone, Copy, Debug)]
pub struct Knob {
    pub target: Target,
    /// The line that first read it, or that declares it.
    pub site: u32,
    pub scalar: Scalar,
    pub bits: u64,
    pub is_parameter: bool,
}

/// A comparison near a block not yet reached, with its last operands.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub line: u32,
    pub scalar: Scalar,
    pub operands: [u64; 2],
}

/// A trial that is worth changing.
pub struct Parent {
    pub trial: Trial,
    /// Parameters first.
    pub knobs: Vec<Knob>,
    pub hints: Vec<Hint>,
    /// The lines that ended the run or spoiled its results.
    pub faults: Vec<u32>,
    /// The lines that more runs should depend on, and the branches that keep them away.
    pub goals: Vec<u32>,
    /// Greater for a run that gets further in fewer steps.
    pub worth: u64,
    /// Whether it took many turns' worth of steps.
    pub is_long: bool,
    pub is_conclusive: bool,
}

/// For each line that has been asked about, how far back from it each of its sources is.
#[derive(Default)]
pub struct Slices(FxHashMap<u32, FxHashMap<u32, u32>>);

pub struct Steering<'a> {
    pub parent: &'a Parent,
    pub dependence: &'a Dependence,
    pub slices: &'a mut Slices,
    pub random: &'a mut Random,
}

impl Trial {
    fn set(&mut self, knob: &Knob, bits: u64) {
        match knob.target {
            Target::Address(address) => _ = self.recipe.overrides.insert(address, bits),
            Target::SpecConstant(id) => _ = self.specialization.insert(id, Setting::Bits(bits)),
        }
    }
}

impl Steering<'_> {
    /// `seed` is for new data, under the same parameters.
    pub fn child(&mut self, seed: u64) -> Trial {
        let parent = self.parent;
        let mut trial = parent.trial.clone();
        if self.random.one_in(if parent.is_conclusive { 4 } else { 8 }) {
            let Recipe { overrides, biases, is_strict, .. } = trial.recipe;
            trial.recipe = Recipe { overrides, biases, ..Recipe::new(seed, is_strict) };
            parent.knobs.iter().filter(|knob| knob.is_parameter).for_each(|knob| trial.set(knob, knob.bits));
            trial.dispatch = seed;
        }
        if parent.is_long && self.random.one_in(3) {
            self.shrink(&mut trial);
        }
        for _ in 0..self.random.pick([1, 1, 2, 3, 5]) {
            let steered = match self.random.below(6) {
                0 => None,
                1..5 if !parent.faults.is_empty() => self.reroll_behind(&parent.faults, &mut trial),
                1..4 if !parent.hints.is_empty() => self.follow_hint(&mut trial),
                _ => self.reroll_behind(&parent.goals, &mut trial),
            };
            steered.or_else(|| self.reroll_any(&mut trial));
        }
        trial
    }

    /// Lowers some of the integer parameters, since one may count the trips of a loop.
    fn shrink(&mut self, trial: &mut Trial) {
        for knob in self.parent.knobs.iter().filter(|knob| knob.is_parameter && knob.bits > 2) {
            let is_integer = matches!(knob.scalar, Scalar::Signed(_) | Scalar::Unsigned(_));
            if is_integer && matches!(knob.target, Target::Address(_)) && self.random.one_in(2) {
                trial.set(knob, 1 + self.random.below(2));
            }
        }
    }

    /// The knobs that a line depends on, nearest first.
    fn knobs_behind(&mut self, line: u32) -> Vec<Knob> {
        let slice = || self.dependence.nearest_behind(line).into_iter().zip(0..).collect();
        let distances = self.slices.0.entry(line).or_insert_with(slice);
        let mut knobs: Vec<_> =
            self.parent.knobs.iter().filter(|knob| distances.contains_key(&knob.site)).copied().collect();
        knobs.sort_by_key(|knob| distances[&knob.site]);
        knobs
    }

    /// Each site has its chance, however many values it read.
    fn choose_near(&mut self, knobs: &[Knob]) -> Option<Knob> {
        let sites: Vec<_> = knobs.chunk_by(|left, right| left.site == right.site).collect();
        // It is among the nearest two, or four, or eight, each as often.
        let doublings = self.random.below(u64::from(sites.len().checked_ilog2()?) + 1);
        let site = sites[self.random.below((2 << doublings).min(sites.len() as u64)) as usize];
        self.random.choose(site).copied()
    }

    fn follow_hint(&mut self, trial: &mut Trial) -> Option<()> {
        let &Hint { line, scalar, operands: [a, b] } = self.random.choose(&self.parent.hints)?;
        let is_float = |scalar| matches!(scalar, Scalar::Float(_));
        let mut knobs = self.knobs_behind(line);
        knobs.retain(|knob| is_float(knob.scalar) == is_float(scalar));
        let sides: Vec<_> = knobs.iter().filter(|knob| [a, b].contains(&knob.bits)).copied().collect();
        let knob = self.choose_near(&sides).or_else(|| self.choose_near(&knobs))?;
        let other = if knob.bits == a || (knob.bits != b && !self.random.one_in(4)) { b } else { a };
        let bits = match (scalar, knob.scalar) {
            (Scalar::Float(compared), Scalar::Float(format)) => {
                format.encode(compared.decode(other) + self.random.pick([0.0, 0.125, -0.125]))
            }
            _ => other.wrapping_add(self.random.pick([0, 0, 0, 1, u64::MAX, other])),
        };
        if knob.is_parameter || self.random.one_in(2) {
            trial.set(&knob, bits);
        } else {
            trial.recipe.biases.insert(knob.site, Bias::Often { bits, odds: self.random.pick([1, 2, 4]) });
        }
        Some(())
    }

    fn reroll_behind(&mut self, lines: &[u32], trial: &mut Trial) -> Option<()> {
        let &line = self.random.choose(lines)?;
        let knobs = self.knobs_behind(line);
        let knob = self.choose_near(&knobs)?;
        self.reroll(&knob, trial);
        Some(())
    }

    fn reroll_any(&mut self, trial: &mut Trial) -> Option<()> {
        let knobs = &self.parent.knobs;
        let parameters = knobs.partition_point(|knob| knob.is_parameter);
        let knobs = if parameters == 0 || self.random.one_in(4) { knobs } else { &knobs[..parameters] };
        let knob = self.random.choose(knobs)?;
        self.reroll(knob, trial);
        Some(())
    }

    /// Data is read by every invocation, so it mostly changes with all else that its site reads.
    fn reroll(&mut self, knob: &Knob, trial: &mut Trial) {
        use Integers::{Below, OneTo, PowersOfTwo};
        let style = Style {
            integers: self.random.pick([Below(1), Below(2), Below(4), OneTo(8), PowersOfTwo(0, 6), PowersOfTwo(4, 12)]),
            reals: self.random.pick([Reals::Unit, Reals::Unit, Reals::Round, Reals::Within(4.0), Reals::Large]),
        };
        if matches!(knob.target, Target::Address(_)) && self.random.below(4) < if knob.is_parameter { 1 } else { 3 } {
            trial.recipe.biases.insert(knob.site, Bias::Style { style, seed: self.random.bits() });
            for other in self.parent.knobs.iter().filter(|other| other.site == knob.site) {
                if let Target::Address(address) = other.target {
                    trial.recipe.overrides.remove(&address);
                }
            }
        } else {
            trial.set(knob, style.invent(knob.scalar, trial.recipe.is_strict, self.random));
        }
    }
}
