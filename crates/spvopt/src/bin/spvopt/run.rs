//! `spvopt run`, which executes a module on given buffers.

use crate::buffers::{self, Name};
use crate::console::{self, Failure, Result};
use crate::input::Input;
use crate::output;
use lexopt::prelude::*;
use spvopt::TargetEnv;
use spvopt_interpreter::{Buffer, Job, Written};
use std::io::{self, Write};
use std::path::PathBuf;

pub const HELP: &str = "\
Runs a SPIR-V module without a GPU, and prints what it wrote as JSON.

Usage: spvopt run [OPTIONS] [FILE]

A NAME is SET.BINDING, push, argN (of a kernel), inN (an input location), physical, or a built-in input such as
FrontFacing. An element of a descriptor array, or an invocation, may follow in brackets: 0.1[2].

Options:
  --inputs FILE           Take buffers from JSON: {\"0.1\": [{\"f32\": [1, 2.5]}, {\"zeros\": 64}]}
  --buffer NAME=FILE      Take a buffer from a file's bytes
  --save NAME=FILE        Write a buffer's bytes after the run
  -o FILE                 Where to write the JSON [default: standard output]
  --workgroups X[,Y[,Z]]  The size of the dispatch [default: 1]
  --spec ID=VALUE         Set a specialization constant
  --entry NAME            The entry point, if there are several
  --fuel N                The most steps to take [default: 1000000000]
  --subgroup-size N       4, 8, 16, 32 or 64 [default: 32]
  -h, --help              Show this help
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let (mut input, mut job, mut saves) = (Input::default(), Job::default(), Vec::new());
    let mut destination = PathBuf::from(output::STANDARD);
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => input.set(path)?,
            Short('o') => destination = arguments.value()?.into(),
            Long("inputs") => {
                let path = PathBuf::from(arguments.value()?);
                let given = buffers::from_json(&Input::read_file(&path)?);
                job.buffers.extend(given.map_err(|message| Failure::new(message).in_file(&path))?);
            }
            Long("buffer") => {
                let (name, path) = named_file(&arguments.value()?.string()?)?;
                job.buffers.push(name.with_bytes(Input::read_file(path)?));
            }
            Long("save") => saves.push(named_file(&arguments.value()?.string()?)?),
            Long("workgroups") => job.workgroups = workgroups(&arguments.value()?.string()?)?,
            Long("spec") => job.spec_constants.extend([spec_constant(&arguments.value()?.string()?)?]),
            Long("entry") => job.entry_point = Some(arguments.value()?.string()?),
            Long("fuel") => job.fuel = arguments.value()?.parse()?,
            Long("subgroup-size") => job.subgroup_size = arguments.value()?.parse()?,
            Short('h') | Long("help") => return console::print(HELP),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let saves = saves.into_iter().map(|(name, path)| {
        let buffer = job.buffers.iter().find(|&buffer| Name::of(buffer) == name);
        Ok((buffer.ok_or_else(|| Failure::new(format!("cannot save {name}, which is not given")))?, path))
    });
    let saves = saves.collect::<Result<Vec<_>>>()?;
    let words = spvopt::read_module(&input.read()?, TargetEnv::default())?;
    let outcome = spvopt_interpreter::run(&words, &job).map_err(Failure::new)?;
    if let Some(instruction) = outcome.stand_in {
        _ = writeln!(io::stderr(), "warning: made-up values stand in for the result of {instruction}");
    }
    for (buffer, path) in saves {
        output::write(&path, &final_bytes(buffer, &outcome.written))?;
    }
    output::write(&destination, buffers::to_json(&outcome.written).as_bytes())
}

pub fn spec_constant(argument: &str) -> Result<(u32, String)> {
    let setting = argument.split_once('=').and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())));
    setting.ok_or_else(|| Failure::new(format!("--spec takes ID=VALUE, not '{argument}'")))
}

fn named_file(argument: &str) -> Result<(Name, PathBuf)> {
    let (name, path) =
        argument.split_once('=').ok_or_else(|| Failure::new(format!("'{argument}' is not NAME=FILE")))?;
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
