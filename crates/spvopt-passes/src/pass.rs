//! A flag's entry in the table, and the pass that it becomes once its argument is given.

use crate::step::{Halt, Observer, Pipeline, Runner};
use crate::{Options, PassError, Result};
use spvopt_ir::Module;
use std::{fmt, sync::Arc};

/// A pass with its argument bound.
pub type Run = Arc<dyn Fn(&mut Module, &Options) -> Result + Send + Sync>;

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The flag without its dashes.
    pub name: &'static str,
    /// One line for `--help`. Any further lines are the detail for `--help=FLAG`.
    pub description: &'static str,
    pub kind: Kind,
    pub role: Role,
}

/// What a run needs to know about a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It keeps what the module computes.
    Ordinary,
    /// An ordinary pass whose input may break the rules that HLSL front ends leave to it.
    Legalization,
    /// It fixes specialization constants.
    Specialization,
    /// It is meant to change what the module computes, or how it is bound or fed.
    ChangesMeaning,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Plain(fn(&mut Module, &Options)),
    Fallible(fn(&mut Module, &Options) -> Result),
    /// A pass with an argument, which `bind` parses.
    Configured {
        argument: Argument,
        bind: fn(&str) -> Result<Run>,
    },
    /// No pass, but an option of the whole run, which `set` parses.
    Setting {
        argument: Argument,
        set: fn(&mut Options, &str) -> Result,
    },
    Pipeline(Pipeline),
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// What the help calls it.
    pub placeholder: &'static str,
    pub default: Option<&'static str>,
}

impl Argument {
    fn or_default(self, given: Option<&str>) -> Result<&str> {
        given.or(self.default).ok_or_else(|| PassError(format!("needs an argument: ={}", self.placeholder)))
    }
}

impl Entry {
    pub const fn plain(name: &'static str, run: fn(&mut Module, &Options), description: &'static str) -> Self {
        Self { name, description, kind: Kind::Plain(run), role: Role::Ordinary }
    }

    pub const fn fallible(
        name: &'static str,
        run: fn(&mut Module, &Options) -> Result,
        description: &'static str,
    ) -> Self {
        Self { name, description, kind: Kind::Fallible(run), role: Role::Ordinary }
    }

    pub const fn configured(
        name: &'static str,
        placeholder: &'static str,
        bind: fn(&str) -> Result<Run>,
        description: &'static str,
    ) -> Self {
        Self {
            name,
            description,
            kind: Kind::Configured { argument: Argument { placeholder, default: None }, bind },
            role: Role::Ordinary,
        }
    }

    pub const fn setting(
        name: &'static str,
        placeholder: &'static str,
        set: fn(&mut Options, &str) -> Result,
        description: &'static str,
    ) -> Self {
        let kind = Kind::Setting { argument: Argument { placeholder, default: None }, set };
        Self { name, description, kind, role: Role::Ordinary }
    }

    pub const fn pipeline(name: &'static str, pipeline: Pipeline, description: &'static str) -> Self {
        Self { name, description, kind: Kind::Pipeline(pipeline), role: Role::Ordinary }
    }

    pub const fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Makes the argument optional.
    pub const fn with_default(mut self, default: &'static str) -> Self {
        if let Kind::Configured { argument, .. } = &mut self.kind {
            argument.default = Some(default);
        }
        self
    }

    pub fn argument(&self) -> Option<Argument> {
        match self.kind {
            Kind::Configured { argument, .. } | Kind::Setting { argument, .. } => Some(argument),
            _ => None,
        }
    }

    /// Changes the options, if the flag is a setting.
    pub fn configure(&self, given: Option<&str>, options: &mut Options) -> Result {
        match self.kind {
            Kind::Setting { argument, set } => set(options, argument.or_default(given)?),
            _ => Ok(()),
        }
    }

    /// The pass that the flag stands for, given its argument. A setting stands for none.
    pub fn instantiate(&self, given: Option<&str>) -> Result<Option<Pass>> {
        let work = match (self.kind, given) {
            (Kind::Configured { argument, bind }, _) => Work::Single(bind(argument.or_default(given)?)?),
            (Kind::Setting { .. }, _) => return Ok(None),
            (_, Some(given)) => return Err(PassError(format!("takes no argument, but was given '{given}'"))),
            (Kind::Plain(run), None) => Work::Single(Arc::new(move |module, options| {
                run(module, options);
                Ok(())
            })),
            (Kind::Fallible(run), None) => Work::Single(Arc::new(run)),
            (Kind::Pipeline(pipeline), None) => Work::Pipeline(pipeline),
        };
        Ok(Some(Pass { name: self.name, role: self.role, work, preserves_interface: false }))
    }
}

/// What one flag asks for: a single step, or a pipeline of them.
#[derive(Clone)]
pub struct Pass {
    pub name: &'static str,
    pub role: Role,
    work: Work,
    preserves_interface: bool,
}

#[derive(Clone)]
enum Work {
    Single(Run),
    Pipeline(Pipeline),
    /// The second half of a pipeline, which skips the functions that the first has finished.
    Resumed(Pipeline),
}

impl Pass {
    pub(crate) fn new(name: &'static str, role: Role, run: Run) -> Self {
        Self { name, role, work: Work::Single(run), preserves_interface: false }
    }

    /// The same pass, but keeping the inputs and outputs of entry points, whatever the options of the run say.
    pub fn preserving_interface(self) -> Self {
        Self { preserves_interface: true, ..self }
    }

    pub(crate) fn pipeline(&self) -> Option<Pipeline> {
        match self.work {
            Work::Single(_) => None,
            Work::Pipeline(pipeline) | Work::Resumed(pipeline) => Some(pipeline),
        }
    }

    /// Two passes that stand for this one, so that others can run between them.
    pub(crate) fn split(&self, first: Pipeline, second: Pipeline) -> [Self; 2] {
        [Work::Pipeline(first), Work::Resumed(second)].map(|work| Self { work, ..*self })
    }

    /// The steps that it may take, in order.
    pub fn step_names(&self) -> Vec<&'static str> {
        self.pipeline().map_or_else(|| vec![self.name], |pipeline| pipeline.step_names())
    }

    /// Takes its steps, which may leave work for [`clear_up`](crate::clear_up).
    pub(crate) fn take_steps(
        &self,
        module: &mut Module,
        options: &Options,
        observer: &mut dyn Observer,
    ) -> std::result::Result<(), Halt> {
        let preserve_interface = options.preserve_interface || self.preserves_interface;
        let mut runner = Runner::new(Options { preserve_interface, ..options.clone() }, observer);
        match &self.work {
            Work::Single(run) => runner.try_step(self.name, module, &**run),
            Work::Pipeline(Pipeline { prepare, finish }) | Work::Resumed(Pipeline { prepare, finish }) => {
                runner.skips_finished = matches!(self.work, Work::Resumed(_));
                runner.run(module, prepare)?;
                runner.run(module, finish)
            }
        }
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Parses a pass's argument as a whole number.
pub fn number(argument: &str) -> Result<u32> {
    argument.trim().parse().map_err(|_| PassError(format!("needs a whole number, but was given '{argument}'")))
}
