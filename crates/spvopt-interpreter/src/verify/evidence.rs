//! How much of the first module the conclusive runs have put to the test, and whether that is enough.
//!
//! An operation is *checked* once a result that was compared, or a branch on the way to one, has depended on it. It is
//! *due* unless nothing can depend on it, or constants keep every run away from it.

use super::dependence::{Dependence, is_internal, storage_of};
use super::feasibility::feasible_blocks;
use super::pair::Side;
use crate::module::Module;
use crate::program::{Block, BlockId, Program};
use spvopt_format::binary::Instruction;
use spvopt_format::{Class, Op};

/// A kind of operation is not judged by itself if it has so few unchecked ones, which one rare branch may hold.
const FEW_OPERATIONS: usize = 4;

/// A count of operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub due: usize,
    pub checked: usize,
}

impl Tally {
    /// No search reaches all of a large shader, so the bar is that more is checked than is not.
    fn is_enough(self) -> bool {
        2 * self.checked >= self.due
    }

    fn add(&mut self, is_checked: bool) {
        self.due += 1;
        self.checked += usize::from(is_checked);
    }
}

/// What is due under the branches that have been seen.
#[derive(Clone, Default)]
pub struct Standing {
    pub all: Tally,
    /// These are judged apart too, since the arithmetic of addresses and counters often outnumbers them.
    pub floats: Tally,
    /// For each block that has unchecked operations, the line of the first and their number.
    pub gaps: Vec<(u32, usize)>,
    /// Whether a run might enter a block that none has. Even an empty one may give a phi another value.
    pub has_unentered: bool,
}

impl Standing {
    pub fn lacks_floats(&self) -> bool {
        !self.floats.is_enough() && self.floats.due - self.floats.checked > FEW_OPERATIONS
    }

    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && !self.has_unentered
    }

    pub fn is_enough(&self) -> bool {
        self.all.is_enough() && !self.lacks_floats()
    }
}

pub struct Evidence<'a> {
    side: Side<'a>,
    pub dependence: Dependence,
    /// By line: the operations that are not yet checked.
    pub is_sought: Vec<bool>,
    is_checked: Vec<bool>,
    /// The lines that some program has steps for. An instruction that only renames registers has none.
    has_steps: Vec<bool>,
    /// The blocks that a run might enter, each with whether one has.
    feasible: Vec<(BlockId, &'a [Instruction<'a>], bool)>,
    standing: Option<Standing>,
}

/// Whether an instruction does something that can be seen without its result.
fn has_effect(module: &Module<'_>, instruction: &Instruction<'_>) -> bool {
    let is_visible = |pointer| storage_of(module, pointer).is_some_and(|storage| !is_internal(storage));
    match (instruction.op, instruction.operands) {
        (Op::BranchConditional | Op::Switch | Op::ImageWrite, _) => true,
        (Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation, _) => true,
        (Op::AtomicLoad, _) => false,
        (Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::CooperativeMatrixStoreKHR, &[pointer, ..]) => {
            is_visible(pointer)
        }
        (op, &[pointer, ..]) => op.class() == Class::Atomic && is_visible(pointer),
        _ => false,
    }
}

/// Loads, phis, composites and the like only move values, and unoptimized code is mostly those.
fn computes(op: Op) -> bool {
    use Class::*;
    op == Op::ExtInst
        || matches!(
            op.class(),
            Arithmetic | Bit | RelationalAndLogical | Conversion | Derivative | Image | Atomic | Group | NonUniform
        )
}

fn gives_floats(module: &Module<'_>, instruction: &Instruction<'_>) -> bool {
    // A matrix is of vectors, which are of scalars.
    let types = std::iter::successors(instruction.result_type.and_then(|ty| module.definition(ty)), |ty| {
        let has_components = matches!(ty.op, Op::TypeVector | Op::TypeMatrix | Op::TypeCooperativeMatrixKHR);
        module.definition(*ty.operands.first().filter(|_| has_components)?)
    });
    types.take(3).any(|ty| ty.op == Op::TypeFloat)
}

impl<'a> Evidence<'a> {
    /// `is_open` tells whether the specialization constant with a `SpecId` is given several values.
    pub fn new(side: Side<'a>, is_open: impl Fn(u32) -> bool) -> Self {
        let (code, none) = (side.module.code_of(side.entry), vec![false; side.module.instructions.len() + 1]);
        let mut is_sought = none.clone();
        for instruction in &code {
            is_sought[instruction.line] = computes(instruction.op) || has_effect(side.module, instruction);
        }
        let dependence = Dependence::new(side, &code, is_open);
        let (is_checked, has_steps) = (none.clone(), none);
        Self { side, dependence, is_sought, is_checked, has_steps, feasible: Vec::new(), standing: None }
    }

    pub fn note_program(&mut self, program: &Program) {
        program.lines.iter().for_each(|&line| self.has_steps[line as usize] = true);
        if self.feasible.is_empty() {
            let is_feasible = feasible_blocks(program, |line| self.dependence.is_specialized(line));
            // The first block is the wrapper.
            let blocks = (0..).zip(&program.blocks).skip(1).filter(|&(id, _)| is_feasible[id as usize]);
            let code = |block: &Block| &self.side.module.instructions[block.line as usize..block.last_line as usize];
            self.feasible = blocks.map(|(id, block)| (id, code(block), false)).collect();
        }
        self.standing = None;
    }

    pub fn note_blocks(&mut self, reached: &[bool]) {
        for (block, _, is_entered) in &mut self.feasible {
            if !*is_entered && reached.get(*block as usize) == Some(&true) {
                (*is_entered, self.standing) = (true, None);
            }
        }
    }

    /// For each of a program's blocks, whether a run might enter it.
    pub fn feasibility(&self, blocks: usize) -> Vec<bool> {
        let mut is_feasible = vec![false; blocks];
        self.feasible.iter().for_each(|&(block, ..)| is_feasible[block as usize] = true);
        is_feasible
    }

    pub fn note_checked(&mut self, lines: &[u32]) {
        for &line in lines {
            (self.is_sought[line as usize], self.is_checked[line as usize]) = (false, true);
            self.standing = None;
        }
    }

    pub fn standing(&mut self) -> &Standing {
        let standing = self.standing.take().unwrap_or_else(|| self.count());
        self.standing.insert(standing)
    }

    fn count(&self) -> Standing {
        let module = self.side.module;
        let effects =
            self.feasible.iter().flat_map(|&(_, code, _)| code).filter(|instruction| has_effect(module, instruction));
        let mut is_live = vec![false; self.is_sought.len()];
        let live = self.dependence.all_behind(effects.map(|effect| effect.line as u32));
        live.into_iter().for_each(|line| is_live[line as usize] = true);
        let mut standing = Standing::default();
        for &(_, block, is_entered) in &self.feasible {
            let mut gap = None;
            for instruction @ &Instruction { line, .. } in block {
                let is_checked = self.is_checked[line];
                if is_checked || (self.is_sought[line] && is_live[line] && self.has_steps[line]) {
                    standing.all.add(is_checked);
                    if gives_floats(module, instruction) {
                        standing.floats.add(is_checked);
                    }
                    if !is_checked {
                        gap.get_or_insert((line as u32, 0)).1 += 1;
                    }
                }
            }
            standing.gaps.extend(gap);
            standing.has_unentered |= !is_entered;
        }
        standing
    }
}
