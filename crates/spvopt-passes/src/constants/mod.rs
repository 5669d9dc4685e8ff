//! Passes over constants and specialization constants.

mod assign;
mod check;
mod indices;
mod plan;
mod unify;

pub use assign::{SpecKey, SpecValue, settable, specialization};
pub use indices::respell_negative_indices;
pub use unify::unify;

use crate::pass::{Entry, Role};
use crate::{Options, Result};
use plan::Plan;
use spvopt_format::Op;
use spvopt_ir::{Body, Contents, Inst, Module, Query, Section, Value};

pub const PASSES: &[Entry] = &[
    Entry::configured(
        "specialize",
        "ID=VALUE,...",
        assign::bind_specialize,
        "Fix the given specialization constants, by id or name, and fold what follows from them.\n\
         The others stay specializable. An unknown constant, a value that does not fit its type, and a value that \
         would make the module invalid are errors.",
    )
    .with_role(Role::Specialization),
    Entry::configured(
        "set-spec-const-default-value",
        "ID:VALUE ...",
        assign::bind_defaults,
        "Give specialization constants other default values.\n\
         Pairs are separated by spaces. Ids that the module lacks are ignored. A value such as !0x3f800000 gives the \
         bits, of which the type takes the lowest. An array of data takes any number of hexadecimal digits, with its \
         first element lowest.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible("freeze-spec-const", freeze, "Fix every specialization constant at its default value.")
        .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "fold-spec-const-op-composite",
        fold,
        "Compute the specialization constant operations and composites whose operands are fixed.",
    ),
    Entry::plain("unify-const", unify, "Merge equal constants."),
];

fn freeze(module: &mut Module, _: &Options) -> Result {
    let mut plan = Plan::new(&module.globals);
    for value in module.globals.values_in(Section::Declarations) {
        plan.fix_at_default(&mut module.globals, value);
    }
    plan.apply(module)
}

fn fold(module: &mut Module, options: &Options) -> Result {
    let mut plan = Plan::new(&module.globals);
    plan.propagate(module, options);
    plan.apply(module)
}

/// Folds what no specialization can change, and merges equal constants. The pipelines start with this.
pub fn settle(module: &mut Module, options: &Options) {
    if module.globals.section(Section::Declarations).any(|inst| plan::is_derived(inst.op())) {
        // Where folding would expose an invalid size, it changes nothing and the module is optimized as it is.
        _ = fold(module, options);
    }
    unify(module, options);
}

/// Whether a specialization may change what can be done to a function. It may size any variable or cooperative type.
pub fn is_specializable(body: Body<'_>) -> bool {
    let is_open = |&arg: &Value| is_settable(body.op(arg)) || plan::is_derived(body.op(arg));
    let is_cooperative = |inst: Inst<'_>| inst.ty().is_some_and(|ty| body.contents(ty).contains(Contents::COOPERATIVE));
    body.variables().next().is_some()
        || body.all_insts().any(|inst| inst.args().iter().any(is_open) || is_cooperative(inst))
}

/// Whether an opcode declares a scalar or data that the application may set.
fn is_settable(op: Op) -> bool {
    matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantDataKHR)
}
