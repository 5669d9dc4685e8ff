//! Running passes over a module.

use crate::validate::{check, load, load_sound};
use crate::{Error, ErrorKind, TargetEnv, ValidateOptions, flags};
use spvopt_ir::Module;
use spvopt_passes::{Options, Pass};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Optimizes a module for performance, as `spvopt -O` does.
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default())?;
/// let optimized = spvopt::optimize(&words)?;
/// assert!(optimized.len() < words.len());
/// # Ok::<(), spvopt::Error>(())
/// ```
pub fn optimize(words: &[u32]) -> Result<Vec<u32>, Error> {
    Optimizer::performance().run(words)
}

/// What floating-point code may be rewritten to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatMode {
    /// Whatever the module's environment, execution modes and decorations allow.
    #[default]
    Environment,
    /// Only what gives the same bits for every input.
    Strict,
}

/// A list of passes and the options that they run under. It can be shared between threads and run many times.
///
/// ```
/// use spvopt::{FloatMode, Optimizer};
///
/// # let words = spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default())?;
/// let optimizer = Optimizer::performance()
///     .pass("--merge-blocks")?
///     .target_env("vulkan1.1".parse()?)
///     .float_mode(FloatMode::Strict)
///     .preserve_bindings(true);
/// let optimized: Vec<u32> = optimizer.run(&words)?;
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Optimizer {
    passes: Vec<Pass>,
    options: Options,
    validation: ValidateOptions,
    skips_validation: bool,
    validates_after_all: bool,
}

/// Something that happens during [`Optimizer::run_with`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The module holds something that this version does not know. It is kept as it is.
    #[non_exhaustive]
    Warning {
        /// The warning, on one line.
        message: &'a str,
    },
    /// A pass is about to run. A pipeline is several passes.
    #[non_exhaustive]
    BeforePass {
        /// The pass's name.
        name: &'a str,
        /// The module that it starts from.
        module: Snapshot<'a>,
    },
    /// A pass has run.
    #[non_exhaustive]
    AfterPass {
        /// The pass's name.
        name: &'a str,
        /// The module that it left.
        module: Snapshot<'a>,
    },
}

/// A module in the middle of a run.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    module: &'a Module,
    input: &'a [u32],
    max_id_bound: u32,
}

impl Snapshot<'_> {
    /// Writes it out.
    pub fn words(&self) -> Result<Vec<u32>, Error> {
        if !self.module.is_changed() {
            return Ok(self.input.to_vec());
        }
        self.module.write(self.max_id_bound).map_err(|error| Error::new(ErrorKind::LimitExceeded, error.to_string()))
    }
}

impl Optimizer {
    /// An optimizer with no passes. It validates its input and returns it.
    pub fn new() -> Self {
        Self::default()
    }

    /// An optimizer with the passes of `-O`.
    pub fn performance() -> Self {
        Self::new().pass("-O").expect("-O is in the pass table")
    }

    /// An optimizer with the passes of `-Os`.
    pub fn size() -> Self {
        Self::new().pass("-Os").expect("-Os is in the pass table")
    }

    /// Adds the pass or pipeline that a [flag](crate::PassFlag) names, such as `--loop-unroll-partial=4`.
    pub fn pass(mut self, flag: &str) -> Result<Self, Error> {
        self.passes.extend(flags::passes_for(flag)?);
        Ok(self)
    }

    /// The environment that the input and the output are validated for.
    #[must_use]
    pub fn target_env(self, env: TargetEnv) -> Self {
        Self { validation: self.validation.target_env(env), ..self }
    }

    /// The rules that the input and the output are held to, the environment and the id bound included.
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

    /// Keeps unused variables that an entry point lists.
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

    /// The most instructions that one loop may be unrolled to. The default is 200,000.
    #[must_use]
    pub fn unroll_limit(mut self, instructions: usize) -> Self {
        self.options.unroll_limit = instructions;
        self
    }

    /// Optimizes a module. The same input and options always give the same words, and a run that changes nothing
    /// gives the input's.
    pub fn run(&self, words: &[u32]) -> Result<Vec<u32>, Error> {
        self.run_with(words, |_| {})
    }

    /// Like [`Optimizer::run`], and tells `observe` of warnings and of each pass.
    pub fn run_with(&self, words: &[u32], mut observe: impl FnMut(Event<'_>)) -> Result<Vec<u32>, Error> {
        let Some(output) = self.transform(words, self.validates_after_all, &mut observe)? else {
            return Ok(words.to_vec());
        };
        if !self.skips_validation
            && let Err(error) = self.check(&output)
        {
            // The same run again, checked at every step, finds the pass to blame.
            self.transform(words, true, &mut |_| {})?;
            return Err(error.blame("the optimizer"));
        }
        Ok(output)
    }

    /// The output, unless nothing changed.
    fn transform(
        &self,
        input: &[u32],
        checks_each: bool,
        observe: &mut dyn FnMut(Event<'_>),
    ) -> Result<Option<Vec<u32>>, Error> {
        let mut module =
            guard("reading the module", || if self.skips_validation { load_sound(input) } else { self.check(input) })?;
        for unknown in module.unknown().iter().take(1) {
            let message = format!("line {}: {}, which is kept as it is", unknown.position, unknown.description);
            observe(Event::Warning { message: &message });
        }
        let max_id_bound = self.validation.0.limits.id_bound;
        for pass in &self.passes {
            let name = pass.name;
            observe(Event::BeforePass { name, module: Snapshot { module: &module, input, max_id_bound } });
            guard(name, || {
                pass.run(&mut module, &self.options)
                    .map_err(|error| Error::new(ErrorKind::PassFailed, format!("{name}: {error}")))
            })?;
            let snapshot = Snapshot { module: &module, input, max_id_bound };
            observe(Event::AfterPass { name, module: snapshot });
            if checks_each {
                guard(name, || self.check(&snapshot.words()?).map_err(|error| error.blame(name)))?;
            }
        }
        let snapshot = Snapshot { module: &module, input, max_id_bound };
        module.is_changed().then(|| guard("writing the module", || snapshot.words())).transpose()
    }

    fn check(&self, words: &[u32]) -> Result<Module, Error> {
        let module = load(words)?;
        check(&module, words, &spvopt_validate::Options { allows_unknown: true, ..self.validation.0.clone() })?;
        Ok(module)
    }
}

/// Turns a panic into an error that names the step, since callers run this inside their own process.
pub(crate) fn guard<T>(step: &str, run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(ErrorKind::Internal, format!("internal failure in {step}: {}", cause.unwrap_or("no message"))))
    })
}
