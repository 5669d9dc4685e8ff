//! Recording a run for the page of `--report`, which the program and the playground both show.

use crate::{Error, Event, Remark, Verdict};
use spvopt_report::{Report, Step};
use std::time::Duration;

pub struct Recorder {
    report: Report,
    /// The time since any fixed moment. The library has no clock of its own.
    clock: fn() -> Duration,
    /// When the pass that is running began.
    started: Option<Duration>,
}

impl Recorder {
    /// The run must [explain](crate::Optimizer::explain) itself for the page to have remarks.
    pub fn new(title: String, arguments: &[String], input: &[u32], clock: fn() -> Duration) -> Self {
        let command = format!("spvopt {}", arguments.join(" "));
        Self { report: Report { title, command, input: input.to_vec(), ..Report::default() }, clock, started: None }
    }

    pub fn observe(&mut self, event: &Event<'_>) {
        self.stop_clock();
        match (event, self.report.steps.split_last_mut()) {
            (Event::Warning { message }, _) => self.report.warnings.push(message.to_string()),
            // The other verdicts come as a warning or an error, with their coverage.
            (Event::Verified { verification, last_pass }, _) => {
                if let Verdict::Same(coverage) = verification.verdict() {
                    self.report.verified.push(format!("the same up to {last_pass}: {coverage}"));
                }
            }
            (Event::BeforePass { name, .. }, _) => {
                let (name, output) = (name.to_string(), Err("This pass failed.".into()));
                self.report.steps.push(Step { name, time: Default::default(), output, remarks: Vec::new() });
                self.started = Some((self.clock)());
            }
            (Event::Remark { remark }, _) => self.report.steps[remark.pass_index()].remarks.push(remark_json(remark)),
            (Event::AfterPass { module, .. }, Some((step, earlier))) => {
                let last = earlier.last().and_then(|last| last.output.clone().ok());
                let shared = |words: Vec<u32>| last.filter(|last| **last == *words).unwrap_or_else(|| words.into());
                step.output = module.to_words().map(shared).map_err(|error| error.to_string());
            }
            _ => {}
        }
    }

    /// Whatever follows the start of a pass comes after its work.
    pub fn stop_clock(&mut self) {
        if let (Some(started), Some(step)) = (self.started.take(), self.report.steps.last_mut()) {
            step.time = (self.clock)().saturating_sub(started);
        }
    }

    /// The page, which is of most use when the run has failed.
    pub fn into_page(mut self, error: Option<&Error>) -> String {
        self.stop_clock();
        self.report.error = error.map(|error| format!("{error:#}"));
        self.report.to_html()
    }
}

/// A remark as the page and `--explain=json` have it.
pub fn remark_json(remark: &Remark) -> serde_json::Value {
    serde_json::json!({
        "pass": remark.pass(),
        "subject": remark.subject().to_string(),
        "action": remark.action(),
        "done": remark.is_done(),
        "detail": remark.detail(),
        "function": remark.function(),
        "id": remark.id(),
        "file": remark.source().map(|source| source.0),
        "line": remark.source().map(|source| source.1),
    })
}
