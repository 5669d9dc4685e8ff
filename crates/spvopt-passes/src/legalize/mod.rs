//! Turning what HLSL front ends emit into what Vulkan accepts.
//!
//! Front ends copy resources and pointers to buffers as if they were data. The stages of `-O` remove most such copies;
//! what they leave is an [obstacle](obstacles), and the stages run again, with less restraint, while that helps.

mod arguments;
mod buffers;
mod choices;
mod flatten_arrays;
mod inlining;
mod interlocks;
mod interpolants;
mod invalid_opcodes;
mod obstacles;
mod pointer_types;
mod private_copies;

use crate::Options;
use crate::calls::Which;
use crate::loops::Unrolling;
use crate::pipeline::{inline, optimize_functions, simplify_functions};
use crate::resources::split_whole_loads;
use crate::table::{Entry, Role};
pub use inlining::inline_mistyped_calls;
use inlining::inline_obstacles;
pub use obstacles::explain_illegality;
use spvopt_format::Op;

use spvopt_ir::{Contents, Editor, MAX_RESULTS, Module, Query, Value};

/// Each round removes at least one level of indirection, such as a pointer to a variable that holds a pointer.
const MAX_ROUNDS: usize = 32;

pub const PASSES: &[Entry] = &[
    Entry::pipeline(
        "legalize-hlsl",
        &[&[Entry::plain("legalize", legalize, "Remove copies of resources.").with_role(Role::Legalization)]],
        "Make the output of an HLSL front end valid for Vulkan.\n\
         The input is validated as with --before-hlsl-legalization. If a resource is still chosen at run time after\n\
         the last pass, the error names it.",
    ),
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

fn legalize(module: &mut Module, options: &Options) {
    module.edit_each(|editor| {
        pointer_types::repair_pointer_types(editor);
        interpolants::load_local_interpolants(editor);
    });
    crate::constants::settle(module, options);
    module.resolve_aliases();
    crate::calls::wrap_kills(module);
    // A store to a copy of a buffer looks dead, so this comes before any simplification.
    module.edit_each(buffers::alias_buffer_copies);
    inline_mistyped_calls(module);
    module.edit_each(buffers::alias_buffer_copies);
    optimize(module, options);

    let unlimited = Options { unroll_limit: options.unroll_limit.max(MAX_RESULTS / 2), ..options.clone() };
    let mut progress = None;
    for round in 0..MAX_ROUNDS {
        let obstacles = obstacles::find(module);
        if obstacles.is_empty() {
            break;
        }
        let size: usize = module.bodies().map(|body| body.size()).sum();
        let has_stalled = progress.replace((obstacles.len(), size)) == Some((obstacles.len(), size));
        if size > MAX_RESULTS || !inline_obstacles(module, &obstacles, round > 0) && has_stalled {
            break;
        }
        module.edit_each(|editor| _ = trace_resources(editor));
        optimize(module, &unlimited);
    }

    interlocks::place_interlocks(module);
    // An array that cannot be flattened may yet be split by a later pass.
    _ = flatten_arrays::flatten_arrays(module, options);
    crate::values::remove_all_dead(module, options);
}

fn optimize(module: &mut Module, options: &Options) {
    inline(module, options, Which::Permitted);
    private_copies::localize_private_resources(module);
    simplify_functions(module, options);
    optimize_functions(module, options, Unrolling::Hinted);
    module.edit_each(|editor| {
        pointer_types::repair_pointer_types(editor);
        split_whole_loads(editor);
        interpolants::point_at_interpolants(editor);
    });
}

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
    editor.revision() != before
}
