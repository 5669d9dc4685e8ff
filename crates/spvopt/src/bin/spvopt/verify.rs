//! `spvopt verify`, which runs two modules and compares their results. Its exit status is like that of `diff`.

use crate::console::{self, Failure, Result};
use crate::input::Input;
use crate::run::spec_constant;
use lexopt::prelude::*;
use spvopt::{TargetEnv, Verdict, VerifyOptions};
use std::ffi::OsString;

pub const HELP: &str = "\
Checks that one SPIR-V module computes what another does, by running both on the same seeded inputs.

Usage: spvopt verify [OPTIONS] ORIGINAL OPTIMIZED

The exit status is 0 if they are the same, 1 if they differ, and 2 if there is no verdict.

Options:
  --float-mode MODE  With strict, compare floats bit for bit [default: environment]
  --spec ID=VALUE    Hold a specialization constant at a value
  --default-specs    Hold the others at their defaults, as when OPTIMIZED has them frozen
  --entry NAME       Compare only this entry point [default: all]
  --seeds N          The most runs on fresh inputs [default: 128]
  --first-seed N     The seed of the first run [default: 0]
  --fuel N           The most steps in one run; the total effort follows it [default: 16000000]
  --subgroup-size N  4, 8, 16, 32 or 64 [default: 32]
  -h, --help         Show this help
";

const DIFFERENT: u8 = 1;
const NO_VERDICT: u8 = 2;

pub fn run(arguments: lexopt::Parser) -> Result {
    match compare(arguments).map_err(|failure| failure.with_status(NO_VERDICT))? {
        None | Some(Verdict::Same(_)) => Ok(()),
        Some(Verdict::Different(_)) => Err(Failure::silent(DIFFERENT)),
        Some(_) => Err(Failure::silent(NO_VERDICT)),
    }
}

/// Prints the verdict and returns it, unless only help was asked for.
fn compare(mut arguments: lexopt::Parser) -> Result<Option<Verdict>> {
    let (mut paths, mut options) = (Vec::new(), VerifyOptions::new());
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => paths.push(path),
            Long("float-mode") => options = options.float_mode(arguments.value()?.string()?.parse()?),
            Long("spec") => {
                let (id, value) = spec_constant(&arguments.value()?.string()?)?;
                options = options.spec_constant(id, value);
            }
            Long("default-specs") => options = options.vary_spec_constants(false),
            Long("entry") => options = options.entry_point(arguments.value()?.string()?),
            Long("seeds") => options = options.seeds(arguments.value()?.parse()?),
            Long("first-seed") => options = options.first_seed(arguments.value()?.parse()?),
            Long("fuel") => options = options.fuel(arguments.value()?.parse()?),
            Long("subgroup-size") => options = options.subgroup_size(arguments.value()?.parse()?),
            Short('h') | Long("help") => return console::print(HELP).map(|()| None),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let Ok([original, optimized]) = <[OsString; 2]>::try_from(paths) else {
        return Err(Failure::new("verify takes two modules (see --help)"));
    };
    let verdict = spvopt::verify(&read(original)?, &read(optimized)?, &options);
    console::print(&format!("{verdict}\n"))?;
    Ok(Some(verdict))
}

fn read(path: OsString) -> Result<Vec<u32>> {
    let contents = Input::read_file(&path)?;
    spvopt::read_module(&contents, TargetEnv::default()).map_err(|error| Failure::from(error).in_file(path.as_ref()))
}
