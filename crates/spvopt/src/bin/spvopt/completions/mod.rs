//! `spvopt completions`, which writes a shell's completion script. The flags are read from each tool's help.

mod bash;
mod fish;
mod zsh;

use crate::TOOLS;
use crate::console::{self, Failure, Result};
use lexopt::prelude::*;
use spvopt::{FloatMode, PassFlag, TargetEnv};

pub const HELP: &str = "\
Writes the script that lets a shell complete this program's subcommands, flags and values.

Usage: spvopt completions bash|zsh|fish

Options:
  -h, --help  Show this help
";

/// The optimizer, or a subcommand.
struct Command {
    /// It is empty for the optimizer.
    name: &'static str,
    summary: String,
    flags: Vec<Flag>,
    operands: Values,
}

struct Flag {
    /// With its dashes.
    name: String,
    summary: String,
    value: Option<Values>,
    /// Its value can only follow `=`, not a space.
    needs_equals: bool,
}

#[derive(Clone)]
enum Values {
    Files,
    Folders,
    OneOf(Vec<String>),
}

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let mut shell = None;
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(name) if shell.is_none() => shell = Some(name.string()?),
            Short('h') | Long("help") => return console::print(HELP),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let script = match shell.as_deref() {
        Some("bash") => bash::script,
        Some("fish") => fish::script,
        Some("zsh") => zsh::script,
        Some(other) => return Err(Failure::new(format!("unknown shell '{other}': choose bash, zsh or fish"))),
        None => return Err(Failure::new("name the shell: spvopt completions bash|zsh|fish")),
    };
    let commands = TOOLS.iter().map(|tool| Command::read(tool.subcommand.unwrap_or_default(), &(tool.help)()));
    console::print(&script(&commands.collect::<Vec<_>>()))
}

impl Command {
    fn read(name: &'static str, help: &str) -> Self {
        let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap_or_default();
        let operands = match Values::named(usage.rsplit(' ').next().unwrap_or_default()) {
            Values::OneOf(choices) if choices.is_empty() => Values::Files,
            known => known,
        };
        let flags = help.lines().filter(|line| line.starts_with("  -")).flat_map(Flag::read).collect();
        Self { name, summary: first_sentence(help), flags, operands }
    }

    fn is_subcommand(&self) -> bool {
        !self.name.is_empty()
    }
}

impl Flag {
    /// The flags of a line such as `-j, --jobs=N  How many`. The last one's value goes for all, unless it is optional.
    fn read(line: &str) -> Vec<Self> {
        let (usage, summary) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
        let names: Vec<&str> = usage.split(", ").filter_map(|flag| flag.split(['=', '[', ' ']).next()).collect();
        let rest = names.last().and_then(|last| usage.rsplit_once(last)).map_or("", |(_, rest)| rest);
        let is_optional = rest.starts_with('[');
        let value = (!rest.is_empty()).then(|| Values::named(rest.trim_matches(['=', '[', ']', ' '])));
        let flag = |&name: &&str| Self {
            name: name.to_owned(),
            summary: first_sentence(summary.trim()),
            value: value.clone().filter(|_| !is_optional || name.starts_with("--")),
            needs_equals: is_optional || name.starts_with("-O"),
        };
        names.iter().map(flag).collect()
    }
}

impl Values {
    /// What the help means by a placeholder. For a number or a name there is nothing to offer.
    fn named(placeholder: &str) -> Self {
        Self::OneOf(match placeholder {
            "FILE" | "OUTPUT" => return Self::Files,
            "FOLDER" => return Self::Folders,
            "ENV" => TargetEnv::all().map(|env| env.to_string()).collect(),
            "MODE" => vec![FloatMode::Environment.to_string(), FloatMode::Strict.to_string()],
            "FLAG" => PassFlag::all().map(|pass| pass.flag().trim_start_matches('-').to_owned()).collect(),
            _ if placeholder.contains('|') => placeholder.split('|').map(String::from).collect(),
            _ => Vec::new(),
        })
    }
}

fn first_sentence(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    line.split(" [").flat_map(|part| part.split(". ")).next().unwrap_or_default().trim_end_matches('.').to_owned()
}

/// Text that zsh and fish both read as one word. Only fish reads escapes in single quotes, so those go outside.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\0").replace('\'', r"'\''").replace('\0', r"'\\'"))
}

fn subcommands(commands: &[Command]) -> Vec<&'static str> {
    commands.iter().filter(|command| command.is_subcommand()).map(|command| command.name).collect()
}
