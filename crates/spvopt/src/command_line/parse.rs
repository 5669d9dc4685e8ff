//! Reading a command line by a command's table.

use super::failure::{Failure, Result};
use super::table::{Action, Flag, Given, Presence, Style, dashed};
use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use std::ffi::OsString;

/// How alike two names must be, from 0 to 1, for one to be offered as the other misspelt.
const MIN_LIKENESS: f64 = 0.8;

/// What was asked for in place of the command's work.
pub enum Request {
    /// With the flag to describe.
    Help(Option<String>),
    Version,
}

/// Applies each flag and operand in turn, until one is a request.
pub fn read<C, Rows: Iterator<Item = Flag<C>>>(
    command: &mut C,
    table: fn() -> Rows,
    operand: fn(&mut C, OsString) -> Result,
    mut arguments: Parser,
) -> Result<Option<Request>> {
    let unknown = |name: &str| unknown_flag(name, table().map(|flag| flag.spec.name));
    while let Some(argument) = arguments.next()? {
        let request = match argument {
            Value(word) => operand(command, word).map(|()| None)?,
            // `-Os` is one flag and not two, so it is read as `--Os` is.
            Short('O') => {
                let mut word = OsString::from("--O");
                word.push(arguments.optional_value().unwrap_or_default());
                read(command, table, operand, Parser::from_args([word]))?
            }
            Short(letter) => {
                let is_named = |flag: &Flag<C>| flag.spec.short == Some(letter) || flag.spec.name.chars().eq([letter]);
                let flag = table().find(is_named).ok_or_else(|| unknown(&letter.to_string()))?;
                let is_required = flag.spec.value.is_some_and(|value| value.presence == Presence::Required);
                apply(command, &flag, is_required.then(|| arguments.value()).transpose()?)?
            }
            Long(name) => {
                let flag = table().find(|flag| flag.spec.name == name && Style::of(name) != Style::Letter);
                let flag = flag.ok_or_else(|| unknown(name))?;
                apply(command, &flag, long_value(&flag, &mut arguments)?)?
            }
        };
        if request.is_some() {
            return Ok(request);
        }
    }
    Ok(None)
}

fn long_value<C>(flag: &Flag<C>, arguments: &mut Parser) -> Result<Option<OsString>> {
    let name = || dashed(flag.spec.name);
    match (flag.spec.value.map(|value| (value.presence, value.placeholder)), arguments.optional_value()) {
        (None, Some(given)) => {
            Err(Failure::new(format!("{} takes no argument, but was given '{}'", name(), given.display())))
        }
        (Some((Presence::Required, placeholder)), None) => {
            let missing = |_| Failure::new(format!("{} needs an argument: {placeholder}", name()));
            arguments.value().map(Some).map_err(missing)
        }
        (Some((Presence::Guarded(ending), placeholder)), None) => {
            let next = arguments.value().ok().filter(|next| next.as_encoded_bytes().ends_with(ending.as_bytes()));
            let missing = || Failure::new(format!("{0} needs an argument: {0}={placeholder}{ending}", name()));
            next.map(Some).ok_or_else(missing)
        }
        (_, attached) => Ok(attached),
    }
}

fn apply<C>(command: &mut C, flag: &Flag<C>, value: Option<OsString>) -> Result<Option<Request>> {
    let given = Given { name: flag.spec.name, value };
    match flag.action {
        Action::Switch(set) => set(command),
        Action::Set(set) => set(command, given)?,
        Action::Help => return Ok(Some(Request::Help(given.optional_text()?.map(String::from)))),
        Action::Version => return Ok(Some(Request::Version)),
    }
    Ok(None)
}

pub fn unknown_flag(name: &str, known: impl Iterator<Item = &'static str>) -> Failure {
    let known = known.filter(|known| known.len() > 2);
    Failure::new(match nearest(name, known) {
        Some(known) => format!("unknown flag '{}': did you mean '{}'?", dashed(name), dashed(known)),
        None => format!("unknown flag '{}' (see --help)", dashed(name)),
    })
}

/// The name that was probably meant.
pub fn nearest(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let best = known.map(|known| (strsim::jaro_winkler(name, known), known)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|&(likeness, _)| likeness > MIN_LIKENESS).map(|(_, known)| known)
}
