//! The steps that the pipelines share: first the groups, and then the single steps with their names.

use crate::Options;
use crate::calls::{Cleaning, Inliner, Which, pass_by_value};
use crate::constants::settle;
use crate::control::{
    Conversion, bypass_empty_blocks, convert_ifs, hoist_common_code, join_conditions, merge_blocks, merge_equal_exits,
    sink_common_tails, thread_selections,
};
use crate::debug::drop_repeated_names;
use crate::legalize::{
    has_resource_variables, inline_mistyped_calls, mark_escaping_descriptors, number_resources, trace_resources,
};
use crate::loops::{UNROLL_ROUNDS, Unrolling, remove_watchdogs, unroll_loops};
use crate::memory::{
    expand_copies, narrow_sparse_loads, private_to_local, propagate_copies, read_tables_in_place,
    remove_overwritten_stores, remove_unread_stores, split_and_promote,
};
use crate::module::{Gaps, remove_dead_functions, remove_dead_globals, remove_dead_members};
use crate::portability::make_translatable;
use crate::step::Context;
use crate::step::Step::{self, After, Each, Function, While};
use crate::values::{
    Work, may_gain_from_optimism, propagate_constants, prune_constant_branches, remove_dead_code,
    remove_dead_components, simplify, split_values,
};
use spvopt_ir::{Cap, Editor, Module};

/// Each round follows one more level of arrays that are indexed by what another array holds, or of nested aggregates.
const PROMOTION_ROUNDS: Cap = Cap::new(8, "rounds of turning variables into values");

/// Turns variables into values, and simplifies.
pub const INTO_VALUES: Step = Each(&[EXPAND_COPIES, PROMOTE, SIMPLIFY_AND_PROMOTE]);

/// Simplifying can make indices constant, and so let more variables become values.
pub const SIMPLIFY_AND_PROMOTE: Step =
    Each(&[SIMPLIFY, While(&[PROMOTE, SPLIT_VALUES], &[SIMPLIFY], PROMOTION_ROUNDS)]);

/// A sweep is cheaper and finds most constants, so propagation only gets what it leaves.
pub const PROPAGATE: Step = After(&[PROPAGATE_CONSTANTS], &[SIMPLIFY_AND_PROMOTE]);

/// Each leaves work for the next: wrappers with fewer breaks, and then chains of blocks.
pub const RESHAPE: Step = Each(&[REMOVE_DEAD_CODE, DISSOLVE_WRAPPERS, MERGE_BLOCKS]);

/// Each iteration leaves a chain of blocks, which is merged first, or every later walk would pay for it.
pub const fn unrolling(unroll: &'static [Step]) -> Step {
    While(unroll, &[MERGE_BLOCKS, SIMPLIFY_AND_PROMOTE, RESHAPE], UNROLL_ROUNDS)
}

/// What waits for unrolling, which turns many indices into constants and removes many branches.
pub const POLISH: Step = Each(&[
    After(&[TRACE_RESOURCES], &[INTO_VALUES, RESHAPE]),
    After(&[TRIM_ACCESSES, REMOVE_BRANCHES, REMOVE_DEAD_COMPONENTS], &[MERGE_BLOCKS, SIMPLIFY, RESHAPE]),
    After(&[NUMBER_RESOURCES], &[INTO_VALUES, RESHAPE]),
    BYPASS_EMPTY_BLOCKS,
    MERGE_BLOCKS,
]);

const TRIM_ACCESSES: Step =
    Each(&[PROPAGATE_ARRAY_COPIES, READ_TABLES_IN_PLACE, NARROW_LOADS, HOIST_COMMON_CODE, REMOVE_OVERWRITTEN_STORES]);

/// Arms that have lost what they share may become selects. The selections that are left are then neighbours.
const REMOVE_BRANCHES: Step =
    Each(&[SINK_COMMON_TAILS, CONVERT_IFS, MERGE_BLOCKS, MERGE_EQUAL_EXITS, THREAD_SELECTIONS, JOIN_CONDITIONS]);

/// A loop without its watchdog may be unrolled, here or by the driver.
pub const UNGUARD_LOOPS: Step = After(&[REMOVE_WATCHDOGS], &[PRUNE_BRANCHES, RESHAPE]);

pub const SETTLE_CONSTANTS: Step = Step::Module("settle-constants", settle);
pub const INLINE: Step = Step::Module("inline", |module, options| inline(module, options, Which::Permitted));
pub const PRIVATE_TO_LOCAL: Step = Step::Module("private-to-local", |module, _| private_to_local(module));
pub const REMOVE_DEAD_FUNCTIONS: Step =
    Step::Module("remove-dead-functions", |module, _| remove_dead_functions(module));
pub const REMOVE_UNREAD_STORES: Step = Step::Module("remove-unread-stores", |module, _| {
    remove_unread_stores(module, |editor| {
        remove_dead_code(editor);
        merge_blocks(editor);
    })
});
pub const REMOVE_DEAD_MEMBERS: Step =
    Step::Module("remove-dead-members", |module, _| remove_dead_members(module, Gaps::Avoided));
pub const REMOVE_DEAD_GLOBALS: Step = Step::Module("remove-dead-globals", remove_dead_globals);

const EXPAND_COPIES: Step = Function("expand-copies", |editor, _| changes(editor, expand_copies));
const PROMOTE: Step = Function("promote-variables", |editor, _| {
    let has_copies = has_resource_variables(editor);
    let has_changed = split_and_promote(editor);
    if has_copies {
        mark_escaping_descriptors(editor);
    }
    has_changed
});
const SPLIT_VALUES: Step = Function("split-values", |editor, _| split_values(editor));
pub const SIMPLIFY: Step = Function("simplify", |editor, context| {
    let has_changed = changes(editor, |editor| simplify(editor, &context.floats, Work::all()));
    editor.compact();
    has_changed
});
pub const PRUNE_BRANCHES: Step = Function("prune-branches", |editor, _| changes(editor, prune_constant_branches));
const PROPAGATE_CONSTANTS: Step = Function("propagate-constants", |editor, context| {
    may_gain_from_optimism(editor.body()) && propagate_constants(editor, &context.floats)
});
const REMOVE_DEAD_CODE: Step = Function("remove-dead-code", |editor, _| changes(editor, remove_dead_code));
const DISSOLVE_WRAPPERS: Step = Function("dissolve-wrappers", |editor, _| changes(editor, Editor::dissolve_wrappers));
pub const MERGE_BLOCKS: Step = Function("merge-blocks", |editor, _| {
    let has_changed = changes(editor, merge_blocks);
    editor.compact();
    has_changed
});
pub const UNROLL: Step =
    Function("unroll-loops", |editor, context| unroll_loops(editor, &context.options, Unrolling::HintedOrNoLarger));
const TRACE_RESOURCES: Step =
    Function("trace-resources", |editor, _| has_resource_variables(editor) && trace_resources(editor));
const NUMBER_RESOURCES: Step =
    Function("number-resources", |editor, _| has_resource_variables(editor) && number_resources(editor));
const PROPAGATE_ARRAY_COPIES: Step = Function("propagate-array-copies", |editor, _| changes(editor, propagate_copies));
const REMOVE_WATCHDOGS: Step = Function("remove-watchdogs", |editor, _| remove_watchdogs(editor));
const READ_TABLES_IN_PLACE: Step = Function("read-tables-in-place", |editor, _| read_tables_in_place(editor));
const NARROW_LOADS: Step = Function("narrow-loads", |editor, _| narrow_sparse_loads(editor));
const HOIST_COMMON_CODE: Step = Function("hoist-common-code", |editor, _| hoist_common_code(editor));
const SINK_COMMON_TAILS: Step = Function("sink-common-tails", |editor, _| sink_common_tails(editor));
const REMOVE_OVERWRITTEN_STORES: Step =
    Function("remove-overwritten-stores", |editor, _| remove_overwritten_stores(editor));
const MERGE_EQUAL_EXITS: Step = Function("merge-equal-exits", |editor, _| merge_equal_exits(editor));
const THREAD_SELECTIONS: Step = Function("thread-selections", |editor, _| thread_selections(editor));
const JOIN_CONDITIONS: Step = Function("join-conditions", |editor, _| join_conditions(editor));
pub const CONVERT_IFS: Step = Function("convert-ifs", |editor, _| convert_ifs(editor, Conversion::WholeBranches));
const REMOVE_DEAD_COMPONENTS: Step = Function("remove-dead-components", |editor, _| remove_dead_components(editor));
const BYPASS_EMPTY_BLOCKS: Step = Function("bypass-empty-blocks", |editor, _| changes(editor, bypass_empty_blocks));
pub const MAKE_TRANSLATABLE: Step = Function("make-translatable", |editor, _| changes(editor, make_translatable));
pub const DROP_REPEATED_NAMES: Step = Function("drop-repeated-names", |editor, _| changes(editor, drop_repeated_names));

pub fn changes<'a>(editor: &mut Editor<'a>, edit: impl FnOnce(&mut Editor<'a>)) -> bool {
    let before = editor.revision();
    edit(editor);
    editor.revision() != before
}

/// Inlines, and cleans each shared function once before it is copied.
pub fn inline(module: &mut Module, options: &Options, which: Which) {
    let steps_for = |cleaning| match cleaning {
        Cleaning::OnlyVariables => &[EXPAND_COPIES, PROMOTE][..],
        Cleaning::Thorough => &[INTO_VALUES, REMOVE_DEAD_CODE, MERGE_BLOCKS],
    };
    if module.functions().len() > 1 {
        // Simplifying a callee first would trust the storage classes of its parameters.
        inline_mistyped_calls(module);
        if which != Which::Permitted {
            remove_dead_functions(module);
            pass_by_value(module);
        }
        let context = Context::new(module, options);
        Inliner::new(module, which)
            .run_cleaning(module, |editor, cleaning| _ = context.run(editor, steps_for(cleaning)));
    }
}
