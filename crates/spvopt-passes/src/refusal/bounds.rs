//! What a loop's bound depends on, in words for `--explain`.

use rustc_hash::FxHashSet;
use spvopt_format::{Decoration, Op};
use spvopt_ir::analysis::{Loop, root_of};
use spvopt_ir::{Block, Body, Cap, Form, Query, Value};

/// What keeps the number of iterations from being known.
pub fn unknown_count(body: Body<'_>, header: Block) -> String {
    let tests = Loop::found(&body, header).map(|of_loop| of_loop.exit_tests(body)).unwrap_or_default();
    let mut pending: Vec<Value> = tests.iter().map(|test| test.condition).collect();
    if pending.is_empty() {
        return "it has no exit test that every iteration passes".into();
    }
    let (mut seen, mut constants, mut run_time) = (FxHashSet::default(), Vec::new(), None);
    while let Some(value) = pending.pop().map(|value| body.resolve(value)).filter(|_| seen.len() < Cap::EXPRESSION.most)
    {
        if !seen.insert(value) {
            continue;
        }
        match (body.decoration_word(value, Decoration::SpecId), body.form(value)) {
            (Some(id), _) => constants.push((id, body.name(value))),
            (_, Form::Load { pointer, .. }) => _ = run_time.get_or_insert_with(|| describe_memory(body, pointer)),
            (_, Form::Call { callee, .. }) => {
                _ = run_time.get_or_insert(format!("a call of {}", body.describe(callee)))
            }
            _ if body.op(value) == Op::FunctionParameter => {
                _ = run_time.get_or_insert(format!("the parameter {}", body.describe(value)))
            }
            _ => pending.extend(body.inst(value).args()),
        }
    }
    constants.sort();
    let named =
        |(id, name): &(u32, Option<String>)| name.as_ref().map_or(id.to_string(), |name| format!("{id} ({name})"));
    match (run_time, constants.iter().map(named).collect::<Vec<_>>().as_slice()) {
        (Some(cause), _) => format!("the bound depends on {cause}"),
        (None, []) => "its exit test is not a count of integers that ends".into(),
        (None, [only]) => format!("the bound depends on spec constant {only}; see --specialize"),
        (None, several) => format!("the bound depends on spec constants {}; see --specialize", several.join(", ")),
    }
}

fn describe_memory(body: Body<'_>, pointer: Value) -> String {
    let root = root_of(&body, pointer);
    let storage = body.storage_class(root).map(|storage| format!("{storage} ")).unwrap_or_default();
    let advice = if root.is_local() && body.op(root) == Op::Variable { "; see --ssa-rewrite" } else { "" };
    format!("a load from the {storage}variable {}{advice}", body.describe(root))
}
