//! One run of an optimizer: checking the input, running the passes, and checking what they made.

use crate::error::guard;
use crate::file::words_of;
use crate::validate::{check, load, load_sound};
use crate::{Error, ErrorKind, Optimizer, Verdict, Verification, WordOrByte, verify};
use spvopt_ir::Module;
use spvopt_passes::{Halt, Observer, Pass, Role};
use std::ops::ControlFlow;

/// Optimizes a module for performance, as `spvopt -O` does.
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default())?;
/// let optimized = spvopt::optimize(&words)?;
/// assert!(optimized.len() < words.len());
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Optimizer::run`].
pub fn optimize(module: &[impl WordOrByte]) -> Result<Vec<u32>, Error> {
    Optimizer::performance().run(module)
}

impl Optimizer {
    /// Optimizes a module. The same input and options always give the same words, and a run that changes nothing
    /// gives the input's.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidBinary`] or [`ErrorKind::InvalidModule`] for the input; [`ErrorKind::PassFailed`] or
    /// [`ErrorKind::LimitExceeded`] if what was asked cannot be done; [`ErrorKind::Miscompiled`] or
    /// [`ErrorKind::Internal`] for a fault in spvopt, with the name of the pass.
    pub fn run(&self, module: &[impl WordOrByte]) -> Result<Vec<u32>, Error> {
        self.run_with(module, |_| {})
    }

    /// Like [`Optimizer::run`], and tells `observe` of warnings and of each pass.
    ///
    /// # Errors
    ///
    /// As for [`Optimizer::run`].
    pub fn run_with(&self, module: &[impl WordOrByte], mut observe: impl FnMut(Event<'_>)) -> Result<Vec<u32>, Error> {
        Run::new(self, &words_of(module)?, &mut observe).all()
    }
}

/// Something that happens during [`Optimizer::run_with`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The module holds something that this version does not know, or verification reached no verdict.
    #[non_exhaustive]
    Warning {
        /// The warning, on one line.
        message: &'a str,
    },
    /// A pass decided something, in a run that was asked to [explain](Optimizer::explain). The remarks of a pipeline
    /// come at its end, since one pass may yet do what an earlier one could not.
    #[non_exhaustive]
    Remark {
        /// The decision.
        remark: &'a crate::Remark,
    },
    /// The module lacks a specialization constant, in a run that [allows that](Optimizer::allow_absent_constants).
    #[non_exhaustive]
    AbsentConstant {
        /// Its id or its name, as it was given.
        constant: &'a str,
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
    /// Some passes have been [verified](Optimizer::verify). One that is meant to change results ends a stretch, so a
    /// run may have several of these, or none.
    #[non_exhaustive]
    Verified {
        /// The name of the last of them.
        last_pass: &'a str,
        /// The comparison of the module before them with the module after.
        verification: &'a Verification,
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
    ///
    /// # Errors
    ///
    /// [`ErrorKind::LimitExceeded`] if at this stage it passes one of SPIR-V's limits.
    pub fn to_words(&self) -> Result<Vec<u32>, Error> {
        let mut module = self.module.clone();
        guard("writing the module", || {
            spvopt_passes::clear_up(&mut module);
            Ok(())
        })?;
        Snapshot { module: &module, ..*self }.write()
    }

    /// Writes a module that no pass is in the middle of.
    fn write(&self) -> Result<Vec<u32>, Error> {
        if !self.module.is_changed() {
            return Ok(self.input.to_vec());
        }
        guard("writing the module", || {
            self.module
                .write(self.max_id_bound)
                .map_err(|error| Error::new(ErrorKind::LimitExceeded, error.to_string()))
        })
    }
}

pub(crate) struct Run<'a> {
    optimizer: &'a Optimizer,
    input: &'a [u32],
    observe: &'a mut dyn FnMut(Event<'_>),
    validates_each: bool,
    /// Such an input gets only some checks, so no more can be asked of the output.
    has_unknowns: bool,
    /// When verifying, the words before and after each pass since the last that changed the module's meaning.
    history: Vec<(&'static str, Vec<u32>)>,
    steps_begun: usize,
    /// Why this stopped the passes.
    failure: Option<Error>,
}

impl Observer for Run<'_> {
    fn before(&mut self, name: &'static str, module: &Module) -> usize {
        let module = self.snapshot(module);
        (self.observe)(Event::BeforePass { name, module });
        self.steps_begun += 1;
        self.steps_begun - 1
    }

    fn after(&mut self, name: &'static str, module: &Module) -> ControlFlow<()> {
        let module = self.snapshot(module);
        (self.observe)(Event::AfterPass { name, module });
        self.failure = self.check_step(name, module).err();
        if self.failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl<'a> Run<'a> {
    pub fn new(optimizer: &'a Optimizer, input: &'a [u32], observe: &'a mut dyn FnMut(Event<'_>)) -> Self {
        crate::heap::keep_freed_memory();
        Self {
            optimizer,
            input,
            observe,
            validates_each: optimizer.validates_after_all,
            has_unknowns: false,
            history: Vec::new(),
            steps_begun: 0,
            failure: None,
        }
    }

    /// Runs every pass, and returns the checked output.
    pub fn all(mut self) -> Result<Vec<u32>, Error> {
        self.run_all().map_err(|error| match error.kind() {
            // Where the input was not checked, what is wrong with it says more than what that led to.
            ErrorKind::Internal if self.optimizer.skips_validation => self.validate(self.input).err().unwrap_or(error),
            _ => error,
        })
    }

    fn run_all(&mut self) -> Result<Vec<u32>, Error> {
        let passes = &spvopt_passes::schedule(&self.optimizer.passes);
        let module = self.read()?;
        let output = self.finish(module, passes)?;
        let is_valid = self.optimizer.legalizes() && self.check_legality(&output)?;
        if !self.optimizer.skips_validation
            && !is_valid
            && output != self.input
            && let Err(error) = self.validate(&output)
        {
            // The same run again, checked at every step, finds the pass to blame.
            let mut ignore = |_: Event<'_>| {};
            let mut again = Run { validates_each: true, ..Run::new(self.optimizer, self.input, &mut ignore) };
            let mut module = again.read()?;
            again.apply(&mut module, passes)?;
            return Err(error.blame("the optimizer"));
        }
        Ok(output)
    }

    /// Returns whether legalized words keep the caller's own rules. A resource that no pass could trace is an error if
    /// they do not. Whatever else is left gets a warning, since a later run may still deal with it.
    pub fn check_legality(&mut self, words: &[u32]) -> Result<bool, Error> {
        let module = guard("reading the output", || load(words)).map_err(|error| error.blame("the optimizer"))?;
        let checks = !self.optimizer.skips_validation;
        let rules = spvopt_validate::Options { allows_unknown: true, ..self.optimizer.validation.0.clone() };
        let broken = checks.then(|| guard("validation", || check(&module, words, &rules)).err()).flatten();
        let cause = match (guard("legalization", || Ok(spvopt_passes::explain_illegality(&module)))?, &broken) {
            (Some(cause), Some(_)) => {
                return Err(Error::new(ErrorKind::PassFailed, format!("cannot legalize the module: {cause}")));
            }
            (None, Some(error)) if self.validate(words).is_ok() => Some(error.message().to_owned()),
            (cause, _) => cause,
        };
        if let Some(cause) = cause {
            (self.observe)(Event::Warning { message: &format!("the module is not yet legal for Vulkan: {cause}") });
        }
        Ok(checks && broken.is_none())
    }

    /// Loads and checks the input.
    pub fn read(&mut self) -> Result<Module, Error> {
        let module = if self.optimizer.skips_validation {
            guard("reading the module", || load_sound(self.input))
        } else {
            self.validate(self.input).map_err(|error| self.with_advice_on_hlsl(error))
        }?;
        if let Some(unknown) = module.unknown().first() {
            self.has_unknowns = true;
            let message = format!("line {}: {unknown}, which is kept as it is", unknown.position);
            (self.observe)(Event::Warning { message: &message });
        }
        Ok(module)
    }

    /// Says what to do if an input is refused for what an HLSL front end leaves to legalization.
    fn with_advice_on_hlsl(&self, error: Error) -> Error {
        let has_copies = |module: Module| Ok(spvopt_passes::explain_illegality(&module).is_some());
        if guard("legalization", || load_sound(self.input).and_then(has_copies)) != Ok(true) {
            return error;
        }
        let flags = if self.optimizer.legalizes() { "--skip-validation" } else { "--skip-validation --legalize-hlsl" };
        error.with_advice(&format!("this looks like an HLSL compiler's output from before legalization: add {flags}"))
    }

    /// Runs the last passes, and writes the module.
    pub fn finish(&mut self, mut module: Module, passes: &[Pass]) -> Result<Vec<u32>, Error> {
        self.apply(&mut module, passes)?;
        self.snapshot(&module).write()
    }

    pub fn apply(&mut self, module: &mut Module, passes: &[Pass]) -> Result<(), Error> {
        if self.optimizer.explains {
            module.globals.record_remarks();
        }
        for pass in passes {
            // What such a pass makes is where the next comparison starts.
            let changes_meaning = matches!(pass.role, Role::Specialization | Role::ChangesMeaning);
            if changes_meaning {
                self.verify_history()?;
            } else if self.optimizer.verification.is_some() && self.history.is_empty() {
                self.history.push(("", self.snapshot(module).write()?));
            }
            spvopt_passes::run(pass, module, &self.optimizer.options, self).map_err(|halt| match halt {
                Halt::Failed(step, error) => Error::new(ErrorKind::PassFailed, format!("{step}: {error}")),
                Halt::Panicked(step, cause) => Error::panicked(step, &cause),
                Halt::Stopped => self.failure.take().expect("it has a reason to stop"),
            })?;
            for constant in std::mem::take(&mut module.globals.absent_constants) {
                (self.observe)(Event::AbsentConstant { constant: &constant });
            }
            for inner in module.globals.take_remarks() {
                (self.observe)(Event::Remark { remark: &crate::Remark { inner } });
            }
        }
        self.verify_history()
    }

    fn check_step(&mut self, name: &'static str, module: Snapshot<'_>) -> Result<(), Error> {
        if !self.validates_each && self.history.is_empty() {
            return Ok(());
        }
        let words = module.to_words()?;
        if self.validates_each {
            self.validate(&words).map_err(|error| error.blame(name))?;
        }
        if !self.history.is_empty() && self.history[1..].last().is_none_or(|(_, last)| *last != words) {
            self.history.push((name, words));
        }
        Ok(())
    }

    fn snapshot<'m>(&self, module: &'m Module) -> Snapshot<'m>
    where
        'a: 'm,
    {
        Snapshot { module, input: self.input, max_id_bound: self.optimizer.validation.0.limits.id_bound }
    }

    fn validate(&self, words: &[u32]) -> Result<Module, Error> {
        guard("validation", || {
            if self.has_unknowns {
                return load_sound(words);
            }
            let module = load(words)?;
            let mut rules = spvopt_validate::Options { allows_unknown: true, ..self.optimizer.validation.0.clone() };
            rules.before_hlsl_legalization |= self.optimizer.legalizes();
            check(&module, words, &rules)?;
            Ok(module)
        })
    }

    /// Compares the two ends of the history, and on a difference looks for the pass that first made one.
    fn verify_history(&mut self) -> Result<(), Error> {
        let history = std::mem::take(&mut self.history);
        let (Some(options), [(_, first), steps @ .., (last_pass, last)]) =
            (&self.optimizer.verification, history.as_slice())
        else {
            return Ok(());
        };
        let options = if self.optimizer.options.strict_floats {
            options.clone().float_mode(crate::FloatMode::Strict)
        } else {
            options.clone()
        };
        let options = options.without_lost_constants(self.input, first);
        let verification = &Verification::new(first, last, &options);
        (self.observe)(Event::Verified { last_pass, verification });
        match verification.verdict().clone() {
            Verdict::Same(_) => Ok(()),
            Verdict::Inconclusive(reason) => {
                (self.observe)(Event::Warning { message: &format!("verification reached no verdict: {reason}") });
                Ok(())
            }
            Verdict::Different(at_end) => {
                let mut verdicts = steps.iter().map(|(pass, words)| (pass, verify(first, words, &options)));
                let earliest =
                    verdicts.find_map(
                        |(pass, verdict)| if let Verdict::Different(how) = verdict { Some((pass, how)) } else { None },
                    );
                let (pass, difference) = earliest.unwrap_or((last_pass, at_end));
                Err(Error::new(
                    ErrorKind::Miscompiled,
                    format!("{pass} changed what the module computes: {difference}"),
                ))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use spvopt_format::Op;
    use spvopt_ir::{Editor, Query};
    use spvopt_passes::Entry;

    /// The error of `-O` with a faulty pass in the middle.
    fn error_with(fault: Entry) -> Error {
        let words = crate::read_module(include_bytes!("../examples/blur.spvasm"), Default::default()).unwrap();
        let mut optimizer = Optimizer::performance().verify(crate::VerifyOptions::new());
        optimizer.passes.extend(fault.instantiate(None).unwrap());
        let optimizer = optimizer.pipeline(crate::Pipeline::Performance);
        optimizer.run(&words).unwrap_err()
    }

    fn swap_opcodes(editor: &mut Editor<'_>, old: Op, new: Op) {
        for value in editor.values_since(0) {
            if editor.op(value) == old {
                let args = editor.inst(value).args().to_vec();
                editor.rewrite(value, new, &args, &[]);
            }
        }
    }

    #[test]
    fn a_difference_names_the_pass_that_made_it() {
        let error = error_with(Entry::plain(
            "faulty",
            |module, _| module.edit_each(|editor| swap_opcodes(editor, Op::FAdd, Op::FSub)),
            "",
        ));
        assert_eq!(error.kind(), ErrorKind::Miscompiled);
        assert!(error.message().starts_with("faulty changed what the module computes"), "{error}");
    }

    #[test]
    fn invalid_output_names_the_pass_that_made_it() {
        let fault =
            Entry::plain("faulty", |module, _| module.edit_each(|editor| swap_opcodes(editor, Op::FMul, Op::IMul)), "");
        let words = crate::read_module(include_bytes!("../examples/blur.spvasm"), Default::default()).unwrap();
        let optimizer = Optimizer { passes: Vec::from_iter(fault.instantiate(None).unwrap()), ..Optimizer::new() };
        let error = optimizer.pass("--merge-blocks").unwrap().run(&words).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert!(error.message().starts_with("faulty produced an invalid module"), "{error}");
    }

    #[test]
    fn a_panic_becomes_an_error_that_names_the_pass() {
        let error = error_with(Entry::plain("faulty", |_, _| panic!("out of ideas"), ""));
        assert_eq!((error.kind(), error.message()), (ErrorKind::Internal, "internal failure in faulty: out of ideas"));
    }
}
