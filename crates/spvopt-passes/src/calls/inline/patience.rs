//! Which functions are worth simplifying before they are copied, and which calls worth leaving until their callers are.
//!
//! In an uber-shader most conditional calls are dead, and the arguments of the others decide most of their callees'
//! branches. Finding that out takes a round of simplifying the callers, which must cost less than the copies it may save.

use spvopt_ir::Module;
use spvopt_ir::analysis::CallGraph;

/// Simplifying takes about a fifth off a function's code once its variables are values, and costs what one copy will.
const COPIES_WORTH_SIMPLIFYING: usize = 5;

/// Sizes in instructions, debug information aside.
#[derive(Debug)]
pub struct Weights {
    /// Of the functions that the roots reach, as they stand.
    module: usize,
    /// Of each function's callees, with all of their calls inlined.
    callees: Vec<usize>,
    /// Of all the copies that each function's calls would make.
    copies: Vec<usize>,
    /// How many copies of each function the roots would come to hold.
    instances: Vec<usize>,
}

impl Weights {
    pub fn new(module: &Module, graph: &CallGraph) -> Self {
        let mut whole = vec![0usize; module.functions().len()];
        let mut weights = Self { module: 0, callees: whole.clone(), copies: whole.clone(), instances: whole.clone() };
        for &index in graph.bottom_up() {
            let own = module.body(index).inst_count_without_debug_info();
            weights.module += own;
            weights.callees[index] = graph.callees(index).map(|callee| whole[callee]).fold(0, usize::saturating_add);
            whole[index] = own.saturating_add(weights.callees[index]);
            weights.copies[index] = whole[index].saturating_mul(graph.call_count(index) as usize);
        }
        for &caller in graph.bottom_up().iter().rev() {
            let count = weights.instances[caller].max(1);
            graph
                .callees(caller)
                .for_each(|callee| weights.instances[callee] = weights.instances[callee].saturating_add(count));
        }
        weights
    }

    /// What a round costs.
    pub fn of_module(&self) -> usize {
        self.module
    }

    /// Whether the copies of one function outweigh a round. That comes after promotion, which halves a front end's code.
    pub fn is_worth_a_round(&self, callee: usize) -> bool {
        self.copies[callee] >= self.module / 2
    }

    /// Whether simplifying a function before it is copied is less work than simplifying only its copies.
    pub fn is_worth_simplifying(&self, callee: usize) -> bool {
        self.instances[callee] >= COPIES_WORTH_SIMPLIFYING || self.is_worth_a_round(callee)
    }

    /// What the calls in the roots' callees come to.
    pub fn below_roots(&self, graph: &CallGraph) -> usize {
        let roots = graph.bottom_up().iter().filter(|&&index| graph.is_root(index));
        roots.flat_map(|&root| graph.callees(root)).map(|callee| self.callees[callee]).fold(0, usize::saturating_add)
    }
}
