//! Passing less to the functions that stay.
//!
//! ```text
//! t = x;  f(&t);          →    f(x);         front ends pass every argument through a variable
//! f(x, 4);  f(y, 4);      →    f(x);  f(y);  with 4 written into f
//! ```

use smallvec::SmallVec;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::{CallGraph, Lists, use_counts};
use spvopt_ir::{Body, Contents, Form, Marks, Module, Query, Type, Value, ValueMap};

/// Every call of each function whose signature may change: one that is called, and only by editable functions.
struct Calls {
    sites: Lists<(usize, Value)>,
    is_open: Vec<bool>,
}

impl Calls {
    fn new(module: &Module) -> Self {
        let graph = CallGraph::new(module);
        let functions = module.functions().iter().enumerate();
        let mut is_open: Vec<bool> = functions
            .map(|(index, function)| function.is_editable() && !graph.is_root(index) && graph.call_count(index) > 0)
            .collect();
        let mut pairs = Vec::new();
        for (caller, body) in module.bodies().enumerate() {
            for call in body.all_insts() {
                let Form::Call { callee, .. } = call.form() else { continue };
                let Some(callee) = graph.index_of(callee) else { continue };
                is_open[callee] &= body.is_editable() && callee != caller;
                pairs.push((callee as u32, (caller, call.value())));
            }
        }
        Self { sites: Lists::group(is_open.len(), &pairs), is_open }
    }

    fn open_functions(&self) -> impl Iterator<Item = (usize, &[(usize, Value)])> {
        (0..self.is_open.len()).filter(|&index| self.is_open[index]).map(|index| (index, self.sites.get(index)))
    }
}

fn argument(body: Body<'_>, call: Value, position: usize) -> Option<Value> {
    let Form::Call { arguments, .. } = body.form(call) else { return None };
    arguments.get(position).copied()
}

/// Passes a value instead of a pointer wherever every caller's variable exists only to carry the argument.
pub fn pass_by_value(module: &mut Module) {
    module.tidy();
    let calls = Calls::new(module);
    let carriers: Vec<ValueMap<bool>> = module.bodies().map(carriers).collect();
    let mut loads: Vec<(usize, Value, usize)> = Vec::new();
    for (index, sites) in calls.open_functions() {
        let callee = module.body(index);
        let is_carried = |&(position, &parameter): &(usize, &Value)| {
            let is_small = |ty| {
                callee.allows_phi(ty)
                    && !callee.contents(ty).intersects(Contents::POINTER | Contents::PHYSICAL_POINTER)
                    && !matches!(callee.ty(ty), Type::Array { .. })
            };
            callee.storage_class(parameter) == Some(StorageClass::Function)
                && callee.pointee(parameter).is_some_and(is_small)
                && Marks::RELAXED_PRECISION.contains(callee.marks(parameter))
                && sites.iter().all(|&(caller, call)| {
                    argument(module.body(caller), call, position).is_some_and(|variable| carriers[caller][variable])
                })
        };
        // A pointer that outlives the call, or is compared, must stay the same pointer.
        let is_logical = callee.globals.is_structured()
            && !callee.type_of(callee.value()).is_some_and(|ty| callee.contents(ty).contains(Contents::POINTER));
        let carried: SmallVec<[(usize, Value); 8]> = callee
            .parameters()
            .iter()
            .enumerate()
            .filter(is_carried)
            .map(|(position, &parameter)| (position, parameter))
            .collect();
        if carried.is_empty() || !is_logical {
            continue;
        }
        let mut editor = module.edit(index);
        let start = editor.first_after_phis(editor.entry());
        for (position, parameter) in carried {
            let Some(ty) = editor.pointee(parameter) else { continue };
            let (notes, variable, value) =
                (editor.inst(parameter).notes(), editor.add_variable(ty, None), editor.insert_parameter(position, ty));
            editor.set_notes(variable, notes);
            editor.set_notes(value, notes);
            editor.insert(start, Op::Store, None, &[variable, value], &[]);
            editor.remove_parameter(parameter, Some(variable));
            loads.extend(sites.iter().map(|&(caller, call)| (caller, call, position)));
        }
        editor.update_signature();
    }

    loads.sort_by_key(|load| load.0);
    for group in loads.chunk_by(|a, b| a.0 == b.0) {
        let mut editor = module.edit(group[0].0);
        for &(_, call, position) in group {
            let Some(variable) = argument(editor.body(), call, position) else { continue };
            let value = editor.insert(call, Op::Load, editor.pointee(variable), &[variable], &[]);
            editor.inherit_precision(value, variable);
            editor.replace_arg(call, variable, value);
        }
    }
}

/// The variables whose only uses are one store and then one call, so that nothing sees what the callee writes.
fn carriers(body: Body<'_>) -> ValueMap<bool> {
    let mut is_carrier = ValueMap::default();
    if body.variables().next().is_none() {
        return is_carrier;
    }
    let (counts, mut stored_in) = (use_counts(body), body.value_map(None));
    for inst in body.blocks().flat_map(|block| body.function.insts(block)) {
        match inst.form() {
            Form::Store { pointer, .. }
                if pointer.is_local() && body.op(pointer) == Op::Variable && counts[pointer] == 2 =>
            {
                stored_in[pointer] = inst.block()
            }
            Form::Call { arguments, .. } => {
                // Within one loop, a store that dominates the call is run again before the call is.
                let is_fresh = |home| {
                    let (constructs, here) = (body.constructs(), inst.block().unwrap_or(home));
                    home == here
                        || body.dominators().dominates(home, here)
                            && constructs.inside(&body, home).loop_header == constructs.inside(&body, here).loop_header
                };
                arguments
                    .iter()
                    .filter(|&&variable| stored_in[variable].is_some_and(is_fresh))
                    .for_each(|&variable| is_carrier[variable] = true);
            }
            _ => {}
        }
    }
    is_carrier
}

/// Removes the parameters that are unused, or are given the same constant by every call. Returns whether there were
/// any.
pub fn remove_needless_parameters(module: &mut Module) -> bool {
    module.tidy();
    let calls = Calls::new(module);
    let mut dropped: Vec<(usize, Value, usize)> = Vec::new();
    for (index, sites) in calls.open_functions() {
        let callee = module.body(index);
        let counts = use_counts(callee);
        let needless = |(position, &parameter): (usize, &Value)| {
            let mut given = sites.iter().map(|&(caller, call)| argument(module.body(caller), call, position));
            let is_plain = |&first: &Value| {
                first.is_global() && callee.op(first).is_constant() && callee.storage_class(first).is_none()
            };
            let constant = given.next()?.filter(|first| is_plain(first) && given.all(|other| other == Some(*first)));
            (constant.is_some() || counts[parameter] == 0).then_some((position, parameter, constant))
        };
        let needless: SmallVec<[_; 8]> = callee.parameters().iter().enumerate().filter_map(needless).collect();
        if needless.is_empty() {
            continue;
        }
        let mut editor = module.edit(index);
        for (position, parameter, constant) in needless {
            editor.remove_parameter(parameter, constant);
            dropped.extend(sites.iter().map(|&(caller, call)| (caller, call, position)));
        }
        editor.update_signature();
    }

    // Later arguments go first, so that the positions of the others hold.
    dropped.sort_by_key(|&(caller, _, position)| (caller, std::cmp::Reverse(position)));
    for group in dropped.chunk_by(|a, b| a.0 == b.0) {
        let mut editor = module.edit(group[0].0);
        for &(_, call, position) in group {
            let Form::Call { callee, arguments } = editor.form(call) else { continue };
            let args = [&[callee], &arguments[..position], &arguments[position + 1..]].concat();
            editor.rewrite(call, Op::FunctionCall, &args, &[]);
        }
    }
    !dropped.is_empty()
}
