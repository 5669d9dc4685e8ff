//! Putting each expression to the subject, and its answers to the solver.

use crate::expression::Expression;
use crate::generate::{Case, Recipe, recipes};
use crate::licence::Licence;
use crate::meaning::Unspecified;
use crate::query::Query;
use crate::report::{Finding, Report};
use crate::rules::Rule;
use crate::solver::{Solver, Verdict};
use crate::subject::{Answer, Subject};
use crate::types::Type;
use anyhow::{Result, ensure};
use spvopt_ir::analysis::Known;
use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};
use std::thread;

/// The operations that are specified by a formula, but need not round as it does.
const LOOSELY_ROUNDED: [&str; 4] = ["Dot", "glsl.FMix", "glsl.Fma", "glsl.Fract"];
/// The file whose rules evaluate operations on constants.
const EVALUATION: &str = "mod.rs";

pub struct Proofs<'a> {
    pub subject: Subject<'a>,
    /// Every rule that the subject has, with its line of source.
    pub rules: BTreeMap<Rule, String>,
    /// The text of the table of rules.
    pub table: &'a str,
    /// One in this many generated expressions is tried. The table's own always are.
    pub sample: NonZeroUsize,
    /// Another seed generates other expressions.
    pub seed: u64,
    pub threads: NonZeroUsize,
}

impl Proofs<'_> {
    pub fn run(self) -> Result<Report> {
        let recipes = recipes(self.table)?;
        let is_tried =
            |&(index, recipe): &(usize, &Recipe)| index % self.sample == 0 || matches!(recipe, Recipe::Given(_));
        let pending = Mutex::new(recipes.iter().enumerate().filter(is_tried));
        let (report, seen) =
            (Mutex::new(Report { rules: self.rules, ..Report::default() }), Mutex::new(HashSet::new()));
        let work = || -> Result<()> {
            let mut worker = Worker { subject: self.subject, solver: Solver::default(), report: &report };
            let next = || lock(&pending).next();
            while let Some((index, recipe)) = next() {
                let case = recipe.case(self.seed.wrapping_mul(recipes.len() as u64).wrapping_add(index as u64));
                if lock(&seen).insert(format!("{} {}", case.expression, case.licence)) {
                    // An error stops the other threads too.
                    worker.check(&case).inspect_err(|_| lock(&pending).by_ref().for_each(drop))?;
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..self.threads.get()).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(std::mem::take(&mut lock(&report)))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("another thread panicked")
}

struct Worker<'a> {
    subject: Subject<'a>,
    solver: Solver,
    report: &'a Mutex<Report>,
}

impl Worker<'_> {
    fn check(&mut self, case: &Case) -> Result<()> {
        let Some(answer) = (self.subject)(&case.expression, case.licence)? else { return Ok(()) };
        let mut report = lock(self.report);
        report.expressions += 1;
        for rule in &answer.rules {
            ensure!(report.rules.contains_key(rule), "{rule} was applied, but is not in the list of rules");
        }
        drop(report);
        self.check_fold(case, &answer)?;
        let known = answer.known.filter(|&known| tells_something(known, case.expression.ty));
        known.map_or(Ok(()), |known| self.check_range(&case.expression, known))
    }

    fn check_fold(&mut self, case: &Case, answer: &Answer) -> Result<()> {
        let Case { expression: before, licence } = case;
        let after = match &answer.folded {
            Ok(after) if after == before => return Ok(()),
            Ok(after) if after.ty == before.ty => after,
            other => {
                let why = other.as_ref().map_or_else(Clone::clone, |after| format!("the type of {after}"));
                self.note(format!("{before} folds to valid code ({licence})"), &answer.rules, Verdict::Refuted(why));
                return Ok(());
            }
        };
        let query = match self.change_of_rounding(case, answer)? {
            Some(rules) => Err((rules, "it may change rounding".to_owned())),
            None => Query::refinement(before, after, *licence)
                .map_err(|Unspecified(what)| (answer.rules.clone(), format!("{what} has no exact meaning"))),
        };
        match query {
            Ok(query) => {
                let verdict = self.solver.check(&query)?;
                if self.note(format!("{before}  =>  {after} ({licence})"), &answer.rules, verdict) {
                    lock(self.report).proved_folds += 1;
                }
            }
            Err((rules, why)) => {
                let unprovable = &mut lock(self.report).unprovable;
                for rule in rules {
                    // The least reason is kept, so that the order of threads does not show.
                    let kept = unprovable.entry(rule).or_insert_with(|| why.clone());
                    *kept = why.clone().min(kept.clone());
                }
            }
        }
        Ok(())
    }

    /// The rules that may have changed rounding: those that only the licence to reassociate allows, and the evaluation
    /// of what a device may round in several ways.
    fn change_of_rounding(&self, case: &Case, answer: &Answer) -> Result<Option<Vec<Rule>>> {
        let mut rules = answer.rules.clone();
        if case.licence == Licence::Vulkan
            && let Some(plain) = (self.subject)(&case.expression, Licence::ASSUMABLE)?
            && plain.folded != answer.folded
        {
            rules.retain(|rule| !plain.rules.contains(rule));
            return Ok(Some(rules));
        }
        let is_loose = case.expression.all().iter().any(|part| LOOSELY_ROUNDED.contains(&part.op()));
        rules.retain(|rule| is_loose && case.licence != Licence::Strict && rule.file == EVALUATION);
        Ok(Some(rules).filter(|rules| !rules.is_empty()))
    }

    fn check_range(&mut self, expression: &Expression, known: Known) -> Result<()> {
        let Ok(query) = Query::range(expression, known) else { return Ok(()) };
        let verdict = self.solver.check(&query)?;
        if self.note(format!("{expression} has {known:x?}"), &[], verdict) {
            lock(self.report).proved_ranges += 1;
        }
        Ok(())
    }

    /// Returns whether the claim was proved.
    fn note(&self, claim: String, rules: &[Rule], verdict: Verdict) -> bool {
        let mut report = lock(self.report);
        let counterexample = match verdict {
            Verdict::Proved => {
                report.proved.extend(rules.iter().cloned());
                return true;
            }
            Verdict::Refuted(inputs) => Some(inputs),
            Verdict::Unknown => None,
        };
        report.findings.insert(Finding { claim, rules: rules.to_vec(), counterexample });
        false
    }
}

/// Whether an answer rules out any value of a type.
fn tells_something(known: Known, ty: Type) -> bool {
    let (all, half) = (ty.mask(), (ty.mask() / 2) as i64);
    (known.ones, known.set, known.min, known.max, known.signed_min, known.signed_max) != (all, 0, 0, all, !half, half)
}
