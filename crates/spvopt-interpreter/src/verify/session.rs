//! The trials of one entry point.

use super::allowance::Allowance;
use super::compare::Comparison;
use super::evidence::Evidence;
use super::interface::compare_programs;
use super::judge::{Finding, Judge};
use super::pair::{FIRST, Pair, SECOND, Side, blame};
use super::search::{Observation, Search};
use super::shortfall::Voids;
use super::steering::Trial;
use super::{Coverage, Difference, Mismatch, Options, Verdict};
use crate::Number;
use crate::lower::{Setting, Specialization, spec_constants};
use crate::machine::{Conditions, Dispatch, Floats, Influence, Machine, Report};
use crate::random::{Random, mix};
use crate::stop::Stop;
use spvopt_format::ExecutionModel;

/// The budget and the steered runs are stretched this many times while there is not enough for a verdict, or fewer than
/// [`FEW_CONCLUSIVE`] runs are conclusive.
const PATIENCE: u64 = 3;
const FEW_CONCLUSIVE: u32 = 4;
/// So many runs are fresh before any is steered, and after them at least one in [`RUNS_PER_FRESH`].
const FIRST_FRESH: u64 = 8;
const RUNS_PER_FRESH: u64 = 4;
/// Tracing runs that enter no new block may take one part in this many of the effort, or more while a verdict waits.
const TRACING_SHARE: u64 = 5;
const URGENT_TRACING_SHARE: u64 = 2;
/// One conclusive run in this many is repeated with its lanes in step, since that costs as much again.
const RUNS_PER_LANE_CHECK: u32 = 3;
/// A module that does not end is tried with its lanes in step in only this many first runs, since few need it.
const LOCKSTEP_TRIES: u32 = 2;

pub struct Session<'a> {
    pair: Pair<'a>,
    options: &'a Options,
    coverage: Coverage,
    search: Search,
    evidence: Option<Evidence<'a>>,
    allowance: Allowance,
    voids: Voids,
    /// How many trials of each kind there have been.
    fresh: u64,
    steered: u64,
    spent_on_tracing: u64,
    /// Whether the first module has a wait that does not end when lanes run in step, such as a plain spin lock.
    hangs_in_lockstep: bool,
    /// Whether it has a wait that only ends if they do, since it is for a later lane.
    needs_lockstep: bool,
}

fn ran_out(report: &Report) -> bool {
    report.stop.is_some_and(Stop::is_overrun)
}

impl<'a> Session<'a> {
    pub fn new(sides: [Side<'a>; 2], options: &'a Options) -> Self {
        let fixed: Specialization =
            options.spec_constants.iter().map(|(&id, text)| (id, Setting::Text(text.clone()))).collect();
        let is_open = |id| options.varies_spec_constants && !fixed.contains_key(&id);
        let mut variable = spec_constants(sides[FIRST].module);
        variable.retain(|constant| is_open(constant.id));
        Self {
            pair: Pair::new(sides, options.subgroup_size),
            options,
            coverage: Coverage::default(),
            evidence: options.weighs_evidence.then(|| Evidence::new(sides[FIRST], is_open)),
            search: Search::new(variable, fixed, options.strict_floats, options.first_seed),
            allowance: Allowance::new(options),
            voids: Voids::default(),
            fresh: 0,
            steered: 0,
            spent_on_tracing: 0,
            hangs_in_lockstep: false,
            needs_lockstep: false,
        }
    }

    pub fn verdict(mut self) -> Verdict {
        while let Some(mut trial) = self.next_trial() {
            self.coverage.runs += 1;
            match self.attempt(&mut trial) {
                Finding::Agreement(_) => self.coverage.conclusive_runs += 1,
                Finding::Void(reason) => self.voids.add(reason),
                Finding::Unknown(reason) => return Verdict::NoVerdict { reason, coverage: self.coverage() },
                Finding::Mismatch(mismatch) => return Verdict::Different(self.difference(&trial, mismatch)),
            }
        }
        let coverage = self.coverage();
        if self.has_enough() {
            return Verdict::Same { coverage };
        }
        let (module, has_spec_constants) = (self.pair.sides[FIRST].module, self.search.has_choices());
        let standing = self.evidence.as_mut().map(Evidence::standing);
        Verdict::NoVerdict { reason: self.voids.explain(module, coverage, standing, has_spec_constants), coverage }
    }

    fn coverage(&mut self) -> Coverage {
        // The first block is the wrapper.
        let blocks = || self.search.covered().skip(1);
        let operations = self.evidence.as_mut().map(|evidence| evidence.standing().all).unwrap_or_default();
        Coverage {
            blocks: blocks().count(),
            reached_blocks: blocks().filter(|&covered| covered).count(),
            operations: operations.due,
            checked_operations: operations.checked,
            ..self.coverage
        }
    }

    fn has_enough(&mut self) -> bool {
        self.coverage.conclusive_runs > 0 && self.evidence.as_mut().is_none_or(|all| all.standing().is_enough())
    }

    fn next_trial(&mut self) -> Option<Trial> {
        let options = self.options;
        let has_enough = self.has_enough();
        let is_content = has_enough && self.coverage.conclusive_runs >= FEW_CONCLUSIVE;
        let stretch = if is_content || self.voids.is_hopeless(self.coverage) { 1 } else { PATIENCE };
        if self.pair.spent >= options.budget.saturating_mul(stretch) {
            return None;
        }
        let (seeds, steered_runs) = (u64::from(options.seeds), u64::from(options.steered_runs));
        let (runs, has_seeds) = (self.fresh + self.steered, self.fresh < seeds);
        let is_due = !has_seeds
            || (self.fresh >= FIRST_FRESH
                && self.steered * seeds < self.fresh * steered_runs
                && runs % RUNS_PER_FRESH != 0);
        if is_due
            && self.steered < steered_runs * if has_enough { 1 } else { PATIENCE }
            && let Some(evidence) = &mut self.evidence
            && !(has_enough
                && (evidence.standing().is_complete() || self.search.is_stale() && !evidence.standing().has_unentered))
            && let Some(trial) = self.search.steered(options.first_seed.wrapping_add(runs), evidence)
        {
            self.steered += 1;
            return Some(trial);
        }
        self.fresh += u64::from(has_seeds);
        has_seeds.then(|| self.search.fresh(options.first_seed, self.fresh - 1, seeds))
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
            (Ok(is_new), _) => {
                if let Some(evidence) = self.evidence.as_mut().filter(|_| is_new) {
                    evidence.note_program(&self.pair.machines[FIRST].program);
                }
            }
            (Err(_), Some(previous)) => trial.specialization = previous.clone(),
            (Err(error), None) if !self.search.has_choices() => return Err(Finding::Unknown(blame(FIRST, &error))),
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

    fn attempt(&mut self, trial: &mut Trial) -> Finding {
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
        let reached = self.pair.machines[FIRST].reached.clone();
        let finding = match report.stop {
            Some(stop) => Finding::Void(blame(FIRST, &stop.to_error(self.pair.sides[FIRST].module, conditions.fuel))),
            None => self.specialize_second(trial).err().unwrap_or_else(|| {
                let (pair, options, conditions) = (&mut self.pair, self.options, conditions.clone());
                Judge { pair, options, conditions, report }.compare_results()
            }),
        };
        // The judge may have run the first module again, under other roundings.
        self.pair.machines[FIRST].reached = reached;
        let (is_conclusive, is_spoiled, influence) = match &finding {
            Finding::Agreement(results) => (true, results.is_spoiled, self.trace(&conditions, results)),
            _ => (false, true, Influence::default()),
        };
        let (machine, inputs) = (&self.pair.machines[FIRST], &self.pair.inputs);
        if let Some(evidence) = &mut self.evidence {
            evidence.note_blocks(&machine.reached);
        }
        let run = Observation { trial: trial.clone(), machine, inputs, report, is_conclusive, is_spoiled, influence };
        let is_novel = self.search.observe(run, self.evidence.as_mut());
        self.allowance.learn(&report, is_novel);
        self.voids.note_stop(report.stop);
        match is_conclusive.then(|| self.compare_lanes(conditions)).flatten() {
            Some(mismatch) => Finding::Mismatch(mismatch),
            None => finding,
        }
    }

    /// Finds what the results of a conclusive run depended on, if that is worth its cost.
    fn trace(&mut self, conditions: &Conditions, results: &Comparison) -> Influence {
        let Some(evidence) = &mut self.evidence else { return Influence::default() };
        let standing = evidence.standing();
        // A run with undefined results shows less for the same effort.
        let share = if standing.is_enough() || results.is_spoiled { TRACING_SHARE } else { URGENT_TRACING_SHARE };
        let is_affordable = self.spent_on_tracing * share < self.pair.spent;
        let is_new = self.search.is_best_yet(&self.pair.machines[FIRST].reached, results.is_spoiled);
        if standing.gaps.is_empty() || !(is_new || is_affordable) {
            return Influence::default();
        }
        let spent = self.pair.spent;
        let influence = self.pair.trace(conditions, &evidence.is_sought, &results.agreed);
        self.spent_on_tracing += self.pair.spent - spent;
        evidence.note_checked(&influence.felt);
        influence
    }

    fn run_first(&mut self, trial: &Trial) -> (Conditions, Report) {
        let dispatch = dispatch(&self.pair.machines[FIRST], trial.dispatch, self.options.has_one_workgroup);
        let floats = Floats { distrusts_special_values: !self.options.strict_floats, ..Floats::default() };
        let (max_iterations, is_lockstep) = (self.allowance.iterations(), self.needs_lockstep);
        let conditions =
            Conditions { floats, max_iterations, is_lockstep, ..Conditions::plain(dispatch, self.allowance.fuel()) };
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
        let conditions = Conditions {
            is_lockstep,
            has_many_primitives,
            fuel: self.options.fuel,
            max_iterations: u32::MAX,
            ..conditions
        };
        let report = self.pair.run(FIRST, &conditions);
        self.hangs_in_lockstep |= ran_out(&report);
        let judge = Judge { pair: &mut self.pair, options: self.options, conditions, report };
        report.stop.is_none().then(|| judge.compare_lanes())?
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
