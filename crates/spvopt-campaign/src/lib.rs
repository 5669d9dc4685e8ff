//! Tests the passes on random programs.
//!
//! A seed grows into a tree (`generate`, `tree`), which is lowered to SPIR-V in the style of some front end (`lower`).
//! Passes run on it, and what they make is validated and executed beside the original (`check`). A failure is made
//! small (`shrink`) and given as a file test.

mod check;
mod flags;
mod generate;
mod lower;
mod random;
mod report;
mod shrink;
mod tree;
mod types;

pub use flags::Flag;
pub use report::{Failure, Fault, Tally, Uses};

use check::{Finding, Subject, environment, without_numbers};
use flags::Catalogue;
use random::Random;
use spvopt_format::text::{DisassembleOptions, disassemble};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use tree::Program;

/// One program in this many is optimized twice over, to see that the words are the same.
const REPEAT_INTERVAL: u64 = 16;
/// How many failures with like messages are shrunk.
const MAX_ALIKE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    General,
    /// Loops over arrays, and mostly loop passes.
    Loops,
    /// Many calls of a large function that branches on its arguments. A few general programs are of this kind too.
    Dispatch,
    /// Shaders of a real one's size, as glslang writes them: many functions, and every value in a named variable.
    FrontEnd,
}

impl Profile {
    /// The program for a seed.
    pub fn module(self, seed: u64) -> Vec<u32> {
        lower::lower(&generate::generate(seed, self))
    }
}

pub struct Campaign {
    /// One for each program.
    pub seeds: Range<u64>,
    pub profile: Profile,
    /// What every program goes through. Without this it goes through each level of `-O` and a random sequence.
    pub flags: Option<Vec<Flag>>,
    pub threads: usize,
}

/// Hears of a campaign's events as they happen, from any of its threads.
pub trait Observer: Sync {
    fn failure(&self, failure: Failure);

    /// A module that is valid in an environment: each program, and then its outputs.
    fn module(&self, _seed: u64, _ordinal: usize, _environment: &str, _words: &[u32]) {}
}

impl Campaign {
    pub fn run(&self, observer: &dyn Observer) -> Tally {
        let worker = Worker { campaign: self, catalogue: Catalogue::new(), observer, alike: Mutex::default() };
        let share = |thread: usize| {
            let mut tally = Tally::default();
            self.seeds.clone().skip(thread).step_by(self.threads).for_each(|seed| worker.test(seed, &mut tally));
            tally
        };
        let mut total = Tally::default();
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.threads).map(|thread| scope.spawn(move || share(thread))).collect();
            for thread in threads {
                total.add(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
        });
        total
    }
}

struct Worker<'a> {
    campaign: &'a Campaign,
    catalogue: Catalogue,
    observer: &'a dyn Observer,
    /// How many failures of each sort there have been.
    alike: Mutex<BTreeMap<(Fault, &'static str, String), usize>>,
}

impl Worker<'_> {
    fn test(&self, seed: u64, tally: &mut Tally) {
        let program = generate::generate(seed, self.campaign.profile);
        tally.programs += 1;
        let mut subject = match Subject::new(&program) {
            Ok(subject) => subject,
            Err(finding) => return self.report(seed, program, Vec::new(), finding, tally),
        };
        tally.words += subject.words.len() as u64;
        self.observer.module(seed, 0, environment(program.dialect), &subject.words);
        let runs: Vec<Vec<&Flag>> = match &self.campaign.flags {
            Some(flags) => vec![flags.iter().collect()],
            None => {
                let sequence = self.catalogue.sequence(&mut Random::new(!seed), self.campaign.profile);
                self.catalogue.levels(seed).map(|level| vec![level]).chain([sequence]).collect()
            }
        };
        for (index, flags) in runs.into_iter().enumerate() {
            match subject.check(&flags, seed.is_multiple_of(REPEAT_INTERVAL), tally) {
                Ok(output) => self.observer.module(seed, 1 + index, environment(program.dialect), &output),
                Err(finding) => return self.report(seed, program, flags, finding, tally),
            }
        }
    }

    fn report(&self, seed: u64, mut program: Program, mut flags: Vec<&Flag>, mut finding: Finding, tally: &mut Tally) {
        *tally.faults.entry(finding.fault).or_default() += 1;
        let (fault, pass) = (finding.fault, finding.pass);
        // Differences tell little of their cause, so the flags set them apart.
        let sort = if fault == Fault::Difference {
            flags.last().map(ToString::to_string).unwrap_or_default()
        } else {
            without_numbers(&finding.message)
        };
        let mut alike = self.alike.lock().expect("no thread panics while counting");
        let count = alike.entry((fault, pass, sort)).or_default();
        *count += 1;
        if *count > MAX_ALIKE {
            return;
        }
        drop(alike);

        let wording = without_numbers(&finding.message);
        shrink::shrink(&mut program, &mut flags, |program, flags| {
            let outcome = Subject::new(program)
                .and_then(|mut it| it.check(flags, fault == Fault::Nondeterminism, &mut Tally::default()));
            let Err(new) = outcome else { return false };
            let is_alike = (new.fault, new.pass) == (fault, pass)
                && (fault == Fault::Difference || without_numbers(&new.message) == wording);
            if is_alike {
                finding = new;
            }
            is_alike
        });
        let mode = program.dialect.has_strict_floats.then(|| "--float-mode=strict".to_owned());
        let flags = flags.iter().map(ToString::to_string).chain(mode).collect::<Vec<_>>().join(" ");
        let options = DisassembleOptions { indent: false, header: false, ..Default::default() };
        let assembly = disassemble(&lower::lower(&program), &options).unwrap_or_else(|error| error.to_string());
        let (version, environment) = (program.dialect.version, environment(program.dialect));
        let file = format!("; Version: 1.{version}\n; flags: {flags}\n; env: {environment}\n{assembly}");
        let blame = if pass.is_empty() { String::new() } else { format!("{pass}: ") };
        let summary = format!("{flags}: {blame}{}", finding.message.trim_end().replace('\n', ": "));
        self.observer.failure(Failure { seed, fault, summary, file });
    }
}
