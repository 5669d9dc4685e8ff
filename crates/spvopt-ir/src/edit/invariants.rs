//! What is true of a function between edits. Debug builds check all of it whenever an editor that changed something is
//! dropped, and before compacting.
//!
//! 1. Each instruction is in the list of exactly one block, or is a parameter or a variable. `removed_count` counts
//!    the other records.
//! 2. A block begins with its phis, and its last instruction is its only terminator.
//! 3. A block's predecessors are the blocks that have it as a successor, each once. A phi has an input for each.
//! 4. A merge block or a continue target records the header that declares it, and no other block records one.
//! 5. No operand names an instruction that was removed or replaced.
//! 6. The cached analyses equal fresh ones.
//!
//! SPIR-V's own rules, such as those for types, dominance and constructs, are left to the validator.

use crate::analysis::{Constructs, Dominators, Order};
use crate::{Block, Function};
use rustc_hash::FxHashSet;
use spvopt_format::Op;

impl Function {
    /// Panics unless a tidy function keeps the invariants.
    pub(super) fn check_invariants(&self) {
        self.check_lists();
        self.check_edges();
        self.check_declarations();
        self.check_operands();
        self.check_analyses();
    }

    fn check_lists(&self) {
        let mut listed = self.parameters.len() + self.variables.len();
        for block in self.blocks() {
            let (mut previous, mut is_past_phis) = (None, false);
            for inst in self.insts(block) {
                let is_linked = inst.block() == Some(block) && self.previous(inst.value()) == previous;
                assert!(is_linked && !inst.is_removed(), "{inst:?} is wrongly linked in {block:?}");
                assert!(inst.op() != Op::Phi || !is_past_phis, "{inst:?} is not at the start of {block:?}");
                assert_eq!(
                    inst.op().is_terminator(),
                    self.next(inst.value()).is_none(),
                    "{inst:?}: only a terminator ends {block:?}"
                );
                (previous, is_past_phis) = (Some(inst.value()), inst.op() != Op::Phi);
                listed += 1;
            }
            assert_eq!(previous, Some(self.terminator(block).value()), "the end of {block:?}");
        }
        assert_eq!(listed, self.all_insts().count(), "an instruction is in no list");
        assert_eq!(listed, self.inst_count(), "removed instructions are miscounted");
    }

    fn check_edges(&self) {
        let leaving = |from: Block| self.successors(from).iter().map(move |&to| (from, to));
        let mut edges: FxHashSet<(Block, Block)> = self.blocks().flat_map(leaving).collect();
        for block in self.blocks() {
            let preds = self.predecessors(block);
            assert!(preds.iter().all(|&pred| edges.remove(&(pred, block))), "{block:?} has a false predecessor");
            assert!(self.phis(block).all(|phi| phi.args().len() == preds.len()), "a phi of {block:?} misses an edge");
        }
        assert!(edges.is_empty(), "no predecessor list has {edges:?}");
    }

    fn check_declarations(&self) {
        let (mut merge_of, mut continue_of) = (self.block_map(None), self.block_map(None));
        for block in self.blocks() {
            let Some(header) = self.header(block) else { continue };
            assert!(merge_of[header.merge].replace(block).is_none(), "{block:?} shares its merge block");
            if let Some(target) = header.continue_target {
                assert!(continue_of[target].replace(block).is_none(), "{block:?} shares its continue target");
            }
        }
        for block in (0..self.block_count()).map(Block::new) {
            let recorded = (self.merge_of(block), self.continue_of(block));
            assert_eq!(recorded, (merge_of[block], continue_of[block]), "the headers that declare {block:?}");
        }
    }

    fn check_operands(&self) {
        for inst in self.all_insts() {
            let is_sound = inst.args().iter().all(|&arg| arg.is_global() || self.is_present(arg));
            assert!(is_sound, "{inst:?} uses an instruction that is gone");
        }
    }

    /// The others are built on the cached order, so that goes first.
    fn check_analyses(&self) {
        if let Some(cached) = self.cache.order.get() {
            let fresh = Order::new(self);
            assert_eq!(cached.blocks(), fresh.blocks(), "the order is stale");
            assert_eq!(cached.keeps_loops_together(), fresh.keeps_loops_together(), "the order is stale");
        }
        if let Some(cached) = self.cache.dominators.get() {
            let fresh = Dominators::new(self);
            assert!(self.blocks().all(|block| cached.parent(block) == fresh.parent(block)), "dominators are stale");
        }
        if let Some(cached) = self.cache.constructs.get() {
            let fresh = Constructs::new(self);
            assert!(self.blocks().all(|block| cached.around(block) == fresh.around(block)), "constructs are stale");
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Function, Module, Query, Value};
    use spvopt_format::{FunctionControl, Op, Version, binary};

    /// Checks a function of two blocks, the second with a phi, after `damage` has gone around the editor.
    fn check_after(damage: fn(&mut Function)) {
        let mut words =
            binary::Header { version: Version::v1(0), generator: 0, bound: 1, schema: 0 }.to_words().to_vec();
        binary::encode(&mut words, Op::MemoryModel, &[0, 0]);
        let mut module = Module::load(&words).unwrap();
        let yes = module.globals.bool_constant(true);
        let index = module.add_function(module.globals.type_of(yes).unwrap(), &[], FunctionControl::None);
        let mut editor = module.edit(index);
        let last = editor.add_block();
        editor.jump(editor.entry(), last);
        let phi = editor.add_phi_like(last, yes);
        editor.make_return(last, Some(phi));
        drop(editor);
        let function = &mut module.functions[index];
        function.order();
        function.check_invariants();
        damage(function);
        function.check_invariants();
    }

    /// The phi and the return that uses it.
    fn last_block(function: &Function) -> [Value; 2] {
        let last = function.successors(function.entry)[0];
        [function.phis(last).next().unwrap().value(), function.terminator(last).value()]
    }

    #[test]
    fn an_undamaged_function_passes() {
        check_after(|_| {});
    }

    #[test]
    #[should_panic = "miscounted"]
    fn invariant_1_a_wrong_count_is_caught() {
        check_after(|function| function.removed_count += 1);
    }

    #[test]
    #[should_panic = "wrongly linked"]
    fn invariant_1_an_instruction_of_another_block_is_caught() {
        check_after(|function| {
            let [phi, _] = last_block(function);
            function.arena.records[phi.index()].block = Some(function.entry);
        });
    }

    #[test]
    #[should_panic = "is not at the start"]
    fn invariant_2_a_late_phi_is_caught() {
        check_after(|function| {
            let [phi, end] = last_block(function);
            function.arena.records[phi.index()].op = Op::CopyObject;
            function.arena.records[end.index()].op = Op::Phi;
        });
    }

    #[test]
    #[should_panic = "only a terminator ends"]
    fn invariant_2_an_early_terminator_is_caught() {
        check_after(|function| {
            let [phi, _] = last_block(function);
            function.arena.records[phi.index()].op = Op::ReturnValue;
        });
    }

    #[test]
    #[should_panic = "false predecessor"]
    fn invariant_3_a_one_sided_edge_is_caught() {
        check_after(|function| function.blocks[0].succs.clear());
    }

    #[test]
    #[should_panic = "misses an edge"]
    fn invariant_3_a_phi_without_an_input_is_caught() {
        check_after(|function| {
            let [phi, _] = last_block(function);
            function.arena.records[phi.index()].args.len = 0;
        });
    }

    #[test]
    #[should_panic = "the headers that declare"]
    fn invariant_4_a_merge_block_of_no_header_is_caught() {
        check_after(|function| function.blocks[1].merge_of = Some(function.entry));
    }

    #[test]
    #[should_panic = "the headers that declare"]
    fn invariant_4_a_continue_target_of_no_header_is_caught() {
        check_after(|function| function.blocks[1].continue_of = Some(function.entry));
    }

    #[test]
    #[should_panic = "uses an instruction that is gone"]
    fn invariant_5_a_removed_operand_is_caught() {
        check_after(|function| {
            let [phi, end] = last_block(function);
            let mut removed = function.arena.records[phi.index()];
            removed.remove(None);
            let (gone, operand) =
                (Value::local(function.arena.records.len()), function.arena.records[end.index()].args);
            function.arena.records.push(removed);
            function.removed_count += 1;
            function.arena.args[operand.start as usize] = gone;
        });
    }

    #[test]
    #[should_panic = "the order is stale"]
    fn invariant_6_a_stale_analysis_is_caught() {
        check_after(|function| function.entry = function.successors(function.entry)[0]);
    }
}
