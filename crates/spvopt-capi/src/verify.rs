//! Comparing what two modules compute.

use crate::boundary::{self, KeptString, required};
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Status};
use crate::owned::BoxOut;
use spvopt::{Coverage, Verdict, VerifyOptions};
use std::ffi::c_char;

/// `spvopt_verdict_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Finding {
    Same,
    Different,
    Inconclusive,
}

/// `spvopt_verification_t`.
#[repr(C)]
pub struct Verification {
    pub finding: Finding,
    pub message: KeptString,
    pub entry_point: KeptString,
    pub seed: u64,
    pub runs: usize,
    pub conclusive_runs: usize,
    pub blocks: usize,
    pub reached_blocks: usize,
    pub operations: usize,
    pub checked_operations: usize,
}

impl Verification {
    fn new(found: &spvopt::Verification) -> Self {
        let (finding, entry_point, seed) = match found.verdict() {
            Verdict::Same(_) => (Finding::Same, "", 0),
            Verdict::Different(how) => (Finding::Different, how.entry_point(), how.seed()),
            _ => (Finding::Inconclusive, "", 0),
        };
        let covered = |count: fn(&Coverage) -> usize| found.coverage().map_or(0, count);
        Self {
            finding,
            message: KeptString::new(&found.verdict().to_string()),
            entry_point: KeptString::new(entry_point),
            seed,
            runs: covered(|coverage| coverage.runs() as usize),
            conclusive_runs: covered(|coverage| coverage.conclusive_runs() as usize),
            blocks: covered(Coverage::blocks),
            reached_blocks: covered(Coverage::reached_blocks),
            operations: covered(Coverage::operations),
            checked_operations: covered(Coverage::checked_operations),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptVerify(
    context: Option<&Context>,
    before: *const u32,
    before_count: usize,
    after: *const u32,
    after_count: usize,
    flags: *const *const c_char,
    flag_count: usize,
    verification: BoxOut<'_, Verification>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    let verification = verification.map(|out| out.write(None));
    with_context(context, diagnostic, |_| {
        let verification = required(verification, "place for the result")?;
        // SAFETY: the crate's contract.
        let before = unsafe { boundary::list(before, before_count, "first module") }?;
        // SAFETY: the crate's contract.
        let after = unsafe { boundary::list(after, after_count, "second module") }?;
        // SAFETY: the crate's contract.
        let options = VerifyOptions::from_flags(unsafe { boundary::flags(flags, flag_count) }?)?;
        *verification = Some(Box::new(Verification::new(&spvopt::Verification::new(before, after, &options))));
        Ok(Status::SUCCESS)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptVerificationDestroy(_: Option<Box<Verification>>) {}
