//! Finding where some global variables are used, and pointing those uses elsewhere.

use smallvec::SmallVec;
use spvopt_ir::analysis::Link;
use spvopt_ir::{Editor, Marks, Module, Query, Value, ValueMap};

pub type Path = SmallVec<[Value; 4]>;

/// An operand that points into a variable, of any instruction but an access chain, a copy or debug information.
#[derive(Clone, Debug)]
pub struct Access {
    pub function: usize,
    pub user: Value,
    pub pointer: Value,
    pub variable: Value,
    /// The indices of all the chains between the variable and the pointer.
    pub path: Path,
    pub is_non_uniform: bool,
}

#[derive(Debug, Default)]
pub struct Accesses {
    /// Function by function.
    pub all: Vec<Access>,
    /// The chains and copies on the way, each with its function and its variable.
    steps: Vec<(usize, Value, Value)>,
}

impl Accesses {
    pub fn of(module: &mut Module, variables: &[Value]) -> Self {
        let mut found = Self::default();
        if variables.is_empty() {
            return found;
        }
        module.tidy();
        let mut is_wanted = ValueMap::default();
        variables.iter().for_each(|&variable| is_wanted[variable] = true);
        for (function, body) in module.bodies().enumerate().filter(|(_, body)| body.has_body()) {
            let mut derived: ValueMap<Option<Access>> = ValueMap::default();
            let access = |derived: &ValueMap<Option<Access>>, user, pointer| match &derived[pointer] {
                Some(known) => Some(Access { user, pointer, ..known.clone() }),
                None if is_wanted[pointer] => Some(Access {
                    function,
                    user,
                    pointer,
                    variable: pointer,
                    path: Path::new(),
                    is_non_uniform: false,
                }),
                None => None,
            };
            let mut users = Vec::new();
            for inst in body.order().blocks().iter().flat_map(|&block| body.insts(block)) {
                let Some(Link { base, path: Some(indices), .. }) = Link::of(inst) else {
                    users.extend(Some(inst).filter(|inst| !body.is_debug_info(inst.value())));
                    continue;
                };
                if let Some(mut step) = access(&derived, inst.value(), base) {
                    step.path.extend_from_slice(indices);
                    step.is_non_uniform |= body.marks(inst.value()).contains(Marks::NON_UNIFORM);
                    found.steps.push((function, inst.value(), step.variable));
                    derived[inst.value()] = Some(step);
                }
            }
            for user in users.into_iter().chain(body.variables().map(|variable| body.inst(variable))) {
                found.all.extend(user.args().iter().filter_map(|&arg| access(&derived, user.value(), arg)));
            }
        }
        found
    }

    /// Forgets the variables that have an access which `is_fit` rejects or which cannot be edited.
    pub fn keep_fit(&mut self, module: &Module, variables: &mut Vec<Value>, mut is_fit: impl FnMut(&Access) -> bool) {
        let mut is_unfit = ValueMap::new(0, false);
        for access in &self.all {
            is_unfit[access.variable] |= !module.functions()[access.function].is_editable() || !is_fit(access);
        }
        variables.retain(|&variable| !is_unfit[variable]);
        self.keep_only(variables);
    }

    pub fn keep_only(&mut self, variables: &[Value]) {
        let mut is_kept = ValueMap::default();
        variables.iter().for_each(|&variable| is_kept[variable] = true);
        self.all.retain(|access| is_kept[access.variable]);
        self.steps.retain(|&(_, _, variable)| is_kept[variable]);
    }

    /// Gives each access to `edit`, which must leave no use of its pointer, and removes the old chains.
    pub fn rewrite(self, module: &mut Module, mut edit: impl FnMut(&mut Editor<'_>, &Access)) {
        let (mut accesses, mut steps) = (self.all.iter().peekable(), self.steps.iter().peekable());
        for function in 0..module.functions().len() {
            if !module.functions()[function].is_editable() {
                while accesses.next_if(|access| access.function == function).is_some() {}
                while steps.next_if(|step| step.0 == function).is_some() {}
                continue;
            }
            let mut editor = module.edit(function);
            while let Some(access) = accesses.next_if(|access| access.function == function) {
                edit(&mut editor, access);
            }
            while let Some(&(_, step, _)) = steps.next_if(|step| step.0 == function) {
                editor.remove(step);
            }
        }
    }
}

impl Access {
    /// Where code for a new pointer goes: a phi's input must be made before the phi's block.
    pub fn anchor(&self) -> Value {
        if self.pointer.is_local() { self.pointer } else { self.user }
    }

    /// Makes the user point at a path from another variable.
    pub fn repoint(&self, editor: &mut Editor<'_>, variable: Value, path: &[Value]) {
        let pointer = editor.insert_chain(self.anchor(), variable, path);
        if self.is_non_uniform && pointer.is_local() {
            editor.mark_non_uniform(pointer);
        }
        editor.replace_arg(self.user, self.pointer, pointer);
    }
}
