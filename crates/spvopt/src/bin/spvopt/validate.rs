//! `spvopt val`, which stands in for `spirv-val`.

use crate::console::{Failure, Result};
use crate::files::{self, Found, Input};
use crate::flags::{About, Command, Flag, Offer};
use spvopt::command_line::validation_flags::{self, Rules};
use std::{ffi::OsString, fs, path::PathBuf};

#[derive(Default)]
pub struct Validate {
    paths: Vec<PathBuf>,
    rules: Rules,
}

impl AsMut<Rules> for Validate {
    fn as_mut(&mut self) -> &mut Rules {
        &mut self.rules
    }
}

impl Command for Validate {
    const ABOUT: About = About {
        name: Some("val"),
        replaces: Some("spirv-val"),
        summary: "Checks that SPIR-V modules keep the rules.",
        usage: &["spvopt val [OPTIONS] [PATH...]"],
        notes: "PATH is binary, a hexadecimal listing or assembly; or a directory, to check every .spv file under it.\n\
            With no PATH, or with -, it reads standard input. It prints nothing if all is well.",
        operands: Offer::Files,
    };

    fn flags() -> impl Iterator<Item = Flag<Self>> {
        [validation_flags::target_env()].into_iter().chain(validation_flags::all())
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.paths.push(word.into());
        Ok(())
    }

    fn run(self) -> Result {
        let options = self.rules.options();
        let check = |file: &[u8]| spvopt::validate(&spvopt::read_module(file, self.rules.env)?, &options);
        match self.paths.as_slice() {
            [] => return Ok(check(&Input::default().read()?)?),
            [only] if only.as_os_str() == files::STANDARD || !only.is_dir() => {
                return Ok(check(&Input::read_file(only)?)?);
            }
            _ => {}
        }
        let fault = |Found { path, size }| match size.and_then(|_| fs::read(&path).map_err(|error| error.to_string())) {
            Ok(file) => check(&file).err().map(|error| format!("{}: {error:#}", path.display())),
            Err(cause) => Some(format!("cannot read '{}': {cause}", path.display())),
        };
        let faults: Vec<String> =
            self.paths.iter().flat_map(|path| files::modules_under(path, None)).filter_map(fault).collect();
        if faults.is_empty() { Ok(()) } else { Err(Failure::new(faults.join("\nerror: "))) }
    }
}
