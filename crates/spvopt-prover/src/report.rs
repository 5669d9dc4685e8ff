//! What a run found.

use crate::rules::Rule;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Marks in the source of the rules on what expressions lack: pointers, images, layouts and cooperative matrices.
const BEYOND_EXPRESSIONS: [&str; 5] =
    ["chain:", "image_offset:", "texel_coordinate:", "copy_logical:", "Type::Cooperative"];

/// A claim that is false, or that the solver could not decide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub claim: String,
    pub rules: Vec<Rule>,
    /// The inputs that refute it.
    pub counterexample: Option<String>,
}

#[derive(Debug, Default)]
pub struct Report {
    /// Every rule, with its line of source.
    pub rules: BTreeMap<Rule, String>,
    pub expressions: usize,
    pub proved_folds: usize,
    pub proved_ranges: usize,
    pub findings: BTreeSet<Finding>,
    /// The rules that took part in a fold that was proved.
    pub proved: BTreeSet<Rule>,
    /// The rules that took part in a fold that cannot be put to a solver, each with a reason.
    pub unprovable: BTreeMap<Rule, String>,
}

impl Report {
    pub fn refuted(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.counterexample.is_some())
    }

    fn unreached(&self) -> impl Iterator<Item = &Rule> {
        let is_in_finding = |rule| self.findings.iter().any(|finding| finding.rules.contains(rule));
        let is_reached =
            move |rule| self.proved.contains(rule) || self.unprovable.contains_key(rule) || is_in_finding(rule);
        self.rules.keys().filter(move |rule| !is_reached(rule))
    }

    /// Whether nothing is refuted, and every rule that an expression can reach is proved or known to be unprovable.
    pub fn holds(&self) -> bool {
        let is_settled = |(rule, source): (&Rule, &String)| {
            self.proved.contains(rule)
                || self.unprovable.contains_key(rule)
                || BEYOND_EXPRESSIONS.iter().any(|mark| source.contains(mark))
        };
        self.refuted().next().is_none() && self.rules.iter().all(is_settled)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", if self.counterexample.is_some() { "refuted" } else { "timed out" }, self.claim)?;
        if !self.rules.is_empty() {
            write!(f, "\n    by {}", self.rules.iter().map(Rule::to_string).collect::<Vec<_>>().join(", "))?;
        }
        self.counterexample.iter().try_for_each(|inputs| write!(f, "\n    with {inputs}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = |rule| self.rules.get(rule).map_or("", String::as_str);
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        let unproved: Vec<_> = self.unprovable.iter().filter(|(rule, _)| !self.proved.contains(rule)).collect();
        unproved.iter().try_for_each(|(rule, why)| writeln!(f, "unproved, as {why}: {rule}: {}", source(rule)))?;
        self.unreached().try_for_each(|rule| writeln!(f, "not reached: {rule}: {}", source(rule)))?;

        let (rules, proved, unreached) = (self.rules.len(), self.proved.len(), self.unreached().count());
        writeln!(f, "{rules} rules: {proved} in proved folds, {} unproved, {unreached} not reached", unproved.len())?;
        let Self { expressions, proved_folds, proved_ranges, .. } = self;
        writeln!(f, "{expressions} expressions: {proved_folds} folds and {proved_ranges} ranges proved")?;
        let refuted = self.refuted().count();
        write!(
            f,
            "{} proved, {refuted} refuted, {} unknown",
            proved_folds + proved_ranges,
            self.findings.len() - refuted
        )
    }
}
