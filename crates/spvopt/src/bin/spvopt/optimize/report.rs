//! `--report`: recording a run, and writing its page.

use super::progress::remark_json;
use crate::console::{Failure, Result};
use crate::files::{self, Output};
use spvopt::{Error, Event, Verdict};
use spvopt_report::{Report, Step};
use std::{env, path::Path, time::Instant};

pub struct Recorder {
    page: Output,
    report: Report,
    /// When the pass that is running began.
    started: Option<Instant>,
}

impl Recorder {
    pub fn new(page: Output, input_path: &Path, input: &[u32]) -> Self {
        let name = input_path.file_name().filter(|&name| name != files::STANDARD);
        let arguments: Vec<String> = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let report = Report {
            title: name.map_or("standard input".into(), |name| name.to_string_lossy().into_owned()),
            command: format!("spvopt {}", arguments.join(" ")),
            input: input.to_vec(),
            ..Report::default()
        };
        Self { page, report, started: None }
    }

    pub fn observe(&mut self, event: &Event<'_>) {
        match (event, self.report.steps.last_mut()) {
            (Event::Warning { message, .. }, _) => self.report.warnings.push(message.to_string()),
            // The other verdicts come as a warning or an error, with their coverage.
            (Event::Verified { verification, last_pass, .. }, _) => {
                if let Verdict::Same(coverage) = verification.verdict() {
                    self.report.verified.push(format!("the same up to {last_pass}: {coverage}"));
                }
            }
            (Event::BeforePass { name, .. }, _) => {
                let (name, output) = (name.to_string(), Err("This pass failed.".into()));
                self.report.steps.push(Step { name, time: Default::default(), output, remarks: Vec::new() });
                self.started = Some(Instant::now());
            }
            (Event::Remark { remark, .. }, _) => {
                self.report.steps[remark.pass_index()].remarks.push(remark_json(remark))
            }
            (Event::AfterPass { module, .. }, Some(step)) => {
                step.output = module.to_words().map_err(|error| error.to_string());
            }
            _ => {}
        }
    }

    /// Whatever follows the start of a pass comes after its work.
    pub fn stop_clock(&mut self) {
        if let (Some(started), Some(step)) = (self.started.take(), self.report.steps.last_mut()) {
            step.time = started.elapsed();
        }
    }

    /// Writes the page, which is of most use when the run has failed.
    pub fn finish(mut self, error: Option<&Error>) -> Result {
        self.stop_clock();
        self.report.error = error.map(|error| format!("{error:#}"));
        self.page.write(self.report.to_html().as_bytes()).map_err(|failure| match &self.report.error {
            Some(error) => Failure::new(format!("{error}\nerror: {failure}")),
            None => failure,
        })
    }
}
