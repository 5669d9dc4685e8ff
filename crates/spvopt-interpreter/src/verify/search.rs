//! Choosing the next trial, so as to reach blocks that no completed run has.
//!
//! Fresh trials come from a seed alone. The others change one that did well. The best change is read off a comparison
//! near a block not yet reached: an input that equals one side is given the value of the other.

use crate::Scalar;
use crate::address::Role;
use crate::inputs::Inputs;
use crate::lower::{Setting, Specialization};
use crate::machine::Machine;
use crate::program::{Program, SpecConstant};
use crate::random::{Random, mix};
use crate::recipe::{Integers, Reals, Recipe, Style};
use crate::scalar::mask;

const MAX_KNOBS: usize = 384;
const MAX_HINTS: usize = 64;
const MAX_PARENTS: usize = 48;
/// Fresh trials change the specialization this seldom, since each change lowers both modules again.
const SEEDS_PER_SPECIALIZATION: u64 = 3;

#[derive(Clone, Debug)]
pub struct Trial {
    pub recipe: Recipe,
    pub specialization: Specialization,
    /// Seeds the choice of workgroups.
    pub dispatch: u64,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    Address(u64),
    SpecConstant(u32),
}

/// An input that a run depended on.
#[derive(Clone, Copy, Debug)]
struct Knob {
    target: Target,
    scalar: Scalar,
    bits: u64,
    is_parameter: bool,
}

/// A trial that is worth changing.
struct Parent {
    trial: Trial,
    knobs: Vec<Knob>,
    /// The last operands of comparisons near blocks not yet reached.
    hints: Vec<(Scalar, [u64; 2])>,
    is_complete: bool,
}

pub struct Search {
    /// The blocks that completed runs have entered.
    pub covered: Vec<bool>,
    /// The blocks that any run has entered.
    touched: Vec<bool>,
    parents: Vec<Parent>,
    /// The specialization constants that may be changed, with their defaults.
    variable: Vec<SpecConstant>,
    fixed: Specialization,
    is_strict: bool,
    random: Random,
}

impl Search {
    pub fn new(variable: Vec<SpecConstant>, fixed: Specialization, is_strict: bool, seed: u64) -> Self {
        let (covered, touched, parents) = Default::default();
        Self { covered, touched, parents, variable, fixed, is_strict, random: Random(mix(seed, 0)) }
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
    pub fn steered(&mut self, seed: u64) -> Option<Trial> {
        let (random, count) = (&mut self.random, self.parents.len() as u64);
        // Later parents reach further.
        let parent = self.parents.get(random.below(count).max(random.below(count)) as usize)?;
        let mut trial = parent.trial.clone();
        if random.one_in(if parent.is_complete { 4 } else { 8 }) {
            trial.recipe = Recipe { overrides: trial.recipe.overrides, ..Recipe::new(seed, self.is_strict) };
            parent.knobs.iter().filter(|knob| knob.is_parameter).for_each(|knob| trial.set(knob, knob.bits));
            trial.dispatch = seed;
        }
        for _ in 0..random.pick([1, 1, 2, 3, 5]) {
            let change = if random.one_in(3) { None } else { parent.follow_hint(random) };
            if let Some((knob, bits)) = change.or_else(|| parent.reroll(self.is_strict, random)) {
                trial.set(&knob, bits);
            }
        }
        Some(trial)
    }

    pub fn is_finished(&self) -> bool {
        !self.covered.is_empty() && !self.covered.contains(&false)
    }

    /// Takes note of the run that the machine has just made.
    pub fn observe(&mut self, trial: Trial, machine: &Machine, inputs: &Inputs, is_complete: bool) {
        let blocks = self.covered.len().max(machine.reached.len());
        self.covered.resize(blocks, false);
        self.touched.resize(blocks, false);
        let mut is_novel = false;
        for (block, _) in machine.reached.iter().enumerate().filter(|&(_, &reached)| reached) {
            is_novel |= !std::mem::replace(&mut self.touched[block], true);
            is_novel |= is_complete && !std::mem::replace(&mut self.covered[block], true);
        }
        // A run that got somewhere and then failed may be a small change from one that completes.
        let is_promising = machine.reached.iter().zip(&self.covered).any(|(&reached, &covered)| reached && !covered);
        if self.is_finished() || !(is_novel || self.random.one_in(if is_promising { 6 } else { 12 })) {
            return;
        }
        let parent =
            Parent { trial, knobs: self.knobs(&machine.program, inputs), hints: self.hints(machine), is_complete };
        if self.parents.len() == MAX_PARENTS {
            self.parents.remove(self.random.below(MAX_PARENTS as u64 / 2) as usize);
        }
        self.parents.push(parent);
    }

    fn knobs(&self, program: &Program, inputs: &Inputs) -> Vec<Knob> {
        let constants = program.spec_constants.iter().filter(|_| !self.variable.is_empty());
        let constants = constants.filter(|constant| !self.fixed.contains_key(&constant.id)).take(MAX_KNOBS);
        let mut knobs: Vec<_> = constants
            .map(|&SpecConstant { id, scalar, bits }| Knob {
                target: Target::SpecConstant(id),
                scalar,
                bits,
                is_parameter: true,
            })
            .collect();
        for role in [Role::Parameters, Role::Data] {
            let choices = inputs.choices.iter().filter(|choice| inputs.regions.role(choice.address) == role);
            knobs.extend(choices.take(MAX_KNOBS).map(|choice| Knob {
                target: Target::Address(choice.address),
                scalar: choice.scalar,
                bits: choice.bits,
                is_parameter: role == Role::Parameters,
            }));
        }
        knobs
    }

    fn hints(&mut self, machine: &Machine) -> Vec<(Scalar, [u64; 2])> {
        let (program, registers) = (&machine.program, machine.registers(self.random.bits()));
        let mut is_near: Vec<bool> = self.covered.iter().map(|covered| !covered).collect();
        // Two steps back, since `a && b` is tested in the block after the one that compares.
        for _ in 0..2 {
            let leads_near =
                |block: &crate::program::Block| block.successors.iter().any(|&next| is_near[next as usize]);
            is_near = program.blocks.iter().zip(&is_near).map(|(block, &near)| near || leads_near(block)).collect();
        }
        let mut hints = Vec::new();
        for comparison in &program.comparisons {
            let block = comparison.block as usize;
            if let [Some(a), Some(b)] = comparison.operands.map(|register| registers[register as usize].get())
                && machine.reached[block]
                && is_near[block]
            {
                hints.push((comparison.scalar, [a, b]));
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

impl Trial {
    fn set(&mut self, knob: &Knob, bits: u64) {
        match knob.target {
            Target::Address(address) => _ = self.recipe.overrides.insert(address, bits),
            Target::SpecConstant(id) => _ = self.specialization.insert(id, Setting::Bits(bits)),
        }
    }
}

impl Parent {
    fn follow_hint(&self, random: &mut Random) -> Option<(Knob, u64)> {
        let &(scalar, [a, b]) = random.choose(&self.hints)?;
        let is_float = |scalar| matches!(scalar, Scalar::Float(_));
        let is_side = |knob: &&Knob| is_float(knob.scalar) == is_float(scalar) && [a, b].contains(&knob.bits);
        let mut sides: Vec<_> = self.knobs.iter().filter(is_side).collect();
        if random.one_in(2) && sides.iter().any(|knob| knob.is_parameter) {
            sides.retain(|knob| knob.is_parameter);
        }
        let knob = **random.choose(&sides).or(random.choose(&self.knobs).as_ref())?;
        let other = if knob.bits == a { b } else { a };
        let bits = match scalar {
            Scalar::Float(format) => format.encode(format.decode(other) + random.pick([0.0, 0.125, -0.125])),
            _ => other.wrapping_add(random.pick([0, 0, 0, 1, u64::MAX, other])),
        };
        Some((knob, bits))
    }

    fn reroll(&self, is_strict: bool, random: &mut Random) -> Option<(Knob, u64)> {
        let parameters = self.knobs.partition_point(|knob| knob.is_parameter);
        let knobs = if parameters == 0 || random.one_in(4) { &self.knobs } else { &self.knobs[..parameters] };
        let knob = *random.choose(knobs)?;
        let style = Style {
            integers: random.pick([
                Integers::Below(2),
                Integers::OneTo(8),
                Integers::PowersOfTwo(0, 6),
                Integers::PowersOfTwo(4, 12),
            ]),
            reals: random.pick([Reals::Unit, Reals::Round, Reals::Within(4.0)]),
        };
        Some((knob, style.invent(knob.scalar, is_strict, random)))
    }
}
