//! Inlining.
//!
//! A function with several callers is flattened first, and cleaned once, so that each caller copies as little as
//! possible. One with a single caller is copied as it stands, outermost first, since flattening a long chain from the
//! bottom would be quadratic. A large shared function that is called under a condition may wait for a later round: in
//! an uber-shader, simplifying the caller shows most such calls to be dead.

use super::returns::{depth, merge_returns, returns};
use crate::debug::CallSite;
use smallvec::SmallVec;
use spvopt_format::{DebugOp, Decoration, FunctionControl, FunctionParameterAttribute, Op};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Contents, Editor, Form, Function, MAX_NESTING, Marks, Module, Query, Subject, Value};

/// Copies of shared functions may add this many instructions to a module, and this many times its size.
const GROWTH_ALLOWANCE: usize = 500_000;
const GROWTH_FACTOR: usize = 20;
/// A function's conditional calls wait if it has this many instructions, and all its copies would have this many.
const LARGE: usize = 200;
const MANY: usize = 2500;
/// Calls may be refused, so no more room than this is made for their copies beforehand.
const MAX_RESERVED: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    /// Every function that is not marked `DontInline`.
    Permitted,
    /// Functions that take or return images or samplers.
    Opaque,
    /// Functions whose copies take no more room than their calls, give or take `slack` instructions a call.
    Small { slack: usize },
}

/// A call, and where it stands in the function that is being flattened.
#[derive(Clone, Copy, Debug)]
struct Site {
    call: Value,
    depth: u32,
    in_loop: bool,
    under_continue: bool,
}

/// A function that is ready to be copied.
#[derive(Clone, Debug)]
struct Callee {
    size: usize,
    depth: u32,
    /// Whether it can end other than by returning, which nothing in a continue construct may.
    may_not_return: bool,
    exit: Option<(Block, Option<Value>)>,
    sites: Vec<Site>,
}

#[derive(Clone, Debug)]
enum Readiness {
    Unexamined,
    Ready(Callee),
    /// With the reason.
    Never(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Round {
    Only,
    /// Conditional calls of large shared functions wait.
    Deferring,
    /// The calls that waited are inlined, and the shared functions are clean already.
    Remaining,
}

pub struct Inliner {
    graph: CallGraph,
    which: Which,
    functions: Vec<Readiness>,
    is_flat: Vec<bool>,
    /// Whether some call of a function was left.
    is_called: Vec<bool>,
    budget: usize,
    copies: Copies,
    /// Whether a callee's variables are given an undefined value at each call, so that SSA need not carry them around
    /// the caller's loops. Simplification removes those stores.
    resets_variables: bool,
    round: Round,
    has_deferred: bool,
}

impl Inliner {
    pub fn new(module: &Module, which: Which) -> Self {
        let count = module.functions().len();
        let size: usize = module.functions().iter().map(Function::value_count).sum();
        Self {
            graph: CallGraph::new(module),
            which,
            functions: vec![Readiness::Unexamined; count],
            is_flat: vec![false; count],
            is_called: vec![false; count],
            budget: GROWTH_ALLOWANCE + GROWTH_FACTOR * size,
            copies: Copies::default(),
            resets_variables: false,
            round: Round::Only,
            has_deferred: false,
        }
    }

    pub fn run(mut self, module: &mut Module) {
        self.flatten_all(module, &mut |_| {});
    }

    /// Inlines, gives each shared function to `clean` before it is copied, and removes those that are no longer called.
    pub fn run_cleaning(mut self, module: &mut Module, mut clean: impl FnMut(&mut Editor<'_>)) {
        self.resets_variables = true;
        self.round = if self.which == Which::Permitted { Round::Deferring } else { Round::Only };
        self.flatten_all(module, &mut clean);
        if self.has_deferred {
            for index in self.graph.bottom_up().iter().copied().filter(|&index| self.graph.is_root(index)) {
                if module.functions()[index].is_editable() {
                    clean(&mut module.edit(index));
                }
            }
            self = Self {
                budget: self.budget,
                resets_variables: true,
                round: Round::Remaining,
                ..Self::new(module, self.which)
            };
            self.flatten_all(module, &mut clean);
        }
        let mut is_live = (0..self.is_called.len()).map(|index| self.is_called[index] || self.graph.is_root(index));
        module.retain_functions(|_| is_live.next().unwrap_or(true));
        crate::module::forget_removed(&mut module.globals);
    }

    fn flatten_all(&mut self, module: &mut Module, clean: &mut dyn FnMut(&mut Editor<'_>)) {
        let mut pending: Vec<usize> =
            self.graph.bottom_up().iter().rev().copied().filter(|&index| !self.is_moved(index)).collect();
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
            let is_clean = self.round == Round::Remaining && module.functions()[index].revision() == before;
            if self.graph.call_count(index) > 1 && !is_clean {
                clean(&mut module.edit(index));
            }
        }
    }

    /// Whether inlining a function's one call makes it dead.
    fn is_moved(&self, index: usize) -> bool {
        self.graph.call_count(index) == 1 && !self.graph.is_root(index)
    }

    /// Inlines the calls in a function and those that they bring in. `left` gets the callees that stay.
    fn flatten(&mut self, module: &mut Module, index: usize, left: &mut Vec<usize>) {
        if self.graph.callees(index).next().is_none() {
            return;
        }
        let (instructions, blocks) = self.prepare_callees(module, index);
        let (mut editor, others) = module.edit_among(index);
        editor.reserve(instructions + instructions / 2, blocks + blocks / 2);
        // The last call of a block goes first, so that each split moves only the code up to the next call.
        let mut sites = sites_in(editor.body());
        while let Some(site) = sites.pop() {
            let Form::Call { callee, .. } = editor.form(site.call) else { continue };
            let Some(target) = self.graph.index_of(callee) else { continue };
            let cost = |callee: &Callee| if self.is_moved(target) { 0 } else { callee.size };
            match (&self.functions[target], others.get(target)) {
                (Readiness::Ready(callee), _)
                    if self.round == Round::Deferring
                        && site.depth > 0
                        && cost(callee) >= LARGE
                        && cost(callee) * self.graph.call_count(target) as usize >= MANY =>
                {
                    self.has_deferred = true;
                }
                (Readiness::Ready(callee), Some(source)) if callee.fits(site) && cost(callee) <= self.budget => {
                    editor.body().remark(Subject::Call(site.call), "inlined", || {
                        format!("{}, of {} instructions", editor.describe(source.value()), callee.size)
                    });
                    self.budget -= cost(callee);
                    self.copies.clear();
                    inline(
                        &mut editor,
                        site.call,
                        source,
                        callee,
                        &mut self.copies,
                        self.resets_variables && site.in_loop,
                    );
                    sites.extend(callee.sites.iter().map(|inner| Site {
                        call: self.copies.value(inner.call),
                        depth: site.depth + inner.depth,
                        in_loop: site.in_loop || inner.in_loop,
                        under_continue: site.under_continue || inner.under_continue,
                    }));
                }
                (readiness, _) => {
                    let why = match readiness {
                        Readiness::Ready(callee) if site.under_continue && callee.may_not_return => {
                            "it may not return, and is called from a continue construct; see --wrap-opkill"
                        }
                        Readiness::Ready(callee) if !callee.fits(site) => "it would nest control flow too deeply",
                        Readiness::Ready(_) => "the module has grown as much as inlining may make it",
                        Readiness::Never(why) => why,
                        Readiness::Unexamined => "it is recursive",
                    };
                    editor.body().refuse::<()>(Subject::Call(site.call), "inlined", || {
                        format!("{}: {why}", editor.describe(callee))
                    });
                    self.is_called[target] = true;
                    left.push(target);
                }
            }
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
            let obstacle = self
                .obstacle(module.body(callee), callee)
                .or_else(|| (!merge_returns(&mut module.edit(callee))).then_some("its returns cannot be merged"));
            self.functions[callee] =
                obstacle.map_or_else(|| Readiness::Ready(Callee::of(module.body(callee))), Readiness::Never);
            if obstacle.is_none() && !self.is_flat[callee] {
                pending.extend(self.graph.callees(callee));
            }
        }
        (instructions.min(MAX_RESERVED), blocks.min(MAX_RESERVED))
    }

    fn is_worth_its_copies(&self, body: Body<'_>, index: usize) -> bool {
        let Which::Small { slack } = self.which else { return true };
        let (calls, parameters) = (self.graph.call_count(index) as usize, body.parameters().len());
        // A copy has no label and no return, and the original also has its declaration, its end and its type.
        let code = body.size().saturating_sub(2) + body.variables().count();
        let original = if self.graph.is_root(index) { 0 } else { code + 4 + parameters };
        calls * code <= original + calls * (1 + parameters / 3 + slack)
    }

    /// Why a function is not to be inlined anywhere.
    fn obstacle(&self, body: Body<'_>, index: usize) -> Option<&'static str> {
        let Form::Function { control, .. } = body.form(body.value()) else { return Some("it is not a function") };
        // The callee of such a parameter works on a hidden copy.
        let is_by_value = |&parameter: &Value| {
            body.globals.annotations(body.inst(parameter).notes().decorations).any(|entry| {
                entry.decoration() == Some(Decoration::FuncParamAttr)
                    && entry.operands() == [FunctionParameterAttribute::ByVal.0]
            })
        };
        let is_opaque = |&value: &Value| {
            body.pointee(value).or(body.type_of(value)).is_some_and(|ty| body.contents(ty).contains(Contents::HANDLE))
        };
        Some(match self.which {
            _ if !body.has_body() => "it is imported",
            _ if body.is_frozen() => "it holds an unknown instruction",
            _ if self.graph.is_recursive(index) => "it is recursive",
            _ if control.contains(FunctionControl::DontInline) => "it is marked DontInline",
            _ if body.parameters().iter().any(is_by_value) => "it has a ByVal parameter",
            _ if !self.is_worth_its_copies(body, index) => "that would make the code larger",
            Which::Opaque if !body.parameters().iter().chain([&body.value()]).any(is_opaque) => {
                "it takes no image or sampler"
            }
            _ => return None,
        })
    }
}

impl Callee {
    fn of(body: Body<'_>) -> Self {
        let never_returns = |block: Block| {
            let op = body.terminator(block).op();
            op.ends_invocation()
                || op == Op::Unreachable && (block == body.entry() || !body.predecessors(block).is_empty())
        };
        let is_straight = body.successors(body.entry()).is_empty();
        Self {
            size: body.size(),
            depth: if is_straight { 0 } else { depth(&body) },
            may_not_return: body.blocks().any(never_returns),
            exit: returns(&body).next(),
            sites: sites_in(body),
        }
    }

    fn fits(&self, site: Site) -> bool {
        // One level is spare for the selection that splitting a loop header may need.
        (self.depth == 0 || site.depth + self.depth < MAX_NESTING) && !(site.under_continue && self.may_not_return)
    }
}

/// A function's calls, those of each block in order.
fn sites_in(body: Body<'_>) -> Vec<Site> {
    let mut sites = Vec::new();
    if body.all_insts().all(|inst| inst.op() != Op::FunctionCall) {
        return sites;
    }
    for block in body.blocks() {
        for call in body.insts(block).filter(|inst| inst.op() == Op::FunctionCall) {
            let nesting = match block {
                _ if block == body.entry() => Default::default(),
                _ if body.is_loop_header(block) => body.constructs().inside(&body, block),
                _ => body.constructs().around(block),
            };
            let in_loop = nesting.loop_header.is_some();
            sites.push(Site {
                call: call.value(),
                depth: nesting.depth,
                in_loop,
                under_continue: nesting.under_continue,
            });
        }
    }
    sites
}

fn inline(
    editor: &mut Editor<'_>,
    call: Value,
    source: &Function,
    callee: &Callee,
    copies: &mut Copies,
    resets_variables: bool,
) {
    bind_parameters(editor, call, source, copies);
    copy_variables(editor, call, source, copies, resets_variables);
    let first_copy = editor.value_count();
    let tail = if callee.exit.is_some_and(|(block, _)| block == source.entry()) {
        editor.clone_straight_code(source, source.entry(), call, copies);
        None
    } else {
        editor.clone_blocks(Some(source), source.order().blocks(), copies);
        Some(callee.exit.map(|(block, _)| copies.block(block)))
    };
    if editor.globals.has_debug_info() {
        adopt_debug_info(editor, call, first_copy);
    }
    if let (Some(exit), Some(head)) = (tail, editor.inst(call).block()) {
        let tail = editor.split_block(call);
        editor.jump(head, copies.block(source.entry()));
        exit.into_iter().for_each(|exit| editor.jump(exit, tail));
    }

    match (callee.exit.and_then(|(_, value)| value), editor.type_of(call)) {
        (Some(result), _) => _ = editor.forward(call, copies.value(result)),
        // The call never returns, so what uses it is about to go.
        (None, Some(ty)) if callee.exit.is_none() && editor.ty(ty) != spvopt_ir::Type::Void => {
            let undef = editor.globals.undef(ty);
            editor.replace(call, undef);
        }
        _ => editor.remove(call),
    }
}

fn bind_parameters(editor: &mut Editor<'_>, call: Value, source: &Function, copies: &mut Copies) {
    let Form::Call { arguments, .. } = editor.form(call) else { return };
    let arguments: SmallVec<[Value; 8]> = arguments.into();
    for (&parameter, mut argument) in source.parameters().iter().zip(arguments) {
        let callee = Body { globals: editor.globals, function: source };
        if callee.marks(parameter).contains(Marks::NON_UNIFORM) {
            let ty = callee.type_of(parameter);
            argument = editor.insert(call, Op::CopyObject, ty, &[argument], &[]);
            let notes = editor.globals.with_decoration(Default::default(), Decoration::NonUniform, &[]);
            editor.set_notes(argument, notes);
        }
        copies.map(parameter, argument);
    }
}

/// A callee's variables start afresh on every call, so an initializer becomes a store.
fn copy_variables(
    editor: &mut Editor<'_>,
    call: Value,
    source: &Function,
    copies: &mut Copies,
    resets_variables: bool,
) {
    for variable in source.variables() {
        let (copy, initializer) = editor.clone_variable(source, variable);
        copies.map(variable, copy);
        let is_plain = |ty: &Value| {
            resets_variables && editor.allows_phi(*ty) && !editor.contents(*ty).contains(Contents::POINTER)
        };
        let start = initializer.or(editor
            .pointee(copy)
            .filter(|ty| initializer.is_none() && is_plain(ty))
            .map(|ty| editor.globals.undef(ty)));
        if let Some(start) = start {
            editor.insert(call, Op::Store, None, &[copy, start], &[]);
        }
    }
}

/// Puts the copied instructions' scopes under the call, and drops what says that they are a function.
fn adopt_debug_info(editor: &mut Editor<'_>, call: Value, first_copy: usize) {
    let mut site = CallSite::at(editor.globals, editor.inst(call).location());
    let mut last = None;
    for value in editor.values_since(first_copy) {
        if let Some((DebugOp::FunctionDefinition, _)) = editor.debug_info(value) {
            editor.remove(value);
        } else if let Some(site) = &mut site {
            let old = editor.inst(value).location();
            let (_, new) = *last.insert(
                last.filter(|&(known, _)| known == old).unwrap_or_else(|| (old, site.relocate(editor.globals, old))),
            );
            editor.set_location(value, new);
        }
    }
}
