//! `spvopt as`, which stands in for `spirv-as`.

use crate::console::Result;
use crate::files::{self, Claim, Input};
use crate::flags::{About, Command, Flag, Offer, Value};
use spvopt::AssembleOptions;
use std::{ffi::OsString, mem, path::PathBuf};

const DEFAULT_OUTPUT: &str = "out.spv";

#[derive(Default)]
pub struct Assemble {
    input: Input,
    destination: Option<PathBuf>,
    options: AssembleOptions,
}

type Row = Flag<Assemble>;

#[rustfmt::skip]
const FLAGS: [Row; 3] = [
    Row::valued("o", Value::FILE, "Where to write; - is standard output",
        |this, given| given.path().map(|path| this.destination = Some(path))).default(DEFAULT_OUTPUT),
    Row::switch("preserve-numeric-ids", "Keep the numbers of ids such as %12; named ids fill the gaps",
        |this| this.options = mem::take(&mut this.options).preserve_numeric_ids(true)),
    Row::valued("target-env", Value::ENV, "Use the newest SPIR-V version of ENV",
        |this, given| given.choice().map(|env| this.options = mem::take(&mut this.options).target_env(env)))
        .default("the text's '; Version:' comment, or else spv1.6"),
];

impl Command for Assemble {
    const ABOUT: About = About {
        name: Some("as"),
        replaces: Some("spirv-as"),
        summary: "Assembles SPIR-V text into a binary module.",
        usage: &["spvopt as [OPTIONS] [FILE]"],
        notes: "With no FILE, or with -, it reads standard input.",
        operands: Offer::Files,
    };

    fn flags() -> impl Iterator<Item = Row> {
        FLAGS.into_iter()
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.input.set(word)
    }

    fn run(self) -> Result {
        let destination = self.destination.unwrap_or_else(|| DEFAULT_OUTPUT.into());
        let output = files::plan_one(Claim::new_form(&destination, self.input.path()), &[])?;
        output.write(&spvopt::module_bytes(&spvopt::assemble(self.input.read()?, &self.options)?))
    }
}
