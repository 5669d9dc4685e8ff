//! `spvopt cfg`, which stands in for `spirv-cfg`.

use crate::console::{Failure, Result};
use crate::files::{self, Claim, Input};
use crate::flags::{About, Command, Flag, Offer, Value};
use spvopt::TargetEnv;
use spvopt_report::GraphOptions;
use std::{ffi::OsString, path::PathBuf};

#[derive(Default)]
pub struct Graph {
    input: Input,
    destination: Option<PathBuf>,
    options: GraphOptions,
}

type Row = Flag<Graph>;

#[rustfmt::skip]
const FLAGS: [Row; 3] = [
    Row::valued("o", Value::FILE, "Where to write",
        |this, given| given.path().map(|path| this.destination = Some(path))).default("standard output"),
    Row::switch("code", "Show each block's instructions",
        |this| this.options.shows_code = true),
    Row::valued("function", Value::text("NAME"), "Show only the function with this name or id",
        |this, given| given.parse().map(|name| this.options.function = Some(name))),
];

impl Command for Graph {
    const ABOUT: About = About {
        name: Some("cfg"),
        replaces: Some("spirv-cfg"),
        summary: "Writes a SPIR-V module's control flow as a Graphviz graph.",
        usage: &["spvopt cfg [OPTIONS] [FILE] | dot -Tsvg -o flow.svg"],
        notes: "FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.\n\
            Each construct is a box. A dashed edge leads to a merge block, and a dotted one to a continue target.",
        operands: Offer::Files,
    };

    fn flags() -> impl Iterator<Item = Row> {
        FLAGS.into_iter()
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.input.set(word)
    }

    fn run(self) -> Result {
        let destination = self.destination.unwrap_or_else(|| files::STANDARD.into());
        let output = files::plan_one(Claim::other(&destination, "the graph"), &[self.input.path()])?;
        let words = spvopt::read_module(&self.input.read()?, TargetEnv::default())?;
        output.write(spvopt_report::graphviz(&words, &self.options).map_err(Failure::new)?.as_bytes())
    }
}
