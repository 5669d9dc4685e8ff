//! The rules that span the module, a file for each family.

mod availability;
mod built_ins;
mod clspv;
mod declarations;
pub mod decorations;
mod environment;
mod floats;
mod graphs;
mod interfaces;
mod layout;
mod locations;
mod modes;
mod storage;
mod textures;
mod variable_pointers;

pub use availability::Availability;

use crate::context::Context;
use crate::report::Result;
use crate::walk::Usage;

pub fn check_header(cx: &Context<'_>) -> Result {
    let (env, version) = (cx.options.env, cx.globals.version());
    require!(cx, version <= env.version, "the module is SPIR-V {version}, but {env} takes at most {}", env.version);
    let (bound, limit) = (cx.module.input_bound(), cx.options.limits.id_bound);
    require!(cx, bound <= limit, "the id bound {bound} is above the limit of {limit}");
    Ok(())
}

pub fn check<'a>(cx: &'a Context<'a>, usage: &Usage) -> Result {
    environment::check(cx)?;
    declarations::check(cx)?;
    let has_size_constant = built_ins::check_declarations(cx)?;
    built_ins::check_size_users(cx, &usage.calls, has_size_constant)?;
    layout::check(cx)?;
    variable_pointers::check(cx)?;
    floats::check(cx, &usage.calls)?;
    textures::check(cx)?;
    graphs::check(cx)?;
    clspv::check(cx)?;
    interfaces::check(cx, usage, has_size_constant)
}
