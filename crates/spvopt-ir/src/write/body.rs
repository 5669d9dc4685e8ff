//! Writing a function: laying out its blocks and putting the labels back into its instructions.

use super::Writer;
use crate::{Block, Function, Inst, LocationId};
use spvopt_format::{Op, binary};

impl Writer<'_> {
    pub(super) fn function(&mut self, function: &Function) {
        debug_assert!(!function.has_aliases && !function.has_removals);
        self.ids.truncate(self.global_count);
        self.keep_ids(&function.arena);

        let declaration = self.global(function.value);
        self.line(declaration.location());
        self.instruction(declaration);
        for &parameter in &function.parameters {
            self.instruction(function.arena.inst(parameter));
        }
        let layout: Vec<Block> =
            if function.is_reshaped { function.order().blocks().to_vec() } else { function.blocks().collect() };
        let mut labels = vec![0; function.block_count()];
        for &block in &layout {
            let kept = self.kept_id(function.data(block).id);
            labels[block.index()] = if kept != 0 { kept } else { self.fresh_id() };
        }
        for block in layout {
            self.block(function, block, &labels);
        }
        binary::encode(&mut self.out, Op::FunctionEnd, &[]);
        self.forget_location();
    }

    fn block(&mut self, function: &Function, block: Block, labels: &[u32]) {
        let label = |block: Block| labels[block.index()];
        self.out.extend([binary::first_word(Op::Label, 2), label(block)]);
        self.annotate(label(block), function.block_notes(block));
        if block == function.entry {
            for variable in function.variables().map(|variable| function.arena.inst(variable)) {
                self.line(variable.location());
                self.instruction(variable);
            }
        }
        for inst in function.insts(block) {
            match inst.op() {
                Op::Phi => {
                    let start = self.begin(inst);
                    for (&input, &parent) in inst.args().iter().zip(function.predecessors(block)) {
                        self.push_id(input);
                        self.out.push(label(parent));
                    }
                    self.end(start, Op::Phi);
                }
                Op::Branch | Op::BranchConditional | Op::Switch => self.branch(function, block, inst, label),
                _ => {
                    self.locate(inst.location());
                    self.instruction(inst);
                }
            }
        }
        self.forget_location();
    }

    fn branch(&mut self, function: &Function, block: Block, branch: Inst<'_>, label: impl Fn(Block) -> u32) {
        if branch.location() != LocationId::NONE {
            self.locate(branch.location());
        }
        if let Some(header) = function.header(block) {
            let start = self.out.len();
            self.out.extend([0, label(header.merge)]);
            self.out.extend(header.continue_target.map(&label));
            self.out.push(header.control);
            self.out.extend_from_slice(function.loop_parameters(header));
            self.end(start, if header.is_loop() { Op::LoopMerge } else { Op::SelectionMerge });
        }

        let start = self.begin(branch);
        branch.args().iter().for_each(|&operand| self.push_id(operand));
        match function.successors(block) {
            [default, cases @ ..] if branch.op() == Op::Switch && !cases.is_empty() => {
                self.out.push(label(*default));
                for (words, &target) in branch.literals().chunks(branch.literals().len() / cases.len()).zip(cases) {
                    self.out.extend_from_slice(words);
                    self.out.push(label(target));
                }
            }
            targets => {
                self.out.extend(targets.iter().map(|&target| label(target)).chain(branch.literals().iter().copied()))
            }
        }
        self.end(start, branch.op());
    }
}
