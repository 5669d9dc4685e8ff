//! The command line: a thin user of the library, with a file for each subcommand.

mod assemble;
mod buffers;
mod cfg;
mod completions;
mod console;
mod disassemble;
mod files;
mod flags;
mod heap;
mod link;
mod link_names;
mod optimize;
mod run;
mod validate;
mod verification;
mod verify;

use console::Result;
use flags::{About, Command, Manual, Request, help};
use std::{env, ffi::OsString, path::Path, process::ExitCode};

/// A job that is chosen by its subcommand, or by running the program under the name of the tool that it replaces.
struct Tool {
    about: About,
    run: fn(&[OsString]) -> Result,
    manual: fn() -> Manual,
}

impl Tool {
    const fn of<C: Command>() -> Self {
        Self { about: C::ABOUT, run: run::<C>, manual: Manual::of::<C> }
    }
}

const TOOLS: &[Tool] = &[
    Tool::of::<optimize::Settings>(),
    Tool::of::<assemble::Assemble>(),
    Tool::of::<disassemble::Disassemble>(),
    Tool::of::<validate::Validate>(),
    Tool::of::<link::Link>(),
    Tool::of::<cfg::Graph>(),
    Tool::of::<run::Run>(),
    Tool::of::<verify::Verify>(),
    Tool::of::<link_names::LinkNames>(),
    Tool::of::<completions::Completions>(),
];

fn run<C: Command>(arguments: &[OsString]) -> Result {
    let mut command = C::default();
    let request = flags::words::expand_response_files(arguments).and_then(|(arguments, files)| {
        command.note_response_files(files);
        flags::read(&mut command, lexopt::Parser::from_args(arguments))
    });
    match request.map_err(|failure| failure.with_status(C::MISUSE_STATUS))? {
        None => command.run(),
        Some(Request::Help(topic)) => console::print(&help::text(&Manual::of::<C>(), topic.as_deref())?),
        Some(Request::Version) => {
            console::print(concat!("spvopt ", env!("CARGO_PKG_VERSION"), "\nTarget: SPIR-V 1.6\n"))
        }
    }
}

/// Runs the subcommand that the first word names, or else the optimizer.
fn dispatch(arguments: &[OsString]) -> Result {
    let named = |word: &OsString| TOOLS.iter().find(|tool| tool.about.name.is_some_and(|name| name == word));
    let Some((first, rest)) = arguments.split_first() else { return run::<optimize::Settings>(arguments) };
    if let Some(tool) = named(first) {
        return (tool.run)(rest);
    }
    // A bare word that is no file was meant for a subcommand.
    let is_bare = |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains(['.', '/', '\\']);
    match (first.to_str().filter(is_bare).filter(|word| !Path::new(word).exists()), rest) {
        (None, _) => run::<optimize::Settings>(arguments),
        (Some("help"), []) => run::<optimize::Settings>(&["--help".into()]),
        (Some("help"), [topic, ..]) => match named(topic) {
            Some(tool) => (tool.run)(&["--help".into()]),
            None => run::<optimize::Settings>(&[format!("--help={}", topic.display()).into()]),
        },
        (Some(word), _) => Err(help::unknown_subcommand(word, TOOLS.iter().filter_map(|tool| tool.about.name))),
    }
}

fn main() -> ExitCode {
    // The library reports a panic as an error that names the pass.
    if env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    heap::prepare();
    let arguments: Vec<OsString> = env::args_os().collect();
    let (program, arguments) = arguments.split_at(arguments.len().min(1));
    let program = program.first().and_then(|path| Path::new(path).file_stem()).unwrap_or_default();

    // Windows and macOS find a program by its name in any case, and pass on what was typed.
    let replacement =
        TOOLS.iter().find(|tool| tool.about.replaces.is_some_and(|name| program.eq_ignore_ascii_case(name)));
    console::finish(replacement.map_or_else(|| dispatch(arguments), |tool| (tool.run)(arguments)))
}
