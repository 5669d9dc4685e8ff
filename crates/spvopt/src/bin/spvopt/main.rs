//! The command line: a thin user of the library, with a file for each subcommand.

mod assemble;
mod buffers;
mod cfg;
mod completions;
mod console;
mod disassemble;
mod heap;
mod input;
mod link_names;
mod optimize;
mod output;
mod run;
mod validate;
mod validation_flags;
mod verify;

use console::Result;
use std::{env, ffi::OsString, path::Path, process::ExitCode};

/// A job that is chosen by its subcommand, or by running the program under the name of the tool that it replaces.
struct Tool {
    subcommand: Option<&'static str>,
    program: Option<&'static str>,
    run: fn(lexopt::Parser) -> Result,
    /// Its summary and usage, and a line for each flag.
    help: fn() -> String,
}

const TOOLS: &[Tool] = &[
    Tool { subcommand: None, program: Some("spirv-opt"), run: optimize::run, help: optimize::every_flag },
    Tool { subcommand: Some("as"), program: Some("spirv-as"), run: assemble::run, help: || assemble::HELP.into() },
    Tool {
        subcommand: Some("dis"),
        program: Some("spirv-dis"),
        run: disassemble::run,
        help: || disassemble::HELP.into(),
    },
    Tool { subcommand: Some("cfg"), program: Some("spirv-cfg"), run: cfg::run, help: || cfg::HELP.into() },
    Tool { subcommand: Some("run"), program: None, run: run::run, help: || run::HELP.into() },
    Tool { subcommand: Some("verify"), program: None, run: verify::run, help: || verify::HELP.into() },
    Tool { subcommand: Some("val"), program: Some("spirv-val"), run: validate::run, help: validate::help },
    Tool { subcommand: Some("link-names"), program: None, run: link_names::run, help: || link_names::HELP.into() },
    Tool { subcommand: Some("completions"), program: None, run: completions::run, help: || completions::HELP.into() },
];

fn main() -> ExitCode {
    // The library reports a panic as an error that names the pass.
    if env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    heap::prepare();
    let arguments: Vec<OsString> = env::args_os().collect();
    let (program, arguments) = arguments.split_at(arguments.len().min(1));
    let program = program.first().and_then(|path| Path::new(path).file_stem()).unwrap_or_default();

    let (run, arguments) =
        if let Some(tool) = TOOLS.iter().find(|tool| tool.program.is_some_and(|name| name == program)) {
            (tool.run, arguments)
        } else if let Some((first, rest)) = arguments.split_first()
            && let Some(tool) = TOOLS.iter().find(|tool| tool.subcommand.is_some_and(|name| name == first))
        {
            (tool.run, rest)
        } else {
            (optimize::run as _, arguments)
        };
    console::finish(run(lexopt::Parser::from_args(arguments)))
}
