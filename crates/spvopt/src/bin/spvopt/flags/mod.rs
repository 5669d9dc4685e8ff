//! Commands and their flags. Each command has one table, which the parser, the help, the completions and the reference
//! page all read.

pub mod help;
#[cfg(test)]
mod reference;
pub mod words;

use crate::console::Result;
use spvopt::command_line;
pub use spvopt::command_line::{Flag, Given, Offer, Presence, Request, Spec, Style, Value, dashed};
use std::{ffi::OsString, path::PathBuf};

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
    C::flags().chain(command_line::requests())
}

/// Applies each flag and operand in turn, until one is a request.
pub fn read<C: Command>(command: &mut C, arguments: lexopt::Parser) -> Result<Option<Request>> {
    command_line::read(command, all_flags, C::operand, arguments)
}
