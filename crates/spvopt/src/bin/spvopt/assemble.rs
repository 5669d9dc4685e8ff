//! `spvopt as`, which stands in for `spirv-as`.

use crate::console::{self, Result};
use crate::input::Input;
use crate::output;
use lexopt::prelude::*;
use spvopt::AssembleOptions;
use std::path::PathBuf;

pub const HELP: &str = "\
Assembles SPIR-V text into a binary module.

Usage: spvopt as [OPTIONS] [FILE]

With no FILE, or with -, it reads standard input.

Options:
  -o FILE                 Where to write; - is standard output [default: out.spv]
  --preserve-numeric-ids  Keep the numbers of ids such as %12; named ids fill the gaps
  --target-env ENV        Use the newest SPIR-V version of ENV, such as vulkan1.3, opencl2.2 or spv1.4
                          [default: the text's '; Version:' comment, or else spv1.6]
  -h, --help              Show this help
  --version               Show the version
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let mut input = Input::default();
    let mut destination = PathBuf::from("out.spv");
    let mut options = AssembleOptions::new();
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => input.set(path)?,
            Short('o') => destination = arguments.value()?.into(),
            Long("preserve-numeric-ids") => options = options.preserve_numeric_ids(true),
            Long("target-env") => options = options.target_env(arguments.value()?.string()?.parse()?),
            Short('h') | Long("help") => return console::print(HELP),
            Long("version") => return console::version(),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let words = spvopt::assemble(input.read()?, &options)?;
    output::write(&destination, &spvopt::module_bytes(&words))
}
