//! How much a run has made a module grow, so that a limit holds for the whole run, however many passes it has.

use crate::Module;

/// Counted in instructions, debug information aside.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    /// Of all the functions, before the first pass.
    pub input_size: usize,
    /// What copies of shared functions have added.
    pub by_inlining: usize,
    is_measured: bool,
}

impl Module {
    /// Takes the input's size, unless that has been done.
    pub fn start_measuring_growth(&mut self) {
        if !self.globals.growth.is_measured {
            let input_size = self.bodies().map(|body| body.inst_count_without_debug_info()).sum();
            self.globals.growth = Growth { input_size, by_inlining: 0, is_measured: true };
        }
    }
}
