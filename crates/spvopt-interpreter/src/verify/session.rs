//! The trials of one entry point.

use super::interface::compare_programs;
use super::judge::{Finding, Judge};
use super::pair::{FIRST, Pair, SECOND, Side, blame};
use super::search::{Search, Trial};
use super::{Coverage, Difference, Mismatch, Options, Verdict};
use crate::Number;
use crate::lower::{Setting, Specialization, spec_constants};
use crate::machine::{Conditions, Dispatch, Floats, Machine, Report};
use crate::random::{Random, mix};
use crate::stop::Cause;
use spvopt_format::ExecutionModel;

/// The budget is stretched this many times while fewer than [`FEW_CONCLUSIVE`] runs are conclusive.
const PATIENCE: u64 = 3;
const FEW_CONCLUSIVE: u32 = 4;
/// Runs get more fuel once those that ran out of it outnumber the others by this many.
const SHORTAGE_LIMIT: u32 = 4;
/// One conclusive run in this many is repeated with its lanes in step, since that costs as much again.
const RUNS_PER_LANE_CHECK: u32 = 3;
/// A module that does not end is tried with its lanes in step in only this many first runs, since few need it.
const LOCKSTEP_TRIES: u32 = 2;

pub struct Session<'a> {
    pair: Pair<'a>,
    options: &'a Options,
    coverage: Coverage,
    /// The fuel of the first module's runs. It starts low, since most long runs come from absurd inputs.
    fuel: u64,
    /// By how many the recent runs that ran out of fuel outnumber the others.
    shortage: u32,
    /// Whether the first module has a wait that does not end when lanes run in step, such as a plain spin lock.
    hangs_in_lockstep: bool,
    /// Whether it has a wait that only ends if they do, since it is for a later lane.
    needs_lockstep: bool,
}

fn ran_out(report: &Report) -> bool {
    report.stop.is_some_and(|stop| stop.cause == Cause::Fuel)
}

impl<'a> Session<'a> {
    pub fn new(sides: [Side<'a>; 2], options: &'a Options) -> Self {
        // With few seeds there are too few runs to learn from.
        let fuel = if options.seeds < 16 { options.fuel } else { options.fuel.div_ceil(16) };
        let (pair, coverage) = (Pair::new(sides, options.subgroup_size), Coverage::default());
        Self { pair, options, coverage, shortage: 0, fuel, hangs_in_lockstep: false, needs_lockstep: false }
    }

    pub fn verdict(&mut self) -> Verdict {
        let options = self.options;
        let fixed: Specialization =
            options.spec_constants.iter().map(|(&id, text)| (id, Setting::Text(text.clone()))).collect();
        let mut variable = spec_constants(self.pair.sides[FIRST].module);
        variable.retain(|constant| options.varies_spec_constants && !fixed.contains_key(&constant.id));
        if variable.is_empty()
            && let Err(error) = self.pair.specialize(FIRST, &fixed)
        {
            return Verdict::NoVerdict { reason: blame(FIRST, &error) };
        }
        let mut search = Search::new(variable, fixed, options.strict_floats, options.first_seed);
        let mut reasons = Vec::new();
        let (seeds, steered_runs) = (u64::from(options.seeds), u64::from(options.steered_runs));
        let (mut fresh, mut steered) = (0, 0);
        let stretch = |coverage: &Coverage| if coverage.conclusive_runs < FEW_CONCLUSIVE { PATIENCE } else { 1 };
        while self.pair.spent < options.budget.saturating_mul(stretch(&self.coverage)) {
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
            self.coverage.runs += 1;
            match self.attempt(&mut trial, &mut search) {
                Finding::Agreement => self.coverage.conclusive_runs += 1,
                Finding::Void(reason) => reasons.push(reason),
                Finding::Unknown(reason) => return Verdict::NoVerdict { reason },
                Finding::Mismatch(mismatch) => {
                    return Verdict::Different(self.difference(&trial, mismatch));
                }
            }
        }
        let mut coverage = self.coverage;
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

    fn difference(&self, trial: &Trial, mismatch: Mismatch) -> Difference {
        let constants = self.pair.machines[FIRST].program.spec_constants.iter();
        let changed = constants.filter(|constant| trial.specialization.contains_key(&constant.id));
        Difference {
            entry_point: self.pair.sides[FIRST].entry.name.clone(),
            seed: trial.recipe.seed,
            run: if matches!(mismatch, Mismatch::Interface(_)) { 0 } else { self.coverage.runs },
            spec_constants: changed.map(|set| (set.id, Number { scalar: set.scalar, bits: Some(set.bits) })).collect(),
            mismatch,
        }
    }

    fn specialize_first(&mut self, trial: &mut Trial) -> Result<(), Finding> {
        // Some modules are valid under few specializations, and not under their defaults. One that is known to be valid
        // makes better use of a trial than one that is not.
        match (self.pair.specialize(FIRST, &trial.specialization), &self.pair.specializations[FIRST]) {
            (Ok(_), _) => {}
            (Err(_), Some(previous)) => trial.specialization = previous.clone(),
            (Err(error), None) => return Err(Finding::Void(blame(FIRST, &error))),
        }
        Ok(())
    }

    fn specialize_second(&mut self, trial: &Trial) -> Result<(), Finding> {
        let outcome = self.pair.specialize(SECOND, &trial.specialization);
        let is_new = outcome.map_err(|error| Finding::Unknown(blame(SECOND, &error)))?;
        let programs = self.pair.machines.each_ref().map(|machine| &machine.program);
        let difference = is_new.then(|| compare_programs(programs)).flatten();
        difference.map_or(Ok(()), |what| Err(Finding::Mismatch(Mismatch::Interface(what))))
    }

    fn attempt(&mut self, trial: &mut Trial, search: &mut Search) -> Finding {
        if let Err(finding) = self.specialize_first(trial) {
            return finding;
        }
        // The interface is compared even if no run of the first module ever completes.
        if self.pair.specializations[SECOND].is_none()
            && let Err(finding @ Finding::Mismatch(_)) = self.specialize_second(trial)
        {
            return finding;
        }
        let (conditions, report) = self.run_first(trial);
        let finding = match report.stop {
            Some(stop) => Finding::Void(blame(FIRST, &stop.to_error(self.pair.sides[FIRST].module, conditions.fuel))),
            None => self.specialize_second(trial).err().unwrap_or_else(|| {
                let (pair, options, conditions) = (&mut self.pair, self.options, conditions.clone());
                Judge { pair, options, conditions, report }.compare_results()
            }),
        };
        self.adjust_fuel(&report);
        let is_conclusive = matches!(finding, Finding::Agreement);
        search.observe(trial.clone(), &self.pair.machines[FIRST], &self.pair.inputs, is_conclusive);
        match is_conclusive.then(|| self.compare_lanes(conditions)).flatten() {
            Some(mismatch) => Finding::Mismatch(mismatch),
            None => finding,
        }
    }

    fn run_first(&mut self, trial: &Trial) -> (Conditions, Report) {
        let dispatch = dispatch(&self.pair.machines[FIRST], trial.dispatch, self.options.has_one_workgroup);
        let floats = Floats { distrusts_special_values: !self.options.strict_floats, jitter: 0 };
        let conditions =
            Conditions { floats, is_lockstep: self.needs_lockstep, ..Conditions::plain(dispatch, self.fuel) };
        self.pair.inputs.invent(trial.recipe.clone());
        let report = self.pair.run(FIRST, &conditions);
        let is_early = self.coverage.conclusive_runs == 0 && self.coverage.runs <= LOCKSTEP_TRIES;
        if ran_out(&report) && is_early && self.pair.machines[FIRST].program.may_wait && !self.needs_lockstep {
            let conditions = Conditions { is_lockstep: true, ..conditions };
            let report = self.pair.run(FIRST, &conditions);
            self.needs_lockstep = report.stop.is_none();
            return (conditions, report);
        }
        (conditions, report)
    }

    /// Repeats a run with the lanes as close together, and their inputs as far apart, as a device may have them.
    fn compare_lanes(&mut self, conditions: Conditions) -> Option<Mismatch> {
        let second = &self.pair.machines[SECOND].program;
        let has_many_primitives = second.checks_descriptors && is_graphics(second.model);
        let is_lockstep = second.may_wait && !self.hangs_in_lockstep;
        if !(has_many_primitives || is_lockstep) || !self.coverage.conclusive_runs.is_multiple_of(RUNS_PER_LANE_CHECK) {
            return None;
        }
        let conditions = Conditions { is_lockstep, has_many_primitives, fuel: self.options.fuel, ..conditions };
        let report = self.pair.run(FIRST, &conditions);
        self.hangs_in_lockstep |= ran_out(&report);
        let judge = Judge { pair: &mut self.pair, options: self.options, conditions, report };
        report.stop.is_none().then(|| judge.compare_lanes())?
    }

    /// Gives more fuel once most runs have run out of it.
    fn adjust_fuel(&mut self, report: &Report) {
        self.shortage = if ran_out(report) { self.shortage + 1 } else { self.shortage.saturating_sub(1) };
        if self.shortage == SHORTAGE_LIMIT {
            (self.fuel, self.shortage) = (self.options.fuel.min(self.fuel.saturating_mul(4)), 0);
        }
    }
}

fn is_graphics(model: ExecutionModel) -> bool {
    matches!(model, ExecutionModel::Vertex | ExecutionModel::Fragment)
}

/// A few workgroups of a small dispatch. Every other seed has just one, since many shaders race if they have more.
fn dispatch(machine: &Machine, seed: u64, has_one_workgroup: bool) -> Dispatch {
    let mut random = Random(mix(seed, 1));
    let is_graphics = is_graphics(machine.program.model);
    let count = match seed % 2 {
        0 => [1; 3],
        _ if has_one_workgroup => [1; 3],
        _ if is_graphics => [1 + random.below(32) as u32, 1 + random.below(32) as u32, 1],
        _ => random.pick([[2, 1, 1], [4, 1, 1], [2, 2, 1], [3, 2, 2]]),
    };
    let all = Dispatch::whole(count).workgroups.end;
    let run =
        if is_graphics || random.one_in(2) { 1 } else { u64::from(64 / machine.invocations()).clamp(1, all.min(4)) };
    let start = random.below(all - run + 1);
    // One quad in four lies on an edge of its primitive.
    let is_on_edge = machine.program.model == ExecutionModel::Fragment && seed % 4 == 2;
    let helpers = if is_on_edge { 1 + random.below(14) as u8 } else { 0 };
    Dispatch { count, workgroups: start..start + run, helpers }
}
