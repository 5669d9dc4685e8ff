//! Completion in zsh.

use super::{Command, Flag, Values, quoted};
use crate::flags::Style;

pub fn script(commands: &[Command]) -> String {
    let (subcommands, optimizer): (Vec<_>, Vec<_>) = commands.iter().partition(|command| command.is_subcommand());
    let described = subcommands.iter().map(|command| quoted(&format!("{}:{}", command.name, command.summary)));
    let subcommand_cases = subcommands.iter().map(|command| {
        format!("    {})\n      shift words; ((CURRENT--))\n      {} ;;\n", command.name, arguments(command))
    });
    let optimizer_case = optimizer.iter().map(|command| format!("    *)\n      {} ;;\n", arguments(command)));
    include_str!("template.zsh")
        .replace("@SUBCOMMANDS@", &described.collect::<Vec<_>>().join("\n    "))
        .replace("@CASES@\n", &subcommand_cases.chain(optimizer_case).collect::<String>())
}

fn arguments(command: &Command) -> String {
    let specifications = command.flags.iter().map(specification).chain([format!("*: :{}", offer(&command.operands))]);
    specifications.fold("_arguments".into(), |call, one| format!("{call} \\\n        {}", quoted(&one)))
}

fn specification(flag: &Flag) -> String {
    let (name, summary) = (flag.dashed(), flag.summary.replace(']', r"\]"));
    match &flag.value {
        None => format!("*{name}[{summary}]"),
        Some(values) if flag.needs_equals => format!("*{name}=-[{summary}]::value:{}", offer(values)),
        Some(values) if flag.style == Style::Long => format!("*{name}=[{summary}]:value:{}", offer(values)),
        Some(values) => format!("*{name}[{summary}]:value:{}", offer(values)),
    }
}

fn offer(values: &Values) -> String {
    match values {
        Values::Files => "_files".into(),
        Values::Folders => "_files -/".into(),
        Values::OneOf(choices) => format!("({})", choices.join(" ")),
    }
}
