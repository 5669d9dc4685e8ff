//! Passes over descriptors, bindings and the interface between stages.

pub mod accesses;
mod bindings;
pub mod cases;
mod combine_samplers;
mod gradients;
mod interface;
mod next_stage;
mod packing;
mod robust_access;
mod split_descriptors;
mod split_interface;
mod split_samplers;
mod switch_on_index;
pub mod variables;
mod volatile;
mod whole_loads;

use crate::pass::{self, Entry, Role};
use crate::{PassError, Result};
pub use next_stage::{Consumer, next_stage};
use split_descriptors::{Aggregates, split_descriptors};
use spvopt_format::{ExecutionModel, StorageClass};
use std::sync::Arc;
pub use whole_loads::split_whole_loads;

pub const PASSES: &[Entry] = &[
    Entry::fallible(
        "descriptor-scalar-replacement",
        |module, options| split_descriptors(module, options, Aggregates::Both),
        "Give each used part of an array or a struct of descriptors its own variable.\n\
         The parts take consecutive bindings from that of the whole. Every index must be a constant.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "descriptor-array-scalar-replacement",
        |module, options| split_descriptors(module, options, Aggregates::Arrays),
        "Like --descriptor-scalar-replacement, for arrays only.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "descriptor-composite-scalar-replacement",
        |module, options| split_descriptors(module, options, Aggregates::Structs),
        "Like --descriptor-scalar-replacement, for structs only.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "replace-desc-array-access-using-var-index",
        |module, _| {
            switch_on_index::switch_on_indices(module, switch_on_index::Indices(&|_, _, is_outermost| is_outermost))
        },
        "Replace each run-time index into an array of descriptors with a switch over its elements.\n\
         An index out of range reads zero and writes nothing. Under a NonUniform index, a sample gets explicit \
         gradients, and a projective one or a query of the level of detail stays.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::configured(
        "convert-to-sampled-image",
        "'SET:BINDING ...'",
        |argument| {
            let slots: rustc_hash::FxHashSet<_> =
                argument.split_whitespace().map(number_pair).collect::<Result<_>>()?;
            if slots.is_empty() {
                return Err(PassError("needs at least one SET:BINDING".into()));
            }
            Ok(Arc::new(move |module, options| combine_samplers::combine_samplers(module, options, &slots)))
        },
        "Turn the image at each of these bindings, with any sampler there, into a combined image sampler.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "split-combined-image-sampler",
        split_samplers::split_samplers,
        "Split each combined image sampler, variable or parameter, into an image and a sampler at the same binding.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "resolve-binding-conflicts",
        |module, _| bindings::resolve_conflicts(module),
        "Raise bindings until no entry point uses two variables with the same one.\n\
         A sampler gives way to an image, and the bindings above move up as far as they must.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::configured(
        "switch-descriptorset",
        "FROM:TO",
        |argument| {
            let (from, to) = number_pair(argument)?;
            Ok(Arc::new(move |module, _| {
                bindings::switch_set(&mut module.globals, from, to);
                Ok(())
            }))
        },
        "Move the variables of one descriptor set to another.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::configured(
        "struct-packing",
        "NAME:RULE",
        |argument| {
            let malformed = || PassError(format!("needs NAME:RULE, but was given '{argument}'"));
            let (name, rule) = argument.rsplit_once(':').ok_or_else(malformed)?;
            let (name, rule) = (name.to_owned(), packing::Rule::named(rule)?);
            Ok(Arc::new(move |module, _| packing::pack_struct(&mut module.globals, &name, rule)))
        },
        "Give the members of a struct the lowest offsets that a layout rule allows.\n\
         RULE is std140, std430 or scalar, each also with the suffix EnhancedLayout, or hlslCbuffer or\n\
         hlslCbufferPackOffset. Strides and nested structs stay as they are.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "graphics-robust-access",
        |module, _| robust_access::clamp_indices(module),
        "Clamp every index of an access chain to the bounds of what it indexes.\n\
         It needs a shader with Logical addressing, and no variable pointers or runtime arrays of descriptors.\n\
         An index into a descriptor heap has no bound, and stays.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "remove-unused-interface-variables",
        interface::remove_unused_interface,
        "Take the variables that an entry point's code does not use off its list.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::fallible(
        "spread-volatile-semantics",
        |module, _| volatile::spread_volatile(module),
        "Make the built-ins that can change during an invocation volatile.\n\
         These are the subgroup built-ins in ray tracing, RayTmaxKHR in intersection, and HelperInvocation from 1.6.",
    ),
    Entry::plain(
        "eliminate-dead-input-components",
        |module, options| {
            if variables::only_model(&module.globals) == Some(ExecutionModel::Vertex) {
                interface::trim_components(module, options, StorageClass::Input);
            }
        },
        "Cut the unused elements off the ends of a vertex shader's input arrays.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "eliminate-dead-input-components-unsafe",
        |module, options| interface::trim_components(module, options, StorageClass::Input),
        "Cut the unused elements and members off the ends of the inputs of any stage.\n\
         The stage before must then be cut to match, with --next-stage and --eliminate-dead-output-components.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "eliminate-dead-output-components",
        |module, options| interface::trim_components(module, options, StorageClass::Output),
        "Cut the unused elements and members off the ends of the outputs.\n\
         The next stage must be cut to match, with --eliminate-dead-input-components-unsafe.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "eliminate-dead-outputs",
        interface::remove_unused_outputs,
        "Remove the outputs that nothing writes, and then the unused globals.\n\
         The next stage must not declare them.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "interface-variable-scalar-replacement",
        split_interface::split_interface,
        "Split each input and output array or matrix into a variable for each element, at the same locations.\n\
         One that has a run-time index stays whole.",
    )
    .with_role(Role::ChangesMeaning),
];

fn number_pair(text: &str) -> Result<(u32, u32)> {
    let malformed = || PassError(format!("needs two numbers around a colon, but was given '{text}'"));
    let (first, second) = text.split_once(':').ok_or_else(malformed)?;
    Ok((pass::number(first)?, pass::number(second)?))
}
