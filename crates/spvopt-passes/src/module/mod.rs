//! Passes over the module as a whole.

mod amd;
mod capabilities;
mod dead_globals;
mod dead_members;
mod duplicates;
mod ids;
mod interfaces;
mod memory_model;
mod narrow_types;
mod settings;
mod strip;
mod untyped;

use crate::pass::{Entry, Role};
pub use dead_globals::{
    acts_unread, forget_removed, remove_dead_functions, remove_dead_globals, remove_dead_types,
    remove_orphaned_descriptions,
};
pub use dead_members::{Gaps, remove_dead_members};
pub use duplicates::merge_types;
pub use interfaces::{unlist_unused, used_variables};
pub use settings::mark_forward_references;
pub use strip::strip_debug;

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "eliminate-dead-functions",
        |module, _| remove_dead_functions(module),
        "Remove the functions that no entry point or export reaches.",
    ),
    Entry::plain(
        "eliminate-dead-variables",
        dead_globals::remove_dead_variables,
        "Remove the global variables that nothing refers to.",
    ),
    Entry::plain(
        "eliminate-dead-const",
        dead_globals::remove_dead_constants,
        "Remove the constants that nothing refers to.",
    ),
Entry::plain(
    "eliminate-dead-members",
    |module, _| remove_dead_members(module, Gaps::Allowed),
    "Remove the struct members that nothing reads, keeping the others' offsets.\n\
     Storage buffers and the interfaces between stages stay whole. GLSL and WGSL may have no way to spell the gaps \
     that this leaves in a uniform block; -Os leaves none.",
),
    Entry::plain(
        "strip-debug",
        |module, _| strip::strip_debug(module),
        "Remove names, sources, lines and the debug-information sets.",
    ),
    Entry::plain(
        "strip-debug-keep-interface",
        |module, _| strip::strip_debug_but_interface(module),
        "Do as --strip-debug does, but keep the names that reflection needs.\n\
         Those are of resources, inputs, outputs and specialization constants, and of their types and members.",
    ),
    Entry::plain(
        "strip-nonsemantic",
        |module, _| strip::strip_non_semantic(module),
        "Remove non-semantic instructions and reflection decorations.",
    ),
    Entry::plain("strip-reflect", |module, _| strip::strip_non_semantic(module), "The same as --strip-nonsemantic."),
    Entry::plain("compact-ids", |module, _| module.renumber_on_write(), "Number the results from 1, without gaps."),
    Entry::plain(
        "canonicalize-ids",
        |module, _| ids::canonicalize_ids(module),
        "Derive ids from names and contents, so that similar modules compress well together.\n\
         Run it after the other passes, but before --strip-debug.",
    ),
    Entry::plain(
        "flatten-decorations",
        |module, _| module.flatten_decoration_groups(),
        "Replace decoration groups with a decoration on each target.",
    ),
    Entry::plain(
        "remove-duplicates",
        |module, _| duplicates::remove_duplicates(module),
        "Merge repeated capabilities, extensions, imports, types and decorations.",
    ),
    Entry::plain(
        "trim-capabilities",
        |module, _| capabilities::trim_capabilities(module),
        "Remove capabilities that nothing needs, and the extensions that only enabled them.\n\
         A capability whose every use cannot be recognized stays.",
    ),
    Entry::fallible(
        "upgrade-memory-model",
        |module, _| memory_model::upgrade_memory_model(module),
        "Move from the GLSL450 memory model to Vulkan's.\n\
         A module older than SPIR-V 1.3 is raised to that version.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "amd-ext-to-khr",
        |module, _| amd::replace_amd_extensions(module),
        "Replace AMD's ballot, GCN and trinary min and max extensions with Khronos instructions.\n\
         Subgroup operations raise the module to SPIR-V 1.3. The ballot extension stays if OpGroupIAdd or its like needs it.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "convert-to-untyped",
        |module, _| untyped::convert_to_untyped(module),
        "Use untyped pointers for buffers, push constants and Workgroup blocks.\n\
         A storage class stays typed if some instruction needs one of its pointers typed.",
    ),
    Entry::configured(
        "modify-maximal-reconvergence",
        "add|remove",
        settings::bind_maximal_reconvergence,
        "Add or remove the MaximallyReconvergesKHR mode on every entry point.\n\
         A kernel, or one that traces rays or reorders invocations, cannot have it, and is left as it is.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "fix-opextinst-opcodes",
        |module, _| settings::fix_extended_opcodes(module),
        "Use OpExtInstWithForwardRefsKHR exactly where a non-semantic instruction refers to a later one.\n\
         An input that lacks it is invalid, and needs --skip-validation.",
    ),
];
