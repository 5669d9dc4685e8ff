//! Fusing neighbouring loops that run equally often.
//!
//! ```text
//! for (i = 0; i < n; i++) a;  x;  y;  for (j = 0; j < n; j++) b;    →    x;  for (i = 0; i < n; i++) { a; b; }  y;
//! ```
//!
//! Code between the loops goes before the first where it can, and else stays behind the last. A round fuses whole
//! chains, and one level of a nest.

mod chain;
mod congruence;
mod splice;

use super::{Context, ROUNDS, shape};
use crate::refusal::or_explain;
use chain::Planner;
use spvopt_ir::analysis::LoopNest;
use spvopt_ir::{Editor, Subject};

const FUSED: &str = "fused";

pub fn fuse_loops(editor: &mut Editor<'_>, context: &Context, registers: u32) {
    let mut round = 0;
    while ROUNDS.allows_round(&mut round, editor) {
        let (body, nest) = (editor.body(), LoopNest::new(editor));
        if nest.headers().is_empty() || !body.is_structured() {
            return;
        }
        let (planner, mut taken) = (Planner::new(body, &nest, context, registers), 0);
        let chains = nest.plan_disjoint(|header| {
            (nest.span(header).start >= taken).then_some(())?;
            let chain = or_explain(planner.chain_from(header), body, Subject::Loop(header), FUSED)?;
            taken = chain.last().of_loop.span().end;
            Some(chain)
        });
        drop(planner);
        let mut repair = shape::Repair::default();
        let fused = chains.into_iter().filter_map(|chain| splice::fuse(editor, chain, &nest, &mut repair)).count();
        repair.finish(editor);
        editor.tidy();
        if fused == 0 {
            return;
        }
    }
}
