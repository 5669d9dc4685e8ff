//! The validator.

use crate::boundary::{self, required};
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Failure, Status};
use crate::environment::Environment;
use crate::owned::Binary;
use crate::parse::with_words;
use crate::validator_options::ValidatorOptions;
use spvopt::{Error, ErrorKind};
use spvopt_format::Op;
use spvopt_format::binary::{HEADER_WORDS, decode, encode};
use spvopt_format::text::{Names, excerpt};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { spvValidateWithOptions(context, Some(&ValidatorOptions::default()), binary, diagnostic) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvValidateBinary(
    context: Option<&Context>,
    words: *const u32,
    word_count: usize,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { spvValidate(context, Some(&Binary { code: words.cast_mut(), word_count }), diagnostic) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&ValidatorOptions>,
    binary: Option<&Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    with_context(context, diagnostic, |&Context { env, .. }| {
        let (options, binary) = (required(options, "options")?, required(binary, "binary")?);
        // SAFETY: the crate's contract.
        let words = unsafe { boundary::module(binary.code, binary.word_count) }?;
        spvopt::validate(&words, &options.rules(env)).map_err(|error| {
            let is_too_new = decode(&words).is_ok_and(|(header, _)| header.version > env.version());
            let status = if is_too_new && error.instruction().is_none() { Some(Status::WRONG_VERSION) } else { None };
            let failure = describe(error, &words, options, env);
            Failure { status: status.unwrap_or(failure.status), ..failure }
        })?;
        Ok(Status::SUCCESS)
    })
}

/// An error about `words`, with ids as names or as numbers as the options ask.
pub fn describe(error: Error, words: &[u32], options: &ValidatorOptions, env: Environment) -> Failure {
    let wants_numbers = !options.has_friendly_names && error.kind() == ErrorKind::InvalidModule;
    let numbered = wants_numbers.then(|| {
        let again = spvopt::validate(&without_names(words)?, &options.rules(env)).err()?;
        let position = error.instruction().filter(|&position| again.instruction() == Some(position))?;
        let failure = Failure::new(Status::INVALID_DATA, again.message()).at_instruction(Some(position));
        Some(failure.showing(&excerpt(words, position, &Names::default())?))
    });
    numbered.flatten().unwrap_or_else(|| error.into())
}

/// The module with every name empty, so that messages fall back on ids and no instruction moves.
fn without_names(words: &[u32]) -> Option<Vec<u32>> {
    let mut out = words.get(..HEADER_WORDS)?.to_vec();
    for instruction in with_words(words).ok()? {
        let (instruction, own_words) = instruction.ok()?;
        match (instruction.op, instruction.operands) {
            (Op::Name, &[target, ..]) => encode(&mut out, Op::Name, &[target, 0]),
            _ => out.extend(own_words),
        }
    }
    Some(out)
}
