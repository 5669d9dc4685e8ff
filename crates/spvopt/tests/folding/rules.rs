//! Runs `rules.txt`, which shows each fold rule at work on a line. `UPDATE_EXPECT=1 cargo test` rewrites the results.

use spvopt::{FloatMode, Optimizer, Verdict, VerifyOptions};
use spvopt_prover::table::{self, ARROW, Line, Rule};
use spvopt_prover::{Expression, Node, assembly};
use std::{env, fs};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/folding/rules.txt");

#[test]
fn each_rule_gives_its_expected_expression_and_keeps_results() {
    let text = fs::read_to_string(PATH).unwrap();
    let lines = table::parse(&text).unwrap().into_iter().flat_map(|line| match line {
        Line::Rule(rule) => results(&rule),
        Line::Exception => Vec::new(),
        Line::Other(text) => vec![text.to_owned()],
    });
    let actual: Vec<String> = lines.collect();
    if env::var_os("UPDATE_EXPECT").is_some() {
        return fs::write(PATH, actual.join("\n") + "\n").unwrap();
    }
    text.lines().zip(&actual).for_each(|(expected, actual)| assert_eq!(expected, actual));
    assert_eq!(text.lines().count(), actual.len());
}

/// A rule's line with the result for the first type, and a line for each type whose result reads otherwise.
fn results(rule: &Rule<'_>) -> Vec<String> {
    let mode = if rule.is_strict { FloatMode::Strict } else { FloatMode::Environment };
    let mut folded = rule.instances.iter().map(|(ty, expression)| (*ty, fold(expression, mode)));
    let first = folded.next().map(|(ty, result)| result.spelled(ty)).unwrap();
    let exceptions = folded.filter(|(ty, result)| Expression::parse(&first, *ty).ok().as_ref() != Some(result));
    let exceptions = exceptions.map(|(ty, result)| format!("    {}{ARROW}{}", ty.name(), result.spelled(ty)));
    std::iter::once(format!("{}{ARROW}{first}", rule.text)).chain(exceptions).collect()
}

/// Folds an expression, checks that it computes the same, and returns what is left of it.
fn fold(expression: &Expression, mode: FloatMode) -> Expression {
    let optimizer = Optimizer::new().pass("--simplify-instructions").unwrap().float_mode(mode);
    let before = spvopt::assemble(assembly::shader_of(expression).text(), &Default::default()).unwrap();
    let after = optimizer.run(&before).unwrap_or_else(|error| panic!("{expression}: {error}"));
    let verdict = spvopt::verify(&before, &after, &VerifyOptions::new().seeds(32).float_mode(mode));
    let folded = assembly::expression_in(&spvopt::disassemble(&after, &Default::default()).unwrap()).unwrap();
    let has_nothing_to_compare = folded.node == Node::Undef && matches!(verdict, Verdict::Inconclusive(_));
    assert!(matches!(verdict, Verdict::Same(_)) || has_nothing_to_compare, "{expression}: {verdict}");
    folded
}
