//! Completion in fish.

use super::{Command, Flag, Values, quoted, subcommands};
use crate::flags::Style;

const FOLDERS: &str = "(__fish_complete_directories)";

pub fn script(commands: &[Command]) -> String {
    let mut script = String::from(
        "function __spvopt_runs\n    set -l words (commandline -opc) ''\n    contains -- $words[2] $argv\nend\n",
    );
    for command in commands {
        let condition = if command.is_subcommand() {
            let (name, summary) = (command.name, quoted(command.summary));
            script += &format!("complete -c spvopt -n '__fish_is_first_arg' -a {name} -d {summary}\n");
            format!("__spvopt_runs {name}")
        } else {
            format!("not __spvopt_runs {}", subcommands(commands).join(" "))
        };
        for rule in command.flags.iter().map(rule).chain([offer(&command.operands)]) {
            script += &format!("complete -c spvopt -n '{condition}' {rule}\n");
        }
    }
    script
}

fn rule(flag: &Flag) -> String {
    let name = &flag.name;
    let style = match flag.style {
        Style::Long => "-l",
        Style::Letter => "-s",
        Style::Level => "-o",
    };
    let requires = if flag.needs_equals && flag.style == Style::Long { "" } else { " -r" };
    let value = flag.value.as_ref().map(|values| format!("{requires} {}", offer(values))).unwrap_or_default();
    format!("{style} {name}{value} -d {}", quoted(flag.summary))
}

fn offer(values: &Values) -> String {
    match values {
        Values::Files => "-F".into(),
        Values::Folders => format!("-f -a '{FOLDERS}'"),
        Values::OneOf(choices) => format!("-f -a '{}'", choices.join(" ")),
    }
}
