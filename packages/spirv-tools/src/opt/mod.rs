//! The optimizer.

mod passes;

use crate::binary::Binary;
use crate::error::{Message, MessageCallback, MessageLevel};
use crate::val::{ValidatorLimits, ValidatorOptions};
use crate::{Error, SpirvResult, TargetEnv};
pub use passes::Passes;
use spvopt::{Event, Pipeline};
use std::mem;

/// A list of passes, which run in the order that they were registered.
pub trait Optimizer {
    /// One with no passes, for an environment.
    fn with_env(target_env: TargetEnv) -> Self;
    /// Validates and optimizes a module. Every failure is an `InternalError`, as in the original.
    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        msg_callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error>;
    /// Adds a pass.
    fn register_pass(&mut self, pass: Passes) -> &mut Self;
    /// Adds `-O`.
    fn register_performance_passes(&mut self) -> &mut Self;
    /// Adds `-Os`.
    fn register_size_passes(&mut self) -> &mut Self;
    /// Adds `--legalize-hlsl`.
    fn register_hlsl_legalization_passes(&mut self) -> &mut Self;
}

/// An optimizer for an environment, or for SPIR-V 1.5.
pub fn create(te: Option<TargetEnv>) -> impl Optimizer {
    native::Optimizer::<{ cfg!(feature = "use-compiled-tools") }>::with_env(te.unwrap_or_default())
}

/// The optimizer that behaves as the original's C++ one.
#[cfg(feature = "use-compiled-tools")]
pub mod compiled {
    /// It sends a failure to the callback, besides returning it.
    pub type CompiledOptimizer = super::native::Optimizer<true>;

    /// In the original, the options as C++ holds them. Nothing takes it.
    pub struct Options(());

    impl From<super::Options> for Options {
        fn from(_: super::Options) -> Self {
            Self(())
        }
    }
}

/// The optimizer that behaves as the original's one that runs a program.
#[cfg(feature = "use-installed-tools")]
pub mod tool {
    /// It sends only warnings to the callback.
    pub type ToolOptimizer = super::native::Optimizer<false>;
}

mod native {
    /// spvopt's optimizer. Callers take an error in the callback more gravely than one that is returned, so each of
    /// the original's two ways is kept.
    #[derive(Default)]
    pub struct Optimizer<const SENDS_FAILURES: bool> {
        pub(super) env: crate::TargetEnv,
        pub(super) passes: spvopt::Optimizer,
    }
}

impl<const SENDS_FAILURES: bool> native::Optimizer<SENDS_FAILURES> {
    fn register_pipeline(&mut self, pipeline: Pipeline) -> &mut Self {
        self.passes = mem::take(&mut self.passes).pipeline(pipeline);
        self
    }

    fn run(&self, words: &[u32], callback: &mut impl MessageCallback, options: &Options) -> Result<Vec<u32>, Error> {
        let optimizer = (self.passes.clone())
            .validate_options(options.rules(self.env, words)?)
            .preserve_bindings(options.preserve_bindings)
            .preserve_spec_constants(options.preserve_spec_constants);
        let warn = |event: Event<'_>| {
            if let Event::Warning { message, .. } = event {
                callback.on_message(Message::new(MessageLevel::Warning, message.to_owned().into()));
            }
        };
        optimizer.run_with(words, warn).map_err(Error::of)
    }
}

impl<const SENDS_FAILURES: bool> Optimizer for native::Optimizer<SENDS_FAILURES> {
    fn with_env(env: TargetEnv) -> Self {
        Self { env, ..Self::default() }
    }

    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        msg_callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error> {
        let output = self.run(input.as_ref(), msg_callback, &options.unwrap_or_default());
        output.map(Binary::OwnedU32).map_err(|Error { diagnostic, .. }| {
            if SENDS_FAILURES && let Some(diagnostic) = &diagnostic {
                msg_callback.on_message(Message::new(MessageLevel::Error, diagnostic.clone()));
            }
            Error { inner: SpirvResult::InternalError, diagnostic }
        })
    }

    fn register_pass(&mut self, pass: Passes) -> &mut Self {
        if let Some(flag) = pass.flag() {
            self.passes = mem::take(&mut self.passes).pass(flag).expect("each is in spvopt's table of passes");
        }
        self
    }

    fn register_performance_passes(&mut self) -> &mut Self {
        self.register_pipeline(Pipeline::Performance)
    }

    fn register_size_passes(&mut self) -> &mut Self {
        self.register_pipeline(Pipeline::Size)
    }

    fn register_hlsl_legalization_passes(&mut self) -> &mut Self {
        self.register_pipeline(Pipeline::Legalization)
    }
}

/// The options of one run.
#[derive(Clone, Default)]
pub struct Options {
    /// The rules that the input and the output are held to.
    pub validator_options: Option<ValidatorOptions>,
    /// The largest id bound that new ids may bring the module to.
    pub max_id_bound: Option<u32>,
    /// Keeps unused variables that have a binding.
    pub preserve_bindings: bool,
    /// Keeps unused specialization constants.
    pub preserve_spec_constants: bool,
}

impl Options {
    fn rules(&self, env: TargetEnv, input: &[u32]) -> Result<spvopt::ValidateOptions, Error> {
        let validator = self.validator_options.clone().unwrap_or_default();
        let rules = validator.rules(env)?;
        let (Some(for_new_ids), &[_magic, _version, _generator, bound, ..]) = (self.max_id_bound, input) else {
            return Ok(rules);
        };
        // The validator's limit is on the input and the optimizer's on new ids. spvopt has one for both.
        let refuses_input = |&(which, limit): &_| matches!(which, ValidatorLimits::IdBound) && bound > limit;
        Ok(if validator.max_limits.iter().any(refuses_input) {
            rules
        } else {
            rules.max_id_bound(for_new_ids.max(bound))
        })
    }
}
