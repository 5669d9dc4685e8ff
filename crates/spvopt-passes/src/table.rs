//! Every pass with its flag. Parsing, `--help` and the reference page all read this.

use crate::{Options, calls, constants, control, legalize, loops, memory, module, pipeline, resources, values};
use spvopt_ir::Module;
use std::{fmt, sync::Arc};

/// The passes by family, each family with its title.
pub const FAMILIES: &[(&str, &[Entry])] = &[
    ("Pipelines", pipeline::PASSES),
    ("Calls", calls::PASSES),
    ("Memory", memory::PASSES),
    ("Values", values::PASSES),
    ("Control flow", control::PASSES),
    ("Loops", loops::PASSES),
    ("Constants", constants::PASSES),
    ("Legalization", legalize::PASSES),
    ("Resources", resources::PASSES),
    ("Precision", crate::precision::PASSES),
    ("Module", module::PASSES),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    FAMILIES.iter().flat_map(|family| family.1)
}

/// The entry for a flag, written without its dashes.
pub fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|entry| entry.name == name)
}

/// Why a pass cannot do its job on this module, or cannot take its argument.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PassError(pub String);

pub type Result<T = ()> = std::result::Result<T, PassError>;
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
    /// An ordinary first stage of a pipeline, which need not wait for specialization.
    Preparation,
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
    /// A sequence of plain or fallible passes, which need not have flags of their own.
    Pipeline(&'static [&'static [Entry]]),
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

    pub const fn pipeline(name: &'static str, parts: &'static [&'static [Entry]], description: &'static str) -> Self {
        Self { name, description, kind: Kind::Pipeline(parts), role: Role::Ordinary }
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

    /// The passes that the flag stands for, given its argument.
    pub fn instantiate(&self, given: Option<&str>) -> Result<Vec<Pass>> {
        let run: Run = match (self.kind, given) {
            (Kind::Configured { argument, bind }, _) => bind(argument.or_default(given)?)?,
            (Kind::Setting { .. }, _) => return Ok(Vec::new()),
            (_, Some(given)) => return Err(PassError(format!("takes no argument, but was given '{given}'"))),
            (Kind::Plain(run), None) => Arc::new(move |module, options| {
                run(module, options);
                Ok(())
            }),
            (Kind::Fallible(run), None) => Arc::new(run),
            (Kind::Pipeline(parts), None) => {
                let stages = parts.iter().copied().flatten().map(|stage| stage.instantiate(None));
                return Ok(stages.collect::<Result<Vec<_>>>()?.concat());
            }
        };
        Ok(vec![Pass { name: self.name, role: self.role, run }])
    }
}

/// One step of a run. The module is valid before and after each.
#[derive(Clone)]
pub struct Pass {
    pub name: &'static str,
    pub role: Role,
    run: Run,
}

impl Pass {
    pub(crate) fn new(name: &'static str, role: Role, run: Run) -> Self {
        Self { name, role, run }
    }

    /// The same pass, but keeping the variables that entry points list, whatever the options of the run say.
    pub fn preserving_interface(self) -> Self {
        let Self { name, role, run } = self;
        let preserve = |options: &Options| Options { preserve_interface: true, ..options.clone() };
        Self::new(name, role, Arc::new(move |module, options| run(module, &preserve(options))))
    }

    pub fn run(&self, module: &mut Module, options: &Options) -> Result {
        module.start_measuring_growth();
        (self.run)(module, options)?;
        module.resolve_aliases();
        constants::respell_negative_indices(module);
        Ok(())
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
