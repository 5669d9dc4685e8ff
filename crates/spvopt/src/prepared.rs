//! Specialization at run time.

use crate::declaration::declarations;
use crate::file::words_of;
use crate::run::Run;
use crate::{Error, Event, Optimizer, SpecConstant, SpecDeclaration, SpecValue, WordOrByte, specialization};
use spvopt_ir::Module;

/// A module that is decoded, validated, inlined and simplified, and waits for its specialization constants.
///
/// Any number of threads can ask it for variants at once. Each has the words that `--specialize` followed by the
/// optimizer's passes gives. To save time, a variant is validated only under [`Optimizer::validate_after_all`].
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/sum.spvasm"), Default::default())?;
/// let prepared = spvopt::Optimizer::performance().prepare(&words)?;
/// let small = prepared.specialize([("TERMS", 2)])?;
/// let large = prepared.specialize([(0, 16)])?;
/// assert!(small.len() < large.len());
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prepared {
    optimizer: Optimizer,
    input: Vec<u32>,
    module: Module,
    constants: Vec<SpecDeclaration>,
    /// How many of a variant's passes have run.
    done: usize,
}

impl Optimizer {
    /// Does once all the work that specialization does not affect.
    ///
    /// # Errors
    ///
    /// As for [`Optimizer::run`].
    pub fn prepare(&self, module: &[impl WordOrByte]) -> Result<Prepared, Error> {
        self.prepare_with(module, |_| {})
    }

    /// Like [`Optimizer::prepare`], and tells `observe` of warnings and of each pass.
    ///
    /// # Errors
    ///
    /// As for [`Optimizer::run`].
    pub fn prepare_with(
        &self,
        module: &[impl WordOrByte],
        mut observe: impl FnMut(Event<'_>),
    ) -> Result<Prepared, Error> {
        Prepared::new(self.clone(), &words_of(module)?, &mut observe)
    }
}

impl Prepared {
    fn new(optimizer: Optimizer, words: &[u32], observe: &mut dyn FnMut(Event<'_>)) -> Result<Self, Error> {
        let passes = Vec::from_iter(spvopt_passes::preparation(&optimizer.passes));
        let mut run = Run::new(&optimizer, words, observe);
        let mut module = run.read()?;
        let constants = declarations(&module);
        run.apply(&mut module, &passes)?;
        Ok(Self { optimizer, input: words.to_vec(), module, constants, done: passes.len() })
    }

    /// The constants that the input declares, as [`spec_constants`](crate::spec_constants) lists them.
    pub fn constants(&self) -> &[SpecDeclaration] {
        &self.constants
    }

    /// The optimized module with some constants fixed. Each pair is a [`SpecConstant`] and its [`SpecValue`]. The others
    /// stay specializable. With no values, it is a whole run of the optimizer.
    ///
    /// # Errors
    ///
    /// [`PassFailed`](crate::ErrorKind::PassFailed) if the module has no such constant, or a value does not fit its type or
    /// would make the module invalid. Otherwise as for [`Optimizer::run`].
    pub fn specialize(
        &self,
        values: impl IntoIterator<Item = (impl Into<SpecConstant>, impl Into<SpecValue>)>,
    ) -> Result<Vec<u32>, Error> {
        self.specialize_with(values, |_| {})
    }

    /// Like [`Prepared::specialize`], and tells `observe` of warnings and of each pass.
    ///
    /// # Errors
    ///
    /// As for [`Prepared::specialize`].
    pub fn specialize_with(
        &self,
        values: impl IntoIterator<Item = (impl Into<SpecConstant>, impl Into<SpecValue>)>,
        mut observe: impl FnMut(Event<'_>),
    ) -> Result<Vec<u32>, Error> {
        let Some(specialization) = specialization::pass(values)? else {
            // Preparing went further than a run without a specialization does.
            return self.optimizer.run_with(&self.input, observe);
        };
        let passes = spvopt_passes::schedule(&[&[specialization], &self.optimizer.passes[..]].concat());
        let mut run = Run::new(&self.optimizer, &self.input, &mut observe);
        let output = run.finish(self.module.clone(), &passes[self.done..])?;
        if self.optimizer.legalizes() {
            run.check_legality(&output)?;
        }
        Ok(output)
    }
}
