//! Moving instructions down to the blocks that use them, so that other paths skip them.
//!
//! ```text
//! x = load(u);  if (c) use(x);    →    if (c) { x = load(u); use(x); }
//! ```
//!
//! Nothing moves into or out of a loop. Blocks and instructions are visited backward, so operands follow their users.

use spvopt_format::Op;
use spvopt_ir::analysis::{Ancestry, Dominators, Lists, LoopNest, Move, may_move};
use spvopt_ir::{Block, BlockMap, Body, ChainKind, Editor, Form, Query, Value};

/// The dominator tree, which a long function makes as deep as it is long.
struct Tree<'a> {
    dominators: &'a Dominators,
    blocks: Vec<Block>,
    ancestry: Ancestry,
    /// For each loop, its nearest dominator that is in just the loops around it.
    before: BlockMap<Option<Block>>,
}

impl<'a> Tree<'a> {
    fn new(body: Body<'_>, dominators: &'a Dominators, nest: &LoopNest) -> Self {
        let (mut blocks, mut ancestry) = (vec![body.entry(); body.block_count()], Ancestry::new(body.block_count()));
        for &block in dominators.preorder() {
            blocks[block.index()] = block;
            dominators.parent(block).inspect(|parent| ancestry.attach(block.index(), parent.index()));
        }
        let mut tree = Self { dominators, blocks, ancestry, before: body.block_map(None) };
        for &header in nest.headers() {
            let outer = |other| other != header && nest.contains(other, header);
            tree.before[header] = dominators.parent(header).and_then(|above| tree.out_of_loops(above, nest, outer));
        }
        tree
    }

    /// The lowest of a block and its dominators that is in no loop but those that are `kept`.
    fn out_of_loops(&self, from: Block, nest: &LoopNest, kept: impl Fn(Block) -> bool) -> Option<Block> {
        nest.outermost_where(from, |header| !kept(header)).map_or(Some(from), |left| self.before[left])
    }

    /// The highest of a reachable block and its dominators of which something holds, as it does of all below that.
    fn highest(&self, from: Block, holds: impl Fn(Block) -> bool) -> Option<Block> {
        self.ancestry.highest(from.index(), |index| holds(self.blocks[index])).map(|index| self.blocks[index])
    }

    /// The lowest of them of which something holds, as it does of all above that.
    fn lowest(&self, from: Block, holds: impl Fn(Block) -> bool) -> Option<Block> {
        self.highest(from, |block| !holds(block)).map_or(Some(from), |last| self.dominators.parent(last))
    }
}

pub fn sink_code(editor: &mut Editor<'_>) {
    if editor.is_straight() {
        return;
    }
    let (dominators, nest) = (editor.dominators().clone(), LoopNest::new(editor));
    let (tree, uses) = (Tree::new(editor.body(), &dominators, &nest), operands_by_value(editor.body()));
    let mut starts = editor.block_map(None);
    for &home in dominators.preorder().iter().rev() {
        let mut next = editor.previous(editor.terminator(home).value());
        while let Some(value) = next {
            next = editor.previous(value);
            if editor.inst(value).is_removed() || may_move(editor.body(), value, Move::SINK).is_err() {
                continue;
            }
            let Some(target) = destination(editor.body(), value, uses.get(value.index()), &tree, &nest) else {
                continue;
            };
            let start = starts[target].filter(|&start| editor.inst(start).block() == Some(target));
            editor.move_before(value, start.unwrap_or_else(|| editor.first_after_phis(target)));
            starts[target] = Some(value);
            for &(user, _) in uses.get(value.index()) {
                let is_left_behind =
                    editor.inst(user).block().is_some_and(|block| !dominators.dominates(target, block));
                if is_left_behind && editor.is_debug_info(user) {
                    editor.remove(user);
                }
            }
        }
    }
}

/// Each value's users, with its place among their operands: a phi may have too many to search for each.
fn operands_by_value(body: Body<'_>) -> Lists<(Value, u32)> {
    let mut pairs = Vec::with_capacity(2 * body.inst_count());
    for user in body.all_insts() {
        let operands = user.args().iter().zip(0..).filter(|(arg, _)| arg.is_local());
        pairs.extend(operands.map(|(arg, place)| (arg.index() as u32, (user.value(), place))));
    }
    Lists::group(body.value_count(), &pairs)
}

/// The lowest block that dominates every use and runs no more often than the instruction's own, if that is another.
fn destination(body: Body<'_>, value: Value, uses: &[(Value, u32)], tree: &Tree<'_>, nest: &LoopNest) -> Option<Block> {
    let (home, mut target) = (body.inst(value).block()?, None);
    for &(user, place) in uses.iter().filter(|&&(user, _)| !body.is_debug_info(user)) {
        let user = body.inst(user);
        // A derivative may read the value in a neighbour that does not take the branch.
        let Some(block) = user.block() else { continue };
        let block = Some(block).filter(|_| may_move(body, user.value(), Move::DIVERGE).is_ok())?;
        let site = if user.op() == Op::Phi { body.predecessors(block)[place as usize] } else { block };
        tree.dominators.is_reachable(site).then_some(())?;
        target = Some(tree.lowest(target.unwrap_or(site), |above| tree.dominators.dominates(above, site))?);
    }

    let is_below_home = |block| tree.dominators.strictly_dominates(home, block);
    if !body.is_structured() {
        // Without declared loops, only blocks with one way in are known to run no more often.
        return tree.highest(target?, is_below_home).filter(|&block| body.predecessors(block) == [home]);
    }
    let own_loop = nest.innermost(home);
    let is_inside = |block| !is_below_home(block) || own_loop.is_none_or(|header| nest.contains(header, block));
    let target = tree.out_of_loops(tree.lowest(target?, is_inside)?, nest, |header| nest.contains(header, home))?;
    let depth = |block| nest.constructs().around(block).depth;
    // A load is also worth delaying where nothing skips it: its address is constant, or shorter-lived than its result.
    let is_access = matches!(body.form(value), Form::Load { .. } | Form::Chain { kind: ChainKind::Plain, .. });
    let is_deeper = depth(target) > depth(home) + u32::from(body.is_loop_header(home));
    (is_below_home(target) && (is_access || is_deeper)).then_some(target)
}
