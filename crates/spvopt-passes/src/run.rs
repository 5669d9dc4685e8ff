//! Running a pass, and leaving the module fit to be written.

use crate::constants::respell_negative_indices;
use crate::step::{Halt, Observer, guard};
use crate::{Options, Pass};
use spvopt_ir::Module;

pub fn run(pass: &Pass, module: &mut Module, options: &Options, observer: &mut dyn Observer) -> Result<(), Halt> {
    module.start_measuring_growth();
    pass.take_steps(module, options, observer)?;
    guard(pass.name, || clear_up(module))
}

/// Does what steps leave for the end of their pass. An observer does it to a copy, and so cannot affect the run.
pub fn clear_up(module: &mut Module) {
    module.close_editors();
    respell_negative_indices(module);
}
