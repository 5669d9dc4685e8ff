//! `spvopt val`, which stands in for `spirv-val`.

use crate::console::{self, Failure, Result};
use crate::input::Input;
use crate::validation_flags;
use lexopt::prelude::*;
use spvopt::{TargetEnv, ValidateOptions};
use std::fs;
use std::path::{Path, PathBuf};

const HELP: &str = "\
Checks that a SPIR-V module keeps the rules. It prints nothing if it does.

Usage: spvopt val [OPTIONS] [PATH]

PATH is binary, a hexadecimal listing or assembly; or a directory, to check every .spv file under it.
With no PATH, or with -, it reads standard input.

Options:
  --target-env=ENV  The environment that the module is for [default: spv1.6]
  -h, --help        Show this help
  --version         Show the version
";

pub fn help() -> String {
    HELP.to_owned() + &validation_flags::help()
}

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let (mut input, mut directory) = (Input::default(), None);
    let (mut env, mut options) = (TargetEnv::default(), ValidateOptions::new());
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => {
                directory = Some(PathBuf::from(&path)).filter(|path| path != Path::new("-") && path.is_dir());
                input.set(path)?;
            }
            Long("target-env") => env = arguments.value()?.string()?.parse()?,
            Short('h') | Long("help") => return console::print(&help()),
            Long("version") => return console::version(),
            Long(name) => {
                let Some(flag) = validation_flags::find(name) else { return Err(argument.unexpected().into()) };
                options = flag.apply(options, &mut arguments)?;
            }
            Short(_) => return Err(argument.unexpected().into()),
        }
    }
    let options = options.target_env(env);
    let check = |file: &[u8]| spvopt::validate(&spvopt::read_module(file, env)?, &options);
    let Some(directory) = directory else { return Ok(check(&input.read()?)?) };

    let mut faults = Vec::new();
    for path in modules_under(directory)? {
        match fs::read(&path).map(|file| check(&file)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => faults.push(format!("{}: {error:#}", path.display())),
            Err(error) => faults.push(format!("cannot read '{}': {error}", path.display())),
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Failure::new(faults.join("\nerror: "))) }
}

/// The `.spv` files under a directory, sorted. Links to directories are not followed.
fn modules_under(directory: PathBuf) -> Result<Vec<PathBuf>> {
    let (mut modules, mut pending) = (Vec::new(), vec![directory]);
    while let Some(directory) = pending.pop() {
        let unreadable = |error| Failure::new(format!("cannot read '{}': {error}", directory.display()));
        for entry in fs::read_dir(&directory).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let path = entry.path();
            if entry.file_type().map_err(unreadable)?.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|extension| extension == "spv") && path.is_file() {
                modules.push(path);
            }
        }
    }
    modules.sort();
    Ok(modules)
}
