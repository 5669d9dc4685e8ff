//! Register pressure: how many values are live at once.
//!
//! As in a linear-scan allocator, a value lives from its definition to its last use in the function's order, and to
//! the end of any loop that uses it without defining it. Each value counts as one register, whatever its size.

use super::{Loop, LoopNest, root_of};
use crate::{Block, BlockMap, Body, Query, Value};
use rustc_hash::FxHashSet;
use spvopt_format::Op;

#[derive(Debug)]
pub struct Pressure {
    peaks: BlockMap<u32>,
}

impl Pressure {
    pub fn new(body: Body<'_>, nest: &LoopNest) -> Self {
        let blocks = body.order().blocks();
        let code = |block| body.insts(block).filter(|inst| !body.is_debug_info(inst.value()));
        let (mut points, mut ends, mut count) = (body.value_map(0), body.block_map(0), 0);
        for &block in blocks {
            for inst in code(block) {
                count += 1;
                points[inst.value()] = count;
            }
            ends[block] = count;
        }

        let mut last_uses = body.value_map(0);
        for &block in blocks {
            for user in code(block) {
                for (index, &arg) in user.args().iter().enumerate().filter(|entry| needs_register(body, *entry.1)) {
                    let site = if user.op() == Op::Phi { body.predecessors(block)[index] } else { block };
                    let point = if user.op() == Op::Phi { ends[site] } else { points[user.value()] };
                    let definition = body.inst(arg);
                    let is_crossed =
                        |&header: &Block| definition.block().is_none_or(|home| !nest.contains(header, home));
                    let around = std::iter::successors(nest.innermost(site), |&header| nest.parent(header));
                    let crossed = around.take_while(is_crossed).last().and_then(|header| nest.blocks(header).last());
                    let last_use = &mut last_uses[definition.value()];
                    *last_use = crossed.map_or(point, |&last| ends[last]).max(*last_use);
                }
            }
        }

        let mut changes = vec![0i32; count + 1];
        for value in body.all_insts().map(|inst| inst.value()).filter(|&value| last_uses[value] > points[value]) {
            changes[points[value]] += 1;
            changes[last_uses[value]] -= 1;
        }
        let (mut peaks, mut live) = (body.block_map(0), changes[0]);
        for &block in blocks {
            for inst in code(block) {
                peaks[block] = peaks[block].max(live as u32);
                live += changes[points[inst.value()]];
            }
        }
        Self { peaks }
    }

    /// The most values that are live anywhere in a loop.
    pub fn of(&self, of_loop: &Loop) -> u32 {
        of_loop.blocks.iter().map(|&block| self.peaks[block]).max().unwrap_or(0)
    }

    /// The same with one more for each variable that the loop uses: its contents, its address or its descriptor.
    pub fn with_variables(&self, body: Body<'_>, of_loop: &Loop) -> u32 {
        let roots = operands(body, of_loop).map(|operand| root_of(&body, operand));
        let variables: FxHashSet<Value> = roots.filter(|&root| is_variable(body, root)).collect();
        self.of(of_loop) + variables.len() as u32
    }

    /// An upper bound for two loops as one: while either runs, the other keeps its counters and what it reads.
    pub fn of_fused(&self, body: Body<'_>, first: &Loop, second: &Loop) -> u32 {
        (self.of(first) + held(body, second)).max(self.of(second) + held(body, first))
    }
}

fn needs_register(body: Body<'_>, value: Value) -> bool {
    body.resolve(value).is_local() && !is_variable(body, value) && body.op(value) != Op::Undef
}

fn is_variable(body: Body<'_>, value: Value) -> bool {
    matches!(body.op(value), Op::Variable | Op::UntypedVariableKHR)
}

/// The operands of a loop's instructions, debug information aside.
fn operands<'a>(body: Body<'a>, of_loop: &'a Loop) -> impl Iterator<Item = Value> + 'a {
    let code = of_loop.blocks.iter().flat_map(move |&block| body.function.insts(block));
    code.filter(move |inst| !body.is_debug_info(inst.value())).flat_map(|inst| inst.args()).copied()
}

/// How many values a loop keeps from one iteration to the next.
fn held(body: Body<'_>, of_loop: &Loop) -> u32 {
    let outer: FxHashSet<Value> =
        operands(body, of_loop).filter(|&arg| needs_register(body, arg) && !of_loop.defines(&body, arg)).collect();
    (outer.len() + body.phis(of_loop.header).count()) as u32
}
