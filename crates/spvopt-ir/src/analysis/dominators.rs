//! The dominator tree, by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
//!
//! A reducible graph needs one round. Marking the blocks already walked keeps a join of many edges linear.

use super::Order;
use crate::{Block, BlockMap, Function};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Option<Block>,
    /// Its place in the tree's preorder, and the size of its subtree.
    start: u32,
    size: u32,
}

#[derive(Debug)]
pub struct Dominators {
    nodes: BlockMap<Node>,
    preorder: Vec<Block>,
    is_reducible: bool,
}

impl Dominators {
    /// Dominance over the edges that control can take.
    pub(crate) fn new(function: &Function) -> Self {
        Self::over(function, |_| [None; 2])
    }

    /// Structural dominance, in which a header also has edges to its merge block and continue target.
    pub fn structural(function: &Function) -> Self {
        Self::over(function, |block| [function.merge_of(block), function.continue_of(block)])
    }

    fn over(function: &Function, declarers: impl Fn(Block) -> [Option<Block>; 2]) -> Self {
        let order = function.order();
        let mut tables = vec![NONE; 2 * order.blocks().len()];
        let (parents, walked_for) = tables.split_at_mut(order.blocks().len());
        let mut retreating = SmallVec::<[(Block, Block); 16]>::new();
        let mut round = |parents: &mut [u32], retreating: &mut SmallVec<_>| {
            walked_for.fill(NONE);
            retreating.clear();
            let mut changed = false;
            for (position, &block) in order.blocks().iter().enumerate().skip(1) {
                if let (&[only], [None, None]) = (function.predecessors(block), declarers(block))
                    && let Some(place) = order.position(only).filter(|&place| place < position)
                {
                    let parent = if place == 0 || parents[place] != NONE { place as u32 } else { NONE };
                    changed |= std::mem::replace(&mut parents[position], parent) != parent;
                    continue;
                }
                let mut common = NONE;
                let mut meet = |pred: Block| {
                    let Some(place) = order.position(pred) else { return };
                    if place >= position {
                        retreating.push((pred, block));
                    }
                    if place == 0 || parents[place] != NONE {
                        common = intersect(parents, walked_for, position as u32, common, place as u32);
                    }
                };
                function.predecessors(block).iter().for_each(|&pred| meet(pred));
                declarers(block).into_iter().flatten().for_each(meet);
                // Only a graph that breaks the structured rules has a dominator after the block.
                let parent = if (common as usize) < position { common } else { NONE };
                changed |= parent != NONE && std::mem::replace(&mut parents[position], parent) != parent;
            }
            changed
        };

        round(parents, &mut retreating);
        let tree = Self::from_parents(function, order, parents);
        if retreating.iter().all(|&(from, to)| !tree.is_reachable(from) || tree.dominates(to, from)) {
            return tree;
        }
        while round(parents, &mut retreating) {}
        Self { is_reducible: false, ..Self::from_parents(function, order, parents) }
    }

    fn from_parents(function: &Function, order: &Order, parents: &[u32]) -> Self {
        let mut tables = vec![1; 2 * parents.len()];
        let (sizes, next_child) = tables.split_at_mut(parents.len());
        for (position, &parent) in parents.iter().enumerate().rev().filter(|entry| *entry.1 != NONE) {
            sizes[parent as usize] += sizes[position];
        }
        let mut nodes = function.block_map(Node { parent: None, start: NONE, size: 0 });
        let mut preorder = vec![function.entry(); sizes.first().map_or(0, |&size| size as usize)];
        for (position, (&block, &parent)) in order.blocks().iter().zip(parents).enumerate() {
            let size = sizes[position];
            if position == 0 {
                nodes[block] = Node { parent: None, start: 0, size };
            } else if parent != NONE {
                let start = next_child[parent as usize];
                next_child[parent as usize] += size;
                next_child[position] = start + 1;
                nodes[block] = Node { parent: Some(order.blocks()[parent as usize]), start, size };
                preorder[start as usize] = block;
            }
        }
        Self { nodes, preorder, is_reducible: true }
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].start != NONE
    }

    /// Whether every path from the entry to `block` passes `dominator`. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let above = &self.nodes[dominator];
        self.nodes[block].start.wrapping_sub(above.start) < above.size
    }

    #[inline]
    pub fn strictly_dominates(&self, dominator: Block, block: Block) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The nearest block that dominates both of two reachable ones.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while let Some(parent) = self.parent(first).filter(|_| !self.dominates(first, second)) {
            first = parent;
        }
        first
    }

    /// The reachable blocks, each followed by those that it dominates. In a reducible graph each also comes after
    /// its predecessors, back edges aside.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Whether every cycle is entered only at a block that dominates it.
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }
}

/// The nearest common ancestor of `common` and `other`. What was walked for `block` is already below `common`.
#[inline]
fn intersect(parents: &[u32], walked_for: &mut [u32], block: u32, mut common: u32, mut other: u32) -> u32 {
    if common == NONE {
        return other;
    }
    while common != other {
        let lower = if other > common { &mut other } else { &mut common };
        let was_walked = std::mem::replace(&mut walked_for[*lower as usize], block) == block;
        if was_walked {
            break;
        }
        *lower = parents[*lower as usize];
    }
    common
}
