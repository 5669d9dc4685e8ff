//! `--report`: recording a run, and writing its page.

use super::progress::remark_json;
use super::settings::Settings;
use crate::console::{Failure, Result};
use crate::output;
use spvopt::{Error, Event};
use spvopt_report::{Report, Step};
use std::path::{self, Path};
use std::time::Instant;
use std::{env, fs};

pub struct Recorder<'a> {
    path: &'a Path,
    report: Report,
    /// When the pass that is running began.
    started: Option<Instant>,
}

impl<'a> Recorder<'a> {
    pub fn new(path: &'a Path, settings: &Settings, input: &[u32]) -> Result<Self> {
        let input_path = settings.inputs.first().filter(|input| input.as_os_str() != output::STANDARD);
        if input_path.into_iter().chain(&settings.destination).any(|other| is_same_file(path, other)) {
            return Err(Failure::new(format!(
                "--report needs a file of its own, but '{}' is a module",
                path.display()
            )));
        }
        let name = input_path.and_then(|path| path.file_name());
        let arguments: Vec<String> = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let report = Report {
            title: name.map_or("standard input".into(), |name| name.to_string_lossy().into_owned()),
            command: format!("spvopt {}", arguments.join(" ")),
            input: input.to_vec(),
            ..Report::default()
        };
        Ok(Self { path, report, started: None })
    }

    pub fn observe(&mut self, event: &Event<'_>) {
        match (event, self.report.steps.last_mut()) {
            (Event::Warning { message, .. }, _) => self.report.warnings.push(message.to_string()),
            (Event::BeforePass { name, .. }, _) => {
                let (name, output) = (name.to_string(), Err("This pass failed.".into()));
                self.report.steps.push(Step { name, time: Default::default(), output, remarks: Vec::new() });
                self.started = Some(Instant::now());
            }
            (Event::Remark { remark, .. }, Some(step)) => step.remarks.push(remark_json(remark)),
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
        output::write(self.path, self.report.to_html().as_bytes()).map_err(|failure| match &self.report.error {
            Some(error) => Failure::new(format!("{error}\nerror: {failure}")),
            None => failure,
        })
    }
}

/// Either file may not exist yet. Devices such as `/dev/null` can take both.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| {
        let by_folder = || Some(fs::canonicalize(path::absolute(path).ok()?.parent()?).ok()?.join(path.file_name()?));
        fs::canonicalize(path).ok().or_else(by_folder)
    };
    resolved(a).is_some_and(|a| (a.is_file() || !a.exists()) && resolved(b) == Some(a))
}
