//! Prepared modules, and their variants.

use crate::boundary::{self, required};
use crate::constants::{Constant, Value};
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Failure, Status};
use crate::owned::{Binary, BoxOut, Out};
use crate::pipeline_table::{self, Table};
use spvopt::{Optimizer, SpecConstant, SpecValue};
use std::ffi::c_char;

/// The passes after which a constant's default is no longer the one that the input declares.
const SETS_CONSTANTS: [&str; 2] = ["specialize", "set-spec-const-default-value"];

/// `spvopt_prepared_t`. Nothing in it changes once it is made.
pub struct Prepared {
    module: spvopt::Prepared,
    constants: Vec<Constant>,
    keeps_defaults: bool,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptPrepare(
    context: Option<&Context>,
    words: *const u32,
    word_count: usize,
    flags: *const *const c_char,
    flag_count: usize,
    prepared: BoxOut<'_, Prepared>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    let prepared = prepared.map(|out| out.write(None));
    with_context(context, diagnostic, |context| {
        let prepared = required(prepared, "place for the result")?;
        // SAFETY: the crate's contract.
        let words = unsafe { boundary::list(words, word_count, "module") }?;
        // SAFETY: the crate's contract.
        let flags = unsafe { boundary::flags(flags, flag_count) }?;
        let env = format!("--target-env={}", context.env.target());
        let optimizer = Optimizer::from_flags([env.into()].into_iter().chain(flags))?;
        let module = optimizer.prepare_with(words, |event| context.warn_of(&event))?;
        let constants = module.constants().iter().map(Constant::new).collect();
        let keeps_defaults = !optimizer.pass_names().any(|name| SETS_CONSTANTS.contains(&name));
        *prepared = Some(Box::new(Prepared { module, constants, keeps_defaults }));
        Ok(Status::SUCCESS)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptPreparedDestroy(_: Option<Box<Prepared>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptPreparedGetConstantCount(prepared: Option<&Prepared>) -> usize {
    prepared.map_or(0, |prepared| prepared.constants.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptPreparedGetConstant(prepared: Option<&Prepared>, index: usize) -> Option<&Constant> {
    prepared?.constants.get(index)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptSpecialize(
    context: Option<&Context>,
    prepared: Option<&Prepared>,
    values: *const Value,
    value_count: usize,
    variant: Out<'_, Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    specialize(context, prepared, variant, diagnostic, |_| {
        // SAFETY: the crate's contract.
        unsafe { boundary::list(values, value_count, "values")?.iter().map(|value| value.read()).collect() }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptSpecializeForPipeline(
    context: Option<&Context>,
    prepared: Option<&Prepared>,
    table: Option<&Table>,
    variant: Out<'_, Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    specialize(context, prepared, variant, diagnostic, |prepared| {
        // SAFETY: the crate's contract.
        let (entries, data) = table.map(|table| unsafe { table.read() }).transpose()?.unwrap_or_default();
        pipeline_table::values(prepared.module.constants(), entries, data, prepared.keeps_defaults)
    })
}

fn specialize(
    context: Option<&Context>,
    prepared: Option<&Prepared>,
    variant: Out<'_, Binary>,
    diagnostic: DiagnosticOut<'_>,
    values: impl FnOnce(&Prepared) -> Result<Vec<(SpecConstant, SpecValue)>, Failure>,
) -> Status {
    let variant = variant.map(|out| out.write(None));
    with_context(context, diagnostic, |context| {
        let (prepared, variant) = (required(prepared, "prepared module")?, required(variant, "place for the result")?);
        let words = prepared.module.specialize_with(values(prepared)?, |event| context.warn_of(&event))?;
        *variant = Some(Binary::new(&words));
        Ok(Status::SUCCESS)
    })
}
