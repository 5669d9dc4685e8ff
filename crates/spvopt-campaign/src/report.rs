//! What a campaign found.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The generator or the validator is wrong.
    InvalidInput,
    InvalidOutput,
    Panic,
    Nondeterminism,
    Difference,
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// With one program from this seed, a campaign meets it again.
    pub seed: u64,
    pub fault: Fault,
    /// The flags and the message.
    pub summary: String,
    /// The shrunk case, as a file test.
    pub file: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    pub runs: u64,
    pub changes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub programs: u64,
    pub words: u64,
    /// Comparisons, of which there is one for each distinct output.
    pub conclusive: u64,
    /// By reason.
    pub inconclusive: BTreeMap<String, u64>,
    pub blocks: u64,
    pub reached_blocks: u64,
    pub flags: BTreeMap<&'static str, Uses>,
    /// How many programs failed in each way.
    pub faults: BTreeMap<Fault, u64>,
}

impl Tally {
    pub(crate) fn add(&mut self, other: Self) {
        self.programs += other.programs;
        self.words += other.words;
        self.conclusive += other.conclusive;
        self.blocks += other.blocks;
        self.reached_blocks += other.reached_blocks;
        other
            .inconclusive
            .into_iter()
            .for_each(|(reason, count)| *self.inconclusive.entry(reason).or_default() += count);
        other.faults.into_iter().for_each(|(fault, count)| *self.faults.entry(fault).or_default() += count);
        for (name, uses) in other.flags {
            let total = self.flags.entry(name).or_default();
            total.runs += uses.runs;
            total.changes += uses.changes;
        }
    }

    pub fn comparisons(&self) -> u64 {
        self.conclusive + self.inconclusive.values().sum::<u64>()
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:40}{:>10}{:>10}", "pass", "runs", "fired")?;
        for (name, Uses { runs, changes }) in &self.flags {
            writeln!(f, "{name:40}{runs:10}{changes:10}{:>8}", percent(*changes, *runs))?;
        }
        writeln!(f, "\n{} programs, of {} words on average", self.programs, self.words / self.programs.max(1))?;
        let (conclusive, reached) =
            (percent(self.conclusive, self.comparisons()), percent(self.reached_blocks, self.blocks));
        writeln!(
            f,
            "{} comparisons: {conclusive} were conclusive, and reached {reached} of the blocks",
            self.comparisons()
        )?;
        let mut reasons: Vec<_> = self.inconclusive.iter().map(|(reason, count)| (count, reason)).collect();
        reasons.sort();
        reasons.iter().rev().take(4).try_for_each(|(count, reason)| writeln!(f, "{count:8} {reason}"))?;
        let count = |fault| self.faults.get(&fault).copied().unwrap_or(0);
        let [differences, outputs, panics, unrepeatable, inputs] =
            [Fault::Difference, Fault::InvalidOutput, Fault::Panic, Fault::Nondeterminism, Fault::InvalidInput]
                .map(count);
        write!(f, "{differences} differences, {outputs} invalid outputs, {panics} panics, ")?;
        write!(f, "{unrepeatable} nondeterministic runs, {inputs} invalid programs")
    }
}
