//! Specialization at run time.

use crate::file::words_of;
use crate::run::Run;
use crate::{Error, Optimizer, SpecConstant, SpecValue, WordOrByte, specialization};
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
        Prepared::new(self.clone(), &words_of(module)?)
    }
}

impl Prepared {
    fn new(optimizer: Optimizer, words: &[u32]) -> Result<Self, Error> {
        let passes = Vec::from_iter(spvopt_passes::preparation(&optimizer.passes));
        let mut ignore = |_: crate::Event<'_>| {};
        let mut run = Run::new(&optimizer, words, &mut ignore);
        let mut module = run.read()?;
        run.apply(&mut module, &passes)?;
        Ok(Self { optimizer, input: words.to_vec(), module, done: passes.len() })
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
        let Some(specialization) = specialization::pass(values)? else {
            // Preparing went further than a run without a specialization does.
            return self.optimizer.run(&self.input);
        };
        let passes = spvopt_passes::schedule(&[&[specialization], &self.optimizer.passes[..]].concat());
        let mut ignore = |_: crate::Event<'_>| {};
        let mut run = Run::new(&self.optimizer, &self.input, &mut ignore);
        let output = run.finish(self.module.clone(), &passes[self.done..])?;
        if self.optimizer.legalizes() {
            run.check_legality(&output)?;
        }
        Ok(output)
    }
}
