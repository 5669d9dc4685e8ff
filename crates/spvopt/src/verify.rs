//! Checking that one module computes what another does, by running both.

use crate::file::words_of;
use crate::{FloatMode, WordOrByte};
use spvopt_interpreter as interpreter;
use std::fmt;

/// Runs two modules on the same seeded inputs, and compares what they write. No GPU or driver is needed.
///
/// `optimized` may give anything where the result of `original` is undefined. [`Verdict::Same`] is evidence, not proof.
/// The verdict depends on nothing but the arguments.
///
/// ```
/// use spvopt::{Verdict, VerifyOptions};
///
/// let shader = |op: &str| {
///     let text = format!(
///         r#"OpCapability Shader   OpMemoryModel Logical GLSL450
///         OpEntryPoint Vertex %main "main" %in %out
///         OpDecorate %in Location 0   OpDecorate %out Location 0
///         %void = OpTypeVoid   %action = OpTypeFunction %void   %int = OpTypeInt 32 1
///         %input = OpTypePointer Input %int   %output = OpTypePointer Output %int
///         %in = OpVariable %input Input   %out = OpVariable %output Output   %two = OpConstant %int 2
///         %main = OpFunction %void None %action   %entry = OpLabel
///         %x = OpLoad %int %in   %y = {op}   OpStore %out %y   OpReturn   OpFunctionEnd"#
///     );
///     spvopt::assemble(text, &Default::default())
/// };
/// let (original, options) = (shader("OpIMul %int %x %two")?, VerifyOptions::new());
/// assert!(matches!(spvopt::verify(&original, &shader("OpIAdd %int %x %x")?, &options), Verdict::Same(_)));
/// assert!(matches!(spvopt::verify(&original, &shader("OpIAdd %int %x %two")?, &options), Verdict::Different(_)));
/// # Ok::<(), spvopt::Error>(())
/// ```
pub fn verify(original: &[impl WordOrByte], optimized: &[impl WordOrByte], options: &VerifyOptions) -> Verdict {
    Verification::new(original, optimized, options).verdict
}

/// A verdict together with what its runs covered, which there may be even if it is inconclusive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Verification {
    verdict: Verdict,
    coverage: Option<Coverage>,
}

impl Verification {
    /// Compares two modules, as [`verify`] does.
    pub fn new(original: &[impl WordOrByte], optimized: &[impl WordOrByte], options: &VerifyOptions) -> Self {
        match (words_of(original), words_of(optimized)) {
            (Ok(original), Ok(optimized)) => Self::of(interpreter::verify(&original, &optimized, &options.0)),
            (Err(error), _) | (_, Err(error)) => {
                Self { verdict: Verdict::Inconclusive(error.to_string()), coverage: None }
            }
        }
    }

    fn of(verdict: interpreter::Verdict) -> Self {
        let (verdict, coverage) = match verdict {
            interpreter::Verdict::Same { coverage } => (Verdict::Same(Coverage(coverage)), Some(coverage)),
            interpreter::Verdict::Different(difference) => (Verdict::Different(Difference(difference)), None),
            interpreter::Verdict::NoVerdict { reason, coverage } => {
                (Verdict::Inconclusive(reason), Some(coverage).filter(|coverage| coverage.blocks > 0))
            }
        };
        Self { verdict, coverage: coverage.map(Coverage) }
    }

    /// What was found.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// What the runs covered, unless the modules differ or could not be run at all.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.coverage.as_ref()
    }
}

/// How [`verify`] chooses inputs and compares results.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct VerifyOptions(interpreter::Options);

impl VerifyOptions {
    /// The defaults, as for `spvopt verify`.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most runs on fresh inputs. Up to eight times as many follow on inputs steered toward new code, or
    /// three times that while there is too little for a verdict.
    pub fn seeds(mut self, count: u32) -> Self {
        self.0.seeds = count;
        self.0.steered_runs = count.saturating_mul(8);
        self
    }

    /// The seed of the first run.
    pub fn first_seed(mut self, seed: u64) -> Self {
        self.0.first_seed = seed;
        self
    }

    /// The most steps in one run. The effort over all runs is in proportion to it.
    pub fn fuel(mut self, steps: u64) -> Self {
        self.0.fuel = steps;
        self.0.budget = steps.saturating_mul(2);
        self
    }

    /// [`FloatMode::Strict`] compares floats bit for bit, and lets nothing be assumed about NaNs, infinities and the
    /// sign of zero.
    pub fn float_mode(mut self, mode: FloatMode) -> Self {
        self.0.strict_floats = mode == FloatMode::Strict;
        self
    }

    /// Holds a specialization constant, in both modules, at a number, `true` or `false`.
    pub fn spec_constant(mut self, spec_id: u32, value: impl fmt::Display) -> Self {
        self.0.spec_constants.insert(spec_id, value.to_string());
        self
    }

    /// Whether the other specialization constants take values besides their defaults. Turn it off if they were frozen.
    pub fn vary_spec_constants(mut self, on: bool) -> Self {
        self.0.varies_spec_constants = on;
        self
    }

    /// Compares only the entry points of this name.
    pub fn entry_point(mut self, name: impl Into<String>) -> Self {
        self.0.entry_point = Some(name.into());
        self
    }

    /// The number of invocations in a subgroup: 4, 8, 16, 32 or 64.
    pub fn subgroup_size(mut self, size: u32) -> Self {
        self.0.subgroup_size = size;
        self
    }

    /// Stops holding the constants that passes have fixed or removed between two stages of a module.
    pub(crate) fn without_lost_constants(mut self, earlier: &[u32], later: &[u32]) -> Self {
        if !self.0.spec_constants.is_empty() {
            let [earlier, later] = [earlier, later].map(interpreter::spec_ids);
            self.0.spec_constants.retain(|id, _| later.contains(id) || !earlier.contains(id));
        }
        self
    }
}

/// What [`verify`] found. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Verdict {
    /// No run showed a difference, and the results of each entry point depended on at least half of its operations.
    Same(Coverage),
    /// The modules differ.
    Different(Difference),
    /// Too little was shown either way. The reason says what was left out, and what to try.
    Inconclusive(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(coverage) => write!(f, "same: {coverage}"),
            Self::Different(difference) => write!(f, "different: {difference}"),
            Self::Inconclusive(reason) => write!(f, "no verdict: {reason}"),
        }
    }
}

/// How much evidence there is that two modules are the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage(interpreter::Coverage);

impl Coverage {
    /// How many sets of inputs were tried.
    pub fn runs(&self) -> u32 {
        self.0.runs
    }

    /// The runs in which the original wrote something defined, and the other module agreed.
    pub fn conclusive_runs(&self) -> u32 {
        self.0.conclusive_runs
    }

    /// The blocks of the original that a path from an entry point leads to.
    pub fn blocks(&self) -> usize {
        self.0.blocks
    }

    /// The blocks that conclusive runs entered.
    pub fn reached_blocks(&self) -> usize {
        self.0.reached_blocks
    }

    /// The computations, branches and writes of the original that a result could depend on.
    pub fn operations(&self) -> usize {
        self.0.operations
    }

    /// The operations that a result of a conclusive run did depend on.
    pub fn checked_operations(&self) -> usize {
        self.0.checked_operations
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A run in which two modules differ. It displays with the place and both values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference(interpreter::Difference);

impl Difference {
    /// The name of the entry point.
    pub fn entry_point(&self) -> &str {
        &self.0.entry_point
    }

    /// The seed of the run's inputs.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
