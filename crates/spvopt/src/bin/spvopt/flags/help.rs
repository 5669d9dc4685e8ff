//! `--help`, and what is said about a subcommand that does not exist.

use super::{Manual, Presence, Spec, Style, dashed};
use crate::console::{Failure, Result};
use spvopt::command_line::{nearest, unknown_flag};

/// The columns that a list of flags is wrapped to.
const WIDTH: usize = 110;

/// The short help, everything for the topic `all`, or the description of one flag.
pub fn text(manual: &Manual, topic: Option<&str>) -> Result<String> {
    let listed = |list: fn(&[Spec]) -> String| {
        let groups = groups(manual).into_iter().map(|flags| format!("\n{}:\n{}", flags[0].group, list(&flags)));
        overview(manual) + &groups.collect::<String>()
    };
    match topic {
        None => Ok(listed(|flags| if flags[0].is_abridged { wrapped(flags) } else { summarized(flags) })),
        Some("all") => Ok(listed(|flags| flags.iter().map(described).collect())),
        Some(flag) => {
            let name = flag.trim_start_matches('-');
            let is_named =
                |flag: &&Spec| flag.name == name || flag.short.is_some_and(|letter| name.chars().eq([letter]));
            manual
                .flags
                .iter()
                .find(is_named)
                .map(described)
                .ok_or_else(|| unknown_flag(name, manual.flags.iter().map(|flag| flag.name)))
        }
    }
}

/// The flags by group, in the order that the groups first appear.
pub fn groups(manual: &Manual) -> Vec<Vec<Spec>> {
    let mut flags = manual.flags.clone();
    flags.sort_by_key(|flag| manual.flags.iter().position(|first| first.group == flag.group));
    flags.chunk_by(|a, b| a.group == b.group).map(Vec::from).collect()
}

fn overview(Manual { about, .. }: &Manual) -> String {
    let notes = if about.notes.is_empty() { String::new() } else { format!("\n{}\n", about.notes) };
    format!("{}\n\nUsage: {}\n{notes}", about.summary, about.usage.join("\n       "))
}

/// Such as `-j, --jobs=N`.
pub fn usage(flag: &Spec) -> String {
    let short = flag.short.map(|letter| format!("-{letter}, ")).unwrap_or_default();
    let value = flag.value.map(|value| match value.presence {
        Presence::Optional => format!("[={}]", value.placeholder),
        _ if Style::of(flag.name) == Style::Letter => format!(" {}", value.placeholder),
        _ => format!("={}", value.placeholder),
    });
    short + &dashed(flag.name) + &value.unwrap_or_default()
}

fn default(flag: &Spec) -> String {
    flag.default.map(|default| format!(" [default: {default}]")).unwrap_or_default()
}

fn described(flag: &Spec) -> String {
    format!("{}\n    {}{}\n", usage(flag), flag.help.replace('\n', "\n    "), default(flag))
}

fn summarized(flags: &[Spec]) -> String {
    let width = flags.iter().map(|flag| usage(flag).len()).max().unwrap_or(0);
    flags.iter().map(|flag| format!("  {:width$}  {}{}\n", usage(flag), flag.summary(), default(flag))).collect()
}

fn wrapped(flags: &[Spec]) -> String {
    let mut lines = vec![String::new()];
    for flag in flags.iter().map(usage) {
        match lines.last_mut().filter(|line| line.len() + flag.len() < WIDTH) {
            Some(line) => *line += &format!("  {flag}"),
            None => lines.push(format!("  {flag}")),
        }
    }
    lines.join("\n") + "\n"
}

pub fn unknown_subcommand(word: &str, known: impl Iterator<Item = &'static str> + Clone) -> Failure {
    let begins_it = known.clone().find(|&name| word.starts_with(name) && name.len() > 2);
    Failure::new(match nearest(word, known).or(begins_it) {
        Some(name) => format!("'{word}' is neither a subcommand nor a file: did you mean 'spvopt {name}'?"),
        None => format!("'{word}' is neither a subcommand nor a file (see 'spvopt help')"),
    })
}
