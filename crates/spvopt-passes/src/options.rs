//! The settings that apply to every pass of a run.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Allows only floating-point rewrites that are exact for every input.
    pub strict_floats: bool,
    /// Keeps unused variables that have a binding.
    pub preserve_bindings: bool,
    /// Keeps unused inputs and outputs.
    pub preserve_interface: bool,
    /// Keeps unused specialization constants that have an id.
    pub preserve_spec_constants: bool,
    /// Lets a specialization pass over the constants that a module lacks.
    pub allows_absent_constants: bool,
    /// The most instructions that one loop may be unrolled to.
    pub unroll_limit: usize,
    /// The most instructions that peeling may add for one loop.
    pub peeling_threshold: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            strict_floats: false,
            preserve_bindings: false,
            preserve_interface: false,
            preserve_spec_constants: false,
            allows_absent_constants: false,
            unroll_limit: 200_000,
            peeling_threshold: 1000,
        }
    }
}
