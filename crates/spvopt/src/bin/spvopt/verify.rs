//! `spvopt verify`, which runs two modules and compares their results. Its exit status is like that of `diff`.

use crate::console::{self, Failure, Result};
use crate::files::Input;
use crate::flags::{About, Command, Flag, Offer, Value};
use crate::run::spec_constant;
use spvopt::{TargetEnv, Verdict, VerifyOptions as Options};
use std::{ffi::OsString, mem};

const DIFFERENT: u8 = 1;
const NO_VERDICT: u8 = 2;

#[derive(Default)]
pub struct Verify {
    paths: Vec<OsString>,
    options: Options,
}

type Row = Flag<Verify>;

#[rustfmt::skip]
const FLAGS: &[Row] = &[
    Row::valued("float-mode", Value::FLOAT_MODE, "With strict, compare floats bit for bit",
        |this, given| given.choice().map(|mode| this.set(Options::float_mode, mode))).default("environment"),
    Row::valued("spec", Value::text("ID=VALUE"), "Hold a specialization constant at a value",
        |this, given| spec_constant(given.text()?)
            .map(|setting| this.set(|options, (id, value)| options.spec_constant(id, value), setting))),
    Row::switch("default-specs", "Hold the others at their defaults, as when OPTIMIZED has them frozen",
        |this| this.set(Options::vary_spec_constants, false)),
    Row::valued("entry", Value::text("NAME"), "Compare only this entry point",
        |this, given| given.text().map(|name| this.set(Options::entry_point, name))).default("all"),
    Row::valued("seeds", Value::NUMBER, "The most runs on fresh inputs",
        |this, given| given.parse().map(|seeds| this.set(Options::seeds, seeds))).default("128"),
    Row::valued("first-seed", Value::NUMBER, "The seed of the first run",
        |this, given| given.parse().map(|seed| this.set(Options::first_seed, seed))).default("0"),
    Row::valued("fuel", Value::NUMBER, "The most steps in one run; the total effort follows it",
        |this, given| given.parse().map(|fuel| this.set(Options::fuel, fuel))).default("16000000"),
    Row::valued("subgroup-size", Value::NUMBER, "4, 8, 16, 32 or 64",
        |this, given| given.parse().map(|size| this.set(Options::subgroup_size, size))).default("32"),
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
        FLAGS.iter().copied()
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.paths.push(word);
        Ok(())
    }

    fn run(self) -> Result {
        match self.compare().map_err(|failure| failure.with_status(NO_VERDICT))? {
            Verdict::Same(_) => Ok(()),
            Verdict::Different(_) => Err(Failure::silent(DIFFERENT)),
            _ => Err(Failure::silent(NO_VERDICT)),
        }
    }
}

impl Verify {
    fn set<T>(&mut self, option: fn(Options, T) -> Options, value: T) {
        self.options = option(mem::take(&mut self.options), value);
    }

    /// Prints the verdict and returns it.
    fn compare(self) -> Result<Verdict> {
        let Ok([original, optimized]) = <[OsString; 2]>::try_from(self.paths) else {
            return Err(Failure::new("verify takes two modules (see --help)"));
        };
        let verdict = spvopt::verify(&read(original)?, &read(optimized)?, &self.options);
        console::print(&format!("{verdict}\n"))?;
        Ok(verdict)
    }
}

fn read(path: OsString) -> Result<Vec<u32>> {
    let contents = Input::read_file(&path)?;
    spvopt::read_module(&contents, TargetEnv::default()).map_err(|error| Failure::from(error).in_file(path.as_ref()))
}
