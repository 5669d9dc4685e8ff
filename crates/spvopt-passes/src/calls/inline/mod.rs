//! Inlining.
//!
//! A function with several callers is flattened first, and cleaned once, so that each caller copies as little as
//! possible. One with a single caller is copied as it stands, outermost first, since flattening a long chain from the
//! bottom would be quadratic. Calls may [wait](patience) until their callers have been simplified. Those are then inlined
//! from the roots down, a level in each round, for as long as more is waiting than the rounds have cost.

mod callee;
mod foresight;
mod patience;
mod policy;
mod splice;
mod variants;

pub use policy::Which;

use super::parameters::pass_by_value;
use super::returns::{merge_returns, merge_returns_adding_no_switch};
use crate::refusal::{Planned, Refusal, require};
use callee::{Callee, Site, sites_in};
use foresight::has_only_plain_pointers;
use patience::Weights;
use policy::keeps_access_marks;
use splice::splice;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Body, Cap, Editor, Form, Function, Growth, MAX_RESULTS, Module, Others, Query, Subject};
use variants::Variants;

/// Copies of shared functions may add this many instructions in a whole run, and [`Growth::FACTOR`] times the input.
const GROWTH_ALLOWANCE: usize = 500_000;
/// Calls may be refused, so no more room than this is made for their copies beforehand.
const MAX_RESERVED: usize = 1 << 14;

#[derive(Clone, Debug)]
enum Readiness {
    Unexamined,
    Ready(Callee),
    Never(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Round {
    Only,
    /// Conditional calls of large shared functions wait.
    Deferring,
    /// The roots' calls that waited are inlined, and those that they bring in wait. From here on the shared functions
    /// are clean already.
    Descending,
    /// The same, but no call waits.
    Last,
}

impl Round {
    fn is_later(self) -> bool {
        matches!(self, Self::Descending | Self::Last)
    }
}

/// How much is done to a function between inlining into it and copying it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cleaning {
    OnlyVariables,
    Thorough,
}

pub struct Inliner {
    graph: CallGraph,
    weights: Weights,
    which: Which,
    functions: Vec<Readiness>,
    is_flat: Vec<bool>,
    /// Whether some call of a function was left.
    is_called: Vec<bool>,
    /// The functions whose calls a legal module cannot have. Only the limit on ids stops their copies.
    is_required: Vec<bool>,
    /// Whether the callers are simplified afterwards.
    will_simplify: bool,
    may_add_switches: bool,
    round: Round,
    has_deferred: bool,
    /// The size of the copies so far that have brought calls with them.
    unfinished_copies: usize,
    /// Found out only for the later rounds.
    has_only_plain_pointers: bool,
}

fn clean_each(
    module: &mut Module,
    is_chosen: fn(&CallGraph, usize) -> bool,
    clean: &mut dyn FnMut(&mut Editor<'_>, Cleaning),
) {
    let graph = CallGraph::new(module);
    for index in graph.bottom_up().iter().copied().filter(|&index| is_chosen(&graph, index)) {
        if module.functions()[index].is_editable() {
            clean(&mut module.edit(index), Cleaning::Thorough);
        }
    }
}

impl Inliner {
    pub fn new(module: &Module, which: Which) -> Self {
        let (count, graph) = (module.functions().len(), CallGraph::new(module));
        Self {
            weights: Weights::new(module, &graph),
            graph,
            which,
            functions: vec![Readiness::Unexamined; count],
            is_flat: vec![false; count],
            is_called: vec![false; count],
            is_required: Vec::new(),
            will_simplify: false,
            may_add_switches: true,
            round: Round::Only,
            has_deferred: false,
            unfinished_copies: 0,
            has_only_plain_pointers: false,
        }
    }

    /// Exempts some functions, by index, from the limit on growth.
    pub fn requiring(self, is_required: Vec<bool>) -> Self {
        Self { is_required, ..self }
    }

    /// Leaves the functions whose returns only a switch with one case could merge.
    pub fn adding_no_switch(self) -> Self {
        Self { may_add_switches: false, ..self }
    }

    pub fn run(mut self, module: &mut Module) {
        self.flatten_all(module, &mut |_, _| {});
    }

    /// Inlines, gives each shared function to `clean` before it is copied, and removes those that are no longer called.
    pub fn run_cleaning(mut self, module: &mut Module, mut clean: impl FnMut(&mut Editor<'_>, Cleaning)) {
        self.will_simplify = true;
        self.round = if self.which == Which::Permitted { Round::Deferring } else { Round::Only };
        self.flatten_all(module, &mut clean);
        let mut spent = 0;
        while self.has_deferred {
            // Memory peaks while the roots are cleaned, which can reuse that of the functions that have moved into them.
            crate::module::remove_dead_functions(module);
            clean_each(module, CallGraph::is_root, &mut clean);
            self = Self { will_simplify: true, ..Self::new(module, self.which) };
            spent += self.weights.of_module();
            let waiting = self.weights.below_roots(&self.graph);
            let at_stake = waiting.min(self.budget(module.globals.growth, usize::MAX).most);
            self.round = if at_stake > spent { Round::Descending } else { Round::Last };
            if self.round == Round::Last && waiting > spent {
                // What is left fits the budget only if foresight prunes it, and that follows a constant through any
                // number of parameters, but through only one variable.
                pass_by_value(module);
                clean_each(module, |_, _| true, &mut clean);
            }
            self.has_only_plain_pointers = has_only_plain_pointers(&module.globals);
            self.flatten_all(module, &mut clean);
        }
        let mut is_live = (0..self.is_called.len()).map(|index| self.is_called[index] || self.graph.is_root(index));
        module.retain_functions(|_| is_live.next().unwrap_or(true));
        crate::module::forget_removed(&mut module.globals);
    }

    fn flatten_all(&mut self, module: &mut Module, clean: &mut dyn FnMut(&mut Editor<'_>, Cleaning)) {
        let starts =
            |&index: &usize| if self.round.is_later() { self.graph.is_root(index) } else { !self.is_moved(index) };
        let mut pending: Vec<usize> = self.graph.bottom_up().iter().rev().copied().filter(starts).collect();
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut self.is_flat[index], true) {
                continue;
            }
            if !module.functions()[index].is_editable() {
                pending.extend(self.graph.callees(index).inspect(|&callee| self.is_called[callee] = true));
                continue;
            }
            let before = module.functions()[index].revision();
            self.flatten(module, index, &mut pending);
            self.functions[index] = Readiness::Unexamined;
            let is_clean = self.round.is_later() && module.functions()[index].revision() == before;
            if self.graph.call_count(index) > 1 && !is_clean && self.may_be_copied(module, index) {
                let is_quick = self.round == Round::Deferring && !self.weights.is_worth_simplifying(index);
                clean(&mut module.edit(index), if is_quick { Cleaning::OnlyVariables } else { Cleaning::Thorough });
            }
        }
    }

    /// Whether a function is small enough for [`Which::Small`] is known only once it is clean.
    fn may_be_copied(&self, module: &Module, index: usize) -> bool {
        matches!(self.which, Which::Small { .. }) || self.which.admits(&self.graph, module.body(index), index).is_ok()
    }

    /// What copies may add in all, where they are of this function.
    fn budget(&self, growth: Growth, callee: usize) -> Cap {
        let is_required = self.is_required.get(callee) == Some(&true);
        let total = if is_required { MAX_RESULTS } else { GROWTH_ALLOWANCE + Growth::FACTOR * growth.input_size };
        Cap::new(total, "instructions that inlining may add")
    }

    /// What a copy of a function adds to the module.
    fn cost(&self, target: usize) -> usize {
        match &self.functions[target] {
            Readiness::Ready(callee) if !self.is_moved(target) => callee.size,
            _ => 0,
        }
    }

    /// The function to copy at a call, and what is known of it.
    fn plan<'a>(
        functions: &'a [Readiness],
        caller: Body<'_>,
        site: Site,
        target: usize,
        others: Others<'a>,
    ) -> Planned<(&'a Function, &'a Callee)> {
        let (callee, source) = match (&functions[target], others.get(target)) {
            (Readiness::Ready(callee), Some(source)) => (callee, source),
            (&Readiness::Never(refusal), _) => return Err(refusal),
            _ => return Err("it is recursive".into()),
        };
        callee.fits(site)?;
        require(
            keeps_access_marks(caller, site.call, source),
            "a parameter is Volatile or Coherent, unlike its argument",
        )?;
        Ok((source, callee))
    }

    /// Whether inlining a function's one call makes it dead.
    fn is_moved(&self, index: usize) -> bool {
        self.graph.call_count(index) == 1 && !self.graph.is_root(index)
    }

    /// Whether a call is left for a later round.
    fn waits(&self, caller: usize, site: Site, target: usize) -> bool {
        let Readiness::Ready(callee) = &self.functions[target] else { return false };
        let has_calls = !callee.sites.is_empty();
        let has_choices = callee.depth > 0 || has_calls;
        match self.round {
            Round::Deferring if self.is_moved(target) => false,
            // There is another round in any case, which knows more about the arguments.
            Round::Deferring if self.has_deferred && self.graph.is_root(caller) && has_choices => true,
            // Along a chain, each function would come to hold the waiting calls of all those below it.
            Round::Deferring if self.has_deferred && has_calls && self.unfinished_copies > self.weights.of_module() => {
                true
            }
            Round::Deferring => site.depth > 0 && self.weights.is_worth_a_round(target),
            Round::Descending => site.is_copied,
            Round::Only | Round::Last => false,
        }
    }

    /// Inlines the calls in a function and those that they bring in. `left` gets the callees that stay.
    fn flatten(&mut self, module: &mut Module, index: usize, left: &mut Vec<usize>) {
        if self.graph.callees(index).next().is_none() {
            return;
        }
        let (instructions, blocks) = self.prepare_callees(module, index);
        let (mut editor, others) = module.edit_among(index);
        // In the first round, arguments have not yet been simplified to constants.
        let mut variants = self.round.is_later().then(|| Variants::new(self.has_only_plain_pointers));
        // The first round has made room for the calls that waited.
        if !self.round.is_later() {
            editor.reserve(instructions + instructions / 2, blocks + blocks / 2);
        }
        // The last call of a block goes first, so that each split moves only the code up to the next call.
        let mut sites = sites_in(editor.body());
        while let Some(site) = sites.pop() {
            let Form::Call { callee, .. } = editor.form(site.call) else { continue };
            let Some(target) = self.graph.index_of(callee) else { continue };
            let (cost, subject) = (self.cost(target), Subject::Call(site.call));
            if self.waits(index, site, target) {
                self.has_deferred = true;
                continue;
            }
            let (body, growth) = (editor.body(), editor.globals.growth);
            let budget = self.budget(growth, target);
            let planned = Self::plan(&self.functions, body, site, target, others).and_then(|plan| {
                require(cost <= budget.most.saturating_sub(growth.by_inlining), budget).map(|()| plan)
            });
            let (source, known) = match planned {
                Ok(plan) => plan,
                Err(refusal) => {
                    body.refuse(subject, "inlined", || {
                        format!("{}: {}", body.describe(callee), refusal.describe(body))
                    });
                    self.is_called[target] = true;
                    left.push(target);
                    continue;
                }
            };
            // Finding a smaller variant takes as much work as copying the whole.
            editor.globals.growth.by_inlining += cost;
            self.unfinished_copies += if known.sites.is_empty() { 0 } else { cost };
            let variant = variants.as_mut().and_then(|variants| variants.for_call(&mut editor, site.call, source));
            let (source, known) = variant
                .filter(|variant| variant.callee.fits(site).is_ok())
                .map_or((source, known), |variant| (&variant.function, &variant.callee));
            editor
                .body()
                .remark(subject, "inlined", || format!("{}, of {} instructions", editor.describe(callee), known.size));
            let graft = splice(&mut editor, site, source, known, self.will_simplify);
            sites.extend(known.sites.iter().map(|inner| Site {
                call: graft.value(inner.call),
                depth: site.depth + inner.depth,
                in_loop: site.in_loop || inner.in_loop,
                under_continue: site.under_continue || inner.under_continue,
                is_copied: true,
            }));
        }
    }

    fn merge_returns(&self, callee: &mut Editor<'_>) -> Planned<()> {
        match self.may_add_switches {
            true => require(merge_returns(callee), "its returns cannot be merged"),
            false => require(merge_returns_adding_no_switch(callee), "it returns from nested code; see --merge-return"),
        }
    }

    /// Examines every function that flattening one may copy. Returns about how many instructions and blocks it will.
    fn prepare_callees(&mut self, module: &mut Module, index: usize) -> (usize, usize) {
        let (mut instructions, mut blocks) = (0, 0);
        let mut pending: Vec<usize> = self.graph.callees(index).collect();
        while let Some(callee) = pending.pop() {
            instructions += module.functions()[callee].inst_count();
            blocks += module.functions()[callee].block_count();
            if callee == index || !matches!(self.functions[callee], Readiness::Unexamined) {
                continue;
            }
            let admitted = (self.which.admits(&self.graph, module.body(callee), callee))
                .and_then(|()| self.merge_returns(&mut module.edit(callee)));
            if admitted.is_ok() && !self.is_moved(callee) && module.functions()[callee].is_wasteful() {
                module.edit(callee).shrink_to_fit();
            }
            self.functions[callee] =
                admitted.map_or_else(Readiness::Never, |()| Readiness::Ready(Callee::of(module.body(callee))));
            if admitted.is_ok() && !self.is_flat[callee] {
                pending.extend(self.graph.callees(callee));
            }
        }
        (instructions.min(MAX_RESERVED), blocks.min(MAX_RESERVED))
    }
}
