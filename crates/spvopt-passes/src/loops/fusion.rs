//! Fusing neighbouring loops that run equally often.
//!
//! ```text
//! for (i = 0; i < n; i++) a;  x;  y;  for (j = 0; j < n; j++) b;    →    x;  for (i = 0; i < n; i++) { a; b; }  y;
//! ```
//!
//! Code between the loops goes before the first where it can, and else stays behind the second. Each round fuses
//! pairs, so a chain takes a logarithmic number of rounds, and a nest one for each level.

use super::congruence::twin_counters;
use super::{Context, ROUNDS, comparable_accesses, shape, whole_loop};
use crate::refusal::{Planned, Refusal, or_explain, require};
use rustc_hash::FxHashSet;
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::{
    COMPARED_ACCESSES, ExitTest, Loop, LoopMemory, LoopNest, Memory, MemoryAccess, Pressure, Relation,
};
use spvopt_ir::{Block, Body, Editor, Header, MAX_NESTING, Query, Subject, Value};

const FUSED: &str = "fused";

pub fn fuse_loops(editor: &mut Editor<'_>, context: &Context, registers: u32) {
    let mut round = 0;
    while ROUNDS.allows_round(&mut round, editor) {
        let (body, nest) = (editor.body(), LoopNest::new(editor));
        if nest.headers().is_empty() || !body.is_structured() {
            return;
        }
        let (memory, pressure) = (Memory::new(body, &context.memory), Pressure::new(body, &nest));
        let mut taken = None;
        let pairs = nest.plan_disjoint(|header| {
            if taken.is_some_and(|second| nest.contains(second, header)) {
                return None;
            }
            let planned = Pair::starting_at(body, &nest, header).and_then(|pair| {
                let live = pressure.of_fused(body, &pair.first, &pair.second);
                require(live <= registers, Refusal::Pressure { live, registers })?;
                require(nest.deepest(pair.second.header) < MAX_NESTING, Refusal::TOO_DEEP)?;
                pair.plan(body, &memory, context).map(|plan| (pair, plan))
            });
            let (pair, plan) = or_explain(planned, body, Subject::Loop(header), FUSED)?;
            taken = Some(pair.second.header);
            Some((pair, plan))
        });
        let mut repair = shape::Repair::default();
        let fused = pairs.into_iter().filter_map(|(pair, plan)| pair.fuse(editor, plan, &nest, &mut repair)).count();
        repair.finish(editor);
        editor.tidy();
        if fused == 0 {
            return;
        }
    }
}

/// Two loops, each with one exit, and only straight code between them.
struct Pair {
    first: Loop,
    second: Loop,
    tests: [ExitTest; 2],
    between: Vec<Block>,
    control: LoopControl,
}

struct Plan {
    /// What goes before the first loop.
    rising: Vec<Value>,
    /// The second loop's blocks up to its test, whose code goes before the first one's test.
    /// There are none if both loops test at the bottom.
    head: Vec<Block>,
    /// Phis of the two headers that are always equal.
    twins: Vec<(Value, Value)>,
    /// The second loop's debug instructions about values that it no longer follows.
    outdated: Vec<Value>,
}

impl Pair {
    fn starting_at(body: Body<'_>, nest: &LoopNest, header: Block) -> Planned<Self> {
        const ALONE: Refusal = Refusal::Because("no loop follows it directly");
        let first = whole_loop(body, nest, header)?;
        let (mut between, mut next) = (Vec::new(), first.merge);
        loop {
            let entries = body.predecessors(next).len() - usize::from(body.is_loop_header(next));
            let is_foreign = |owner| owner != header && owner != next;
            require(entries == 1 || next != first.merge, "it has several exits, or none")?;
            require(
                entries == 1 && !body.merge_of(next).into_iter().chain(body.continue_of(next)).any(is_foreign),
                ALONE,
            )?;
            match (body.header(next), body.terminator(next).op(), body.successors(next)) {
                (Some(_), ..) => break,
                (None, Op::Branch, &[target]) => between.push(std::mem::replace(&mut next, target)),
                _ => return Err(ALONE),
            }
        }
        require(body.is_loop_header(next), ALONE)?;
        let second = whole_loop(body, nest, next)?;
        let tests = [
            first.only_exit(body).ok_or("it has several exits, or none")?,
            second.only_exit(body).ok_or("the next loop has several exits, or none")?,
        ];
        let [own, other] =
            [header, next].map(|block| body.header(block).map_or(LoopControl::None, Header::loop_control));
        // What either promises about dependences may not hold for both, and is dropped.
        let understood = LoopControl::Unroll
            | LoopControl::DontUnroll
            | LoopControl::DependencyInfinite
            | LoopControl::DependencyLength;
        let control =
            LoopControl(own.0 & other.0 & LoopControl::Unroll.0 | (own | other).0 & LoopControl::DontUnroll.0);
        require(understood.contains(own | other), "one of the two has a loop control that would no longer be true")?;
        Ok(Self { first, second, tests, between, control })
    }

    fn plan(&self, body: Body<'_>, memory: &Memory<'_>, context: &Context) -> Planned<Plan> {
        let Self { first, second, tests: [first_test, second_test], .. } = self;
        let twins =
            twin_counters(body, [first, second], self.tests).ok_or("the next loop has another start, test or step")?;
        let is_at_bottom = first_test.block == first.latch && second_test.block == second.latch;
        let head = if is_at_bottom {
            Vec::new()
        } else {
            straight_head(body, second, second_test.block).ok_or("the next loop branches before its test")?
        };

        let [first_memory, second_memory] =
            [first, second].map(|of_loop| LoopMemory::new(body, of_loop, memory, &context.quiet));
        let (earlier, later) = (comparable_accesses(&first_memory)?, comparable_accesses(&second_memory)?);
        let past_test = first.blocks_past(first_test.block);
        let is_reversed = |earlier: &MemoryAccess, later: &MemoryAccess| {
            let block = |access: &MemoryAccess| body.inst(access.instruction).block();
            let directions = earlier.dependence(later, body).directions;
            directions.contains(Relation::GREATER)
                || directions.contains(Relation::EQUAL)
                    && block(earlier).is_some_and(|block| past_test.contains(&block))
                    && block(later).is_some_and(|block| head.contains(&block))
        };
        let reverses = earlier.iter().any(|earlier| later.iter().any(|later| is_reversed(earlier, later)));
        require(!reverses, "that could reverse a dependence through memory")?;

        let (rising, staying) = self.sort_between(body, &first_memory, earlier, &later)?;
        let is_too_late = |&arg: &Value| first.defines(&body, arg) || staying.contains(&body.resolve(arg));
        let code = second.blocks.iter().flat_map(|&block| body.insts(block));
        let outdated: Vec<Value> =
            code.filter(|inst| inst.args().iter().any(is_too_late)).map(|inst| inst.value()).collect();
        require(outdated.iter().all(|&user| body.is_debug_info(user)), "the next loop uses its results")?;
        Ok(Plan { rising, head, twins, outdated })
    }

    /// Divides the code between the loops into what can go before the first, and what the second can go before.
    fn sort_between(
        &self,
        body: Body<'_>,
        memory: &LoopMemory<'_>,
        mut passed: Vec<MemoryAccess>,
        later: &[MemoryAccess],
    ) -> Planned<(Vec<Value>, FxHashSet<Value>)> {
        const IN_THE_WAY: &str = "the code before the next loop cannot be moved away";
        let (mut rising, mut staying, mut own, mut count) = (Vec::new(), FxHashSet::default(), Vec::new(), 0);
        for inst in self.between.iter().flat_map(|&block| body.insts(block)).filter(|inst| inst.op() != Op::Branch) {
            own.clear();
            memory.describe(inst.value(), &mut own).or(Err(IN_THE_WAY))?;
            count += own.len();
            require(count <= COMPARED_ACCESSES.most, COMPARED_ACCESSES)?;
            let conflicts_with = |others: &[MemoryAccess]| {
                own.iter().any(|access| others.iter().any(|other| access.dependence(other, body).exists()))
            };
            let is_early = |&arg: &Value| !self.first.defines(&body, arg) && !staying.contains(&body.resolve(arg));
            let is_movable = inst.op() != Op::Phi && !body.is_debug_info(inst.value());
            if is_movable && inst.args().iter().all(is_early) && !conflicts_with(&passed) {
                rising.push(inst.value());
            } else if conflicts_with(later) {
                return Err(IN_THE_WAY.into());
            } else {
                staying.insert(inst.value());
                passed.append(&mut own);
            }
        }
        Ok((rising, staying))
    }

    fn fuse(self, editor: &mut Editor<'_>, plan: Plan, nest: &LoopNest, repair: &mut shape::Repair) -> Option<()> {
        let Self { first, second, tests: [first_test, second_test], control, .. } = self;
        let subject = Subject::Loop(first.header);
        if !shape::prepare(editor, &first, Some((first_test.block, first_test.stay)), nest.constructs(), repair) {
            shape::UNPREPARED.explain(editor.body(), subject, FUSED);
            return None;
        }
        let first = Loop::at(editor, first.header)?;
        let first_test = first.only_exit(editor.body())?;
        editor.body().remark(subject, FUSED, || "with the loop after it".into());
        let end =
            if editor.is_loop_header(second.merge) { editor.interpose_merge(second.header) } else { second.merge };
        let (preheader, middle) = (editor.ensure_preheader(&first), second.entries(editor).next()?);
        plan.outdated.into_iter().for_each(|value| editor.remove(value));
        plan.rising.into_iter().for_each(|value| editor.move_to_end(value, preheader));

        // The second loop's phis join the first one's. Until the back edge moves, they take their updates from its
        // latch.
        for phi in editor.phi_values(second.header) {
            let twin = plan.twins.iter().find(|twins| twins.1 == phi).map(|twins| twins.0);
            let [initial, update] =
                [middle, second.latch].map(|from| editor.body().phi_input(phi, from).expect("the edge exists"));
            let joined = twin.unwrap_or_else(|| {
                let joined = editor.add_phi_like(first.header, initial);
                editor.set_notes(joined, editor.inst(phi).notes());
                editor.set_phi_input(joined, first.latch, update);
                joined
            });
            editor.replace(phi, joined);
        }
        let head = plan.head.iter().flat_map(|&block| editor.insts(block)).filter(|inst| !inst.op().is_terminator());
        for value in head.map(|inst| inst.value()).collect::<Vec<_>>() {
            editor.move_to_end(value, first_test.block);
        }

        let results = editor.phi_inputs(end, editor.predecessors(end)[0]);
        editor.redirect_edge_with(middle, second.header, end, &results);
        editor.redirect_edge_with(
            second.latch,
            second.header,
            first.header,
            &editor.phi_inputs(first.header, first.latch),
        );
        if plan.head.is_empty() {
            editor.redirect_edge_with(second.latch, end, first.merge, &editor.phi_inputs(first.merge, first.latch));
            editor.jump(first.latch, second.header);
        } else {
            editor.redirect_edge(first.latch, first.header, second.header);
            editor.jump(
                second_test.block,
                if second_test.stay == second.header { first.header } else { second_test.stay },
            );
        }
        editor.set_header(second.header, None);
        editor.set_header(first.header, Some(Header::of_loop(first.merge, second.continue_target, control)));
        let targets = editor.successors(second.header);
        if targets.len() > 1
            && !targets
                .iter()
                .any(|&target| editor.is_declared(target) && second.contains(target) || target == first.merge)
        {
            editor.declare_selection_without_join(second.header);
        }
        Some(())
    }
}

/// A loop's blocks from its header to its test, if control goes straight through them.
fn straight_head(body: Body<'_>, of_loop: &Loop, test: Block) -> Option<Vec<Block>> {
    let mut head = vec![of_loop.header];
    while let Some(&last) = head.last().filter(|&&last| last != test) {
        let (Op::Branch, &[next]) = (body.terminator(last).op(), body.successors(last)) else { return None };
        if body.predecessors(next) != [last] || body.has_phis(next) {
            return None;
        }
        head.push(next);
    }
    Some(head)
}
