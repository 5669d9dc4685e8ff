//! Runs the passes on many random programs.

use crate::workspace_root;
use anyhow::{Result, anyhow, bail, ensure};
use lexopt::{Arg, ValueExt};
use spvopt_campaign::{Campaign, Failure, Flag, Observer, Profile};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, panic, thread};

struct Files {
    failures: PathBuf,
    modules: Option<PathBuf>,
}

pub fn run(mut arguments: lexopt::Parser) -> Result<()> {
    let (mut programs, mut seed, mut profile, mut flags) = (10_000u64, 0u64, Profile::General, None);
    let mut threads = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let mut files = Files { failures: workspace_root().canonicalize()?.join("target/campaign"), modules: None };
    while let Some(argument) = arguments.next()? {
        match argument {
            Arg::Long("programs") => programs = arguments.value()?.parse()?,
            Arg::Long("seed") => seed = arguments.value()?.parse()?,
            Arg::Long("profile") => {
                profile = match arguments.value()?.string()?.as_str() {
                    "general" => Profile::General,
                    "loops" => Profile::Loops,
                    "dispatch" => Profile::Dispatch,
                    "front-end" => Profile::FrontEnd,
                    other => bail!("unknown profile '{other}': use general, loops, dispatch or front-end"),
                }
            }
            Arg::Long("passes") => {
                let parsed: Result<_, _> = arguments.value()?.string()?.split_whitespace().map(Flag::parse).collect();
                flags = Some(parsed.map_err(|error| anyhow!(error))?);
            }
            Arg::Long("keep") => files.modules = Some(arguments.value()?.into()),
            Arg::Short('j') => threads = arguments.value()?.parse()?,
            _ => return Err(argument.unexpected().into()),
        }
    }

    // A pass's panic is reported with its case, and would otherwise be printed at every step of shrinking.
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if programs == 1 || panic.location().is_some_and(|location| location.file().contains("campaign")) {
            print(panic);
        }
    }));
    let start = Instant::now();
    let tally =
        Campaign { seeds: seed..seed.saturating_add(programs), profile, flags, threads: threads.get() }.run(&files);
    println!("{tally}\n{:.1} s on {threads} threads", start.elapsed().as_secs_f64());
    ensure!(tally.faults.is_empty(), "the shrunk failures are in {}", files.failures.display());
    Ok(())
}

impl Observer for Files {
    fn failure(&self, failure: Failure) {
        println!("seed {}: {:?}: {}", failure.seed, failure.fault, failure.summary);
        save(&self.failures, &format!("{}.spvasm", failure.seed), failure.file.as_bytes());
    }

    fn module(&self, seed: u64, ordinal: usize, environment: &str, words: &[u32]) {
        if let Some(folder) = &self.modules {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            save(&folder.join(environment), &format!("{seed}-{ordinal}.spv"), &bytes);
        }
    }
}

fn save(folder: &Path, name: &str, bytes: &[u8]) {
    if let Err(error) = fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(name), bytes)) {
        eprintln!("cannot write {}: {error}", folder.join(name).display());
    }
}
