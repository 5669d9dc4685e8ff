//! `-Oz`: the fewest bytes.
//!
//! Whether inlining a function pays depends on what folds afterwards, which no estimate foresees. So the module is
//! optimized under a few policies, and the smallest result is kept: the input itself, if none is smaller. Sizes leave
//! debug information out, so that it cannot change the choice.

use super::steps::*;
use crate::Options;
use crate::calls::{Which, merge_identical_functions, remove_needless_parameters};
use crate::constants::respell_negative_indices;
use crate::loops::{Unrolling, unroll_loops};
use crate::module::{Gaps, merge_types, remove_dead_globals, remove_dead_members, strip_debug};
use crate::step::{Halt, Runner, Step};
use spvopt_format::Op;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Module, Section};

/// From calls that pay for their copies as they stand, to all calls.
const POLICIES: [Which; 4] =
    [Which::Small { slack: 0 }, Which::Small { slack: 6 }, Which::Small { slack: 24 }, Which::Permitted];

const AFTER_INLINING: &[Step] = &[
    PRIVATE_TO_LOCAL,
    INTO_VALUES,
    PROPAGATE,
    RESHAPE,
    UNGUARD_LOOPS,
    unrolling(&[UNROLL_SMALL]),
    POLISH,
    REMOVE_DEAD_FUNCTIONS,
    REMOVE_UNREAD_STORES,
];

/// Once calls have gone and functions have shrunk, more may be worth inlining.
const SECOND_ROUND: &[Step] = &[
    Step::Module("merge-functions", |module, _| merge_identical_functions(module)),
    REMOVE_DEAD_FUNCTIONS,
    Step::Module("remove-parameters", |module, _| _ = remove_needless_parameters(module)),
    Step::Module("inline", |module, options| inline(module, options, POLICIES[0])),
    Step::Each(AFTER_INLINING),
];

const UNROLL_SMALL: Step =
    Step::Function("unroll-loops", |editor, context| unroll_loops(editor, &context.options, Unrolling::NoLarger));

pub fn shrink(runner: &mut Runner<'_>, module: &mut Module) -> Result<(), Halt> {
    let mut best = runner.step("measure", module, |module, _| Candidate::new(module.clone(), |_| {}))?;
    runner.run(module, &[SETTLE_CONSTANTS, REMOVE_DEAD_FUNCTIONS])?;
    let start = module.clone();
    let graph = CallGraph::new(&start);
    let has_shared_functions = (0..start.functions().len()).any(|index| graph.call_count(index) > 1);

    for which in POLICIES.into_iter().take(if has_shared_functions { POLICIES.len() } else { 1 }) {
        runner.step("inline", module, |module, options| inline(module, options, which))?;
        runner.run(module, AFTER_INLINING)?;
        if module.functions().len() > 1 {
            runner.run(module, SECOND_ROUND)?;
        }
        // A policy that leaves no call is the same as the more eager ones.
        let has_calls = module.bodies().any(|body| body.all_insts().any(|inst| inst.op() == Op::FunctionCall));
        runner.run(module, &[MAKE_TRANSLATABLE, DROP_REPEATED_NAMES])?;
        runner.step("trim-declarations", module, trim_declarations)?;
        runner.step("start-over", module, |module, options| {
            best.consider(std::mem::replace(module, start.clone()), options);
        })?;
        if !has_calls {
            break;
        }
    }
    // Phis and extracts can outweigh the loads and stores that they replace.
    runner.step("trim-declarations", module, trim_declarations)?;
    runner.step("keep-smallest", module, |module, options| {
        best.consider(std::mem::replace(module, start), options);
        *module = best.module;
    })
}

struct Candidate {
    module: Module,
    size: usize,
}

impl Candidate {
    fn new(module: Module, clear_up: impl FnOnce(&mut Module)) -> Self {
        Self { size: size(&module, clear_up), module }
    }

    fn consider(&mut self, module: Module, options: &Options) {
        let other = Self::new(module, |stripped| trim_declarations(stripped, options));
        if other.size < self.size {
            *self = other;
        }
    }
}

fn trim_declarations(module: &mut Module, options: &Options) {
    respell_negative_indices(module);
    remove_dead_globals(module, options);
    remove_dead_members(module, Gaps::Avoided);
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
