//! `spvopt` with no subcommand, which stands in for `spirv-opt`.

use crate::input::Input;
use crate::output;
use crate::report::{self, Failure, Result};
use lexopt::prelude::*;
use spvopt::TargetEnv;
use std::path::PathBuf;

const HELP: &str = "\
Optimizes a SPIR-V module.

Usage: spvopt [OPTIONS] [FILE] -o OUTPUT
       spvopt as | dis | link-names ...   (each has its own --help)

FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.

Options:
  -o OUTPUT         Where to write; - is standard output
  --target-env=ENV  The environment that the module is for [default: spv1.6]
  -h, --help        Show this help
  --version         Show the version
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let mut input = Input::default();
    let mut destination = None;
    let mut env = TargetEnv::default();
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => input.set(path)?,
            Short('o') => destination = Some(PathBuf::from(arguments.value()?)),
            Long("target-env") => env = arguments.value()?.string()?.parse()?,
            Short('h') | Long("help") => return report::print(HELP),
            Long("version") => return report::version(),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let destination = destination.ok_or_else(|| Failure::new("no output: add -o FILE, or -o - for standard output"))?;
    let file = input.read()?;
    let words = spvopt::read_module(&file, env)?;
    output::write_module(&destination, &words, &file)
}
