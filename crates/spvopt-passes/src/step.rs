//! Steps, of which pipelines are made, and the runner that takes them.
//!
//! Every step is announced to one [`Observer`], which is the only place for timing, validation, snapshots and blame.
//! What is observed is what runs otherwise: the runner takes the same steps in the same order whoever listens.

use crate::fold::FloatPolicy;
use crate::{Options, PassError};
use smallvec::SmallVec;
use spvopt_ir::{Cap, Editor, Function, Module, StepLabel};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Indices of functions. After inlining there is mostly one.
type Functions = SmallVec<[usize; 4]>;

#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    /// What need not wait for a specialization, and so is done once for all the variants of a module.
    pub prepare: &'static [Step],
    pub finish: &'static [Step],
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Changes the module as a whole.
    Module(&'static str, fn(&mut Module, &Options)),
    /// Changes each function, and says whether the steps that depend on this one have work there.
    Function(&'static str, fn(&mut Editor<'_>, &Context) -> bool),
    /// A search or a fixed point in ordinary Rust, which announces steps of its own.
    Routine(&'static str, fn(&mut Runner<'_>, &mut Module) -> Result<(), Halt>),
    Each(&'static [Step]),
    /// Takes the second steps in the functions where the first left work. Both are steps on functions.
    After(&'static [Step], &'static [Step]),
    /// Like `After`, again and again until the first leave no work.
    While(&'static [Step], &'static [Step], Cap),
}

impl Pipeline {
    pub fn step_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        let mut pending: Vec<&Step> = self.prepare.iter().chain(self.finish).rev().collect();
        while let Some(&step) = pending.pop() {
            match step {
                Step::Module(name, _) | Step::Function(name, _) | Step::Routine(name, _) => names.push(name),
                Step::Each(steps) => pending.extend(steps.iter().rev()),
                Step::After(first, then) | Step::While(first, then, _) => {
                    pending.extend(first.iter().chain(then).rev())
                }
            }
        }
        names
    }
}

/// What a step on one function knows about the rest.
pub struct Context {
    pub options: Options,
    pub floats: FloatPolicy,
}

/// Sees each step. A module that it is shown may need [clearing up](crate::clear_up) before it is written.
pub trait Observer {
    /// Returns how many steps of the run began before this one.
    fn before(&mut self, step: &'static str, module: &Module) -> usize;
    fn after(&mut self, step: &'static str, module: &Module) -> ControlFlow<()>;
}

/// Why a run ended early.
#[derive(Debug)]
pub enum Halt {
    Failed(&'static str, PassError),
    Panicked(&'static str, String),
    /// The observer asked for it.
    Stopped,
}

/// Turns a panic into a halt that names the step, since callers run this inside their own process.
pub(crate) fn guard<T>(step: &'static str, work: impl FnOnce() -> T) -> Result<T, Halt> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| Halt::Panicked(step, panic_message(&*panic).to_owned()))
}

pub fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

pub struct Runner<'a> {
    options: Options,
    observer: &'a mut dyn Observer,
    /// It holds from one step on the whole module to the next.
    context: Option<Context>,
    pub(crate) skips_finished: bool,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(options: Options, observer: &'a mut dyn Observer) -> Self {
        Self { options, observer, context: None, skips_finished: false }
    }

    /// The same run under other options.
    pub fn with_options(&mut self, change: impl FnOnce(&mut Options)) -> Runner<'_> {
        let mut options = self.options.clone();
        change(&mut options);
        self.context = None;
        Runner::new(options, self.observer)
    }

    /// Takes one step on the whole module.
    pub fn step<T>(
        &mut self,
        name: &'static str,
        module: &mut Module,
        work: impl FnOnce(&mut Module, &Options) -> T,
    ) -> Result<T, Halt> {
        self.try_step(name, module, |module, options| Ok(work(module, options)))
    }

    pub fn try_step<T>(
        &mut self,
        name: &'static str,
        module: &mut Module,
        work: impl FnOnce(&mut Module, &Options) -> Result<T, PassError>,
    ) -> Result<T, Halt> {
        self.context = None;
        announce(self.observer, name, module, |module| {
            module.close_editors();
            work(module, &self.options).inspect(|_| module.resolve_aliases())
        })
    }

    pub fn run(&mut self, module: &mut Module, steps: &[Step]) -> Result<(), Halt> {
        steps.iter().try_for_each(|step| match *step {
            Step::Module(name, work) => self.step(name, module, work),
            Step::Routine(_, routine) => routine(self, module),
            Step::Each(steps) => self.run(module, steps),
            Step::Function(..) | Step::After(..) | Step::While(..) => {
                let is_open =
                    |function: &Function| function.is_editable() && !(self.skips_finished && function.is_finished());
                let open: Functions =
                    (0..module.functions().len()).filter(|&index| is_open(&module.functions()[index])).collect();
                self.run_in(module, std::slice::from_ref(step), &open).map(drop)
            }
        })
    }

    /// Takes steps in some functions. Returns those in which any left work.
    fn run_in(&mut self, module: &mut Module, steps: &[Step], functions: &[usize]) -> Result<Functions, Halt> {
        let mut with_work = Functions::new();
        for &step in steps.iter().take_while(|_| !functions.is_empty()) {
            match step {
                Step::Function(name, work) => announce(self.observer, name, module, |module| {
                    let context = self.context.get_or_insert_with(|| Context::new(module, &self.options));
                    let leaves_work = |&&index: &&usize| module.edit_in_series(index, |editor| work(editor, context));
                    functions.iter().filter(leaves_work).for_each(|&index| with_work.push(index));
                    Ok(())
                })?,
                Step::Each(steps) => with_work.extend(self.run_in(module, steps, functions)?),
                Step::After(first, then) => {
                    let chosen = self.run_in(module, first, functions)?;
                    self.run_in(module, then, &chosen)?;
                }
                Step::While(first, then, rounds) => {
                    let mut chosen = Functions::from_slice(functions);
                    for _ in 0..rounds.most {
                        chosen = self.run_in(module, first, &chosen)?;
                        self.run_in(module, then, &chosen)?;
                    }
                    chosen.iter().for_each(|&index| module.edit_in_series(index, |editor| rounds.report(editor)));
                }
                Step::Module(name, _) | Step::Routine(name, _) => unreachable!("{name} is no step on functions"),
            }
        }
        with_work.sort_unstable();
        with_work.dedup();
        Ok(with_work)
    }
}

fn announce<T>(
    observer: &mut dyn Observer,
    name: &'static str,
    module: &mut Module,
    work: impl FnOnce(&mut Module) -> Result<T, PassError>,
) -> Result<T, Halt> {
    let index = observer.before(name, module);
    module.globals.label_remarks(StepLabel { name, index });
    let result = guard(name, || work(module))?.map_err(|error| Halt::Failed(name, error))?;
    if observer.after(name, module).is_break() { Err(Halt::Stopped) } else { Ok(result) }
}

impl Context {
    pub fn new(module: &Module, options: &Options) -> Self {
        Self { options: options.clone(), floats: FloatPolicy::new(module, options) }
    }

    /// Takes steps in one open function, as part of a step that is announced itself. Returns whether any left work.
    pub fn run(&self, editor: &mut Editor<'_>, steps: &[Step]) -> bool {
        steps.iter().fold(false, |has_work, &step| match step {
            Step::Function(_, work) => work(editor, self) || has_work,
            Step::Each(steps) => self.run(editor, steps) || has_work,
            Step::After(first, then) => {
                if self.run(editor, first) {
                    self.run(editor, then);
                }
                has_work
            }
            Step::While(first, then, rounds) => {
                let mut round = 0;
                while rounds.allows_round(&mut round, editor) && self.run(editor, first) {
                    self.run(editor, then);
                }
                has_work
            }
            Step::Module(name, _) | Step::Routine(name, _) => unreachable!("{name} is no step on functions"),
        })
    }
}
