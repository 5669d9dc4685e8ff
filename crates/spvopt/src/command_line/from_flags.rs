//! The library's options, from the flags of the commands that take them.

use super::failure::{Failure, Result};
use super::table::{Flag, Given, Value, dashed};
use super::validation_flags::{self, Rules};
use super::verification_flags::{self, Comparison};
use super::{optimizer_flags, parse};
use crate::{Error, ErrorKind, Optimizer, ValidateOptions, VerifyOptions};
use std::ffi::OsString;

/// The flags that name files or print, which the library never does.
const PROGRAM_ONLY: [&str; 18] = [
    "o",
    "out-dir",
    "output-format",
    "depfile",
    "keep-unchanged",
    "j",
    "jobs",
    "stats",
    "Oconfig",
    "next-stage",
    "explain",
    "report",
    "print-all",
    "time-report",
    "quiet",
    "h",
    "help",
    "version",
];

impl Optimizer {
    /// The optimizer that `spvopt` makes of these flags: passes, options, and the flags of validation and `--verify`.
    /// It needs the feature `flags`.
    ///
    /// ```
    /// let optimizer = spvopt::Optimizer::from_flags(["-O", "--target-env", "vulkan1.3", "--preserve-bindings"])?;
    /// assert_eq!(optimizer.env(), spvopt::TargetEnv::VULKAN_1_3);
    ///
    /// let error = spvopt::Optimizer::from_flags(["--loop-unrol"]).unwrap_err();
    /// assert_eq!(error.message(), "unknown flag '--loop-unrol': did you mean '--loop-unroll'?");
    /// # Ok::<(), spvopt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidOption`] with the program's message, or for a flag that names a file or prints.
    pub fn from_flags(flags: impl IntoIterator<Item = impl AsRef<str>>) -> std::result::Result<Self, Error> {
        let table = || {
            let own = PROGRAM_ONLY.into_iter().map(program_only).chain(optimizer_flags::options());
            let passes = optimizer_flags::passes().chain(optimizer_flags::always_done());
            own.chain(passes).chain(verification_flags::flags()).chain(rules())
        };
        let Settings { optimizer, rules, comparison } = read(table, flags)?;
        comparison.added_to(optimizer.validate_options(rules.options())).map_err(invalid_option)
    }
}

impl ValidateOptions {
    /// The rules that `spvopt val` makes of these flags. It needs the feature `flags`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidOption`], with the program's message.
    pub fn from_flags(flags: impl IntoIterator<Item = impl AsRef<str>>) -> std::result::Result<Self, Error> {
        Ok(read(rules, flags)?.rules.options())
    }
}

impl VerifyOptions {
    /// The options that `spvopt verify` makes of these flags. It needs the feature `flags`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidOption`], with the program's message.
    pub fn from_flags(flags: impl IntoIterator<Item = impl AsRef<str>>) -> std::result::Result<Self, Error> {
        let table = || verification_flags::flags().chain([verification_flags::float_mode()]);
        Ok(read(table, flags)?.comparison.options)
    }
}

#[derive(Default)]
struct Settings {
    optimizer: Optimizer,
    rules: Rules,
    comparison: Comparison,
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

fn rules() -> impl Iterator<Item = Flag<Settings>> {
    validation_flags::all().chain([validation_flags::target_env()])
}

fn program_only(name: &'static str) -> Flag<Settings> {
    let refuse = |_: &mut Settings, given: Given| {
        Err(Failure::new(format!("only the spvopt program takes {}", dashed(given.name))))
    };
    Flag::valued(name, Value::text("").optional(), "", refuse)
}

fn read<Rows: Iterator<Item = Flag<Settings>>>(
    table: fn() -> Rows,
    flags: impl IntoIterator<Item = impl AsRef<str>>,
) -> std::result::Result<Settings, Error> {
    let operand = |_: &mut Settings, word: OsString| -> Result {
        Err(Failure::new(format!("'{}' is not a flag", word.display())))
    };
    let words = lexopt::Parser::from_args(flags.into_iter().map(|flag| flag.as_ref().to_owned()));
    let mut settings = Settings::default();
    parse::read(&mut settings, table, operand, words).map_err(invalid_option)?;
    Ok(settings)
}

fn invalid_option(failure: Failure) -> Error {
    Error::new(ErrorKind::InvalidOption, failure.to_string())
}
