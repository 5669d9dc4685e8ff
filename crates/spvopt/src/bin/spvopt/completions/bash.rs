//! Completion in bash.

use super::{Command, Flag, Values, subcommands};
use crate::flags::Style;

pub fn script(commands: &[Command]) -> String {
    let values = commands.iter().flat_map(|command| command.flags.iter().filter_map(|flag| value_case(command, flag)));
    let others = commands.iter().map(|command| {
        let spelled = |flag: &Flag| match flag.value {
            Some(_) if flag.style == Style::Level => flag.dashed() + "=",
            _ => flag.dashed(),
        };
        let flags = Values::OneOf(command.flags.iter().map(spelled).collect());
        let (name, flags, operands) = (command.name, offer(&flags), offer(&command.operands));
        format!("    '{name} '*) if [[ $word == -* ]]; then {flags}; else {operands}; fi ;;\n")
    });
    include_str!("template.bash")
        .replace("@SUBCOMMANDS@", &subcommands(commands).join(" "))
        .replace("@CASES@\n", &values.chain(others).collect::<String>())
}

fn value_case(command: &Command, flag: &Flag) -> Option<String> {
    let before = format!("{} {}", command.name, flag.dashed());
    let spaced = if flag.needs_equals { String::new() } else { format!(" | '{before}'") };
    Some(format!("    '{before}='{spaced}) {} ;;\n", offer(flag.value.as_ref()?)))
}

fn offer(values: &Values) -> String {
    match values {
        Values::Files => "offer=(-f)".into(),
        Values::Folders => "offer=(-d)".into(),
        Values::OneOf(choices) => format!("offer=(-W '{}')", choices.join(" ")),
    }
}
