//! `spvopt dis`, which stands in for `spirv-dis`.

use crate::console::{self, Result};
use crate::files::{self, Claim, Input};
use crate::flags::{About, Command, Flag, Offer, Value};
use spvopt::{DisassembleOptions as Options, TargetEnv};
use std::{env, ffi::OsString, mem, path::PathBuf};

#[derive(Default)]
pub struct Disassemble {
    input: Input,
    destination: Option<PathBuf>,
    options: Options,
    color: Option<bool>,
}

type Row = Flag<Disassemble>;

#[rustfmt::skip]
const FLAGS: [Row; 11] = [
    Row::valued("o", Value::FILE, "Where to write",
        |this, given| given.path().map(|path| this.destination = Some(path))).default("standard output"),
    Row::switch("raw-id", "Show ids as numbers, not friendly names",
        |this| this.set(Options::friendly_names, false)),
    Row::switch("no-header", "Leave out the header's comments",
        |this| this.set(Options::header, false)),
    Row::switch("no-indent", "Don't line the opcodes up",
        |this| this.set(Options::indent, false)),
    Row::switch("nested-indent", "Indent blocks by their depth in structured control flow",
        |this| this.set(Options::nested_indent, true)),
    Row::switch("reorder-blocks", "Show blocks in the order of structured control flow",
        |this| this.set(Options::reorder_blocks, true)),
    Row::switch("offsets", "Show each instruction's offset in bytes",
        |this| this.set(Options::offsets, true)),
    Row::switch("comment", "Add section headings, and each id's decorations at its definition",
        |this| this.set(Options::comments, true)),
    Row::switch("color", "Use colours",
        |this| this.color = Some(true)).default("on a terminal, unless NO_COLOR is set"),
    Row::switch("no-color", "Use no colours",
        |this| this.color = Some(false)),
    Row::switch("handle-unknown-opcodes", "Show unknown instructions as raw words",
        |_| {}).default("always"),
];

impl Disassemble {
    fn set(&mut self, option: fn(Options, bool) -> Options, is_on: bool) {
        self.options = option(mem::take(&mut self.options), is_on);
    }
}

impl Command for Disassemble {
    const ABOUT: About = About {
        name: Some("dis"),
        replaces: Some("spirv-dis"),
        summary: "Shows a SPIR-V module as assembly text.",
        usage: &["spvopt dis [OPTIONS] [FILE]"],
        notes: "FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.",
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
        let output = files::plan_one(Claim::new_form(&destination, self.input.path()), &[])?;
        let on_terminal = destination.as_os_str() == files::STANDARD && console::enable_color();
        let color = self.color.unwrap_or(on_terminal && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));
        let words = spvopt::read_module(&self.input.read()?, TargetEnv::default())?;
        output.write(spvopt::disassemble(&words, &self.options.color(color))?.as_bytes())
    }
}
