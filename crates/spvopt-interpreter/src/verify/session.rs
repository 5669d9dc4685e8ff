//! The trials of one entry point.

use super::compare::{Discrepancy, compare};
use super::search::{Search, Trial};
use super::{Coverage, Difference, Mismatch, Options, Verdict};
use crate::inputs::Inputs;
use crate::lower::{Request, Setting, Specialization, lower, spec_constants};
use crate::machine::{Conditions, Dispatch, Floats, Machine, Report, Shared};
use crate::module::{EntryPoint, Module};
use crate::random::{Random, mix};
use crate::stop::Cause;
use crate::{Error, Number};
use spvopt_format::ExecutionModel;

/// How many times each module is run under other roundings before a difference is believed.
const JITTERED_RUNS: u64 = 12;
/// The second module may take this many times the steps of the first, or all of the fuel if that is more.
const SLOWDOWN: u64 = 64;
/// The budget is stretched this many times while fewer than [`FEW_CONCLUSIVE`] runs are conclusive.
const PATIENCE: u64 = 3;
const FEW_CONCLUSIVE: u32 = 4;
/// Roughly how many bytes of new storage take as long to set up as one step does to run.
const BYTES_PER_STEP: usize = 32;
/// Runs get more fuel once those that ran out of it outnumber the others by this many.
const SHORTAGE_LIMIT: u32 = 4;
const FIRST: usize = 0;
const SECOND: usize = 1;
const SIDES: [&str; 2] = ["the first module", "the second module"];

pub struct Side<'a> {
    pub module: &'a Module<'a>,
    pub entry: &'a EntryPoint,
}

enum Finding {
    Agreement,
    Mismatch(Mismatch),
    /// The first module's run proves nothing.
    Void(String),
    /// The second module does something that is not modelled.
    Unknown(String),
}

pub struct Session<'a> {
    sides: [Side<'a>; 2],
    options: &'a Options,
    /// Each side's program under the specialization that it was last run with.
    machines: [Option<(Specialization, Machine)>; 2],
    inputs: Inputs,
    memories: [Shared; 2],
    spent: u64,
    /// The fuel of the first module's runs. It starts low, since most long runs come from absurd inputs.
    fuel: u64,
    /// By how many the recent runs that ran out of fuel outnumber the others.
    shortage: u32,
}

fn blame(side: usize, error: &Error) -> String {
    format!("in {}, {error}", SIDES[side])
}

impl<'a> Session<'a> {
    pub fn new(sides: [Side<'a>; 2], options: &'a Options) -> Self {
        let (machines, inputs, memories) = Default::default();
        // With few seeds there are too few runs to learn from.
        let fuel = if options.seeds < 16 { options.fuel } else { options.fuel.div_ceil(16) };
        Self { sides, options, machines, inputs, memories, spent: 0, shortage: 0, fuel }
    }

    pub fn verdict(&mut self) -> Verdict {
        let options = self.options;
        let fixed: Specialization =
            options.spec_constants.iter().map(|(&id, text)| (id, Setting::Text(text.clone()))).collect();
        let mut variable = spec_constants(self.sides[FIRST].module);
        variable.retain(|constant| options.varies_spec_constants && !fixed.contains_key(&constant.id));
        if variable.is_empty()
            && let Err(error) = self.machine(FIRST, &fixed)
        {
            return Verdict::NoVerdict { reason: blame(FIRST, &error) };
        }
        let mut search = Search::new(variable, fixed, options.strict_floats, options.first_seed);
        let (mut coverage, mut reasons) = (Coverage::default(), Vec::new());
        let (seeds, steered_runs) = (u64::from(options.seeds), u64::from(options.steered_runs));
        let (mut fresh, mut steered) = (0, 0);
        let stretch = |coverage: &Coverage| if coverage.conclusive_runs < FEW_CONCLUSIVE { PATIENCE } else { 1 };
        while self.spent < options.budget.saturating_mul(stretch(&coverage)) {
            let seed = options.first_seed.wrapping_add(fresh + steered);
            // After a few fresh runs, most are steered.
            let is_due =
                fresh == seeds || (fresh >= 8 && steered * seeds < fresh * steered_runs && (fresh + steered) % 4 != 0);
            let may_steer = is_due && steered < steered_runs && !search.is_finished();
            let mut trial = if may_steer && let Some(trial) = search.steered(seed) {
                steered += 1;
                trial
            } else if fresh < seeds {
                fresh += 1;
                search.fresh(options.first_seed, fresh - 1, seeds)
            } else {
                break;
            };
            coverage.runs += 1;
            self.prefer_valid_specialization(&mut trial);
            match self.attempt(&trial, &mut search) {
                Finding::Agreement => coverage.conclusive_runs += 1,
                Finding::Void(reason) => reasons.push(reason),
                Finding::Unknown(reason) => return Verdict::NoVerdict { reason },
                Finding::Mismatch(mismatch) => {
                    return Verdict::Different(self.difference(&trial, coverage.runs, mismatch));
                }
            }
        }
        if coverage.conclusive_runs == 0 {
            reasons.sort();
            let commonest =
                reasons.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map_or("none was made", |same| &same[0]);
            return Verdict::NoVerdict { reason: format!("no run was conclusive: {commonest}") };
        }
        // The first block is the wrapper.
        coverage.blocks = search.covered.len() - 1;
        coverage.reached_blocks = search.covered[1..].iter().filter(|&&covered| covered).count();
        Verdict::Same { coverage }
    }

    /// Some modules are valid under few specializations, and not under their defaults. One that is known to be valid
    /// makes better use of a trial than one that is not valid.
    fn prefer_valid_specialization(&mut self, trial: &mut Trial) {
        let previous = self.machines[FIRST].as_ref().map(|(specialization, _)| specialization.clone());
        if let Some(previous) = previous
            && self.machine(FIRST, &trial.specialization).is_err()
        {
            trial.specialization = previous;
        }
    }

    fn difference(&self, trial: &Trial, run: u32, mismatch: Mismatch) -> Difference {
        let constants = self.machines[FIRST].iter().flat_map(|(_, machine)| &machine.program.spec_constants);
        let changed = constants.filter(|constant| trial.specialization.contains_key(&constant.id));
        Difference {
            entry_point: self.sides[FIRST].entry.name.clone(),
            seed: trial.recipe.seed,
            run,
            spec_constants: changed.map(|set| (set.id, Number { scalar: set.scalar, bits: Some(set.bits) })).collect(),
            mismatch,
        }
    }

    fn machine(&mut self, side: usize, specialization: &Specialization) -> Result<&mut Machine, Error> {
        let slot = &mut self.machines[side];
        let machine = match slot.take_if(|(lowered_with, _)| lowered_with == specialization) {
            Some(kept) => kept,
            None => {
                let Side { module, entry } = self.sides[side];
                let request = Request { module, entry, specialization, subgroup_size: self.options.subgroup_size };
                (specialization.clone(), Machine::new(lower(&request, &mut self.inputs.regions, &mut self.spent)?))
            }
        };
        Ok(&mut slot.insert(machine).1)
    }

    /// Runs the program that `machine` last gave.
    fn run(&mut self, side: usize, conditions: &Conditions) -> Report {
        let Some((_, machine)) = &mut self.machines[side] else { return Report::default() };
        let allocated = machine.allocated;
        let report = machine.run(conditions, &mut self.inputs, &mut self.memories[side]);
        self.spent +=
            report.steps + (machine.program.blocks.len() + (machine.allocated - allocated) / BYTES_PER_STEP) as u64;
        report
    }

    fn attempt(&mut self, trial: &Trial, search: &mut Search) -> Finding {
        let seed = if self.options.has_one_workgroup { 0 } else { trial.dispatch };
        let dispatch = match self.machine(FIRST, &trial.specialization) {
            Ok(machine) => dispatch(machine, seed),
            Err(error) => return Finding::Void(blame(FIRST, &error)),
        };
        self.inputs.invent(trial.recipe.clone());
        let floats = Floats { distrusts_special_values: !self.options.strict_floats, jitter: 0 };
        let conditions = Conditions { dispatch, fuel: self.fuel, floats, survives_races: false, is_reversed: false };
        let report = self.run(FIRST, &conditions);
        let finding = match report.stop {
            Some(stop) => Finding::Void(blame(FIRST, &stop.to_error(self.sides[FIRST].module, conditions.fuel))),
            None => self.check_second(trial, conditions, report),
        };
        self.adjust_fuel(report);
        if let Some((_, machine)) = &self.machines[FIRST] {
            search.observe(trial.clone(), machine, &self.inputs, matches!(finding, Finding::Agreement));
        }
        finding
    }

    /// Gives more fuel once most runs have run out of it.
    fn adjust_fuel(&mut self, report: Report) {
        let ran_out = report.stop.is_some_and(|stop| stop.cause == Cause::Fuel);
        self.shortage = if ran_out { self.shortage + 1 } else { self.shortage.saturating_sub(1) };
        if self.shortage == SHORTAGE_LIMIT {
            (self.fuel, self.shortage) = (self.options.fuel.min(self.fuel.saturating_mul(4)), 0);
        }
    }

    fn check_second(&mut self, trial: &Trial, first: Conditions, first_report: Report) -> Finding {
        if let Err(error) = self.machine(SECOND, &trial.specialization) {
            return Finding::Unknown(blame(SECOND, &error));
        }
        self.inputs.enforce_sizes(self.memories[FIRST].accessed_ends());
        let fuel = self.options.fuel.max(first_report.steps.saturating_mul(SLOWDOWN));
        let second = Conditions { fuel, floats: Floats::default(), survives_races: true, ..first.clone() };
        let report = self.run(SECOND, &second);
        let may_reorder = report.turns != first_report.turns;
        let unstable = || Finding::Void("the results depend on rounding or on the order of invocations".into());
        if let Some(stop) = report.stop {
            let error = stop.to_error(self.sides[SECOND].module, fuel);
            return match stop.cause {
                Cause::Unsupported => Finding::Unknown(blame(SECOND, &error)),
                _ if !self.rule_out_chance(&[first], may_reorder, &mut Vec::new()) => unstable(),
                _ => Finding::Mismatch(Mismatch::Stopped(error)),
            };
        }
        let [ours, theirs] = &self.memories;
        let mut comparison = compare([ours, theirs], &mut self.inputs, self.options.strict_floats);
        if !comparison.discrepancies.is_empty() {
            // A race that the first module got away with may leave it undefined too, under the second's conditions.
            self.run(FIRST, &Conditions { survives_races: true, ..first.clone() });
            let (memory, inputs) = (&self.memories[FIRST], &mut self.inputs);
            comparison.discrepancies.retain(|found| memory.result(found.address, found.scalar, inputs).get().is_some());
            let completes = self.rule_out_chance(&[first, second], may_reorder, &mut comparison.discrepancies);
            if !completes || (comparison.discrepancies.is_empty() && comparison.agreed == 0) {
                return unstable();
            }
        }
        let placed = comparison
            .discrepancies
            .iter()
            .filter_map(|found| Some((self.inputs.regions.place(found.address)?, found)));
        match placed.min_by_key(|&(place, _)| place) {
            Some((place, &Discrepancy { scalar, values, .. })) => {
                let [first, second] = values.map(|cell| Number { scalar, bits: cell.get() });
                Finding::Mismatch(Mismatch::Value { place, first, second })
            }
            None if comparison.agreed == 0 => Finding::Void("the first module writes nothing that is defined".into()),
            None => Finding::Agreement,
        }
    }

    /// Drops the discrepancies that another legal rounding or schedule accounts for. Returns false if the first module
    /// does not even complete under one.
    ///
    /// Invocations only interleave otherwise if one module waits where the other does not.
    fn rule_out_chance(&mut self, sides: &[Conditions], may_reorder: bool, found: &mut Vec<Discrepancy>) -> bool {
        let has_discrepancies = !found.is_empty();
        let jitters = (1..=JITTERED_RUNS).filter(|_| !self.options.strict_floats);
        let variations: Vec<_> =
            may_reorder.then_some((0, true)).into_iter().chain(jitters.map(|jitter| (jitter, false))).collect();
        for (jitter, is_reversed) in variations {
            for (side, conditions) in sides.iter().enumerate().filter(|&(side, _)| side == FIRST || !is_reversed) {
                let floats = Floats { jitter, ..conditions.floats };
                if self.run(side, &Conditions { floats, is_reversed, ..conditions.clone() }).stop.is_some() {
                    if side == FIRST {
                        return false;
                    }
                    continue;
                }
                let (memory, inputs) = (&self.memories[side], &mut self.inputs);
                found.retain(|found| !found.is_explained_by(side, memory.result(found.address, found.scalar, inputs)));
                if has_discrepancies && found.is_empty() {
                    return true;
                }
            }
        }
        true
    }
}

/// A few workgroups of a small dispatch. Every other seed has just one, since many shaders race if they have more.
fn dispatch(machine: &Machine, seed: u64) -> Dispatch {
    let mut random = Random(mix(seed, 1));
    let is_graphics = matches!(machine.program.model, ExecutionModel::Vertex | ExecutionModel::Fragment);
    let count = match seed % 2 {
        0 => [1; 3],
        _ if is_graphics => [1 + random.below(32) as u32, 1 + random.below(32) as u32, 1],
        _ => random.pick([[2, 1, 1], [4, 1, 1], [2, 2, 1], [3, 2, 2]]),
    };
    let all = Dispatch::whole(count).workgroups.end;
    let run =
        if is_graphics || random.one_in(2) { 1 } else { u64::from(64 / machine.invocations()).clamp(1, all.min(4)) };
    let start = random.below(all - run + 1);
    Dispatch { count, workgroups: start..start + run }
}
