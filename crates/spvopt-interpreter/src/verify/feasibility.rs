//! Which blocks of a program some input could lead to.
//!
//! Unoptimized shaders turn much of their code off with constants, which they pass through arguments and structs. So
//! each register and each private scalar gets the few values that it may ever hold, whatever the order of the steps,
//! and a branch only goes where those lead. A variable whose address is lost track of *escapes*, and may hold anything.

use crate::Scalar;
use crate::address::{PRIVATE, is_in};
use crate::machine::{Floats, evaluate};
use crate::program::{BlockId, Collective, Program, Pure, Register, Step};
use crate::scalar::Cell;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// Enough for the addresses that the callers of a common helper pass to it.
const MAX_VALUES: usize = 64;
/// Computed numbers get fewer, since a counter gains one in each sweep.
const MAX_COMPUTED_VALUES: usize = 4;
/// Bounds the work, in steps visited. Beyond it, every block counts as feasible.
const MAX_VISITS: usize = 4_000_000;

/// `None` for any value. A place that is only ever undefined has an empty list.
type Values = Option<SmallVec<[u64; 2]>>;

/// A register or a private scalar. The registers come first.
type Slot = usize;

struct Analysis<'a> {
    program: &'a Program,
    values: Vec<Values>,
    /// For each private byte that is accessed, the address and size of its scalar, and that one's slot.
    scalars: FxHashMap<u64, (u64, usize, Slot)>,
    /// By variable.
    has_escaped: Vec<bool>,
    is_feasible: Vec<bool>,
    /// Registers to evaluate single steps in.
    scratch: Vec<Cell>,
    has_changed: bool,
}

/// For each block, whether it may be entered. `is_open` tells whether the branch on a line may go any way under
/// another specialization.
pub fn feasible_blocks(program: &Program, is_open: impl Fn(u32) -> bool) -> Vec<bool> {
    let analysis = Analysis {
        program,
        values: program.registers.iter().map(|cell| Some(cell.get().into_iter().collect())).collect(),
        scalars: FxHashMap::default(),
        has_escaped: vec![false; program.variables.len()],
        is_feasible: (0..program.blocks.len()).map(|block| block == 0).collect(),
        scratch: program.registers.clone(),
        has_changed: true,
    };
    analysis.solve(is_open).unwrap_or_else(|| vec![true; program.blocks.len()])
}

impl Analysis<'_> {
    fn solve(mut self, is_open: impl Fn(u32) -> bool) -> Option<Vec<bool>> {
        let Program { blocks, steps, .. } = self.program;
        let mut order: Vec<_> = (0..blocks.len()).collect();
        order.sort_by_key(|&block| blocks[block].start);
        let ends = order.iter().skip(1).map(|&next| blocks[next].start as usize).chain([steps.len()]);
        let spans: Vec<_> =
            order.iter().zip(ends).map(|(&block, end)| (block, blocks[block].start as usize..end)).collect();
        let mut visits = 0;
        while std::mem::take(&mut self.has_changed) {
            for (block, span) in &spans {
                if self.is_feasible[*block] {
                    visits += span.len();
                    steps[span.clone()].iter().try_for_each(|step| self.step(step))?;
                    if is_open(blocks[*block].last_line) {
                        blocks[*block].successors.iter().for_each(|&next| self.enter(next));
                    }
                }
            }
            visits += spans.len();
            if visits > MAX_VISITS {
                return None;
            }
        }
        Some(self.is_feasible)
    }

    /// Gives `None` for a step that may do anything.
    fn step(&mut self, step: &Step) -> Option<()> {
        let program = self.program;
        match *step {
            Step::Pure(ref step) => self.pure(step),
            Step::Load { to, pointer, offset, scalar, .. } => {
                for slot in self.slots(pointer, offset, scalar) {
                    match slot {
                        Some(slot) => self.copy(to as Slot, slot),
                        None => self.widen(to as Slot),
                    }
                }
            }
            Step::Store { from, pointer, offset, scalar, .. } => {
                for slot in self.slots(pointer, offset, scalar) {
                    match slot {
                        Some(slot) => self.copy(slot, from as Slot),
                        None => self.lose_track_of(from as Slot),
                    }
                }
            }
            Step::CopyBytes { target, source, .. } => {
                [target, source].into_iter().for_each(|end| self.lose_track_of(end as Slot))
            }
            Step::Collective(_, Collective::Share { offset, .. }) => self.escape(PRIVATE + u64::from(offset)),
            Step::Collective(
                _,
                Collective::Quad { to } | Collective::Read { to, .. } | Collective::Fold { to, .. },
            )
            | Step::ArrayLength { to, .. }
            | Step::Texel { to, .. }
            | Step::BuiltIn { to, .. }
            | Step::Primitive { to } => self.widen(to as Slot),
            Step::ImageExtent { to, .. } => (to..to + 3).for_each(|axis| self.widen(axis as Slot)),
            Step::StandIn(index) => {
                program.stand_ins[index as usize].results.iter().for_each(|&(to, _)| self.widen(to as Slot))
            }
            Step::Jump(block) | Step::Call(block) => self.enter(block),
            Step::Branch { condition, if_true, if_false } => {
                for holds in self.values[condition as Slot].clone().unwrap_or(smallvec![0, 1]) {
                    self.enter(if holds != 0 { if_true } else { if_false });
                }
            }
            Step::Switch { selector, table } => {
                let table = &program.switches[table as usize];
                match self.values[selector as Slot].clone() {
                    Some(selectors) => selectors.into_iter().for_each(|selector| self.enter(table.target(selector))),
                    None => table.cases.iter().map(|case| case.1).chain([table.default]).for_each(|to| self.enter(to)),
                }
            }
            Step::Refuse(_) => return None,
            Step::Collective(_, Collective::Barrier | Collective::Meet)
            | Step::Forget { .. }
            | Step::Guard { .. }
            | Step::Descriptor(_)
            | Step::LeaveLoop(_)
            | Step::Acquire
            | Step::Meet
            | Step::Demote
            | Step::Iterate
            | Step::Return
            | Step::Kill
            | Step::Finish
            | Step::Unreachable => {}
        }
        Some(())
    }

    fn pure(&mut self, step: &Pure) {
        match *step {
            Pure::Copy { to, from, count } => {
                (0..count).for_each(|part| self.copy((to + part) as Slot, (from + part) as Slot))
            }
            Pure::Select { to, condition, if_true, if_false } => {
                for holds in self.values[condition as Slot].clone().unwrap_or(smallvec![0, 1]) {
                    self.copy(to as Slot, if holds != 0 { if_true } else { if_false } as Slot);
                }
            }
            Pure::Index { to, base, index, .. } => self.compute(step, to, &[base, index]),
            Pure::Integer { to, operands, .. } | Pure::Test { to, operands, .. } => self.compute(step, to, &operands),
            Pure::Float { to, operands, .. } => self.compute(step, to, &operands),
            Pure::Field { to, operands, .. } => self.compute(step, to, &operands),
            Pure::Convert { to, from, .. } => self.compute(step, to, &[from]),
        }
    }

    /// Runs a step on every choice of operands. An unknown one is given as undefined: if the result is defined even
    /// so, as that of `false && x` is, then it is the same for any value.
    fn compute(&mut self, step: &Pure, to: Register, operands: &[Register]) {
        let count = |&operand: &Register| self.values[operand as Slot].as_ref().map_or(1, |values| values.len().max(1));
        let choices: usize = operands.iter().map(count).product();
        let has_unknown = operands.iter().any(|&operand| self.values[operand as Slot].is_none());
        for mut choice in 0..choices {
            if choices > MAX_VALUES || self.values[to as Slot].is_none() {
                self.widen(to as Slot);
                break;
            }
            for &operand in operands {
                let values = self.values[operand as Slot].as_deref().unwrap_or_default();
                self.scratch[operand as usize] = values.get(choice % values.len().max(1)).copied().into();
                choice /= values.len().max(1);
            }
            evaluate(step, &mut self.scratch, Floats::default());
            match self.scratch[to as usize].get() {
                Some(bits) if is_in(PRIVATE, bits) => self.add(to as Slot, bits, MAX_VALUES),
                Some(bits) => self.add(to as Slot, bits, MAX_COMPUTED_VALUES),
                None if has_unknown => self.widen(to as Slot),
                None => {}
            }
        }
        if self.values[to as Slot].is_none() {
            operands.iter().for_each(|&operand| self.lose_track_of(operand as Slot));
        }
    }

    /// The scalars that an access may be to, with `None` for one that is not followed.
    fn slots(&mut self, pointer: Register, offset: u64, scalar: Scalar) -> SmallVec<[Option<Slot>; 2]> {
        let Some(addresses) = self.values[pointer as Slot].clone() else { return smallvec![None] };
        addresses.iter().map(|address| self.slot(address.wrapping_add(offset), scalar.bytes())).collect()
    }

    fn slot(&mut self, address: u64, size: usize) -> Option<Slot> {
        self.variable(address).filter(|&variable| !self.has_escaped[variable])?;
        match self.scalars.get(&address) {
            Some(&(start, own_size, slot)) if (start, own_size) == (address, size) => return Some(slot),
            _ => {}
        }
        let (slot, bytes) = (self.values.len(), address..address + size as u64);
        if bytes.clone().any(|byte| self.scalars.contains_key(&byte)) {
            self.escape(address);
            return None;
        }
        self.values.push(Some(SmallVec::new()));
        self.scalars.extend(bytes.map(|byte| (byte, (address, size, slot))));
        Some(slot)
    }

    fn variable(&self, address: u64) -> Option<usize> {
        let offset = is_in(PRIVATE, address).then(|| address - PRIVATE)?;
        self.program.variables.partition_point(|&start| u64::from(start) <= offset).checked_sub(1)
    }

    fn enter(&mut self, block: BlockId) {
        self.has_changed |= !std::mem::replace(&mut self.is_feasible[block as usize], true);
    }

    fn copy(&mut self, to: Slot, from: Slot) {
        match self.values[from].clone() {
            Some(values) => values.into_iter().for_each(|bits| self.add(to, bits, MAX_VALUES)),
            None => self.widen(to),
        }
    }

    fn add(&mut self, to: Slot, bits: u64, limit: usize) {
        match &mut self.values[to] {
            Some(values) if values.contains(&bits) => {}
            Some(values) if values.len() < limit => {
                values.push(bits);
                self.has_changed = true;
            }
            _ => {
                self.widen(to);
                self.escape(bits);
            }
        }
    }

    /// Lets a slot hold any value.
    fn widen(&mut self, slot: Slot) {
        self.lose_track_of(slot);
        self.has_changed |= self.values[slot].take().is_some();
    }

    fn lose_track_of(&mut self, slot: Slot) {
        self.values[slot].clone().into_iter().flatten().for_each(|bits| self.escape(bits));
    }

    fn escape(&mut self, address: u64) {
        if let Some(variable) = self.variable(address) {
            self.has_changed |= !std::mem::replace(&mut self.has_escaped[variable], true);
        }
    }
}
