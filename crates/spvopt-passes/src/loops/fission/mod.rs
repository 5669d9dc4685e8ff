//! Splitting a loop that needs too many registers into two that each do a part of its work.
//!
//! ```text
//! for (i = 0; i < n; i++) { a; b; }    →    for (i = 0; i < n; i++) a;  for (i = 0; i < n; i++) b;
//! ```
//!
//! Both loops keep all the branches, and compute for themselves what follows from those and the counters alone. The
//! other instructions fall into strands that share no value. The loop is cut between two strands, near the middle,
//! where no dependence is reversed.

mod cohesion;
mod strands;

use super::survey::Survey;
use super::{Budget, Context, ROUNDS, comparable_accesses};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use cohesion::{Cohesion, INDIVISIBLE, STEERED};
use spvopt_ir::analysis::{
    IndexedAccess, Iterations, Loop, LoopMemory, LoopNest, Memory, Pressure, Uses, count_variables, effects,
};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Body, Editor, Query, Subject, Value};
use std::cell::LazyCell;
use strands::{Strands, Values, is_used_after, needs};

pub fn split_loops(editor: &mut Editor<'_>, options: &Options, context: &Context, registers: u32) {
    let (mut budget, mut copies) = (Budget::new(editor, options), Copies::default());
    let mut round = 0;
    while ROUNDS.allows_round(&mut round, editor) {
        let (body, nest) = (editor.body(), LoopNest::new(editor));
        if nest.headers().is_empty() || !body.is_structured() {
            return;
        }
        let memory = LoopMemory::new(body, &nest, &Memory::new(body, &context.memory), &context.quiet);
        let (pressure, variables) = (Pressure::new(body, &nest), count_variables(body, &nest));
        let (survey, uses) = (Survey::new(body), Uses::new(body));
        let cohesion = LazyCell::new(|| Cohesion::new(body, &nest, &memory, &uses));
        let splits = nest.plan_disjoint(|header| {
            let planned = nest.at(&body, header).ok_or(Refusal::IRREGULAR_LOOP).and_then(|of_loop| {
                let (live, size) = (pressure.of(header) + variables[header], survey.size(&of_loop));
                require(live > registers, Refusal::Pressure { live, registers })?;
                require(budget.copies_of(size) > 0, budget.refusal())?;
                // With one exit, what the first loop computes is available after the second without any phi.
                require(of_loop.only_exit(body).is_some(), "it has several exits, or none")?;
                let accesses = comparable_accesses(&memory, &of_loop)?;
                if of_loop.has_inner_loop() {
                    cohesion.check(header)?;
                }
                let iterations = Iterations::of(body, &nest, &of_loop);
                let accesses: Vec<_> = accesses.iter().map(|access| iterations.index(access)).collect();
                Split::new(body, of_loop, &accesses, &uses).inspect(|_| budget.spend(1, size))
            });
            let split = or_explain(planned, body, Subject::Loop(header), "split")?;
            body.remark(Subject::Loop(header), "split", || "into two loops".into());
            Some(split)
        });
        budget.book(editor);
        if splits.is_empty() {
            return;
        }
        splits.into_iter().for_each(|split| split.apply(editor, &mut copies));
        editor.tidy();
    }
}

struct Split {
    of_loop: Loop,
    /// What each of the two loops keeps.
    kept: [Values; 2],
    /// The values that are used after the loop.
    results: Values,
}

impl Split {
    fn new(body: Body<'_>, of_loop: Loop, accesses: &[IndexedAccess<'_>], uses: &Uses) -> Planned<Self> {
        let code = of_loop.blocks().iter().flat_map(|&block| body.insts(block)).map(|inst| inst.value());
        let code: Vec<Value> = code.filter(|&value| !body.is_debug_info(value)).collect();
        let control = needs(body, &of_loop, code.iter().copied().filter(|&value| body.op(value).is_terminator()));
        let is_steered = |it: &IndexedAccess<'_>| {
            control.contains(&it.access.instruction)
                && (it.access.writes || accesses.iter().any(|other| it.dependence(other, body).exists()))
        };
        require(!accesses.iter().any(is_steered), STEERED)?;

        let results: Values =
            code.iter().copied().filter(|&value| is_used_after(body, &of_loop, uses, value)).collect();
        let is_root = |value: &Value| results.contains(value) || effects(&body, *value).has_side_effects();
        let strands = Strands::new(body, &of_loop, &code, &control, is_root);
        require(strands.count() > 1, INDIVISIBLE)?;
        let cut =
            strands.best_cut(body, &of_loop, accesses).ok_or("any cut could reverse a dependence through memory")?;

        let roots = |is_first: bool| {
            let (strands, is_root) = (&strands, &is_root);
            let is_on_side = move |value: &Value| strands.of(*value).is_some_and(|strand| strand < cut) == is_first;
            code.iter()
                .copied()
                .filter(move |value| body.op(*value).is_terminator() || is_root(value) && is_on_side(value))
        };
        let kept = [true, false].map(|is_first| needs(body, &of_loop, roots(is_first)));
        Ok(Self { of_loop, kept, results })
    }

    fn apply(self, editor: &mut Editor<'_>, copies: &mut Copies) {
        let Self { of_loop, kept: [first, second], results } = self;
        let Loop { header, merge, .. } = of_loop;
        let preheader = editor.ensure_preheader(&of_loop);
        let initial = editor.phi_inputs(header, preheader);
        let middle = editor.copy_loop(&of_loop, copies);
        editor.redirect_edge_with(middle, merge, header, &initial);
        editor.redirect_edge_with(preheader, header, copies.block(header), &initial);

        let code: Vec<Value> =
            of_loop.blocks().iter().flat_map(|&block| editor.insts(block)).map(|inst| inst.value()).collect();
        for value in code {
            let copy = copies.value(value);
            if editor.is_debug_info(value) {
                continue;
            }
            if !first.contains(&value) {
                editor.remove(copy);
            }
            match (second.contains(&value), results.contains(&value)) {
                (true, _) => {}
                (false, true) => editor.replace(value, copy),
                (false, false) => editor.remove(value),
            }
        }
    }
}
