//! The flags that choose passes, and what those may do. The optimizer and `spvopt link` both take them.

use super::table::{Flag, Spec, Value};
use super::verification_flags::Comparison;
use crate::{Optimizer, PassFlag};
use std::mem;

#[rustfmt::skip]
pub fn options<S: AsMut<Optimizer> + AsMut<Comparison>>() -> impl Iterator<Item = Flag<S>> {
    let flags: [Flag<S>; 8] = [
        Flag::valued("float-mode", Value::FLOAT_MODE, "strict allows only exact floating-point rewrites",
            |this, given| given.choice().map(|mode| set(this, Optimizer::float_mode, mode))).default("environment"),
        Flag::switch("preserve-bindings", "Keep unused variables that have a binding",
            |this| set(this, Optimizer::preserve_bindings, true)),
        Flag::switch("preserve-interface", "Keep the unused inputs and outputs of entry points",
            |this| set(this, Optimizer::preserve_interface, true)),
        Flag::switch("preserve-spec-constants", "Keep unused specialization constants",
            |this| set(this, Optimizer::preserve_spec_constants, true)),
        Flag::valued("unroll-limit", Value::NUMBER, "The most instructions that one loop may be unrolled to",
            |this, given| given.parse().map(|limit| set(this, Optimizer::unroll_limit, limit))).default("200000"),
        Flag::switch("verify", "Execute the module before and after, and name the first pass that makes a difference",
            |this| AsMut::<Comparison>::as_mut(this).is_wanted = true),
        Flag::switch("skip-validation", "Check only the input's structure, and not the output",
            |this| set(this, Optimizer::skip_validation, true)),
        Flag::switch("validate-after-all", "Check the module after every pass",
            |this| set(this, Optimizer::validate_after_all, true)),
    ];
    flags.into_iter()
}

/// Passes of older releases of `spirv-opt`, which the `spirv-tools` crate can send.
pub fn always_done<S>() -> impl Iterator<Item = Flag<S>> {
    let flags = [
        Flag::switch("propagate-line-info", "Every instruction keeps its line", |_| {}),
        Flag::switch("eliminate-redundant-line-info", "Only the line instructions that are needed are written", |_| {}),
    ];
    flags.into_iter().map(|flag| flag.in_group("Always done"))
}

pub fn passes<S: AsMut<Optimizer>>() -> impl Iterator<Item = Flag<S>> {
    PassFlag::all().map(pass_row)
}

fn pass_row<S: AsMut<Optimizer>>(pass: PassFlag) -> Flag<S> {
    let value = pass.argument().map(|placeholder| {
        let value = Value::text(placeholder);
        if pass.default_argument().is_some() { value.optional() } else { value }
    });
    let spec = Spec {
        default: pass.default_argument(),
        group: pass.family(),
        is_abridged: PassFlag::all().next().is_some_and(|pipeline| pipeline.family() != pass.family()),
        ..Spec::new(pass.name(), value, pass.description())
    };
    Flag::new(spec, |this: &mut S, given| {
        let pass = PassFlag::find(given.name).expect("the row was made from this flag");
        *this.as_mut() = mem::take(this.as_mut()).pass_with(pass, given.optional_text()?)?;
        Ok(())
    })
}

pub fn set<T>(settings: &mut impl AsMut<Optimizer>, option: fn(Optimizer, T) -> Optimizer, value: T) {
    *settings.as_mut() = option(mem::take(settings.as_mut()), value);
}
