//! Reading the optimizer's command line, and the files that `-Oconfig` names.

use super::progress::{Explanations, Progress};
use super::{help, stats};
use crate::console::{Failure, Result};
use crate::input::Input;
use crate::validation_flags;
use lexopt::prelude::*;
use spvopt::{Optimizer, PassFlag, TargetEnv, ValidateOptions, VerifyOptions};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, mem};

/// Passes of older releases of `spirv-opt`. Every instruction always carries its line here, and only the line
/// instructions that are needed are written, so both hold of every output.
const LINE_FLAGS: [&str; 2] = ["propagate-line-info", "eliminate-redundant-line-info"];

pub enum Request {
    Optimize(Box<Settings>),
    Help(Option<String>),
    Version,
}

#[derive(Default)]
pub struct Settings {
    pub optimizer: Optimizer,
    pub env: TargetEnv,
    pub inputs: Vec<PathBuf>,
    pub destination: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub jobs: Option<NonZeroUsize>,
    pub stats: Option<stats::Format>,
    pub progress: Progress,
    validation: ValidateOptions,
}

impl Settings {
    pub fn parse(arguments: lexopt::Parser) -> Result<Request> {
        let mut settings = Self::default();
        if let Some(request) = settings.read(arguments, false)? {
            return Ok(request);
        }
        let validation = settings.validation.clone().target_env(settings.env);
        settings.change(|optimizer| optimizer.validate_options(validation));
        Ok(Request::Optimize(Box::new(settings)))
    }

    fn change(&mut self, change: impl FnOnce(Optimizer) -> Optimizer) {
        self.optimizer = change(mem::take(&mut self.optimizer));
    }

    fn add_pass(&mut self, flag: &str) -> Result {
        self.optimizer = mem::take(&mut self.optimizer).pass(flag)?;
        Ok(())
    }

    /// Returns a request that ends the reading.
    fn read(&mut self, mut arguments: lexopt::Parser, is_in_file: bool) -> Result<Option<Request>> {
        while let Some(argument) = arguments.next()? {
            match argument {
                Value(word) if is_in_file => return Err(Failure::new(format!("'{}' is not a flag", word.display()))),
                Value(path) => self.inputs.push(path.into()),
                Short('o') => self.destination = Some(arguments.value()?.into()),
                Short('O') => {
                    let rest = arguments.optional_value().unwrap_or_default();
                    match rest.to_string_lossy().strip_prefix("config=") {
                        Some(_) if is_in_file => {
                            return Err(Failure::new("-Oconfig cannot be used inside its own file"));
                        }
                        Some(path) => self.read_file(Path::new(path))?,
                        None => self.add_pass(&format!("-O{}", rest.display()))?,
                    }
                }
                Short('j') | Long("jobs") => self.jobs = Some(arguments.value()?.parse()?),
                Short('h') => return Ok(Some(Request::Help(None))),
                Long("help") => {
                    return Ok(Some(Request::Help(
                        arguments.optional_value().map(|topic| topic.string()).transpose()?,
                    )));
                }
                Long("version") => return Ok(Some(Request::Version)),
                Long(name) => {
                    let name = name.to_owned();
                    self.read_long(&name, &mut arguments)?;
                }
                Short(_) => return Err(argument.unexpected().into()),
            }
        }
        Ok(None)
    }

    fn read_long(&mut self, name: &str, arguments: &mut lexopt::Parser) -> Result {
        match name {
            "out-dir" => self.folder = Some(arguments.value()?.into()),
            "stats" => {
                self.stats = Some(arguments.optional_value().map_or(Ok(stats::Format::Table), |name| name.parse())?)
            }
            "target-env" => self.env = arguments.value()?.string()?.parse()?,
            "float-mode" => {
                let mode = arguments.value()?.string()?.parse()?;
                self.change(|optimizer| optimizer.float_mode(mode));
            }
            "preserve-bindings" => self.change(|optimizer| optimizer.preserve_bindings(true)),
            "preserve-interface" => self.change(|optimizer| optimizer.preserve_interface(true)),
            "preserve-spec-constants" => self.change(|optimizer| optimizer.preserve_spec_constants(true)),
            "unroll-limit" => {
                let limit = arguments.value()?.parse()?;
                self.change(|optimizer| optimizer.unroll_limit(limit));
            }
            "next-stage" => {
                let path = arguments.value()?;
                let words = spvopt::read_module(&Input::read_file(&path)?, self.env)
                    .map_err(|error| Failure::new(format!("{}: {error}", path.display())))?;
                self.optimizer = mem::take(&mut self.optimizer).next_stage(&words)?;
            }
            "skip-validation" => self.change(|optimizer| optimizer.skip_validation(true)),
            "validate-after-all" => self.change(|optimizer| optimizer.validate_after_all(true)),
            "verify" => self.change(|optimizer| optimizer.verify(VerifyOptions::new())),
            "explain" => {
                let is_json = match arguments.optional_value().map(|format| format.string()).transpose()?.as_deref() {
                    None | Some("text") => false,
                    Some("json") => true,
                    Some(other) => return Err(Failure::new(format!("--explain is text or json, not '{other}'"))),
                };
                self.progress.explanations =
                    Some(if is_json { Explanations::Json(Vec::new()) } else { Explanations::Text });
                self.change(|optimizer| optimizer.explain(true));
            }
            "report" => {
                self.report = Some(report_path(arguments)?);
                self.change(|optimizer| optimizer.explain(true));
            }
            "print-all" => self.progress.prints_modules = true,
            "time-report" => self.progress.reports_times = true,
            "quiet" => self.progress.is_quiet = true,
            _ if LINE_FLAGS.contains(&name) => {}
            _ => {
                if let Some(flag) = validation_flags::find(name) {
                    self.validation = flag.apply(mem::take(&mut self.validation), arguments)?;
                    return Ok(());
                }
                let pass = PassFlag::find(name).ok_or_else(|| help::unknown_flag(name))?;
                let needs_argument = pass.argument().is_some() && pass.default_argument().is_none();
                let value = if needs_argument { Some(arguments.value()?) } else { arguments.optional_value() };
                let suffix = value.map(|value| value.string()).transpose()?.map(|value| format!("={value}"));
                self.add_pass(&(pass.flag() + &suffix.unwrap_or_default()))?;
            }
        }
        Ok(())
    }

    /// Reads flags that are separated by white space. `#` begins a comment, and quotes keep spaces in an argument.
    fn read_file(&mut self, path: &Path) -> Result {
        let text = fs::read_to_string(path)
            .map_err(|error| Failure::new(format!("cannot read '{}': {error}", path.display())))?;
        for (line, number) in text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
            let in_place =
                |cause: &dyn std::fmt::Display| Failure::new(format!("{}, line {number}: {cause}", path.display()));
            let spaced = line.replace(char::is_whitespace, " ").replace('\\', "\\\\");
            let words = shlex::split(&spaced).ok_or_else(|| in_place(&"a quote is not closed"))?;
            if self.read(lexopt::Parser::from_args(words), true).map_err(|cause| in_place(&cause))?.is_some() {
                return Err(in_place(&"--help and --version cannot be used in this file"));
            }
        }
        Ok(())
    }
}

/// After a space it must be a page's name, or else `--report in.spv` would write over the module.
fn report_path(arguments: &mut lexopt::Parser) -> Result<PathBuf> {
    let attached = arguments.optional_value();
    let path = attached.or_else(|| arguments.value().ok().filter(|next| next.as_encoded_bytes().ends_with(b".html")));
    path.map(PathBuf::from).ok_or_else(|| Failure::new("--report needs a file for the page: --report=FILE.html"))
}
