//! Changing where blocks branch to.

use super::Editor;
use crate::{Block, Query, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spvopt_format::Op;

/// Up to this many, searching a list is quicker than filling a set.
const FEW_TARGETS: usize = 8;

/// The blocks of `first` that are not in `second`, each once, in order.
fn difference(first: &[Block], second: &[Block]) -> SmallVec<[Block; 4]> {
    if first.len().max(second.len()) <= FEW_TARGETS {
        let is_new = |&(index, block): &(usize, &Block)| !second.contains(block) && !first[..index].contains(block);
        return first.iter().enumerate().filter(is_new).map(|(_, &block)| block).collect();
    }
    let mut seen: FxHashSet<Block> = second.iter().copied().collect();
    first.iter().copied().filter(|&block| seen.insert(block)).collect()
}

impl Editor<'_> {
    /// Notes a change to control flow.
    #[inline]
    pub(super) fn reshape(&mut self) {
        self.function.revision += 1;
        self.function.is_reshaped = true;
        self.function.cache = Default::default();
    }

    /// A block's successors, each once.
    pub fn distinct_successors(&self, block: Block) -> SmallVec<[Block; 4]> {
        difference(self.successors(block), &[])
    }

    /// Replaces a block's terminator. An edge that stays keeps its phi inputs, and a new one gets undefined ones.
    /// The block's merge declaration stays too.
    pub fn set_terminator(&mut self, block: Block, op: Op, args: &[Value], literals: &[u32], targets: &[Block]) {
        self.reshape();
        self.function.is_untidy = true;
        self.function.arena.rewrite(self.terminator(block).value(), op, args, literals);
        let old = std::mem::replace(&mut self.function.data_mut(block).succs, SmallVec::from_slice(targets));
        for target in difference(&old, targets) {
            self.drop_predecessor(target, block);
        }
        for target in difference(targets, &old) {
            self.add_predecessor(target, block, |editor, phi| editor.undef_like(phi));
        }
    }

    /// Ends a block with `OpBranch`. If it heads a selection, [`Editor::tidy`] dissolves or moves the construct.
    pub fn jump(&mut self, block: Block, target: Block) {
        self.set_terminator(block, Op::Branch, &[], &[], &[target]);
    }

    pub fn branch(&mut self, block: Block, condition: Value, if_true: Block, if_false: Block) {
        self.set_terminator(block, Op::BranchConditional, &[condition], &[], &[if_true, if_false]);
    }

    pub fn make_return(&mut self, block: Block, result: Option<Value>) {
        let op = if result.is_some() { Op::ReturnValue } else { Op::Return };
        self.set_terminator(block, op, result.as_slice(), &[], &[]);
    }

    pub fn make_unreachable(&mut self, block: Block) {
        self.set_terminator(block, Op::Unreachable, &[], &[], &[]);
    }

    /// Makes a block head a construct that runs once from `first` on, and that nested code can break out of to `merge`.
    pub fn open_wrapper(&mut self, block: Block, first: Block, merge: Block) {
        self.enter_wrapper(block, first);
        self.declare_selection(block, merge);
    }

    /// Ends a block with a switch that has only a default.
    pub(super) fn enter_wrapper(&mut self, block: Block, target: Block) {
        let zero = self.globals.u32_constant(0);
        self.set_terminator(block, Op::Switch, &[zero], &[], &[target]);
    }

    /// Whether a block is a switch with one target.
    pub fn is_wrapper(&self, block: Block) -> bool {
        self.terminator(block).op() == Op::Switch && self.successors(block).len() == 1
    }

    /// Makes a branch always go to one of its targets, and says whether it could. A loop must keep its back edge, so
    /// a latch that always leaves is left for [`Editor::dissolve_wrappers`].
    pub fn fold_branch(&mut self, block: Block, target: Block) -> bool {
        let is_lost_back_edge = |&other: &Block| {
            other != target
                && self.header(other).is_some_and(|header| header.is_loop() && header.merge == target)
                && self.latch(other) == Some(block)
        };
        if self.is_wrapper(block) || self.is_structured() && self.successors(block).iter().any(is_lost_back_edge) {
            return false;
        }
        self.jump(block, target);
        true
    }

    /// The block that branches back to a structured loop's header, found by walking its continue construct.
    pub fn latch(&self, header: Block) -> Option<Block> {
        let declaration = self.header(header)?;
        let mut block = declaration.continue_target?;
        for _ in 0..self.block_count() {
            if self.successors(block).contains(&header) {
                return Some(block);
            }
            block = match self.header(block).filter(|_| block != header) {
                Some(nested) => nested.merge,
                None => *self.successors(block).first()?,
            };
        }
        None
    }

    /// Makes every edge from `from` to `old` go to `new`. If that edge is new, its phi inputs are undefined.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) {
        if old == new {
            return;
        }
        self.function.is_untidy = true;
        if !self.successors(from).contains(&new) {
            self.add_predecessor(new, from, |editor, phi| editor.undef_like(phi));
        }
        self.retarget(from, old, new);
        self.drop_predecessor(old, from);
    }

    /// Like [`Editor::redirect_edge`], with these inputs for the phis of `new`.
    pub fn redirect_edge_with(&mut self, from: Block, old: Block, new: Block, inputs: &[Value]) {
        self.redirect_edge(from, old, new);
        self.set_phi_inputs(new, from, inputs);
    }

    /// Makes `from` branch straight to where the empty block `middle` leads, with the same phi inputs.
    pub fn bypass(&mut self, from: Block, middle: Block) {
        let target = self.successors(middle)[0];
        debug_assert!(!self.successors(from).contains(&target) && !self.has_phis(middle));
        let index = self.edge_index(middle, target).expect("the edge exists");
        self.add_predecessor(target, from, |editor, phi| editor.inst(phi).args()[index]);
        self.retarget(from, middle, target);
        self.drop_predecessor(middle, from);
        self.function.is_untidy = true;
    }

    pub(super) fn undef_like(&mut self, value: Value) -> Value {
        let ty = self.type_of(value).expect("a value has a type");
        self.globals.undef(ty)
    }

    /// Changes only the successor list of `from`.
    pub(super) fn retarget(&mut self, from: Block, old: Block, new: Block) {
        self.reshape();
        self.function.data_mut(from).succs.iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
    }

    /// Changes only the predecessor list of `block`, so that its phis take from `new` what they took from `old`.
    pub(super) fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        if let Some(index) = self.edge_index(old, block) {
            self.function.data_mut(block).preds[index] = new;
        }
    }

    pub(super) fn add_predecessor(
        &mut self,
        block: Block,
        pred: Block,
        mut input: impl FnMut(&mut Self, Value) -> Value,
    ) {
        self.function.data_mut(block).preds.push(pred);
        for phi in self.phi_values(block) {
            let input = input(self, phi);
            self.function.arena.push_phi_arg(phi, input);
        }
    }

    pub(super) fn drop_predecessor(&mut self, block: Block, pred: Block) {
        let Some(index) = self.edge_index(pred, block) else { return };
        self.function.data_mut(block).preds.swap_remove(index);
        for phi in self.phi_values(block) {
            let inputs = self.function.arena.args_mut(phi);
            inputs.swap(index, inputs.len() - 1);
            self.record(phi).args.len -= 1;
        }
    }

    /// Drops the predecessors that `keep` rejects, in one pass however many they are.
    pub(super) fn retain_predecessors(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        let preds = std::mem::take(&mut self.function.data_mut(block).preds);
        for phi in self.phi_values(block) {
            let (inputs, mut kept) = (self.function.arena.args_mut(phi), 0);
            for index in (0..preds.len()).filter(|&index| keep(preds[index])) {
                inputs[kept] = inputs[index];
                kept += 1;
            }
            self.record(phi).args.len = kept as u32;
        }
        self.function.data_mut(block).preds = preds.into_iter().filter(|&pred| keep(pred)).collect();
    }
}
