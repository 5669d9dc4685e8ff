//! Plants wrong rules and wrong ranges, and sees each refuted. These tests need cvc5: run them with `-- --ignored`.

use spvopt_ir::analysis::Known;
use spvopt_prover::rules::Rule;
use spvopt_prover::{Answer, Expression, Licence, Proofs, Report, Type};
use std::num::NonZeroUsize;

/// A float mode, a type, an expression, what it is folded to, and a part of the counterexample.
const WRONG: &[[&str; 5]] = &[
    ["strict", "u32", "SDiv(X, 4)", "ShiftRightArithmetic(X, 2)", "X.u32x1.0 = 0x"],
    ["strict", "u8", "ULessThan:b(X:u8, IAdd(X, 1))", "true:b", "X.u8x1.0 = 0xff"],
    ["strict", "u64", "UDiv(IMul(X, 2), 2)", "X", "X.u64x1.0 = 0x"],
    ["strict", "u16", "UConvert(SConvert:u8(X:u16))", "X", "X.u16x1.0 = 0x"],
    ["strict", "u32x2", "VectorShuffle(X, Y, #0, #3)", "X", "Y.u32x2.1"],
    // These are wrong only in what they make poison or undefined behaviour.
    ["strict", "b", "Select(P, Q, false)", "LogicalAnd(P, Q)", "Q.bx1.0.poison = true"],
    ["strict", "u8", "ShiftLeftLogical(ShiftLeftLogical(X, 4), 4)", "ShiftLeftLogical(X, 8)", "X.u8x1.0"],
    ["strict", "u8", "IAdd(X, 1)", "IAdd.NoSignedWrap(X, 1)", "X.u8x1.0 = 0x7f"],
    ["strict", "u32", "Select(P:b, X:u32, undef)", "X", "X.u32x1.0.poison = true"],
    ["strict", "u32", "Select(P:b, X:u32, 0)", "Select(P:b, X:u32, undef)", "P.bx1.0 = false"],
    [
        "strict",
        "u8",
        "If(INotEqual:b(X:u8, 0), UDiv:u8(7, X), 0)",
        "Select(INotEqual:b(X:u8, 0), UDiv:u8(7, X), 0)",
        "X.u8x1.0 = 0x0",
    ],
    ["strict", "f16", "FAdd(X, 0)", "X", "X.f16x1.0 = 0x8000"],
    ["strict", "f16", "FNegate(FSub(X, Y))", "FSub(Y, X)", "Y.f16x1.0"],
    ["environment", "f16", "FMul(FNegate(X), Y)", "FMul(X, Y)", "Y.f16x1.0"],
];

/// Tries one line, on a subject that answers so.
fn prove([mode, ty, before, after]: [&str; 4], known: Option<Known>) -> Report {
    let folded = Expression::parse(after, Type::parse(ty, Type::WORD).unwrap()).unwrap();
    let rule = Rule { file: "planted.rs".into(), line: 1, column: 1 };
    let subject =
        |_: &Expression, _: Licence| Ok(Some(Answer { folded: Ok(folded.clone()), rules: vec![rule.clone()], known }));
    let proofs = Proofs {
        subject: &subject,
        rules: [(rule.clone(), String::new())].into(),
        table: &format!("for {mode}: {ty}\n{before}"),
        sample: NonZeroUsize::MAX,
        seed: 0,
        threads: NonZeroUsize::MIN,
    };
    proofs.run().unwrap()
}

#[test]
#[ignore = "needs cvc5"]
fn wrong_rules_are_refuted_with_a_counterexample() {
    for &[mode, ty, before, after, inputs] in WRONG {
        let report = prove([mode, ty, before, after], None);
        let counterexample = report.refuted().next().and_then(|finding| finding.counterexample.as_ref());
        assert!(counterexample.is_some_and(|shown| shown.contains(inputs)) && !report.holds(), "{before}: {report}");
    }
}

#[test]
#[ignore = "needs cvc5"]
fn a_licence_is_an_assumption() {
    for [before, after] in [["FAdd(X, 0)", "X"], ["FNegate(FSub(X, Y))", "FSub(Y, X)"], ["FMul(X, 0)", "0"]] {
        let report = prove(["environment", "f16", before, after], None);
        assert!(report.proved_folds == 1 && report.holds(), "{before}: {report}");
    }
}

#[test]
#[ignore = "needs cvc5"]
fn a_wrong_range_is_refuted() {
    let claim = |text| prove(["strict", "u8", text, text], Some(Known::exactly(0, 8)));
    assert_eq!(claim("BitwiseAnd(ShiftLeftLogical(X, 4), 15)").proved_ranges, 1);
    assert_eq!(claim("BitwiseAnd(ShiftLeftLogical(X, 4), 31)").refuted().count(), 1);
}

#[test]
#[ignore = "needs cvc5"]
fn a_rule_that_nothing_reaches_is_named() {
    let rule = Rule { file: "planted.rs".into(), line: 7, column: 1 };
    let proofs = Proofs {
        subject: &spvopt_prover::optimizer,
        rules: [(rule, "site.gives(x)".into())].into(),
        table: "for strict: u32\nIAdd(x, y)",
        sample: NonZeroUsize::MAX,
        seed: 0,
        threads: NonZeroUsize::MIN,
    };
    let report = proofs.run().unwrap();
    assert!(!report.holds() && report.to_string().contains("not reached: planted.rs:7:1: site.gives(x)"), "{report}");
}
