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

impl Growth {
    /// Beyond a fixed allowance, copies may make code this many times its size. Real shaders stay far below it, and a
    /// chain of calls or loops that doubles at each level reaches it quickly.
    pub const FACTOR: usize = 20;
}

/// What copies of loops have added to one function.
#[derive(Clone, Copy, Debug)]
pub struct LoopGrowth {
    /// The function's size before the first copy.
    pub from_size: usize,
    pub added: usize,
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
