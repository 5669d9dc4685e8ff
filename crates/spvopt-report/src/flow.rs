//! A function's blocks and the constructs that they lie in.
//!
//! The function need not be valid, as it must be for the IR's analyses: a branch to nowhere is left out.

use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;
use spvopt_format::binary::{Definitions, Instruction};
use spvopt_format::text::{Exits, structured_order};
use std::ops::Range;

/// Blocks and constructs refer to each other by their places in these lists.
#[derive(Default)]
pub struct Flow {
    /// Each comes after those that branch forward to it.
    pub blocks: Vec<Block>,
    /// Each comes after its parent.
    pub constructs: Vec<Construct>,
}

pub struct Block {
    /// Its instructions, counted from the start of the function.
    pub range: Range<usize>,
    /// Each block that it branches to, and when.
    pub targets: Vec<(usize, String)>,
    pub merge: Option<usize>,
    pub continue_target: Option<usize>,
    /// The innermost that holds it. A header lies in its own construct.
    pub construct: Option<usize>,
    ends_in_switch: bool,
}

pub struct Construct {
    /// `loop`, `continue`, `selection` or `switch`.
    pub kind: &'static str,
    pub parent: Option<usize>,
}

impl Flow {
    pub fn of(function: &[Instruction<'_>], definitions: &Definitions) -> Self {
        let end = function.iter().take_while(|instruction| instruction.op != Op::FunctionEnd).count();
        let Some(start) = function[..end].iter().position(|instruction| instruction.op == Op::Label) else {
            return Self::default();
        };
        let order = structured_order(&function[start..end], definitions);
        let ranges: Vec<_> = order.iter().map(|block| start + block.range.start..start + block.range.end).collect();
        let places: FxHashMap<_, _> = ranges.iter().map(|range| function[range.start].result).zip(0..).collect();
        let place = |label| places.get(&Some(label)).copied();
        let blocks = ranges.into_iter().map(|range| {
            let instructions = &function[range.clone()];
            let exits = Exits::of(instructions, definitions);
            Block {
                range,
                targets: join_cases(exits.targets.into_iter().filter_map(|(label, when)| Some((place(label)?, when)))),
                merge: exits.merge.and_then(place),
                continue_target: exits.continue_target.and_then(place),
                construct: None,
                ends_in_switch: instructions.iter().any(|instruction| instruction.op == Op::Switch),
            }
        });
        let mut flow = Self { blocks: blocks.collect(), constructs: Vec::new() };
        if flow.blocks.iter().any(|block| block.merge.is_some()) {
            flow.find_declared_constructs();
        } else {
            flow.find_natural_loops();
        }
        flow
    }

    fn add(&mut self, kind: &'static str, parent: Option<usize>) -> Option<usize> {
        self.constructs.push(Construct { kind, parent });
        Some(self.constructs.len() - 1)
    }

    /// A block lies where the first block to name it says. A header comes before the breaks and continues inside it.
    fn find_declared_constructs(&mut self) {
        let mut homes: Vec<Option<Option<usize>>> = vec![None; self.blocks.len()];
        for index in 0..self.blocks.len() {
            let Block { merge, continue_target, ends_in_switch, .. } = self.blocks[index];
            let outer = *homes[index].get_or_insert(None);
            let inner = match (merge, continue_target) {
                (None, _) => outer,
                (_, Some(_)) => self.add("loop", outer),
                _ => self.add(if ends_in_switch { "switch" } else { "selection" }, outer),
            };
            if let Some(merge) = merge {
                homes[merge].get_or_insert(outer);
            }
            if let Some(target) = continue_target {
                homes[target].get_or_insert_with(|| self.add("continue", inner));
            }
            for &(target, _) in &self.blocks[index].targets {
                homes[target].get_or_insert(inner);
            }
            self.blocks[index].construct = inner;
        }
    }

    /// Kernels declare nothing. An outer loop comes first, so an inner one takes its blocks over.
    fn find_natural_loops(&mut self) {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        let mut is_reached = vec![false; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            if index == 0 || is_reached[index] {
                for &(target, _) in &block.targets {
                    predecessors[target].push(index);
                    is_reached[target] = true;
                }
            }
        }
        for header in 0..self.blocks.len() {
            if let Some(body) = natural_loop(header, &predecessors) {
                let construct = self.add("loop", self.blocks[header].construct);
                body.into_iter().for_each(|block| self.blocks[block].construct = construct);
            }
        }
    }
}

/// The blocks that lead back to `header`, if there are any and it is the only way into them.
fn natural_loop(header: usize, predecessors: &[Vec<usize>]) -> Option<FxHashSet<usize>> {
    let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(|&latch| latch >= header).collect();
    let mut body = FxHashSet::from_iter(pending.first().map(|_| header));
    while let Some(block) = pending.pop() {
        if block < header {
            return None;
        }
        if body.insert(block) {
            pending.extend(&predecessors[block]);
        }
    }
    (!body.is_empty()).then_some(body)
}

/// Makes one edge of all that have the same target.
fn join_cases(edges: impl Iterator<Item = (usize, String)>) -> Vec<(usize, String)> {
    let (mut joined, mut places) = (Vec::<(usize, String)>::new(), FxHashMap::default());
    for (target, when) in edges {
        let place = *places.entry(target).or_insert(joined.len());
        match joined.get_mut(place) {
            Some((_, earlier)) => *earlier += &format!(", {when}"),
            None => joined.push((target, when)),
        }
    }
    joined
}
