//! Which functions refer to which. Functions are named by their index in [`Module::functions`].

use super::Lists;
use crate::{Form, Module, Query, Section, Value, ValueMap};
use spvopt_format::{LinkageType, Op};

#[derive(Debug)]
pub struct CallGraph {
    indices: ValueMap<Option<u32>>,
    callees: Lists<u32>,
    call_counts: Vec<u32>,
    is_root: Vec<bool>,
    is_recursive: Vec<bool>,
    bottom_up: Vec<usize>,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let (globals, count) = (&module.globals, module.functions().len());
        let mut indices = ValueMap::default();
        for (index, function) in module.functions().iter().enumerate() {
            indices[function.value()] = Some(index as u32);
        }

        let is_exported = |value| {
            globals.linkage(globals.inst(value).notes().decorations).is_some_and(|kind| kind != LinkageType::Import)
        };
        let functions = module.functions().iter().map(|function| function.value());
        let mut is_root: Vec<bool> = functions.map(|value| is_exported(value) || globals.is_pinned(value)).collect();
        // An unknown instruction may define an id that a name or a decoration refers to.
        is_root.iter_mut().zip(module.functions()).for_each(|(is_root, function)| *is_root |= function.is_frozen());
        let referrers = [Section::EntryPoints, Section::ExecutionModes, Section::Declarations, Section::Trailer]
            .into_iter()
            .flat_map(|section| globals.section(section));
        for referrer in referrers.filter(|inst| !globals.is_debug_info(inst.value())) {
            referrer.args().iter().filter_map(|&arg| indices[arg]).for_each(|index| is_root[index as usize] = true);
        }

        let has_unusual_sets = globals.has_unusual_sets();
        // Apart from calls, the first opcodes to take a function are those that enqueue kernels.
        let may_name_function =
            |op| (op == Op::FunctionCall) | (op >= Op::EnqueueKernel) | has_unusual_sets & (op == Op::ExtInst);
        let (mut edges, call_counts, mut addressed) = (Vec::new(), vec![0; count], Vec::new());
        for (caller, body) in module.bodies().enumerate() {
            for inst in body.all_insts().filter(|inst| may_name_function(inst.op())) {
                if let Form::Call { callee, .. } = inst.form() {
                    edges.extend(indices[callee].map(|callee| (caller as u32, callee)));
                } else if !body.is_debug_info(inst.value()) {
                    addressed.extend(inst.args().iter().filter_map(|&arg| indices[arg]));
                }
            }
        }
        addressed.into_iter().for_each(|index| is_root[index as usize] = true);

        let callees = Lists::group(count, &edges);
        let mut graph =
            Self { indices, callees, call_counts, is_root, is_recursive: vec![false; count], bottom_up: Vec::new() };
        let roots: Vec<usize> = (0..count).filter(|&index| graph.is_root[index]).collect();
        let mut closes_cycle = Vec::new();
        graph.bottom_up = graph.walk(roots, |callee| closes_cycle.push(callee));
        for &caller in &graph.bottom_up {
            graph.callees.get(caller).iter().for_each(|&callee| graph.call_counts[callee as usize] += 1);
        }
        closes_cycle.into_iter().for_each(|index| graph.is_recursive[index] = true);
        graph
    }

    /// The functions reached from `roots`, callees first. `on_cycle` gets a function of every cycle.
    fn walk(&self, roots: impl IntoIterator<Item = usize>, mut on_cycle: impl FnMut(usize)) -> Vec<usize> {
        let (mut is_seen, mut is_open) = (vec![false; self.is_root.len()], vec![false; self.is_root.len()]);
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for root in roots {
            let mut next = Some(root);
            loop {
                match next {
                    Some(function) if is_open[function] => on_cycle(function),
                    Some(function) if !is_seen[function] => {
                        (is_seen[function], is_open[function]) = (true, true);
                        stack.push((function, self.callees(function)));
                    }
                    Some(_) => {}
                    None => order.extend(stack.pop().map(|done| done.0).inspect(|&done| is_open[done] = false)),
                }
                let Some((_, callees)) = stack.last_mut() else { break };
                next = callees.next();
            }
        }
        order
    }

    /// The index of the function that a value names.
    #[inline]
    pub fn index_of(&self, function: Value) -> Option<usize> {
        self.indices[function].map(|index| index as usize)
    }

    /// The functions that one calls, once for each call.
    pub fn callees(&self, function: usize) -> impl Iterator<Item = usize> {
        self.callees.get(function).iter().map(|&callee| callee as usize)
    }

    /// How many calls name a function, in the functions that the roots reach.
    pub fn call_count(&self, function: usize) -> u32 {
        self.call_counts[function]
    }

    /// Whether it is an entry point, is exported, or is named by something other than a call.
    pub fn is_root(&self, function: usize) -> bool {
        self.is_root[function]
    }

    /// True for at least one function of every cycle of calls that a root reaches.
    pub fn is_recursive(&self, function: usize) -> bool {
        self.is_recursive[function]
    }

    /// The functions that the roots reach, each after its callees unless they form a cycle.
    pub fn bottom_up(&self) -> &[usize] {
        &self.bottom_up
    }

    /// The functions that one reaches, itself last.
    pub fn reached_from(&self, function: usize) -> Vec<usize> {
        self.walk([function], |_| {})
    }
}
