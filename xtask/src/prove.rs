//! Proves the fold rules and the range analysis.

use crate::workspace_root;
use anyhow::Result;
use lexopt::{Arg, ValueExt};
use spvopt_prover::{Proofs, optimizer, rules};
use std::num::NonZeroUsize;
use std::{fs, process, thread};

pub fn run(mut arguments: lexopt::Parser) -> Result<()> {
    let mut proofs = Proofs {
        subject: &optimizer,
        rules: rules::list(&workspace_root().join("crates/spvopt-passes/src/fold"))?,
        table: &fs::read_to_string(workspace_root().join("crates/spvopt/tests/folding/rules.txt"))?,
        sample: NonZeroUsize::MIN,
        seed: 0,
        threads: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
    };
    while let Some(argument) = arguments.next()? {
        match argument {
            Arg::Long("sample") => proofs.sample = arguments.value()?.parse()?,
            Arg::Long("seed") => proofs.seed = arguments.value()?.parse()?,
            Arg::Short('j') => proofs.threads = arguments.value()?.parse()?,
            _ => return Err(argument.unexpected().into()),
        }
    }
    let report = proofs.run()?;
    println!("{report}");
    if !report.holds() {
        // The report says why, and its totals stay the last line.
        process::exit(1);
    }
    Ok(())
}
