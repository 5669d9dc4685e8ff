//! The rows that a command's table of flags is made of.

use super::failure::{Failure, Result};
use crate::{FloatMode, TargetEnv};
use std::{ffi::OsString, fmt::Display, path::PathBuf, str::FromStr};

/// A row of the table of a command whose settings are `S`.
pub struct Flag<S> {
    pub spec: Spec,
    pub(super) action: Action<S>,
}

pub(super) enum Action<S> {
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
    pub(super) value: Option<OsString>,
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
    pub fn choice<T: FromStr<Err = crate::Error>>(&self) -> Result<T> {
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

/// `--help` and `--version`, which every command has.
pub fn requests<S>() -> [Flag<S>; 2] {
    let topic = Value::text("FLAG").offering(Offer::Flags).optional();
    let help = Spec::new("help", Some(topic), "Show this help, or describe one flag; --help=all describes every flag");
    let version = Spec::new("version", None, "Show the version");
    [Flag { spec: help, action: Action::Help }.short('h'), Flag { spec: version, action: Action::Version }]
}
