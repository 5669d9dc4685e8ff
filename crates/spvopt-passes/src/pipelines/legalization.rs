//! `--legalize-hlsl`: turning what HLSL front ends emit into what Vulkan accepts.
//!
//! Front ends copy resources and pointers to buffers as if they were data. The steps of `-O` remove most such copies;
//! what they leave is an obstacle, and the steps run again, with less restraint, while that helps.

use super::steps::*;
use crate::calls::wrap_kills;
use crate::legalize::{
    INDIRECTIONS, alias_buffer_copies, find_obstacles, flatten_arrays, hint_loops_around_offsets,
    inline_mistyped_calls, inline_obstacles, load_local_interpolants, localize_private_resources, number_resources,
    place_interlocks, point_at_interpolants, repair_pointer_types, trace_resources,
};
use crate::loops::{UNROLL_ROUNDS, Unrolling, unroll_loops};
use crate::module::mark_forward_references;
use crate::resources::split_whole_loads;
use crate::step::Step::{self, Each, Function, Routine, While};
use crate::step::{Halt, Pipeline, Runner};
use crate::values::remove_all_dead;
use spvopt_ir::{MAX_RESULTS, Module};

pub const LEGALIZATION: Pipeline = Pipeline {
    prepare: &[],
    finish: &[
        Step::Module("mark-forward-references", |module, _| mark_forward_references(module)),
        REPAIR_POINTER_TYPES,
        Function("load-local-interpolants", |editor, _| changes(editor, load_local_interpolants)),
        SETTLE_CONSTANTS,
        Step::Module("wrap-kills", |module, _| wrap_kills(module)),
        // A store to a copy of a buffer looks dead, so this comes before any simplification.
        ALIAS_BUFFER_COPIES,
        Step::Module("inline-mistyped-calls", |module, _| inline_mistyped_calls(module)),
        ALIAS_BUFFER_COPIES,
        Each(REMOVE_COPIES),
        Routine("remove-obstacles", remove_obstacles),
        While(&[HINT_LOOPS], &[unrolling(&[UNROLL_HINTED]), POLISH], UNROLL_ROUNDS),
        MAKE_TRANSLATABLE,
        Step::Module("place-interlocks", |module, _| place_interlocks(module)),
        // An array that cannot be flattened may yet be split by a later pass.
        Step::Module("flatten-resource-arrays", |module, options| _ = flatten_arrays(module, options)),
        Step::Module("remove-all-dead", remove_all_dead),
    ],
};

const REMOVE_COPIES: &[Step] = &[
    INLINE,
    PRIVATE_TO_LOCAL,
    Step::Module("localize-private-resources", |module, _| localize_private_resources(module)),
    INTO_VALUES,
    REPAIR_POINTER_TYPES,
    ALIAS_BUFFER_COPIES,
    PROPAGATE,
    RESHAPE,
    unrolling(&[UNROLL_HINTED]),
    POLISH,
    REMOVE_DEAD_FUNCTIONS,
    REPAIR_POINTER_TYPES,
    Function("split-whole-loads", |editor, _| changes(editor, split_whole_loads)),
    Function("point-at-interpolants", |editor, _| changes(editor, point_at_interpolants)),
];

const REPAIR_POINTER_TYPES: Step = Function("repair-pointer-types", |editor, _| changes(editor, repair_pointer_types));
const ALIAS_BUFFER_COPIES: Step = Function("alias-buffer-copies", |editor, _| changes(editor, alias_buffer_copies));
const HINT_LOOPS: Step = Function("hint-loops-around-offsets", |editor, _| hint_loops_around_offsets(editor));
const UNROLL_HINTED: Step =
    Function("unroll-loops", |editor, context| unroll_loops(editor, &context.options, Unrolling::Hinted));

fn remove_obstacles(runner: &mut Runner<'_>, module: &mut Module) -> Result<(), Halt> {
    // No budget may stand between a module and legality.
    let mut runner = runner.with_options(|options| options.unroll_limit = options.unroll_limit.max(MAX_RESULTS / 2));
    let (mut round, mut progress) = (0, None);
    let mut next_move = |module: &mut Module| {
        let obstacles = find_obstacles(module);
        let size: usize = module.bodies().map(|body| body.size()).sum();
        if obstacles.is_empty() || size > MAX_RESULTS || !INDIRECTIONS.allows_round(&mut round, &module.globals) {
            return false;
        }
        let has_stalled = progress.replace((obstacles.len(), size)) == Some((obstacles.len(), size));
        inline_obstacles(module, &obstacles, round > 1) || !has_stalled || number_all(module)
    };
    while runner.step("remove-obstacles", module, |module, _| next_move(module))? {
        runner.run(module, &[Function("trace-resources", |editor, _| trace_resources(editor)), Each(REMOVE_COPIES)])?;
    }
    Ok(())
}

/// `POLISH` does this only where variables are left, and not for a select or an aggregate alone.
fn number_all(module: &mut Module) -> bool {
    let mut has_changed = false;
    module.edit_each(|editor| has_changed |= number_resources(editor));
    has_changed
}
