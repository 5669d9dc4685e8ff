//! `spvopt cfg`, which stands in for `spirv-cfg`.

use crate::console::{self, Failure, Result};
use crate::input::Input;
use crate::output;
use lexopt::prelude::*;
use spvopt::TargetEnv;
use spvopt_report::GraphOptions;
use std::path::PathBuf;

pub const HELP: &str = "\
Writes a SPIR-V module's control flow as a Graphviz graph.

Usage: spvopt cfg [OPTIONS] [FILE] | dot -Tsvg -o flow.svg

FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.
Each construct is a box. A dashed edge leads to a merge block, and a dotted one to a continue target.

Options:
  -o FILE          Where to write [default: standard output]
  --code           Show each block's instructions
  --function NAME  Show only the function with this name or id
  -h, --help       Show this help
  --version        Show the version
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let (mut input, mut options) = (Input::default(), GraphOptions::default());
    let mut destination = PathBuf::from(output::STANDARD);
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => input.set(path)?,
            Short('o') => destination = arguments.value()?.into(),
            Long("code") => options.shows_code = true,
            Long("function") => options.function = Some(arguments.value()?.string()?),
            Short('h') | Long("help") => return console::print(HELP),
            Long("version") => return console::version(),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let words = spvopt::read_module(&input.read()?, TargetEnv::default())?;
    output::write(&destination, spvopt_report::graphviz(&words, &options).map_err(Failure::new)?.as_bytes())
}
