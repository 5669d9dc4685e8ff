//! The JSON that `spvopt verify` and the optimizer's `--verify` share.

use serde_json::json;
use spvopt::{Coverage, Verdict, Verification};

/// The verdict in a word.
pub fn word(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Same(_) => "same",
        Verdict::Different(_) => "different",
        _ => "inconclusive",
    }
}

pub fn to_json(verification: &Verification) -> serde_json::Value {
    let verdict = verification.verdict();
    let difference = match verdict {
        Verdict::Different(how) => Some(json!({ "entry_point": how.entry_point(), "seed": how.seed() })),
        _ => None,
    };
    let coverage = |coverage: &Coverage| {
        json!({
            "runs": coverage.runs(),
            "conclusive_runs": coverage.conclusive_runs(),
            "blocks": coverage.blocks(),
            "reached_blocks": coverage.reached_blocks(),
            "operations": coverage.operations(),
            "checked_operations": coverage.checked_operations(),
        })
    };
    json!({
        "verdict": word(verdict),
        "message": verdict.to_string(),
        "coverage": verification.coverage().map(coverage),
        "difference": difference,
    })
}
