//! What an optimizing run says on standard error: warnings, `--explain`, `--print-all` and `--time-report`.

use spvopt::command_line::report::remark_json;
use spvopt::{DisassembleOptions, Error, Event, Remark, Subject};
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// More lines than this about inlining would hide the rest.
const MAX_LISTED_CALLS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub enum Explanations {
    Text,
    Json,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub is_quiet: bool,
    pub prints_modules: bool,
    pub reports_times: bool,
    pub explanations: Option<Explanations>,
    remarks: Vec<Remark>,
    started: Option<Instant>,
    times: Vec<(String, Duration)>,
}

impl Progress {
    pub fn observe(&mut self, event: &Event<'_>) {
        match *event {
            Event::Warning { message, .. } if !self.is_quiet => say(&format!("warning: {message}\n")),
            Event::Remark { remark, .. } if self.explanations.is_some() => self.remarks.push(remark.clone()),
            Event::BeforePass { name, module, .. } => {
                if self.prints_modules {
                    print_module(&format!("before pass {name}"), module.to_words());
                }
                self.started = self.reports_times.then(Instant::now);
            }
            Event::AfterPass { name, .. } => {
                self.times.extend(self.started.map(|start| (name.to_owned(), start.elapsed())))
            }
            _ => {}
        }
    }

    /// Says what was not done first, since that is what a reader can act on. Inlined calls are many, and only counted.
    pub fn explain(&self) {
        let is_inlining = |remark: &&Remark| remark.is_done() && remark.subject() == Subject::Call;
        match self.explanations {
            None => {}
            Some(Explanations::Json) => {
                let remarks: Vec<_> = self.remarks.iter().map(remark_json).collect();
                say(&format!("{:#}\n", serde_json::json!({ "remarks": remarks })));
            }
            Some(Explanations::Text) => {
                let inlined = self.remarks.iter().filter(is_inlining).count();
                let are_listed = inlined <= MAX_LISTED_CALLS;
                let mut listed: Vec<&Remark> =
                    self.remarks.iter().filter(|remark| are_listed || !is_inlining(remark)).collect();
                listed.sort_by_key(|remark| remark.is_done());
                say(&listed.iter().map(|remark| format!("{remark}\n")).collect::<String>());
                if !are_listed {
                    say(&format!("{inlined} calls inlined; --explain=json lists them\n"));
                }
            }
        }
    }

    pub fn finish(&self, output: &[u32]) {
        if self.prints_modules {
            print_module("after last pass", Ok(output.to_vec()));
        }
        if self.reports_times {
            let total = ("total".to_owned(), self.times.iter().map(|entry| entry.1).sum());
            let row = |(name, time): &(String, Duration)| format!("{name:40}{:10.3} ms\n", time.as_secs_f64() * 1e3);
            say(&self.times.iter().chain([&total]).map(row).collect::<String>());
        }
    }
}

fn print_module(when: &str, words: Result<Vec<u32>, Error>) {
    let text = words.and_then(|words| spvopt::disassemble(&words, &DisassembleOptions::new()));
    say(&format!("; IR {when}\n{}\n", text.unwrap_or_else(|error| format!("; {error}"))));
}

/// Diagnostics are not worth failing a run for, so a closed standard error is ignored.
pub fn say(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}
