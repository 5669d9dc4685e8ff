//! The flags that say how modules are compared. `spvopt verify` and the optimizer's `--verify` both take them.

use super::failure::{Failure, Result};
use super::table::{Flag, Given, Value};
use crate::{Optimizer, VerifyOptions as Options};
use std::mem;

/// What these flags set.
#[derive(Default)]
pub struct Comparison {
    pub options: Options,
    /// The last of them that was given.
    last_flag: Option<&'static str>,
    /// Whether passes are to be verified.
    pub is_wanted: bool,
}

impl Comparison {
    pub fn set<T>(&mut self, flag: &'static str, option: fn(Options, T) -> Options, value: T) {
        self.options = option(mem::take(&mut self.options), value);
        self.last_flag = Some(flag);
    }

    /// Makes an optimizer verify its passes, if that was asked for.
    pub fn added_to(&self, optimizer: Optimizer) -> Result<Optimizer> {
        match self.last_flag {
            _ if self.is_wanted => Ok(optimizer.verify(self.options.clone())),
            None => Ok(optimizer),
            Some(flag) => {
                let hint = if flag == "spec" { ", or use --specialize to fix a constant in the output" } else { "" };
                Err(Failure::new(format!("--{flag} says how to verify: add --verify{hint}")))
            }
        }
    }
}

fn set<S: AsMut<Comparison>, T>(this: &mut S, given: &Given, option: fn(Options, T) -> Options, value: T) -> Result {
    this.as_mut().set(given.name, option, value);
    Ok(())
}

#[rustfmt::skip]
pub fn flags<S: AsMut<Comparison>>() -> impl Iterator<Item = Flag<S>> {
    let flags: [Flag<S>; 7] = [
        Flag::valued("spec", Value::text("ID=VALUE"), "Hold a specialization constant at a value in both modules",
            |this, given| set(this, &given, |all, (id, value)| all.spec_constant(id, value), spec_constant(given.text()?)?)),
        Flag::switch("default-specs", "Hold the others at their defaults, as when the second module has them frozen",
            |this| this.as_mut().set("default-specs", Options::vary_spec_constants, false)),
        Flag::valued("entry", Value::text("NAME"), "Compare only this entry point",
            |this, given| set(this, &given, Options::entry_point, given.text()?)).default("all"),
        Flag::valued("seeds", Value::NUMBER, "The most runs on fresh inputs",
            |this, given| set(this, &given, Options::seeds, given.parse()?)).default("128"),
        Flag::valued("first-seed", Value::NUMBER, "The seed of the first run",
            |this, given| set(this, &given, Options::first_seed, given.parse()?)).default("0"),
        Flag::valued("fuel", Value::NUMBER, "The most steps in one run; the total effort follows it",
            |this, given| set(this, &given, Options::fuel, given.parse()?)).default("16000000"),
        Flag::valued("subgroup-size", Value::NUMBER, "4, 8, 16, 32 or 64",
            |this, given| set(this, &given, Options::subgroup_size, given.parse()?)).default("32"),
    ];
    flags.into_iter()
}

/// The same flags, as a command that runs passes shows them.
pub fn flags_of_passes<S: AsMut<Comparison>>() -> impl Iterator<Item = Flag<S>> {
    flags().map(|flag| flag.in_group("With --verify").abridged())
}

/// The optimizer has a flag of this name already, which its `--verify` follows.
pub fn float_mode<S: AsMut<Comparison>>() -> Flag<S> {
    let choose = |this: &mut S, given: Given| set(this, &given, Options::float_mode, given.choice()?);
    Flag::valued("float-mode", Value::FLOAT_MODE, "With strict, compare floats bit for bit", choose)
        .default("environment")
}

pub fn spec_constant(argument: &str) -> Result<(u32, String)> {
    let setting = argument.split_once('=').and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())));
    setting.ok_or_else(|| Failure::new(format!("--spec takes ID=VALUE, not '{argument}'")))
}
