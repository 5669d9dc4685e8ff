//! Commands and their flags. Each command has one table, which the parser, the help, the completions and the reference
//! page all read.

pub mod help;
mod parse;
#[cfg(test)]
mod reference;
pub mod words;

use crate::console::{Failure, Result};
pub use parse::{Request, read};
use spvopt::{FloatMode, TargetEnv};
use std::{ffi::OsString, fmt::Display, path::PathBuf, str::FromStr};

/// A command's settings, which begin as the defaults and are changed by each flag in turn.
pub trait Command: Default + 'static {
    const ABOUT: About;
    /// The exit status for a command line that cannot be read.
    const MISUSE_STATUS: u8 = 1;

    /// Its flags, besides `--help` and `--version`. Those of one group stand together.
    fn flags() -> impl Iterator<Item = Flag<Self>>;
    /// Takes a word that is no flag.
    fn operand(&mut self, word: OsString) -> Result;
    /// Hears of the `@FILE`s that its words came from.
    fn note_response_files(&mut self, _: Vec<PathBuf>) {}

    fn run(self) -> Result;
}

#[derive(Clone, Copy)]
pub struct About {
    /// The subcommand. The optimizer has none.
    pub name: Option<&'static str>,
    /// The program of SPIRV-Tools that it stands in for.
    pub replaces: Option<&'static str>,
    pub summary: &'static str,
    pub usage: &'static [&'static str],
    pub notes: &'static str,
    pub operands: Offer,
}

/// A command as the user sees it.
pub struct Manual {
    pub about: About,
    pub flags: Vec<Spec>,
}

impl Manual {
    pub fn of<C: Command>() -> Self {
        Self { about: C::ABOUT, flags: all_flags::<C>().map(|flag| flag.spec).collect() }
    }
}

fn all_flags<C: Command>() -> impl Iterator<Item = Flag<C>> {
    let topic = Value::text("FLAG").offering(Offer::Flags).optional();
    let help = Spec::new("help", Some(topic), "Show this help, or describe one flag; --help=all describes every flag");
    let version = Spec::new("version", None, "Show the version");
    let requests =
        [Flag { spec: help, action: Action::Help }.short('h'), Flag { spec: version, action: Action::Version }];
    C::flags().chain(requests)
}

/// A row of the table of a command whose settings are `S`.
pub struct Flag<S> {
    pub spec: Spec,
    action: Action<S>,
}

enum Action<S> {
    Switch(fn(&mut S)),
    Set(fn(&mut S, Given) -> Result),
    Help,
    Version,
}

// Deriving these would ask the same of `S`.
impl<S> Clone for Flag<S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S> Copy for Flag<S> {}
impl<S> Clone for Action<S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S> Copy for Action<S> {}

impl<S> Flag<S> {
    pub const fn switch(name: &'static str, help: &'static str, set: fn(&mut S)) -> Self {
        Self { spec: Spec::new(name, None, help), action: Action::Switch(set) }
    }

    pub const fn valued(
        name: &'static str,
        value: Value,
        help: &'static str,
        set: fn(&mut S, Given) -> Result,
    ) -> Self {
        Self::new(Spec::new(name, Some(value), help), set)
    }

    pub const fn new(spec: Spec, set: fn(&mut S, Given) -> Result) -> Self {
        Self { spec, action: Action::Set(set) }
    }

    pub const fn short(mut self, letter: char) -> Self {
        self.spec.short = Some(letter);
        self
    }

    pub const fn default(mut self, default: &'static str) -> Self {
        self.spec.default = Some(default);
        self
    }

    pub const fn in_group(mut self, title: &'static str) -> Self {
        self.spec.group = title;
        self
    }

    /// The short help only names it.
    pub const fn abridged(mut self) -> Self {
        self.spec.is_abridged = true;
        self
    }
}

/// A flag as the user sees it.
#[derive(Clone, Copy)]
pub struct Spec {
    /// Without its dashes.
    pub name: &'static str,
    pub short: Option<char>,
    pub value: Option<Value>,
    /// The first line is the summary.
    pub help: &'static str,
    pub default: Option<&'static str>,
    pub group: &'static str,
    pub is_abridged: bool,
}

impl Spec {
    /// The group of a flag that names no other.
    pub const OPTIONS: &str = "Options";

    pub const fn new(name: &'static str, value: Option<Value>, help: &'static str) -> Self {
        Self { name, short: None, value, help, default: None, group: Self::OPTIONS, is_abridged: false }
    }

    pub fn summary(&self) -> &'static str {
        self.help.lines().next().unwrap_or_default()
    }
}

/// How a name is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `-o FILE`
    Letter,
    /// `-Os`, `-Oconfig=FILE`
    Level,
    /// `--out-dir=FOLDER`, `--out-dir FOLDER`
    Long,
}

impl Style {
    pub fn of(name: &str) -> Self {
        match name.as_bytes() {
            [b'O', ..] => Self::Level,
            [_] => Self::Letter,
            _ => Self::Long,
        }
    }
}

/// A name with its dashes.
pub fn dashed(name: &str) -> String {
    format!("{}{name}", if Style::of(name) == Style::Long { "--" } else { "-" })
}

/// What a flag takes.
#[derive(Clone, Copy)]
pub struct Value {
    /// What the help calls it.
    pub placeholder: &'static str,
    pub offer: Offer,
    pub presence: Presence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// It follows `=` or a space.
    Required,
    /// It may follow `=`.
    Optional,
    /// It follows `=`, or a space if it has this ending.
    Guarded(&'static str),
}

impl Value {
    pub const NUMBER: Self = Self::text("N");
    pub const FILE: Self = Self::text("FILE").offering(Offer::Files);
    pub const FOLDER: Self = Self::text("FOLDER").offering(Offer::Folders);
    pub const ENV: Self =
        Self::text("ENV").offering(Offer::Computed(|| TargetEnv::all().map(|env| env.to_string()).collect()));
    pub const FLOAT_MODE: Self = Self::text("MODE")
        .offering(Offer::Computed(|| [FloatMode::Environment, FloatMode::Strict].map(|mode| mode.to_string()).into()));

    /// A value that is one of the words of a placeholder such as `text|json`, or else that a shell cannot complete.
    pub const fn text(placeholder: &'static str) -> Self {
        Self { placeholder, offer: Offer::Alternatives(placeholder), presence: Presence::Required }
    }

    pub const fn offering(self, offer: Offer) -> Self {
        Self { offer, ..self }
    }

    pub const fn optional(self) -> Self {
        Self { presence: Presence::Optional, ..self }
    }
}

/// What a shell offers for a value or an operand.
#[derive(Clone, Copy)]
pub enum Offer {
    Files,
    Folders,
    /// The names of the command's flags.
    Flags,
    /// The words that `|` separates, if there are several.
    Alternatives(&'static str),
    Computed(fn() -> Vec<String>),
}

/// One use of a flag.
pub struct Given {
    pub name: &'static str,
    value: Option<OsString>,
}

impl Given {
    pub fn optional_text(&self) -> Result<Option<&str>> {
        self.value.as_ref().map(|value| value.to_str().ok_or_else(|| self.refuse("it is not UTF-8"))).transpose()
    }

    pub fn text(&self) -> Result<&str> {
        Ok(self.optional_text()?.unwrap_or_default())
    }

    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.text()?.parse().map_err(|cause| self.refuse(cause))
    }

    /// One of the library's named choices, whose error lists the others.
    pub fn choice<T: FromStr<Err = spvopt::Error>>(&self) -> Result<T> {
        Ok(self.text()?.parse()?)
    }

    /// An empty path, as an unset variable gives, would mean the current folder once a name is joined to it.
    pub fn path(&self) -> Result<PathBuf> {
        let path = self.value.as_ref().filter(|path| !path.is_empty());
        path.map(PathBuf::from).ok_or_else(|| self.refuse("a path cannot be empty"))
    }

    pub fn refuse(&self, cause: impl Display) -> Failure {
        let value = self.value.as_deref().unwrap_or_default();
        Failure::new(format!("{} cannot take '{}': {cause}", dashed(self.name), value.display()))
    }
}
