//! `spvopt dis`, which stands in for `spirv-dis`.

use crate::console::{self, Result};
use crate::input::Input;
use crate::output;
use lexopt::prelude::*;
use spvopt::{DisassembleOptions, TargetEnv};
use std::io::{self, IsTerminal};
use std::{env, path::PathBuf};

pub const HELP: &str = "\
Shows a SPIR-V module as assembly text.

Usage: spvopt dis [OPTIONS] [FILE]

FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.

Options:
  -o FILE                   Where to write [default: standard output]
  --raw-id                  Show ids as numbers, not friendly names
  --no-header               Leave out the header's comments
  --no-indent               Don't line the opcodes up
  --nested-indent           Indent blocks by their depth in structured control flow
  --reorder-blocks          Show blocks in the order of structured control flow
  --offsets                 Show each instruction's offset in bytes
  --comment                 Add section headings, and each id's decorations at its definition
  --color, --no-color       Use colours, or don't [default: on a terminal, unless NO_COLOR is set]
  --handle-unknown-opcodes  Show unknown instructions as raw words [always on]
  -h, --help                Show this help
  --version                 Show the version
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let mut input = Input::default();
    let mut destination = PathBuf::from(output::STANDARD);
    let mut options = DisassembleOptions::new();
    let mut color = None;
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => input.set(path)?,
            Short('o') => destination = arguments.value()?.into(),
            Long("raw-id") => options = options.friendly_names(false),
            Long("no-header") => options = options.header(false),
            Long("no-indent") => options = options.indent(false),
            Long("nested-indent") => options = options.nested_indent(true),
            Long("reorder-blocks") => options = options.reorder_blocks(true),
            Long("offsets") => options = options.offsets(true),
            Long("comment") => options = options.comments(true),
            Long("color") => color = Some(true),
            Long("no-color") => color = Some(false),
            Long("handle-unknown-opcodes") => {}
            Short('h') | Long("help") => return console::print(HELP),
            Long("version") => return console::version(),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let color = color.unwrap_or_else(|| {
        let on_terminal = destination.as_os_str() == output::STANDARD && io::stdout().is_terminal();
        on_terminal && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    });
    let words = spvopt::read_module(&input.read()?, TargetEnv::default())?;
    output::write(&destination, spvopt::disassemble(&words, &options.color(color))?.as_bytes())
}
