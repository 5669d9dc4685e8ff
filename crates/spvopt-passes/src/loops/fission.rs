//! Splitting a loop that needs too many registers into two that each do a part of its work.
//!
//! ```text
//! for (i = 0; i < n; i++) { a; b; }    →    for (i = 0; i < n; i++) a;  for (i = 0; i < n; i++) b;
//! ```
//!
//! Both loops keep all the branches, and compute for themselves what follows from those and the counters alone. The
//! other instructions fall into strands that share no value. The loop is cut between two strands, near the middle,
//! where no dependence is reversed.

use super::{Budget, Context, ROUNDS, comparable_accesses, whole_loop};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_ir::analysis::{
    Lists, Loop, LoopMemory, LoopNest, Memory, MemoryAccess, Move, Pressure, Relation, Uses, effects, may_move,
};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Editor, Query, Subject, Value};

type Values = FxHashSet<Value>;

pub fn split_loops(editor: &mut Editor<'_>, options: &Options, context: &Context, registers: u32) {
    let (mut budget, mut copies) = (Budget::new(editor, options), Copies::default());
    let mut round = 0;
    while ROUNDS.allows_round(&mut round, editor) {
        let (body, nest) = (editor.body(), LoopNest::new(editor));
        if nest.headers().is_empty() || !body.is_structured() {
            return;
        }
        let (memory, pressure, uses) =
            (Memory::new(body, &context.memory), Pressure::new(body, &nest), Uses::new(body));
        let splits = nest.plan_disjoint(|header| {
            let planned = whole_loop(body, &nest, header).and_then(|of_loop| {
                let (live, size) = (pressure.with_variables(body, &of_loop), of_loop.size(body));
                require(live > registers, Refusal::Pressure { live, registers })?;
                require(budget.copies_of(size) > 0, budget.refusal())?;
                // With one exit, what the first loop computes is available after the second without any phi.
                require(of_loop.only_exit(body).is_some(), "it has several exits, or none")?;
                let accesses = comparable_accesses(&LoopMemory::new(body, &of_loop, &memory, &context.quiet))?;
                Split::new(body, of_loop, &accesses, &uses, &nest).inspect(|_| budget.spend(1, size))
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
    fn new(body: Body<'_>, of_loop: Loop, accesses: &[MemoryAccess], uses: &Uses, nest: &LoopNest) -> Planned<Self> {
        let code = of_loop.blocks.iter().flat_map(|&block| body.insts(block)).map(|inst| inst.value());
        let code: Vec<Value> = code.filter(|&value| !body.is_debug_info(value)).collect();
        let control = needs(body, &of_loop, code.iter().copied().filter(|&value| body.op(value).is_terminator()));
        let is_steered = |access: &MemoryAccess| {
            control.contains(&access.instruction)
                && (access.writes || accesses.iter().any(|other| access.dependence(other, body).exists()))
        };
        require(!accesses.iter().any(is_steered), "its branches depend on memory that it writes")?;

        let is_used_after = |&value: &Value| {
            uses.of(value).iter().any(|&user| !of_loop.defines(&body, user) && !body.is_debug_info(user))
        };
        let results: Values = code.iter().copied().filter(is_used_after).collect();
        let is_root = |value: &Value| results.contains(value) || effects(&body, *value).has_side_effects();
        let strands = Strands::new(body, &of_loop, &code, &control, is_root);
        require(strands.sizes.len() > 1, "its work has no independent parts")?;
        let cut = strands
            .best_cut(body, &of_loop, accesses, nest)
            .ok_or("any cut could reverse a dependence through memory")?;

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
            of_loop.blocks.iter().flat_map(|&block| editor.insts(block)).map(|inst| inst.value()).collect();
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

/// Some of a loop's instructions, and those of the loop that they are computed from.
fn needs(body: Body<'_>, of_loop: &Loop, roots: impl Iterator<Item = Value>) -> Values {
    let (mut needed, mut pending): (Values, Vec<Value>) = (Values::default(), roots.collect());
    while let Some(value) = pending.pop() {
        if of_loop.defines(&body, value) && needed.insert(body.resolve(value)) {
            pending.extend(body.inst(value).args());
        }
    }
    needed
}

/// The sets of instructions that must stay in one loop, numbered in the order of their first results or effects.
struct Strands {
    /// Each instruction's strand, and its place in the loop.
    places: FxHashMap<Value, (usize, usize)>,
    sizes: Vec<usize>,
}

impl Strands {
    fn new(body: Body<'_>, of_loop: &Loop, code: &[Value], control: &Values, is_root: impl Fn(&Value) -> bool) -> Self {
        let (mut common, mut positions) = (control.clone(), FxHashMap::default());
        for (position, &value) in code.iter().enumerate() {
            let is_common = |&arg: &Value| !of_loop.defines(&body, arg) || common.contains(&body.resolve(arg));
            if may_move(body, value, Move::RECOMPUTE).is_ok() && body.inst(value).args().iter().all(is_common) {
                common.insert(value);
            } else if !common.contains(&value) {
                positions.insert(value, position);
            }
        }

        let mut neighbours: Vec<(u32, Value)> = Vec::new();
        for (&user, position) in code.iter().zip(0..).filter(|entry| positions.contains_key(entry.0)) {
            for arg in body.inst(user).args().iter().map(|&arg| body.resolve(arg)) {
                neighbours
                    .extend(positions.get(&arg).into_iter().flat_map(|&other| [(position, arg), (other as u32, user)]));
            }
        }
        let neighbours = Lists::group(code.len(), &neighbours);
        let mut strands = Self { places: FxHashMap::default(), sizes: Vec::new() };
        for &root in code.iter().filter(|&value| is_root(value)) {
            let (mut pending, before) = (vec![root], strands.places.len());
            while let Some(value) = pending.pop() {
                if let Some(position) = positions.remove(&value) {
                    strands.places.insert(value, (strands.sizes.len(), position));
                    pending.extend(neighbours.get(position));
                }
            }
            strands.sizes.extend(Some(strands.places.len() - before).filter(|&size| size > 0));
        }
        strands
    }

    fn of(&self, value: Value) -> Option<usize> {
        self.places.get(&value).map(|place| place.0)
    }

    /// How many strands go to the first loop.
    fn best_cut(&self, body: Body<'_>, of_loop: &Loop, accesses: &[MemoryAccess], nest: &LoopNest) -> Option<usize> {
        let placed = || accesses.iter().filter_map(|access| Some((access, *self.places.get(&access.instruction)?)));
        let is_nested = |access: &MemoryAccess| {
            body.inst(access.instruction).block().and_then(|block: Block| nest.innermost(block)) != Some(of_loop.header)
        };
        // The last strand that each must share a loop with.
        let mut ties: Vec<usize> = (0..self.sizes.len()).collect();
        for (early, (strand, position)) in placed() {
            for (late, (other, other_position)) in placed().filter(|(_, place)| place.0 > strand) {
                let directions = early.dependence(late, body).directions;
                let may_come_after = position > other_position || is_nested(early) && is_nested(late);
                if directions.contains(Relation::GREATER) || directions.contains(Relation::EQUAL) && may_come_after {
                    ties[strand] = ties[strand].max(other);
                }
            }
        }
        let (total, mut size, mut tied) = (self.sizes.iter().sum::<usize>(), 0, 0);
        let imbalance = |cut: usize| {
            (size, tied) = (size + self.sizes[cut - 1], tied.max(ties[cut - 1]));
            (tied < cut).then_some((size.abs_diff(total - size), cut))
        };
        (1..self.sizes.len()).filter_map(imbalance).min().map(|best| best.1)
    }
}
