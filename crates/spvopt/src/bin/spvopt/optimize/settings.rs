//! The optimizer's flags, and the files of them that `-Oconfig` names.

use super::format::Format;
use super::progress::{Explanations, Progress};
use super::stats;
use crate::console::{Failure, Result};
use crate::files::{Input, Output};
use crate::flags::{self, Flag, Given, Offer, Presence, Value, words};
use spvopt::Optimizer;
use spvopt::command_line::optimizer_flags;
use spvopt::command_line::validation_flags::{self, Rules};
use spvopt::command_line::verification_flags::{self, Comparison};
use std::path::{Path, PathBuf};
use std::{ffi::OsString, fmt::Display, mem, num::NonZeroUsize};

#[derive(Default)]
pub struct Settings {
    pub optimizer: Optimizer,
    pub rules: Rules,
    pub inputs: Vec<PathBuf>,
    pub destination: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub depfile: Option<PathBuf>,
    pub format: Format,
    pub keeps_unchanged: bool,
    pub jobs: Option<NonZeroUsize>,
    pub stats: Option<stats::Format>,
    pub progress: Progress,
    comparison: Comparison,
    /// The files that flags have read.
    pub other_inputs: Vec<PathBuf>,
    /// Whether the flags that are being read come from a file.
    is_in_file: bool,
}

type Row = Flag<Settings>;

/// After a space it must be a page's name, or else `--report in.spv` would write over the module.
const PAGE: Value = Value { presence: Presence::Guarded(".html"), ..Value::FILE };

#[rustfmt::skip]
const OPTIONS: &[Row] = &[
    Row::valued("o", Value::text("OUTPUT").offering(Offer::Files), "Where to write; - is standard output",
        |this, given| given.path().map(|path| this.destination = Some(path))),
    Row::valued("out-dir", Value::FOLDER,
        "Optimize many files, and every .spv file under each folder, into a mirror of their tree",
        |this, given| given.path().map(|path| this.folder = Some(path))),
    Row::valued("output-format", Value::text("binary|assembly|c"), "Write a binary, assembly text or a C array",
        |this, given| given.parse().map(|format| this.format = format)).default("binary"),
    Row::valued("depfile", Value::FILE, "Write a rule for Make or Ninja that names every file that was read",
        |this, given| given.path().map(|path| this.depfile = Some(path))),
    Row::switch("keep-unchanged", "Leave an output and its time alone if it already has the right contents",
        |this| this.keeps_unchanged = true),
    Row::valued("jobs", Value::NUMBER, "How many files to optimize at once",
        |this, given| given.parse().map(|jobs| this.jobs = Some(jobs))).short('j').default("one for each core"),
    Row::valued("stats", Value::text("table|json").optional(),
        "Print each file's sizes and time, and what --verify covered",
        Settings::choose_stats),
    Row::valued("Oconfig", Value::FILE, "Read more flags from a file, in which # begins a comment",
        |this, given| this.read_file(given.path()?)),
    Row::valued("next-stage", Value::FILE,
        "A pass: remove the outputs that the stage in FILE does not read, and their code",
        |this, given| this.read_next_stage(given.path()?)),
    Row::valued("explain", Value::text("text|json").optional(),
        "Say on standard error what was done to each loop, branch and call, or why not",
        Settings::choose_explanations),
    Row::valued("report", PAGE, "Write a web page that shows what each pass did; -o may then be left out",
        Settings::choose_report),
    Row::switch("print-all", "Print the module to standard error before each pass and after the last",
        |this| this.progress.prints_modules = true),
    Row::switch("time-report", "Print each pass's time to standard error",
        |this| this.progress.reports_times = true),
    Row::switch("quiet", "Print no warnings",
        |this| this.progress.is_quiet = true),
];

pub fn flags() -> impl Iterator<Item = Row> {
    let options = OPTIONS.iter().copied().chain(optimizer_flags::options()).chain([validation_flags::target_env()]);
    let abridged = validation_flags::all().chain(optimizer_flags::always_done()).map(Row::abridged);
    options.chain(optimizer_flags::passes()).chain(verification_flags::flags_of_passes()).chain(abridged)
}

impl AsMut<Optimizer> for Settings {
    fn as_mut(&mut self) -> &mut Optimizer {
        &mut self.optimizer
    }
}

impl AsMut<Rules> for Settings {
    fn as_mut(&mut self) -> &mut Rules {
        &mut self.rules
    }
}

impl AsMut<Comparison> for Settings {
    fn as_mut(&mut self) -> &mut Comparison {
        &mut self.comparison
    }
}

impl Settings {
    /// Hands the optimizer the options that several flags make up.
    pub fn complete(mut self) -> Result<Self> {
        let optimizer =
            self.optimizer.validate_options(self.rules.options()).allow_absent_constants(self.folder.is_some());
        self.optimizer = self.comparison.added_to(optimizer)?;
        Ok(self)
    }

    pub fn other_inputs(&self) -> impl Iterator<Item = &Path> {
        self.other_inputs.iter().map(PathBuf::as_path)
    }

    /// Writes an optimized module. `input` is the file that it came from.
    pub fn write(&self, output: &Output, words: &[u32], input: &[u8]) -> Result {
        let bytes = self.format.encode(words, input, output.path())?;
        if self.keeps_unchanged && output.holds(&bytes) { Ok(()) } else { output.write(&bytes) }
    }

    pub fn add_input(&mut self, word: OsString) -> Result {
        if self.is_in_file {
            return Err(Failure::new(format!("'{}' is not a flag", word.display())));
        }
        self.inputs.push(word.into());
        Ok(())
    }

    fn choose_stats(&mut self, given: Given) -> Result {
        self.stats = Some(given.optional_text()?.map_or(Ok(stats::Format::Table), |_| given.parse())?);
        Ok(())
    }

    fn choose_explanations(&mut self, given: Given) -> Result {
        self.progress.explanations = Some(match given.optional_text()? {
            None | Some("text") => Explanations::Text,
            Some("json") => Explanations::Json,
            Some(_) => return Err(given.refuse("choose text or json")),
        });
        optimizer_flags::set(self, Optimizer::explain, true);
        Ok(())
    }

    fn choose_report(&mut self, given: Given) -> Result {
        self.report = Some(given.path()?);
        optimizer_flags::set(self, Optimizer::explain, true);
        Ok(())
    }

    fn read_next_stage(&mut self, path: PathBuf) -> Result {
        let words = spvopt::read_module(&Input::read_file(&path)?, self.rules.env)
            .map_err(|error| Failure::new(format!("{}: {error}", path.display())))?;
        self.optimizer = mem::take(&mut self.optimizer).next_stage(&words)?;
        self.other_inputs.push(path);
        Ok(())
    }

    fn read_file(&mut self, path: PathBuf) -> Result {
        if mem::replace(&mut self.is_in_file, true) {
            return Err(Failure::new("-Oconfig cannot be used inside its own file"));
        }
        for (words, number) in words::words_by_line(&path)?.into_iter().zip(1..) {
            let in_place = |cause: &dyn Display| words::at_line(&path, number, cause);
            if flags::read(self, lexopt::Parser::from_args(words)).map_err(|cause| in_place(&cause))?.is_some() {
                return Err(in_place(&"--help and --version cannot be used in this file"));
            }
        }
        self.is_in_file = false;
        self.other_inputs.push(path);
        Ok(())
    }
}

#[test]
fn the_library_takes_each_flag_or_says_that_it_is_the_programs() {
    for flag in flags().map(|flag| flags::dashed(flag.spec.name)) {
        let refusal = Optimizer::from_flags([&flag]).err().map(|error| error.to_string()).unwrap_or_default();
        let is_the_programs = OPTIONS.iter().any(|option| flags::dashed(option.spec.name) == flag);
        assert_eq!(refusal.contains("only the spvopt program"), is_the_programs, "{flag}: {refusal}");
        assert!(!refusal.contains("unknown flag"), "{refusal}");
    }
}
