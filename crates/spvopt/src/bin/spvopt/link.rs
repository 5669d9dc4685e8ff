//! `spvopt link`, which stands in for `spirv-link`.

use crate::console::{Failure, Result};
use crate::files::{self, Claim, Input};
use crate::flags::{About, Command, Flag, Offer, Value};
use spvopt::command_line::optimizer_flags;
use spvopt::command_line::validation_flags::{self, Rules};
use spvopt::command_line::verification_flags::{self, Comparison};
use spvopt::{LinkOptions, Optimizer};
use std::path::{Path, PathBuf};
use std::{ffi::OsString, mem};

const DEFAULT_OUTPUT: &str = "out.spv";

#[derive(Default)]
pub struct Link {
    inputs: Vec<PathBuf>,
    destination: Option<PathBuf>,
    options: LinkOptions,
    optimizer: Optimizer,
    comparison: Comparison,
    rules: Rules,
}

type Row = Flag<Link>;

#[rustfmt::skip]
const FLAGS: [Row; 5] = [
    Row::valued("o", Value::FILE, "Where to write; - is standard output",
        |this, given| given.path().map(|path| this.destination = Some(path))).default(DEFAULT_OUTPUT),
    Row::switch("create-library", "Keep the exports, so that the result can be linked again",
        |this| this.enable(LinkOptions::create_library)),
    Row::switch("allow-partial-linkage", "Keep the imports that no input exports",
        |this| this.enable(LinkOptions::allow_partial_linkage)),
    Row::switch("allow-pointer-mismatch", "Cast the pointer arguments of an import whose export has other pointees",
        |this| this.enable(LinkOptions::allow_pointer_mismatch)),
    Row::switch("use-highest-version", "Let the inputs differ in their version of SPIR-V, and take the highest",
        |this| this.enable(LinkOptions::use_highest_version)),
];

const ALWAYS_DONE: Row = Row::switch("verify-ids", "An id that is defined twice is an error", |_| {});

impl AsMut<Rules> for Link {
    fn as_mut(&mut self) -> &mut Rules {
        &mut self.rules
    }
}

impl AsMut<Optimizer> for Link {
    fn as_mut(&mut self) -> &mut Optimizer {
        &mut self.optimizer
    }
}

impl AsMut<Comparison> for Link {
    fn as_mut(&mut self) -> &mut Comparison {
        &mut self.comparison
    }
}

impl Link {
    fn enable(&mut self, option: fn(LinkOptions, bool) -> LinkOptions) {
        self.options = option(mem::take(&mut self.options), true);
    }
}

impl Command for Link {
    const ABOUT: About = About {
        name: Some("link"),
        replaces: Some("spirv-link"),
        summary: "Links SPIR-V modules into one.",
        usage: &["spvopt link [OPTIONS] [PASSES] FILE..."],
        notes: "Each FILE is binary, a hexadecimal listing or assembly; - is standard input.\n\
            Passes, such as -O, run on the linked module.",
        operands: Offer::Files,
    };

    fn flags() -> impl Iterator<Item = Row> {
        let for_passes = optimizer_flags::options().map(|flag| flag.in_group("With passes").abridged());
        let others = validation_flags::all().chain([ALWAYS_DONE.in_group("Always done")]).map(Row::abridged);
        let own = FLAGS.into_iter().chain([validation_flags::target_env()]);
        own.chain(optimizer_flags::passes())
            .chain(for_passes)
            .chain(verification_flags::flags_of_passes())
            .chain(others)
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.inputs.push(word.into());
        Ok(())
    }

    fn run(self) -> Result {
        if self.inputs.is_empty() {
            return Err(Failure::new("name the modules to link: spvopt link FILE... -o OUTPUT"));
        }
        let optimizer = self.comparison.added_to(self.optimizer.validate_options(self.rules.options()))?;
        let inputs: Vec<&Path> = self.inputs.iter().map(PathBuf::as_path).collect();
        let destination = self.destination.unwrap_or_else(|| DEFAULT_OUTPUT.into());
        let output = files::plan_one(Claim::other(&destination, "the linked module"), &inputs)?;
        let read = |&path: &&Path| {
            let words = spvopt::read_module(&Input::read_file(path)?, self.rules.env);
            words.map_err(|error| Failure::new(error).in_file(path))
        };
        let modules = inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
        let options = self.options.target_env(self.rules.env).names(inputs.iter().map(|path| path.to_string_lossy()));
        let mut words = spvopt::link(&modules, &options)?;
        if optimizer.pass_names().next().is_some() {
            let mut progress = crate::optimize::Progress::default();
            words = (optimizer.run_with(&words, |event| progress.observe(&event)))
                .map_err(|error| Failure::new(format!("in the linked module: {error:#}")))?;
        }
        output.write(&spvopt::module_bytes(&words))
    }
}
