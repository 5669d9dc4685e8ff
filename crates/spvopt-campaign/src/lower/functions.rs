//! A function's signature, and the first values of its variables.

use super::Lowering;
use super::blocks::{Blocks, NONE};
use super::declarations::Id;
use super::places::Pointer;
use crate::tree::{Expression, Function, Home, Kind};
use crate::types::Type;
use spvopt_format::binary::encode;
use spvopt_format::{Decoration, Op, StorageClass};

impl Lowering<'_> {
    /// The globals that every function of a kernel takes as its last parameters.
    pub fn kernel_arguments(&self) -> Vec<usize> {
        let is_argument =
            |&global: &usize| self.globals[global].is_some_and(|it| it.storage == StorageClass::CrossWorkgroup);
        (0..self.globals.len()).filter(is_argument).collect()
    }

    pub fn result_type(&mut self, function: &Function) -> Id {
        match &function.result {
            Some(result) => self.module.ty(result.ty),
            None => self.module.void(),
        }
    }

    pub fn lower_function(&mut self, index: usize, is_main: bool) {
        let function = &self.program.functions[index];
        (self.function, self.blocks, self.locals) = (function, Blocks::default(), vec![None; function.locals.len()]);
        self.blocks.slots = vec![NONE; function.locals.len()];
        self.blocks.slot_types = self.blocks.slots.clone();
        self.declare_function(self.functions[index]);
        let entry = self.block();
        self.open(entry);
        self.describe_function(self.functions[index]);
        self.start_locals();
        for (index, global) in self.program.globals.iter().enumerate().filter(|_| is_main) {
            if self.globals[index].is_some()
                && self.initializer(global).is_none()
                && let Some(initial) = global.initial
            {
                self.assign(
                    &Expression::new(global.ty, Kind::Global(index), []),
                    &Expression::constant(global.ty, initial),
                );
            }
        }
        self.statements(&function.body);
        self.leave(function.result.as_ref());
        self.blocks.write(&mut self.code);
        encode(&mut self.code, Op::FunctionEnd, &[]);
    }

    fn declare_function(&mut self, id: Id) {
        let function = self.function;
        let result = self.result_type(function);
        let (mut signature, mut parameters) = (vec![result], Vec::new());
        let mut parameter = |this: &mut Self, storage: Option<StorageClass>, ty: Type| {
            let ty = match storage {
                Some(storage) => this.pointer_type(storage, ty),
                None => this.module.ty(ty),
            };
            let id = this.module.id();
            signature.push(ty);
            encode(&mut parameters, Op::FunctionParameter, &[ty, id]);
            id
        };
        for (index, local) in function.locals[..function.parameters].iter().enumerate() {
            if local.home == Home::Register {
                self.blocks.slots[index] = parameter(self, None, local.ty);
                self.blocks.slot_types[index] = self.module.ty(local.ty);
            } else {
                let storage = self.storage(local.home);
                let id = parameter(self, Some(storage), local.ty);
                self.locals[index] = Some(Pointer { id, storage });
                if function.is_aliased {
                    self.module.decorate(id, Decoration::Aliased, &[]);
                }
            }
        }
        for global in self.kernel_arguments() {
            let storage = StorageClass::CrossWorkgroup;
            let id = parameter(self, Some(storage), self.program.globals[global].ty);
            self.globals[global] = Some(Pointer { id, storage });
        }
        let ty = self.module.function_type(signature);
        encode(&mut self.code, Op::Function, &[result, id, function.control.0, ty]);
        self.code.extend(parameters);
    }

    fn start_locals(&mut self) {
        let function = self.function;
        let mut is_used = vec![false; function.locals.len()];
        function.walk_expressions(&mut |expression| {
            if let Kind::Local(local) = expression.kind {
                is_used[local] = true;
            }
        });
        for (index, local) in function.locals.iter().enumerate().filter(|&(index, _)| is_used[index]) {
            let id = if index < function.parameters {
                self.locals[index].map_or(self.blocks.slots[index], |pointer| pointer.id)
            } else if local.home == Home::Register {
                self.blocks.slot_types[index] = self.module.ty(local.ty);
                self.blocks.slots[index] = match local.initial {
                    Some(initial) => self.module.constant(local.ty, initial),
                    None => self.module.undefined(local.ty),
                };
                self.blocks.slots[index]
            } else if local.home == Home::Function {
                let initializer = self.initializer(local);
                let variable = self.function_variable(local.ty, initializer);
                if let (Some(initial), None) = (local.initial, initializer) {
                    let initial = self.module.constant(local.ty, initial);
                    self.store(variable, local.ty, initial);
                }
                self.locals[index] = Some(variable);
                variable.id
            } else {
                continue;
            };
            if local.home != Home::Private {
                self.describe_local(index, id);
            }
        }
    }
}
