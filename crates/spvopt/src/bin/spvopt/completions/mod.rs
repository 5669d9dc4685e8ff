//! `spvopt completions`, which writes a shell's completion script from the flag tables.

mod bash;
mod fish;
mod zsh;

use crate::TOOLS;
use crate::console::{self, Failure, Result};
use crate::flags::{self, About, Manual, Offer, Presence, Spec, Style};
use std::ffi::OsString;

#[derive(Default)]
pub struct Completions {
    script: Option<fn(&[Command]) -> String>,
}

impl flags::Command for Completions {
    const ABOUT: About = About {
        name: Some("completions"),
        replaces: None,
        summary: "Writes the script that lets a shell complete this program's subcommands, flags and values.",
        usage: &["spvopt completions bash|zsh|fish"],
        notes: "",
        operands: Offer::Alternatives("bash|zsh|fish"),
    };

    fn flags() -> impl Iterator<Item = flags::Flag<Self>> {
        std::iter::empty()
    }

    fn operand(&mut self, shell: OsString) -> Result {
        self.script = Some(match shell.to_str() {
            _ if self.script.is_some() => return Err(Failure::new("completions takes one shell")),
            Some("bash") => bash::script,
            Some("fish") => fish::script,
            Some("zsh") => zsh::script,
            _ => return Err(Failure::new(format!("unknown shell '{}': choose bash, zsh or fish", shell.display()))),
        });
        Ok(())
    }

    fn run(self) -> Result {
        let script = self.script.ok_or_else(|| Failure::new("name the shell: spvopt completions bash|zsh|fish"))?;
        console::print(&script(&TOOLS.iter().map(|tool| Command::new(&(tool.manual)())).collect::<Vec<_>>()))
    }
}

/// The optimizer, or a subcommand.
struct Command {
    /// It is empty for the optimizer.
    name: &'static str,
    summary: &'static str,
    flags: Vec<Flag>,
    operands: Values,
}

/// One spelling of a flag.
struct Flag {
    /// Without its dashes.
    name: String,
    style: Style,
    summary: &'static str,
    value: Option<Values>,
    /// Its value can only follow `=`, not a space.
    needs_equals: bool,
}

enum Values {
    Files,
    Folders,
    OneOf(Vec<String>),
}

impl Command {
    fn new(manual: &Manual) -> Self {
        let spellings = |spec: &Spec| {
            let names = spec.short.map(String::from).into_iter().chain([spec.name.to_owned()]);
            names.map(|name| Flag::new(name, spec, manual)).collect::<Vec<_>>()
        };
        Self {
            name: manual.about.name.unwrap_or_default(),
            summary: manual.about.summary.trim_end_matches('.'),
            flags: manual.flags.iter().flat_map(spellings).collect(),
            operands: Values::new(manual.about.operands, manual),
        }
    }

    fn is_subcommand(&self) -> bool {
        !self.name.is_empty()
    }
}

impl Flag {
    fn new(name: String, spec: &Spec, manual: &Manual) -> Self {
        let style = Style::of(&name);
        let is_optional = spec.value.is_some_and(|value| value.presence == Presence::Optional);
        let value = spec.value.filter(|_| !is_optional || style != Style::Letter);
        Self {
            name,
            style,
            summary: spec.summary().trim_end_matches('.'),
            value: value.map(|value| Values::new(value.offer, manual)),
            needs_equals: is_optional || style == Style::Level,
        }
    }

    fn dashed(&self) -> String {
        flags::dashed(&self.name)
    }
}

impl Values {
    fn new(offer: Offer, manual: &Manual) -> Self {
        match offer {
            Offer::Files => Self::Files,
            Offer::Folders => Self::Folders,
            Offer::Flags => Self::OneOf(manual.flags.iter().map(|flag| flag.name.to_owned()).collect()),
            Offer::Alternatives(words) => {
                Self::OneOf(words.split('|').filter(|&word| word != words).map(String::from).collect())
            }
            Offer::Computed(words) => Self::OneOf(words()),
        }
    }
}

/// Text that zsh and fish both read as one word. Only fish reads escapes in single quotes, so those go outside.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\0").replace('\'', r"'\''").replace('\0', r"'\\'"))
}

fn subcommands(commands: &[Command]) -> Vec<&'static str> {
    commands.iter().filter(|command| command.is_subcommand()).map(|command| command.name).collect()
}
