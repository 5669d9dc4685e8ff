//! The pipelines. Each is a few stages, and a stage does all its work on one function before it goes to the next.

use crate::Options;
use crate::calls::{Inliner, Which, pass_by_value};
use crate::constants::{is_specializable, settle};
use crate::control::{Conversion, bypass_empty_blocks, convert_ifs, merge_blocks};
use crate::legalize::{has_resource_variables, inline_mistyped_calls, trace_resources};
use crate::loops::{MAX_UNROLL_ROUNDS, Unroller, Unrolling};
use crate::memory::{expand_copies, private_to_local, propagate_copies, split_and_promote};
use crate::module::{remove_dead_functions, remove_dead_globals};
use crate::table::{Entry, Pass, Role};
use crate::values::{
    Simplifier, Work, may_gain_from_optimism, propagate_constants, prune_constant_branches, remove_dead_code,
    remove_dead_components,
};
use spvopt_ir::{Editor, Module};

/// Simplifying can make indices constant, and so let more variables become values. This many rounds follow that.
const MAX_PROMOTION_ROUNDS: usize = 8;

pub const PASSES: &[Entry] = &[
    Entry::pipeline("O", &[PREPARE, OPTIMIZE, SWEEP_UP], "Optimize for performance."),
    Entry::pipeline(
        "Os",
        &[PREPARE, OPTIMIZE, SWEEP_UP, &[crate::module::DEAD_MEMBERS], SWEEP_UP],
        "Optimize as -O does, and also remove unused struct members.",
    ),
    Entry::plain(
        "Oz",
        crate::smallest::shrink,
        "Optimize for the fewest bytes.\n\
         It inlines and unrolls only where that shrinks the module, merges identical functions, removes unused struct \
         members as -Os does, and compacts ids.\n\
         Debug information aside, the output is never larger than the input.",
    ),
];

const SETTLE: Entry =
    Entry::plain("settle-constants", settle, "Fold what no specialization can change, and merge equal constants.");
const SIMPLIFY: Entry =
    Entry::plain("simplify-functions", simplify_functions, "Turn variables into values, simplify, and prune.");

pub(crate) const PREPARE: &[Entry] = &[
    SETTLE.with_role(Role::Preparation),
    Entry::plain(
        "inline",
        |module, options| inline(module, options, Which::Permitted),
        "Clean each shared function once, and inline every call.",
    )
    .with_role(Role::Preparation),
    SIMPLIFY.with_role(Role::Preparation),
];

pub(crate) const OPTIMIZE: &[Entry] = &[Entry::plain(
    "optimize-functions",
    |module, options| optimize_functions(module, options, Unrolling::HintedOrNoLarger),
    "Unroll loops, and turn branches into selects.",
)];

const ANTICIPATE: Entry =
    Entry::plain("anticipate-specialization", anticipate, "Optimize what need not wait for a specialization.")
        .with_role(Role::Preparation);
const OPTIMIZE_SPECIALIZED: Entry =
    Entry::plain(OPTIMIZE[0].name, optimize_specialized, "Optimize, and simplify what a specialization decides.");

pub(crate) const SWEEP_UP: &[Entry] =
    &[Entry::plain("remove-dead-globals", remove_dead_globals, "Remove unused declarations.")];

/// Adds passes to a list. A specialization at the list's end moves after the preparation that a pipeline starts with,
/// so that it gives the same words whether or not the module was prepared ahead of time.
pub fn append(passes: &mut Vec<Pass>, mut more: Vec<Pass>) {
    let preparation = preparation_length(&more);
    let specialization = passes.iter().rev().take_while(|pass| pass.role == Role::Specialization).count();
    if preparation > 0 && specialization > 0 {
        let specializing = passes.drain(passes.len() - specialization..);
        if awaits_specialization(&more) {
            let after = instances(SETTLE).chain(instances(OPTIMIZE_SPECIALIZED));
            more.splice(preparation..=preparation, instances(ANTICIPATE).chain(specializing).chain(after));
        } else {
            more.splice(preparation..preparation, specializing);
        }
    }
    passes.extend(more);
}

/// The passes that will run before a specialization to which these are [appended](append).
pub fn preparation(passes: &[Pass]) -> Vec<Pass> {
    let added = instances(ANTICIPATE).filter(|_| awaits_specialization(passes));
    passes[..preparation_length(passes)].iter().cloned().chain(added).collect()
}

fn preparation_length(passes: &[Pass]) -> usize {
    passes.iter().take_while(|pass| pass.role == Role::Preparation).count()
}

/// Whether passes start with a pipeline that has no specialization in it yet.
fn awaits_specialization(passes: &[Pass]) -> bool {
    passes.get(preparation_length(passes)).is_some_and(|pass| pass.name == OPTIMIZE_SPECIALIZED.name)
}

fn instances(stage: Entry) -> impl Iterator<Item = Pass> {
    stage.instantiate(None).into_iter().flatten()
}

pub(crate) fn inline(module: &mut Module, options: &Options, which: Which) {
    if module.functions().len() > 1 {
        // Simplifying a callee first would trust the storage classes of its parameters.
        inline_mistyped_calls(module);
        if which != Which::Permitted {
            remove_dead_functions(module);
            pass_by_value(module);
        }
        let simplifier = Simplifier::new(module, options);
        Inliner::new(module, which).run_cleaning(module, |editor| {
            into_values(editor, &simplifier);
            remove_dead_code(editor);
            merge_blocks(editor);
            editor.compact();
        });
    }
    // A variable that several functions used may now have one user.
    private_to_local(module);
}

pub(crate) fn simplify_functions(module: &mut Module, options: &Options) {
    let simplifier = Simplifier::new(module, options);
    module.edit_each(|editor| {
        into_values(editor, &simplifier);
        propagate_and_reshape(editor, &simplifier);
    });
}

pub(crate) fn optimize_functions(module: &mut Module, options: &Options, unrolling: Unrolling) {
    let simplifier = Simplifier::new(module, options);
    module.edit_each(|editor| {
        let unroller = Unroller::new(editor, options, unrolling);
        unroll_loops(editor, &simplifier, unroller);
        finish_function(editor, &simplifier);
    });
    remove_dead_functions(module);
}

/// Does once what each variant of a prepared module would otherwise do.
fn anticipate(module: &mut Module, options: &Options) {
    let simplifier = Simplifier::new(module, options);
    module.edit_each(|editor| {
        if is_specializable(editor.body()) {
            if convert_ifs(editor, Conversion::WholeBranches) {
                merge_blocks(editor);
                simplifier.run(editor, Work::all());
                reshape(editor);
            }
        } else {
            let unroller = Unroller::new(editor, options, Unrolling::HintedOrNoLarger);
            unroll_loops(editor, &simplifier, unroller);
            finish_function(editor, &simplifier);
            editor.mark_finished();
        }
        editor.shrink_to_fit();
    });
}

/// Optimizes functions that were simplified before their constants were known. Much of their code is often dead, and
/// most trip counts need no folding, so the first sweep waits for the first unrolling.
fn optimize_specialized(module: &mut Module, options: &Options) {
    let simplifier = Simplifier::new(module, options);
    module.edit_each(|editor| {
        if editor.is_finished() {
            return;
        }
        prune_constant_branches(editor);
        join_blocks(editor);
        let mut unroller = Unroller::new(editor, options, Unrolling::HintedOrNoLarger);
        if unroller.unroll(editor) {
            join_blocks(editor);
        }
        simplify_and_promote(editor, &simplifier);
        propagate_and_reshape(editor, &simplifier);
        unroll_loops(editor, &simplifier, unroller);
        finish_function(editor, &simplifier);
    });
    remove_dead_functions(module);
}

fn propagate_and_reshape(editor: &mut Editor<'_>, simplifier: &Simplifier) {
    // A sweep is cheaper and finds most constants, so propagation only gets what it leaves.
    if may_gain_from_optimism(editor.body()) && propagate_constants(editor, &simplifier.floats) {
        simplify_and_promote(editor, simplifier);
    }
    reshape(editor);
}

fn unroll_loops(editor: &mut Editor<'_>, simplifier: &Simplifier, mut unroller: Unroller) {
    for _ in 0..MAX_UNROLL_ROUNDS {
        if !unroller.unroll(editor) {
            break;
        }
        // Each iteration leaves a chain of blocks, which every later walk and analysis would pay for.
        join_blocks(editor);
        simplify_and_promote(editor, simplifier);
        reshape(editor);
    }
}

fn finish_function(editor: &mut Editor<'_>, simplifier: &Simplifier) {
    // These wait for unrolling, which turns many indices into constants and removes many branches.
    if has_resource_variables(editor) && trace_resources(editor) {
        into_values(editor, simplifier);
        reshape(editor);
    }

    let before = editor.revision();
    propagate_copies(editor);
    convert_ifs(editor, Conversion::WholeBranches);
    remove_dead_components(editor);
    if editor.revision() != before {
        merge_blocks(editor);
        simplifier.run(editor, Work::all());
        reshape(editor);
    }
    // Last, since it drops selections that dead code removal and conversion work on.
    bypass_empty_blocks(editor);
    merge_blocks(editor);
}

/// Turns variables into values and simplifies, until no more variables go.
pub(crate) fn into_values(editor: &mut Editor<'_>, simplifier: &Simplifier) {
    expand_copies(editor);
    if !promote_more(editor, simplifier) {
        simplifier.run(editor, Work::all());
    }
}

/// The other way round, for code whose indices have yet to fold.
fn simplify_and_promote(editor: &mut Editor<'_>, simplifier: &Simplifier) {
    let may_find_more = simplifier.sweep(editor, Work::all());
    if !promote_more(editor, simplifier) && may_find_more {
        simplifier.run(editor, Work::all());
    }
}

/// Returns whether any variable went, in which case the function has also been simplified.
fn promote_more(editor: &mut Editor<'_>, simplifier: &Simplifier) -> bool {
    let mut rounds = 0;
    while rounds < MAX_PROMOTION_ROUNDS && split_and_promote(editor) {
        simplifier.run(editor, Work::all());
        editor.compact();
        rounds += 1;
    }
    rounds > 0
}

/// Removes dead code, and the constructs and blocks that have no more use.
fn reshape(editor: &mut Editor<'_>) {
    // Each step leaves work for the next: wrappers with fewer breaks, then chains of blocks, then removed records.
    remove_dead_code(editor);
    editor.dissolve_wrappers();
    join_blocks(editor);
}

fn join_blocks(editor: &mut Editor<'_>) {
    merge_blocks(editor);
    editor.compact();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A stage, one that must run after it, and why. It binds every pipeline that has the first of the two.
    const ORDER: &[(&str, &str, &str)] = &[
        ("settle-constants", "inline", "cleaning a callee compares constants by their handles"),
        ("inline", "simplify-functions", "a variable that is passed to a call cannot become a value"),
        ("simplify-functions", "optimize-functions", "a trip count needs its counter to be a phi"),
        ("optimize-functions", "remove-dead-globals", "folding leaves constants and variables unused"),
        ("eliminate-dead-members", "remove-dead-globals", "a removed member leaves its type unused"),
    ];

    fn stages(flag: &str) -> Vec<Pass> {
        crate::table::find(flag).unwrap().instantiate(None).unwrap()
    }

    #[test]
    fn stages_keep_their_order() {
        let pipelines = ["O", "Os"].map(stages);
        for &(earlier, later, reason) in ORDER {
            let mut is_used = false;
            for pipeline in &pipelines {
                let last = |name| pipeline.iter().rposition(|stage| stage.name == name);
                is_used |= last(earlier).is_some();
                assert!(
                    last(earlier).is_none() || last(earlier) < last(later),
                    "{later} must follow {earlier}: {reason}"
                );
            }
            assert!(is_used, "no pipeline has {earlier}");
        }
    }

    /// A prepared module has run the leading stages once for all specializations, and must not skip a later one.
    #[test]
    fn preparation_comes_first() {
        for flag in ["O", "Os"] {
            let roles: Vec<Role> = stages(flag).iter().map(|stage| stage.role).collect();
            assert!(roles.is_sorted_by_key(|&role| role != Role::Preparation), "-{flag} has the roles {roles:?}");
        }
    }

    #[test]
    fn specialization_moves_after_preparation() {
        let mut passes = crate::table::find("specialize").unwrap().instantiate(Some("0=1")).unwrap();
        append(&mut passes, stages("O"));
        let names: Vec<&str> = passes[PREPARE.len()..].iter().map(|pass| pass.name).collect();
        assert_eq!(names, [ANTICIPATE.name, "specialize", SETTLE.name, "optimize-functions", "remove-dead-globals"]);
        assert_eq!(preparation(&stages("O")).len(), PREPARE.len() + 1);
    }

    #[test]
    fn a_second_specialization_joins_the_first() {
        let specialize = |argument| crate::table::find("specialize").unwrap().instantiate(Some(argument)).unwrap();
        let (mut once, mut twice) = (specialize("0=1"), specialize("1=1"));
        append(&mut once, stages("O"));
        let prepared = preparation(&once).len();
        append(&mut twice, once);
        let names: Vec<&str> = twice[prepared..].iter().map(|pass| pass.name).collect();
        assert_eq!(names, ["specialize", "specialize", SETTLE.name, "optimize-functions", "remove-dead-globals"]);
    }
}
