//! Whether a second module computes what a first one does.
//!
//! The comparison has a direction. Where the first module's result is undefined the second may give anything, and a run
//! in which the first has undefined behaviour proves nothing.

mod allowance;
mod compare;
mod dependence;
mod evidence;
mod feasibility;
mod interface;
mod judge;
mod pair;
mod search;
mod session;
mod shortfall;
mod steering;

use crate::module::Module;
use crate::run::{check_spec_ids, check_subgroup_size, entry_points};
use crate::{Error, Number, Place};
use pair::Side;
use session::Session;
use std::collections::BTreeMap;
use std::fmt;

const MAX_ENTRY_POINTS: usize = 256;

#[derive(Clone, Debug)]
pub struct Options {
    /// The most runs on fresh inputs.
    pub seeds: u32,
    pub first_seed: u64,
    /// The most runs on inputs that are changed so as to reach new blocks.
    pub steered_runs: u32,
    /// The most steps in one run of the first module.
    pub fuel: u64,
    /// The steps after which no new run of an entry point is begun.
    pub budget: u64,
    /// Compares floats bit for bit, and lets nothing be assumed about NaNs and infinities.
    pub strict_floats: bool,
    /// Fixed values by `SpecId`: numbers, `true` or `false`.
    pub spec_constants: BTreeMap<u32, String>,
    /// Whether the other specialization constants take values besides their defaults.
    pub varies_spec_constants: bool,
    /// Without one, all of the first module's are compared.
    pub entry_point: Option<String>,
    pub subgroup_size: u32,
    /// For modules that are known to race if several workgroups run.
    pub has_one_workgroup: bool,
    /// Whether to find what the results depended on, and ask for enough of it. Otherwise one conclusive run will do.
    pub weighs_evidence: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seeds: 128,
            first_seed: 0,
            steered_runs: 1024,
            fuel: 16_000_000,
            budget: 32_000_000,
            strict_floats: false,
            spec_constants: BTreeMap::new(),
            varies_spec_constants: true,
            entry_point: None,
            subgroup_size: 32,
            has_one_workgroup: false,
            weighs_evidence: true,
        }
    }
}

impl Options {
    /// A few runs, for checking very many small modules.
    pub fn quick(seeds: u32) -> Self {
        Self { seeds, steered_runs: 0, weighs_evidence: false, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same { coverage: Coverage },
    Different(Difference),
    NoVerdict { reason: String, coverage: Coverage },
}

/// How much of the first module was put to the test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub runs: u32,
    /// The runs in which the first module wrote something defined, and the second agreed.
    pub conclusive_runs: u32,
    /// The blocks of the first module that a path leads to, and those that conclusive runs entered.
    pub blocks: usize,
    pub reached_blocks: usize,
    /// The operations that a result could depend on, and those that a result of a conclusive run did.
    pub operations: usize,
    pub checked_operations: usize,
}

impl std::ops::AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.conclusive_runs = self.conclusive_runs.saturating_add(other.conclusive_runs);
        self.blocks += other.blocks;
        self.reached_blocks += other.reached_blocks;
        self.operations += other.operations;
        self.checked_operations += other.checked_operations;
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub entry_point: String,
    /// The seed of the inputs, before any steering.
    pub seed: u64,
    /// The position of the run among the entry point's, from 1, or 0 if it took no run.
    pub run: u32,
    /// The specialization constants that were set, by `SpecId`.
    pub spec_constants: Vec<(u32, Number)>,
    pub mismatch: Mismatch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Value {
        place: Place,
        first: Number,
        second: Number,
    },
    /// The second module has undefined behaviour, or runs on and on, where the first completes.
    Stopped(Error),
    /// Something that shows without running either module.
    Interface(String),
    MissingEntryPoint,
}

impl Difference {
    fn without_run(entry_point: &str, mismatch: Mismatch) -> Self {
        Self { entry_point: entry_point.into(), seed: 0, run: 0, spec_constants: Vec::new(), mismatch }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entry point {:?}", self.entry_point)?;
        if self.run != 0 {
            write!(f, ", seed {} (run {})", self.seed, self.run)?;
        }
        for (id, value) in &self.spec_constants {
            write!(f, ", spec {id}={value}")?;
        }
        match &self.mismatch {
            Mismatch::Value { place, first, second } => {
                write!(f, ": {place} is {first} in the first module and {second} in the second")
            }
            Mismatch::Stopped(error) => write!(f, ": the first module completes, but in the second, {error}"),
            Mismatch::Interface(what) => write!(f, ": {what}"),
            Mismatch::MissingEntryPoint => write!(f, " is not in the second module"),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |part: usize, all: usize| (100 * part).checked_div(all).unwrap_or(100);
        let Self { runs, conclusive_runs, blocks, reached_blocks, operations, checked_operations } = *self;
        write!(f, "{conclusive_runs} of {runs} runs were conclusive, ")?;
        write!(f, "and reached {reached_blocks} of {blocks} blocks ({}%)", share(reached_blocks, blocks))?;
        if operations > 0 {
            let share = share(checked_operations, operations);
            write!(f, "; their results depended on {checked_operations} of {operations} operations ({share}%)")?;
        }
        Ok(())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same { coverage } => write!(f, "same: {coverage}"),
            Self::Different(difference) => write!(f, "different: {difference}"),
            Self::NoVerdict { reason, .. } => write!(f, "no verdict: {reason}"),
        }
    }
}

/// Runs both modules on the same inputs. The verdict depends on nothing but the arguments.
pub fn verify(first: &[u32], second: &[u32], options: &Options) -> Verdict {
    verify_entry_points(first, second, options)
        .unwrap_or_else(|reason| Verdict::NoVerdict { reason, coverage: Coverage::default() })
}

fn verify_entry_points(first: &[u32], second: &[u32], options: &Options) -> Result<Verdict, String> {
    check_subgroup_size(options.subgroup_size).map_err(|error| error.to_string())?;
    let in_first = |error| format!("in the first module, {error}");
    let first = Module::parse(first).map_err(in_first)?;
    let second = Module::parse(second).map_err(|error| format!("in the second module, {error}"))?;
    let entries = entry_points(&first, options.entry_point.as_deref()).map_err(in_first)?;
    check_spec_ids(&first, &options.spec_constants).map_err(in_first)?;
    if entries.len() > MAX_ENTRY_POINTS {
        return Err(format!("there are more than {MAX_ENTRY_POINTS} entry points: name one"));
    }
    let (mut total, mut gap) = (Coverage::default(), None);
    for &entry in &entries {
        let twin = second.entry_points.iter().find(|twin| (twin.model, &twin.name) == (entry.model, &entry.name));
        let Some(twin) = twin else {
            return Ok(Verdict::Different(Difference::without_run(&entry.name, Mismatch::MissingEntryPoint)));
        };
        let sides = [Side { module: &first, entry }, Side { module: &second, entry: twin }];
        if let Some(what) = interface::compare_declarations(&sides) {
            return Ok(Verdict::Different(Difference::without_run(&entry.name, Mismatch::Interface(what))));
        }
        match Session::new(sides, options).verdict() {
            Verdict::Same { coverage } => total += coverage,
            Verdict::NoVerdict { reason, coverage } => {
                total += coverage;
                gap.get_or_insert(if entries.len() == 1 {
                    reason
                } else {
                    format!("entry point {:?}: {reason}", entry.name)
                });
            }
            different => return Ok(different),
        }
    }
    Ok(gap.map_or(Verdict::Same { coverage: total }, |reason| Verdict::NoVerdict { reason, coverage: total }))
}
