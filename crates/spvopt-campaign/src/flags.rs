//! The flags that a campaign runs, all taken from the table of passes.

use crate::Profile;
use crate::random::Random;
use spvopt_passes::table::{self, FAMILIES};
use spvopt_passes::{Entry, Pass, Role};
use std::fmt;

/// Tried on every pass that takes an argument. Those that it accepts are used.
const ARGUMENTS: &[&str] = &["0", "1", "2", "3", "4", "8", "100"];
/// Limits on registers: fission acts under a low one, and fusion under a high one.
const REGISTERS: &[&str] = &["2", "8", "30", "100"];

/// A flag with its argument.
#[derive(Clone, Debug)]
pub struct Flag {
    pub(crate) name: &'static str,
    argument: Option<String>,
    pub(crate) passes: Vec<Pass>,
}

impl Flag {
    /// Reads a flag as the command line writes it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, argument) = text.split_once('=').map_or((text, None), |(name, argument)| (name, Some(argument)));
        let entry = table::find(name.trim_start_matches('-')).ok_or_else(|| format!("unknown pass '{name}'"))?;
        Self::new(entry, argument).map_err(|error| format!("{name} {error}"))
    }

    fn new(entry: &'static Entry, argument: Option<&str>) -> spvopt_passes::Result<Self> {
        let passes = Vec::from_iter(entry.instantiate(argument)?);
        Ok(Self { name: entry.name, argument: argument.map(str::to_owned), passes })
    }

    fn is_level(&self) -> bool {
        self.name.starts_with('O')
    }

    /// `--specialize=0=VALUE -O` as one flag, since together they take steps that neither has alone.
    fn specialized_pipeline(value: &str) -> Self {
        let parse = |text: &str| Self::parse(text).expect("it is in the table");
        let flag = parse(&format!("--specialize=0={value}"));
        let passes = spvopt_passes::schedule(&[flag.passes, parse("-O").passes].concat());
        Self { argument: Some(format!("0={value} -O")), passes, ..flag }
    }

    /// The values that it gives specialization constants, by their ids.
    pub(crate) fn fixed_constants(&self) -> impl Iterator<Item = (u32, String)> {
        let specializes = self.passes.iter().any(|pass| pass.role == Role::Specialization);
        let argument = self.argument.as_deref().filter(|_| specializes).and_then(|text| text.split(' ').next());
        let pairs = argument.into_iter().flat_map(|text| text.split(',')).filter_map(|pair| pair.split_once('='));
        pairs.filter_map(|(id, value)| Some((id.parse().ok()?, value.to_owned())))
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_level() { "-" } else { "--" }, self.name)?;
        self.argument.iter().try_for_each(|argument| write!(f, "={argument}"))
    }
}

/// Every flag that keeps what a module computes, in a form for each argument.
pub struct Catalogue {
    flags: Vec<Vec<Flag>>,
    /// Positions in `flags`.
    loops: Vec<usize>,
    /// What a module goes through before most passes have anything to do.
    preludes: Vec<Vec<Flag>>,
    specialized: Vec<Flag>,
}

impl Catalogue {
    pub fn new() -> Self {
        let (mut flags, mut loops) = (Vec::new(), Vec::new());
        for (family, entry) in
            FAMILIES.iter().flat_map(|(family, entries)| entries.iter().map(move |entry| (*family, entry)))
        {
            let is_limit = entry.argument().is_some_and(|argument| argument.placeholder == "REGISTERS");
            let samples = if is_limit { REGISTERS } else { ARGUMENTS };
            let samples = samples.iter().copied().filter(|_| entry.role != Role::Specialization).map(Some);
            let forms = samples.chain([None]).filter_map(|argument| Flag::new(entry, argument).ok());
            let forms: Vec<Flag> =
                forms.filter(|flag| flag.passes.iter().all(|pass| pass.role != Role::ChangesMeaning)).collect();
            if !forms.is_empty() && entry.role != Role::ChangesMeaning {
                loops.extend((family == "Loops").then_some(flags.len()));
                flags.push(forms);
            }
        }
        let preludes = [
            "",
            "--inline-entry-points-exhaustive",
            "--ssa-rewrite",
            "--ssa-rewrite --simplify-instructions --merge-blocks",
            "--inline-entry-points-exhaustive --private-to-local --scalar-replacement --ssa-rewrite",
            "-O",
        ];
        let parse =
            |text: &str| text.split_whitespace().map(|flag| Flag::parse(flag).expect("it is in the table")).collect();
        let specialized = ["0", "1", "2", "3"].map(Flag::specialized_pipeline).into();
        Self { flags, loops, preludes: preludes.map(parse).into(), specialized }
    }

    /// `-O`, one of the other levels by turns, and `-O` after a specialization.
    pub fn levels(&self, seed: u64) -> impl Iterator<Item = &Flag> {
        let turn = ["Oz", "Os", "", ""][seed as usize % 4];
        let levels = self.flags.iter().flatten().filter(move |flag| ["O", turn].contains(&flag.name));
        levels.chain([&self.specialized[seed as usize / 4 % self.specialized.len()]])
    }

    pub fn sequence(&self, random: &mut Random, profile: Profile) -> Vec<&Flag> {
        let prelude = if profile != Profile::Loops && random.one_in(3) { 0 } else { random.below(self.preludes.len()) };
        let mut sequence: Vec<&Flag> = self.preludes[prelude].iter().collect();
        for _ in 0..2 + random.below(6) {
            let is_loop_pass = profile == Profile::Loops && !random.one_in(3);
            let forms =
                &self.flags[if is_loop_pass { random.pick(&self.loops) } else { random.below(self.flags.len()) }];
            sequence.extend(random.choose(forms.iter()));
        }
        sequence
    }
}
