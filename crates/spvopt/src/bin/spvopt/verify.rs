//! `spvopt verify`, which runs two modules and compares their results. Its exit status is like that of `diff`.

use crate::console::{self, Failure, Result};
use crate::files::Input;
use crate::flags::{About, Command, Flag, Offer};
use crate::verification;
use spvopt::command_line::verification_flags::{self, Comparison};
use spvopt::{TargetEnv, Verdict, Verification};
use std::ffi::OsString;

const DIFFERENT: u8 = 1;
const NO_VERDICT: u8 = 2;

#[derive(Default)]
pub struct Verify {
    paths: Vec<OsString>,
    comparison: Comparison,
    prints_json: bool,
}

type Row = Flag<Verify>;

#[rustfmt::skip]
const FLAGS: &[Row] = &[
    Row::switch("json", "Print the verdict and the coverage as JSON",
        |this| this.prints_json = true),
];

impl Command for Verify {
    const ABOUT: About = About {
        name: Some("verify"),
        replaces: None,
        summary: "Checks that one SPIR-V module computes what another does, by running both on the same seeded inputs.",
        usage: &["spvopt verify [OPTIONS] ORIGINAL OPTIMIZED"],
        notes: "The exit status is 0 if they are the same, 1 if they differ, and 2 if there is no verdict.",
        operands: Offer::Files,
    };
    const MISUSE_STATUS: u8 = NO_VERDICT;

    fn flags() -> impl Iterator<Item = Row> {
        [verification_flags::float_mode()].into_iter().chain(FLAGS.iter().copied()).chain(verification_flags::flags())
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.paths.push(word);
        Ok(())
    }

    fn run(self) -> Result {
        match self.compare().map_err(|failure| failure.with_status(NO_VERDICT))?.verdict() {
            Verdict::Same(_) => Ok(()),
            Verdict::Different(_) => Err(Failure::silent(DIFFERENT)),
            _ => Err(Failure::silent(NO_VERDICT)),
        }
    }
}

impl AsMut<Comparison> for Verify {
    fn as_mut(&mut self) -> &mut Comparison {
        &mut self.comparison
    }
}

impl Verify {
    /// Prints the verdict and returns it.
    fn compare(self) -> Result<Verification> {
        let Ok([original, optimized]) = <[OsString; 2]>::try_from(self.paths) else {
            return Err(Failure::new("verify takes two modules (see --help)"));
        };
        let found = Verification::new(&read(original)?, &read(optimized)?, &self.comparison.options);
        console::print(&match self.prints_json {
            true => format!("{:#}\n", verification::to_json(&found)),
            false => format!("{}\n", found.verdict()),
        })?;
        Ok(found)
    }
}

fn read(path: OsString) -> Result<Vec<u32>> {
    let contents = Input::read_file(&path)?;
    spvopt::read_module(&contents, TargetEnv::default()).map_err(|error| Failure::from(error).in_file(path.as_ref()))
}
