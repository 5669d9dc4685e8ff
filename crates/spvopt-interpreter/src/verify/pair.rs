//! The two modules of a comparison, lowered and ready to run on the same inputs.

use crate::Error;
use crate::inputs::Inputs;
use crate::lower::{Request, Specialization, lower};
use crate::machine::{Conditions, Influence, Machine, Report, Shared, Trace};
use crate::module::{EntryPoint, Module};

pub const FIRST: usize = 0;
pub const SECOND: usize = 1;
/// Roughly how many bytes of new storage take as long to set up as one step does to run.
const BYTES_PER_STEP: usize = 32;
/// Roughly how many times as long a run takes when it is traced.
const TRACING_COST: u64 = 3;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module<'a>,
    pub entry: &'a EntryPoint,
}

pub struct Pair<'a> {
    pub sides: [Side<'a>; 2],
    /// Each side's program, under the specialization that it was last lowered with.
    pub machines: [Machine; 2],
    pub specializations: [Option<Specialization>; 2],
    pub inputs: Inputs,
    /// What each side's last run left.
    pub memories: [Shared; 2],
    /// The work of all lowering and running so far, in steps.
    pub spent: u64,
    subgroup_size: u32,
}

pub fn blame(side: usize, error: &Error) -> String {
    format!("in the {} module, {error}", ["first", "second"][side])
}

impl<'a> Pair<'a> {
    pub fn new(sides: [Side<'a>; 2], subgroup_size: u32) -> Self {
        let (machines, specializations, inputs, memories) = Default::default();
        Self { sides, machines, specializations, inputs, memories, spent: 0, subgroup_size }
    }

    /// Lowers a side, unless that is already done, and returns whether it did. A failure leaves the old program.
    pub fn specialize(&mut self, side: usize, specialization: &Specialization) -> Result<bool, Error> {
        if self.specializations[side].as_ref() == Some(specialization) {
            return Ok(false);
        }
        let Side { module, entry } = self.sides[side];
        let request = Request { module, entry, specialization, subgroup_size: self.subgroup_size };
        self.machines[side] = Machine::new(lower(&request, &mut self.inputs.regions, &mut self.spent)?);
        self.specializations[side] = Some(specialization.clone());
        Ok(true)
    }

    pub fn run(&mut self, side: usize, conditions: &Conditions) -> Report {
        self.run_with(side, conditions, None)
    }

    /// Repeats a run of the first module, to find what the results at some addresses depend on.
    pub fn trace(&mut self, conditions: &Conditions, is_sought: &[bool], addresses: &[u64]) -> Influence {
        let mut trace = Trace::new(is_sought);
        self.spent += (TRACING_COST - 1) * self.run_with(FIRST, conditions, Some(&mut trace)).steps;
        trace.influence(addresses)
    }

    fn run_with(&mut self, side: usize, conditions: &Conditions, trace: Option<&mut Trace<'_>>) -> Report {
        let machine = &mut self.machines[side];
        let allocated = machine.allocated;
        let report = machine.run(conditions, &mut self.inputs, &mut self.memories[side], trace);
        let setup = machine.program.blocks.len() + (machine.allocated - allocated) / BYTES_PER_STEP;
        self.spent += report.steps + setup as u64;
        report
    }
}
