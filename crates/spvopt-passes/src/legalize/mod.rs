//! Passes that repair what HLSL front ends emit. `pipelines/legalization.rs` puts them in order.

mod arguments;
mod buffers;
mod choices;
mod escapes;
mod flatten_arrays;
mod inlining;
mod interlocks;
mod interpolants;
mod invalid_opcodes;
mod numbers;
mod obstacles;
mod offsets;
mod origins;
mod pointer_types;
mod private_copies;
mod texels;
mod webs;

use crate::pass::{Entry, Role};
pub use buffers::alias_buffer_copies;
pub use escapes::mark_escaping_descriptors;
pub use flatten_arrays::flatten_arrays;
pub use inlining::{inline_mistyped_calls, inline_obstacles};
pub use interlocks::place_interlocks;
pub use interpolants::{load_local_interpolants, point_at_interpolants};
pub use numbers::number_resources;
pub use obstacles::{explain_illegality, find as find_obstacles};
pub use offsets::hint_loops_around_offsets;
pub use pointer_types::repair_pointer_types;
pub use private_copies::localize_private_resources;
use spvopt_format::Op;
use spvopt_ir::{Cap, Contents, Editor, Query, Value};

/// Each round removes at least one, such as a pointer to a variable that holds a pointer. Shaders have two or three.
pub const INDIRECTIONS: Cap = Cap::new(32, "levels of indirection to a resource");

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "fix-storage-class",
        |module, _| module.edit_each(pointer_types::repair_pointer_types),
        "Give each derived pointer the storage class and the type that its base calls for.",
    ),
    Entry::plain(
        "fix-func-call-param",
        |module, _| module.edit_each(arguments::pass_parts_through_variables),
        "Pass a variable, copied in and out, where a call passes a pointer to a part of one.",
    ),
    Entry::plain(
        "interpolate-fixup",
        |module, _| module.edit_each(interpolants::point_at_interpolants),
        "Give InterpolateAt instructions the input's pointer where they have its value.",
    ),
    Entry::fallible(
        "legalize-multidim-array",
        flatten_arrays::flatten_arrays,
        "Turn arrays of arrays of resources into arrays of one dimension.",
    ),
    Entry::plain(
        "replace-invalid-opcode",
        |module, _| invalid_opcodes::replace_invalid_opcodes(module),
        "Replace derivatives and implicit-LOD samples with the constant 0xDEADBEEF in a stage that has none.\n\
         All entry points must be of one stage. Such a module is invalid, so add --skip-validation.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "invocation-interlock-placement",
        |module, _| interlocks::place_interlocks(module),
        "Give each fragment shader one critical section, outside all branches and loops, that covers those it had.",
    ),
];

/// Whether a local or `Private` variable of this type is a copy of a resource, or of a whole buffer.
fn is_copy_of_resource(code: &impl Query, ty: Value) -> bool {
    (code.is_resource(ty) || code.contents(ty).contains(Contents::RUNTIME_ARRAY))
        && !matches!(code.op(code.innermost(ty)), Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT)
}

/// Whether a function has a variable that [`trace_resources`] may remove.
pub fn has_resource_variables(editor: &Editor<'_>) -> bool {
    editor.variables().filter_map(|variable| editor.pointee(variable)).any(|ty| is_copy_of_resource(editor, ty))
}

/// Removes the copies of resources that plain promotion cannot. Returns whether anything changed.
pub fn trace_resources(editor: &mut Editor<'_>) -> bool {
    let before = editor.revision();
    choices::resolve_choices(editor);
    origins::join_element_loads(editor);
    editor.revision() != before
}
