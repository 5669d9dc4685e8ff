//! Register pressure: how many values are live at once.
//!
//! As in a linear-scan allocator, a value lives from its definition to its last use in the function's order, and to
//! the end of any loop that uses it without defining it. Each value counts as one register, whatever its size.

use super::{LoopNest, root_of};
use crate::{Block, BlockMap, Body, Query, Value};
use rustc_hash::FxHashMap;
use spvopt_format::Op;

#[derive(Debug)]
pub struct Pressure {
    /// For each loop.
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
                    let is_crossed = |header| definition.block().is_none_or(|home| !nest.contains(header, home));
                    let crossed = nest.outermost_where(site, is_crossed).and_then(|header| nest.blocks(header).last());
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
            let mut peak = 0;
            for inst in code(block) {
                peak = peak.max(live as u32);
                live += changes[points[inst.value()]];
            }
            nest.innermost(block).inspect(|&header| peaks[header] = peak.max(peaks[header]));
        }
        nest.bottom_up().for_each(|(inner, outer)| peaks[outer] = peaks[outer].max(peaks[inner]));
        Self { peaks }
    }

    /// The most values that are live anywhere in a loop.
    pub fn of(&self, header: Block) -> u32 {
        self.peaks[header]
    }
}

/// How many variables each loop uses. Each takes a register for its contents, its address or its descriptor.
pub fn count_variables(body: Body<'_>, nest: &LoopNest) -> BlockMap<u32> {
    // Each use counts in all the loops around it, and again with a minus in those that have the use before it too.
    let (mut counts, mut last_uses) = (body.block_map(0u32), FxHashMap::default());
    for (_, block, innermost) in nest.looped_blocks() {
        let operands = body.insts(block).filter(|inst| !body.is_debug_info(inst.value())).flat_map(|inst| inst.args());
        for variable in operands.map(|&operand| root_of(&body, operand)).filter(|&root| is_variable(body, root)) {
            counts[innermost] = counts[innermost].wrapping_add(1);
            if let Some(both) = last_uses.insert(variable, block).and_then(|last| nest.common(block, last)) {
                counts[both] = counts[both].wrapping_sub(1);
            }
        }
    }
    nest.bottom_up().for_each(|(inner, outer)| counts[outer] = counts[outer].wrapping_add(counts[inner]));
    counts
}

pub fn needs_register(body: Body<'_>, value: Value) -> bool {
    body.resolve(value).is_local() && !is_variable(body, value) && body.op(value) != Op::Undef
}

fn is_variable(body: Body<'_>, value: Value) -> bool {
    matches!(body.op(value), Op::Variable | Op::UntypedVariableKHR)
}
