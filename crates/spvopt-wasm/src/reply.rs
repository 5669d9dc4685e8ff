//! The library's values as JSON. Numbers that JSON or JavaScript would change go as text.

use serde_json::{Value, json};
use spvopt::{Coverage, Error, ErrorKind, PassFlag, SpecDeclaration, Verdict, Verification};

pub enum Failure {
    Library(Error),
    /// With what to call the one of several modules that it is about.
    InModule(String, Error),
    /// Only a caller's options can make a request unreadable.
    Request(serde_json::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

/// What a `SpvoptError` is made from.
pub fn failure(failure: &Failure) -> Value {
    let (error, message) = match failure {
        Failure::Library(error) => (error, format!("{error:#}")),
        Failure::InModule(name, error) => (error, format!("{name}: {error:#}")),
        Failure::Request(error) => {
            // A place in the request's JSON would mean nothing to the caller.
            let place = format!(" at line {} column {}", error.line(), error.column());
            let message = format!("the options cannot be read: {}", error.to_string().trim_end_matches(&place));
            return json!({ "kind": ErrorKind::InvalidOption.to_string(), "message": message });
        }
    };
    json!({
        "kind": error.kind().to_string(),
        "message": message,
        "reason": error.message(),
        "excerpt": error.excerpt(),
        "line": error.line(),
        "column": error.column(),
        "instruction": error.instruction(),
    })
}

pub fn constants(constants: &[SpecDeclaration]) -> Value {
    let describe = |constant: &SpecDeclaration| {
        let (ty, default) = (constant.ty().to_string(), constant.default_value().to_string());
        json!({ "id": constant.id(), "name": constant.name(), "type": ty, "default": default })
    };
    constants.iter().map(describe).collect()
}

pub fn verification(verification: &Verification) -> Value {
    let message = verification.verdict().to_string();
    let coverage = verification.coverage().map(coverage);
    match verification.verdict() {
        Verdict::Same(_) => json!({ "verdict": "same", "message": message, "coverage": coverage }),
        Verdict::Different(how) => {
            let (entry_point, seed) = (how.entry_point(), how.seed().to_string());
            json!({ "verdict": "different", "message": message, "entryPoint": entry_point, "seed": seed })
        }
        _ => json!({ "verdict": "inconclusive", "message": message, "coverage": coverage }),
    }
}

fn coverage(coverage: &Coverage) -> Value {
    json!({
        "runs": coverage.runs(),
        "conclusiveRuns": coverage.conclusive_runs(),
        "blocks": coverage.blocks(),
        "reachedBlocks": coverage.reached_blocks(),
        "operations": coverage.operations(),
        "checkedOperations": coverage.checked_operations(),
    })
}

pub fn pass_flag(pass: PassFlag) -> Value {
    json!({
        "flag": pass.flag(),
        "argument": pass.argument(),
        "defaultArgument": pass.default_argument(),
        "family": pass.family(),
        "summary": pass.summary(),
    })
}
