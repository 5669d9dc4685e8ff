//! `spvopt run`, which executes a module on given buffers.

use crate::buffers::{self, Name};
use crate::console::{Failure, Result};
use crate::files::{self, Claim, Input};
use crate::flags::{About, Command, Flag, Offer, Value};
use spvopt::TargetEnv;
use spvopt::command_line::verification_flags::spec_constant;
use spvopt_interpreter::{Buffer, Job, Written};
use std::io::{self, Write};
use std::{ffi::OsString, path::PathBuf};

#[derive(Default)]
pub struct Run {
    input: Input,
    destination: Option<PathBuf>,
    job: Job,
    /// The files that buffers came from, each with its buffer if it holds only that one's bytes.
    sources: Vec<(Option<Name>, PathBuf)>,
    saves: Vec<(Name, PathBuf)>,
}

type Row = Flag<Run>;

#[rustfmt::skip]
const FLAGS: &[Row] = &[
    Row::valued("inputs", Value::FILE, r#"Take buffers from JSON: {"0.1": [{"f32": [1, 2.5]}, {"zeros": 64}]}"#,
        |this, given| this.read_json(given.path()?)),
    Row::valued("buffer", Value::text("NAME=FILE"), "Take a buffer from a file's bytes",
        |this, given| this.read_bytes(named_file(given.text()?)?)),
    Row::valued("save", Value::text("NAME=FILE"), "Write a buffer's bytes after the run",
        |this, given| named_file(given.text()?).map(|save| this.saves.push(save))),
    Row::valued("o", Value::FILE, "Where to write the JSON",
        |this, given| given.path().map(|path| this.destination = Some(path))).default("standard output"),
    Row::valued("workgroups", Value::text("X[,Y[,Z]]"), "The size of the dispatch",
        |this, given| workgroups(given.text()?).map(|counts| this.job.workgroups = counts)).default("1"),
    Row::valued("spec", Value::text("ID=VALUE"), "Set a specialization constant",
        |this, given| spec_constant(given.text()?).map(|setting| this.job.spec_constants.extend([setting]))),
    Row::valued("entry", Value::text("NAME"), "The entry point, if there are several",
        |this, given| given.parse().map(|name| this.job.entry_point = Some(name))),
    Row::valued("fuel", Value::NUMBER, "The most steps to take",
        |this, given| given.parse().map(|fuel| this.job.fuel = fuel)).default("1000000000"),
    Row::valued("subgroup-size", Value::NUMBER, "4, 8, 16, 32 or 64",
        |this, given| given.parse().map(|size| this.job.subgroup_size = size)).default("32"),
];

impl Run {
    fn read_json(&mut self, path: PathBuf) -> Result {
        let given = buffers::from_json(&Input::read_file(&path)?);
        self.job.buffers.extend(given.map_err(|message| Failure::new(message).in_file(&path))?);
        self.sources.push((None, path));
        Ok(())
    }

    fn read_bytes(&mut self, (name, path): (Name, PathBuf)) -> Result {
        self.job.buffers.push(name.with_bytes(Input::read_file(&path)?));
        self.sources.push((Some(name), path));
        Ok(())
    }
}

impl Command for Run {
    const ABOUT: About = About {
        name: Some("run"),
        replaces: None,
        summary: "Runs a SPIR-V module without a GPU, and prints what it wrote as JSON.",
        usage: &["spvopt run [OPTIONS] [FILE]"],
        notes: "A NAME is SET.BINDING, push, argN (of a kernel), inN (an input location), physical, or a built-in input such as\n\
            FrontFacing. An element of a descriptor array, or an invocation, may follow in brackets: 0.1[2].",
        operands: Offer::Files,
    };

    fn flags() -> impl Iterator<Item = Row> {
        FLAGS.iter().copied()
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.input.set(word)
    }

    fn run(self) -> Result {
        execute(self)
    }
}

fn execute(Run { input, destination, job, sources, saves }: Run) -> Result {
    let saved = saves.iter().map(|&(name, _)| {
        let buffer = job.buffers.iter().find(|&buffer| Name::of(buffer) == name);
        buffer.ok_or_else(|| Failure::new(format!("cannot save {name}, which is not given")))
    });
    let saved = saved.collect::<Result<Vec<_>>>()?;
    // A saved buffer may replace the bytes of any buffer, as a step of a simulation does, but no other input.
    let destination = destination.unwrap_or_else(|| files::STANDARD.into());
    let json = Claim::other(&destination, "the JSON");
    let kept = |bytes_too: bool| {
        let sources = sources.iter().filter(|(buffer, _)| bytes_too || buffer.is_none());
        sources.map(|(_, path)| path.as_path()).chain([input.path()]).collect::<Vec<_>>()
    };
    let output = files::plan_one(json, &kept(true))?;
    let claims: Vec<_> = saves.iter().map(|(_, path)| Claim::other(path, "a saved buffer")).chain([json]).collect();
    let saves = files::plan(&claims, &kept(false))?;

    let words = spvopt::read_module(&input.read()?, TargetEnv::default())?;
    let outcome = spvopt_interpreter::run(&words, &job).map_err(Failure::new)?;
    if let Some(instruction) = outcome.stand_in {
        _ = writeln!(io::stderr(), "warning: made-up values stand in for the result of {instruction}");
    }
    if let Some(breach) = outcome.breach {
        _ = writeln!(io::stderr(), "warning: on a device, this is undefined behaviour: {breach}");
    }
    for (buffer, save) in saved.into_iter().zip(saves.iter().flatten()) {
        save.write(&final_bytes(buffer, &outcome.written))?;
    }
    output.write(buffers::to_json(&outcome.written).as_bytes())
}

fn named_file(argument: &str) -> Result<(Name, PathBuf)> {
    let (name, path) = argument
        .split_once('=')
        .filter(|(_, path)| !path.is_empty())
        .ok_or_else(|| Failure::new(format!("'{argument}' is not NAME=FILE")))?;
    Ok((name.parse().map_err(Failure::new)?, path.into()))
}

fn workgroups(argument: &str) -> Result<[u32; 3]> {
    let counts: Option<Vec<u32>> = argument.split(',').map(|count| count.parse().ok()).collect();
    let counts = counts.and_then(|counts| buffers::three_axes(&counts));
    counts.ok_or_else(|| Failure::new(format!("--workgroups takes one to three positive numbers, not '{argument}'")))
}

/// A buffer with what the run wrote to it. Undefined values are zeros.
fn final_bytes(buffer: &Buffer, written: &[Written]) -> Vec<u8> {
    let mut bytes = buffer.bytes.clone();
    for Written { place, value } in written.iter().filter(|written| Name::at(written.place) == Name::of(buffer)) {
        let targets = bytes.iter_mut().skip(place.offset as usize).take(value.scalar.bytes());
        targets.zip(value.bits.unwrap_or(0).to_le_bytes()).for_each(|(target, byte)| *target = byte);
    }
    bytes
}
