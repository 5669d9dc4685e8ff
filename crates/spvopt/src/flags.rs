//! The pass flags: listing them, and turning one into passes.

use crate::{Error, ErrorKind};
use spvopt_passes::{Entry, Options, Pass, table};

/// A flag that names a pass or a pipeline.
///
/// ```
/// let flag = spvopt::PassFlag::find("--merge-blocks").unwrap();
/// assert_eq!(flag.family(), "Control flow");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PassFlag {
    family: &'static str,
    entry: &'static Entry,
}

impl PassFlag {
    /// Every flag, family by family.
    pub fn all() -> impl Iterator<Item = Self> {
        table::FAMILIES.iter().flat_map(|&(family, entries)| entries.iter().map(move |entry| Self { family, entry }))
    }

    /// Looks a flag up, with or without its dashes.
    pub fn find(flag: &str) -> Option<Self> {
        Self::all().find(|known| known.entry.name == flag.trim_start_matches('-'))
    }

    /// The flag without its dashes.
    pub fn name(self) -> &'static str {
        self.entry.name
    }

    /// The flag with its dashes, such as `-O` or `--loop-unroll`.
    pub fn flag(self) -> String {
        format!("{}{}", if self.entry.name.starts_with('O') { "-" } else { "--" }, self.entry.name)
    }

    /// What the help calls its argument, if it takes one.
    pub fn argument(self) -> Option<&'static str> {
        self.entry.argument().map(|argument| argument.placeholder)
    }

    /// The argument that applies when none is given, if it may be left out.
    pub fn default_argument(self) -> Option<&'static str> {
        self.entry.argument()?.default
    }

    /// The title of its group of passes.
    pub fn family(self) -> &'static str {
        self.family
    }

    /// What it does, in one line.
    pub fn summary(self) -> &'static str {
        self.entry.description.lines().next().unwrap_or_default()
    }

    /// What it does, in full.
    pub fn description(self) -> &'static str {
        self.entry.description
    }
}

/// A ready-made sequence of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pipeline {
    /// `-O`: everything is inlined, and hinted loops are unrolled.
    Performance,
    /// `-Os`: the same, and unused struct members go.
    Size,
    /// `-Oz`: the fewest bytes.
    Smallest,
    /// `--legalize-hlsl`: makes what an HLSL front end emits valid for Vulkan.
    Legalization,
}

impl Pipeline {
    pub(crate) fn flag(self) -> PassFlag {
        let name = match self {
            Self::Performance => "O",
            Self::Size => "Os",
            Self::Smallest => "Oz",
            Self::Legalization => "legalize-hlsl",
        };
        PassFlag::find(name).expect("every pipeline is in the pass table")
    }
}

/// Splits a flag such as `--loop-unroll-partial=4` from its argument.
pub(crate) fn parse(flag: &str) -> Result<(PassFlag, Option<&str>), Error> {
    let (name, argument) = flag.split_once('=').map_or((flag, None), |(name, argument)| (name, Some(argument)));
    let unknown = || Error::new(ErrorKind::InvalidOption, format!("unknown pass '{name}'"));
    Ok((PassFlag::find(name).ok_or_else(unknown)?, argument))
}

/// The pass that a flag stands for. A setting changes `options` instead.
pub(crate) fn pass_for(flag: PassFlag, argument: Option<&str>, options: &mut Options) -> Result<Option<Pass>, Error> {
    let pass = flag.entry.configure(argument, options).and_then(|()| flag.entry.instantiate(argument));
    pass.map_err(|error| Error::new(ErrorKind::InvalidOption, format!("{} {error}", flag.flag())))
}
