//! `-Oz`: the fewest bytes.
//!
//! Whether inlining a function pays depends on what folds afterwards, which no estimate foresees. So the module is
//! optimized under a few policies, and the smallest result is kept: the input itself, if none is smaller. Sizes leave
//! debug information out, so that it cannot change the choice.

use crate::Options;
use crate::calls::{Which, merge_identical_functions, remove_needless_parameters};
use crate::constants::settle;
use crate::loops::Unrolling;
use crate::module::{merge_types, remove_dead_functions, remove_dead_globals, remove_dead_members, strip_debug};
use crate::pipeline::{inline, optimize_functions, simplify_functions};
use spvopt_format::Op;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Module, Section};

const POLICIES: [Which; 4] =
    [Which::Small { slack: 0 }, Which::Small { slack: 6 }, Which::Small { slack: 24 }, Which::Permitted];

pub fn shrink(module: &mut Module, options: &Options) {
    let mut start = module.clone();
    settle(&mut start, options);
    start.resolve_aliases();
    remove_dead_functions(&mut start);
    let graph = CallGraph::new(&start);
    let has_shared_functions = (0..start.functions().len()).any(|index| graph.call_count(index) > 1);

    let mut smallest = size(module, |_| {});
    let mut consider = |mut candidate: Module| {
        finish(&mut candidate, options);
        let size = size(&candidate, |stripped| finish(stripped, options));
        if size < smallest {
            (smallest, *module) = (size, candidate);
        }
    };
    for which in POLICIES.into_iter().take(if has_shared_functions { POLICIES.len() } else { 1 }) {
        let candidate = optimize(start.clone(), options, which);
        // A policy that leaves no call is the same as the more eager ones.
        let has_calls = candidate.bodies().any(|body| body.all_insts().any(|inst| inst.op() == Op::FunctionCall));
        consider(candidate);
        if !has_calls {
            break;
        }
    }
    // Phis and extracts can outweigh the loads and stores that they replace.
    consider(start);
}

fn optimize(mut module: Module, options: &Options, which: Which) -> Module {
    inline(&mut module, options, which);
    simplify_functions(&mut module, options);
    optimize_functions(&mut module, options, Unrolling::NoLarger);
    if module.functions().len() > 1 {
        merge_identical_functions(&mut module);
        remove_dead_functions(&mut module);
        remove_needless_parameters(&mut module);
        // Calls have gone and functions have shrunk, so more may now be worth inlining.
        inline(&mut module, options, Which::Small { slack: 0 });
        simplify_functions(&mut module, options);
        optimize_functions(&mut module, options, Unrolling::NoLarger);
    }
    module
}

fn finish(module: &mut Module, options: &Options) {
    crate::constants::respell_negative_indices(module);
    remove_dead_globals(module, options);
    remove_dead_members(module);
    merge_types(module);
    remove_dead_globals(module, options);
    module.resolve_aliases();
    // spirv-val takes the id of a long vector's length for the length, so a smaller id can make it refuse a shuffle.
    if !module.globals.has_long_vectors() {
        module.renumber_on_write();
    }
}

/// The words of a module without its debug information, and without what `clear_up` then finds unused.
fn size(module: &Module, clear_up: impl FnOnce(&mut Module)) -> usize {
    let words = |module: &Module| module.write(u32::MAX).map_or(usize::MAX, |words| words.len());
    let globals = &module.globals;
    if !globals.has_debug_info() && !globals.has_names() && globals.section(Section::Sources).next().is_none() {
        return if module.is_changed() { words(module) } else { module.input_words() };
    }
    let mut stripped = module.clone();
    strip_debug(&mut stripped);
    clear_up(&mut stripped);
    words(&stripped)
}
