//! Choosing passes and options.

use crate::error::guard;
use crate::file::words_of;
use crate::validate::load_sound;
use crate::{
    Error, ErrorKind, FloatMode, LiveInputs, PassFlag, Pipeline, SpecConstant, SpecValue, TargetEnv, ValidateOptions,
    VerifyOptions, WordOrByte, flags, specialization,
};
use spvopt_passes::{Consumer, Options, Pass, Role};

/// A list of passes and the options that they run under. It can be shared between threads and run many times.
///
/// ```
/// use spvopt::{FloatMode, Optimizer, TargetEnv};
///
/// # let words = spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default())?;
/// let optimizer = Optimizer::performance()
///     .pass("--merge-blocks")?
///     .target_env(TargetEnv::VULKAN_1_1)
///     .float_mode(FloatMode::Strict)
///     .preserve_bindings(true);
/// let optimized: Vec<u32> = optimizer.run(&words)?;
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Optimizer {
    pub(crate) passes: Vec<Pass>,
    pub(crate) options: Options,
    pub(crate) validation: ValidateOptions,
    pub(crate) skips_validation: bool,
    pub(crate) validates_after_all: bool,
    pub(crate) explains: bool,
    pub(crate) verification: Option<VerifyOptions>,
}

impl Optimizer {
    /// An optimizer with no passes. It validates its input and returns it.
    pub fn new() -> Self {
        Self::default()
    }

    /// An optimizer with the passes of `-O`.
    pub fn performance() -> Self {
        Self::new().pipeline(Pipeline::Performance)
    }

    /// An optimizer with the passes of `-Os`.
    pub fn size() -> Self {
        Self::new().pipeline(Pipeline::Size)
    }

    /// An optimizer with the passes of `-Oz`.
    pub fn smallest() -> Self {
        Self::new().pipeline(Pipeline::Smallest)
    }

    /// An optimizer with the passes of `--legalize-hlsl`.
    pub fn legalization() -> Self {
        Self::new().pipeline(Pipeline::Legalization)
    }

    /// Adds a pipeline.
    ///
    /// ```
    /// let for_hlsl = spvopt::Optimizer::legalization().pipeline(spvopt::Pipeline::Performance);
    /// ```
    #[must_use]
    pub fn pipeline(self, pipeline: Pipeline) -> Self {
        self.pass_with(pipeline.flag(), None).expect("a pipeline takes no argument")
    }

    /// Adds the pass or pipeline that a [flag](crate::PassFlag) names, such as `--loop-unroll-partial=4`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidOption`] if there is no such flag, or its argument is missing or wrong.
    pub fn pass(self, flag: &str) -> Result<Self, Error> {
        let (flag, argument) = flags::parse(flag)?;
        self.pass_with(flag, argument)
    }

    /// Like [`Optimizer::pass`], given the flag and its argument apart.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidOption`] if the argument is missing or wrong.
    pub fn pass_with(mut self, flag: PassFlag, argument: Option<&str>) -> Result<Self, Error> {
        self.passes.extend(flags::pass_for(flag, argument, &mut self.options)?);
        Ok(self)
    }

    /// Adds a pass that fixes some specialization constants, ahead of all other passes so that they gain by it. Each
    /// pair is a [`SpecConstant`] and its [`SpecValue`].
    ///
    /// ```
    /// # let words = spvopt::read_module(include_bytes!("../examples/sum.spvasm"), Default::default())?;
    /// let unrolled = spvopt::Optimizer::performance().specialize([("TERMS", 2)])?.run(&words)?;
    /// assert!(!spvopt::disassemble(&unrolled, &Default::default())?.contains("OpLoopMerge"));
    /// # Ok::<(), spvopt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidOption`] if a name or a value is empty. Constants and values are checked against the module when
    /// it is [run](Optimizer::run).
    pub fn specialize(
        mut self,
        values: impl IntoIterator<Item = (impl Into<SpecConstant>, impl Into<SpecValue>)>,
    ) -> Result<Self, Error> {
        self.passes.splice(..0, specialization::pass(values)?);
        Ok(self)
    }

    /// Like [`Optimizer::pass`], with [`Optimizer::preserve_interface`] on for these passes alone.
    ///
    /// # Errors
    ///
    /// As for [`Optimizer::pass`].
    pub fn pass_preserving_interface(mut self, flag: &str) -> Result<Self, Error> {
        let (flag, argument) = flags::parse(flag)?;
        self.passes.extend(flags::pass_for(flag, argument, &mut self.options)?.map(Pass::preserving_interface));
        Ok(self)
    }

    /// The names of the passes, in the order that they run. A pipeline is several passes, of which a run
    /// repeats some and skips others, as the module calls for.
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        spvopt_passes::schedule(&self.passes).into_iter().flat_map(|pass| pass.step_names())
    }

    /// Like [`Optimizer::next_stage`], given only what that stage reads. Every output keeps its variable.
    #[must_use]
    pub fn next_stage_reading(mut self, inputs: &LiveInputs) -> Self {
        self.passes.push(Consumer::reading(inputs.locations(), inputs.built_ins()).into_pass());
        self
    }

    /// Adds a pass that removes the outputs which the next stage of a graphics pipeline does not read, and the code
    /// behind them. `module` is that stage; optimize it first, since any load counts as a read.
    ///
    /// # Errors
    ///
    /// If `module` cannot be read, or is no stage that another can feed.
    pub fn next_stage(mut self, module: &[impl WordOrByte]) -> Result<Self, Error> {
        let pass = guard("reading the next stage", || {
            spvopt_passes::next_stage(load_sound(&words_of(module)?)?)
                .map_err(|error| Error::new(ErrorKind::InvalidOption, error.0))
        });
        self.passes.push(pass.map_err(|error| Error::new(error.kind(), format!("the next stage: {error}")))?);
        Ok(self)
    }

    pub(crate) fn legalizes(&self) -> bool {
        self.passes.iter().any(|pass| pass.role == Role::Legalization)
    }

    /// The environment that the input and the output are validated for.
    #[must_use]
    pub fn target_env(self, env: TargetEnv) -> Self {
        Self { validation: self.validation.target_env(env), ..self }
    }

    /// The environment that was chosen, which [`read_module`](crate::read_module) needs for assembly.
    pub fn env(&self) -> TargetEnv {
        self.validation.env()
    }

    /// The rules that the input and the output are held to, the environment and the id bound included. It
    /// replaces an earlier [`Optimizer::target_env`].
    #[must_use]
    pub fn validate_options(self, validation: ValidateOptions) -> Self {
        Self { validation, ..self }
    }

    /// Checks neither the input nor the output, beyond the structure of the input that passes rely on.
    #[must_use]
    pub fn skip_validation(self, skips_validation: bool) -> Self {
        Self { skips_validation, ..self }
    }

    /// Checks the module after every pass, not only after the last.
    #[must_use]
    pub fn validate_after_all(self, validates_after_all: bool) -> Self {
        Self { validates_after_all, ..self }
    }

    /// Makes [`Optimizer::run_with`] give a [`Remark`](crate::Remark) on each loop, branch and call.
    #[must_use]
    pub fn explain(self, explains: bool) -> Self {
        Self { explains, ..self }
    }

    /// Executes the module before and after, and fails with the name of the first pass that makes a difference.
    /// If there can be no verdict, the run succeeds with a warning.
    #[must_use]
    pub fn verify(self, options: VerifyOptions) -> Self {
        Self { verification: Some(options), ..self }
    }

    /// What floating-point code may be rewritten to.
    #[must_use]
    pub fn float_mode(mut self, mode: FloatMode) -> Self {
        self.options.strict_floats = mode == FloatMode::Strict;
        self
    }

    /// Keeps unused variables that have a binding.
    #[must_use]
    pub fn preserve_bindings(mut self, preserve: bool) -> Self {
        self.options.preserve_bindings = preserve;
        self
    }

    /// Keeps the unused inputs and outputs of entry points.
    #[must_use]
    pub fn preserve_interface(mut self, preserve: bool) -> Self {
        self.options.preserve_interface = preserve;
        self
    }

    /// Keeps unused specialization constants that have an id.
    #[must_use]
    pub fn preserve_spec_constants(mut self, preserve: bool) -> Self {
        self.options.preserve_spec_constants = preserve;
        self
    }

    /// Makes a specialization pass over each constant that the module lacks, with an
    /// [`Event::AbsentConstant`](crate::Event::AbsentConstant) in place of an error. One list can then serve many shaders.
    #[must_use]
    pub fn allow_absent_constants(mut self, allow: bool) -> Self {
        self.options.allows_absent_constants = allow;
        self
    }

    /// The most instructions that one loop may be unrolled to. The default is 200,000.
    #[must_use]
    pub fn unroll_limit(mut self, instructions: usize) -> Self {
        self.options.unroll_limit = instructions;
        self
    }
}
