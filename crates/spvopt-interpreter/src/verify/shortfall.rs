//! Saying why there is no verdict: what was not checked, how the other runs ended, and what to try.

use super::Coverage;
use super::evidence::Standing;
use crate::module::Module;
use crate::stop::{Cause, Stop};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many of the blocks with the most unchecked operations are named.
const NAMED_GAPS: usize = 3;

/// Why the runs that were not conclusive were not.
#[derive(Default)]
pub struct Voids {
    counts: BTreeMap<String, u32>,
    overruns: u32,
    refusals: u32,
}

impl Voids {
    pub fn add(&mut self, reason: String) {
        *self.counts.entry(reason).or_default() += 1;
    }

    pub fn note_stop(&mut self, stop: Option<Stop>) {
        self.overruns += u32::from(stop.is_some_and(Stop::is_overrun));
        self.refusals += u32::from(stop.is_some_and(|stop| stop.cause == Cause::Unsupported));
    }

    /// Whether most runs meet something that is not modelled, and none gets round it.
    pub fn is_hopeless(&self, coverage: Coverage) -> bool {
        coverage.conclusive_runs == 0 && 2 * self.refusals > coverage.runs
    }

    pub fn explain(
        &self,
        module: &Module<'_>,
        coverage: Coverage,
        standing: Option<&Standing>,
        has_spec_constants: bool,
    ) -> String {
        let commonest = self.counts.iter().max_by_key(|&(_, count)| count);
        let mut sentences = Vec::new();
        match standing.filter(|_| coverage.conclusive_runs > 0) {
            None => {
                let reason = commonest.map_or("none was made", |(reason, _)| reason);
                sentences.push(format!("no run was conclusive: {reason}"))
            }
            Some(standing) => {
                let floats = standing.floats;
                let of_floats = format!(", and on {} of the {} that give floats", floats.checked, floats.due);
                let of_floats = if standing.lacks_floats() { &of_floats[..] } else { "" };
                sentences.push(format!("too little was checked: {coverage}{of_floats}"));
                let mut gaps = standing.gaps.clone();
                gaps.sort_by_key(|&(line, count)| (Reverse(count), line));
                let name = |&(line, count): &(u32, usize)| format!("{count} from {}", module.describe(line));
                let gaps: Vec<_> = gaps.iter().take(NAMED_GAPS).map(name).collect();
                sentences.push(format!("The blocks with most left have {}", gaps.join("; ")));
                sentences
                    .extend(commonest.map(|(reason, count)| format!("In {count} runs, nothing was shown: {reason}")));
            }
        }
        if self.is_hopeless(coverage) {
            return sentences.join(". ") + ". More effort will not help: compare these modules on a device";
        }
        let more =
            if 2 * self.overruns > coverage.runs - coverage.conclusive_runs { "--fuel" } else { "--seeds and --fuel" };
        let hold = if has_spec_constants { ", or holding constants at their real values with --spec" } else { "" };
        sentences.push(format!("Try more {more}{hold}"));
        sentences.join(". ")
    }
}
