//! Global variables.

use super::Lowering;
use super::blocks::NONE;
use super::declarations::{Constancy, Id};
use super::places::Pointer;
use crate::tree::{DESCRIPTORS, Dialect, Habit, Home, Stage, TWIN_SET, Variable};
use crate::types::VEC4;
use spvopt_format::{BuiltIn, Capability, Decoration, Op, StorageClass};

impl Lowering<'_> {
    pub fn buffer_storage(&self) -> StorageClass {
        match self.dialect {
            Dialect { stage: Stage::Kernel, .. } => StorageClass::CrossWorkgroup,
            Dialect { version: 3.., .. } => StorageClass::StorageBuffer,
            _ => StorageClass::Uniform,
        }
    }

    pub fn storage(&self, home: Home) -> StorageClass {
        match home {
            Home::Private => StorageClass::Private,
            Home::Workgroup => StorageClass::Workgroup,
            Home::Buffer { .. } => self.buffer_storage(),
            Home::Input { .. } => StorageClass::Input,
            Home::Output { .. } | Home::Position => StorageClass::Output,
            Home::Function | Home::Register | Home::Reference => StorageClass::Function,
        }
    }

    /// Whether a global has a slice for each invocation.
    pub fn is_sliced(&self, home: Home) -> bool {
        self.dialect.invocations > 1 && matches!(home, Home::Workgroup | Home::Buffer { .. })
    }

    pub fn global_variable(&mut self, storage: StorageClass, ty: Id, initializer: Option<Id>) -> Pointer {
        let ty = self.module.pointer(storage, ty);
        let operands: Vec<u32> = [storage.0].into_iter().chain(initializer).collect();
        let id = self.module.new_value(Op::Variable, ty, &operands, Constancy::Variable);
        if self.dialect.version >= 4 || matches!(storage, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        self.describe_global(id);
        Pointer { id, storage }
    }

    /// A variable with a binding, which is an array of descriptors if there is a capability to index it by.
    pub fn resource(
        &mut self,
        storage: StorageClass,
        mut ty: Id,
        place: [u32; 2],
        indexing: Option<Capability>,
    ) -> Pointer {
        if let Some(capability) = indexing {
            self.module.require(capability);
            let length = self.module.word(DESCRIPTORS);
            ty = self.module.new_type(Op::TypeArray, &[ty, length]);
        }
        let (variable, [set, binding]) = (self.global_variable(storage, ty, None), place);
        self.module.decorate(variable.id, Decoration::DescriptorSet, &[set]);
        self.module.decorate(variable.id, Decoration::Binding, &[binding]);
        variable
    }

    /// The constant that a variable is declared with, if its first value is not stored instead.
    pub fn initializer(&mut self, variable: &Variable) -> Option<Id> {
        let is_declared = self.dialect.habits.has(Habit::Initializers) && variable.home != Home::Workgroup;
        Some(self.module.constant(variable.ty, variable.initial.filter(|_| is_declared)?))
    }

    pub fn global(&mut self, index: usize) -> Pointer {
        let global = &self.program.globals[index];
        let storage = self.storage(global.home);
        if storage == StorageClass::CrossWorkgroup {
            return Pointer { id: NONE, storage };
        }
        let mut ty = self.module.type_in(storage, global.ty);
        if self.is_sliced(global.home) {
            let length = self.module.word(self.dialect.invocations);
            ty = if global.home == Home::Workgroup {
                self.module.new_type(Op::TypeArray, &[ty, length])
            } else {
                let slices = self.module.new_type(Op::TypeRuntimeArray, &[ty]);
                self.module.decorate(slices, Decoration::ArrayStride, &[global.ty.layout().0]);
                slices
            };
        }
        if let Home::Buffer { .. } = global.home {
            return self.buffer(index, ty);
        }
        let initializer = self.initializer(global);
        let variable = self.global_variable(storage, ty, initializer);
        self.maybe_relax(variable.id, global.ty);
        let mut decorate = |decoration, operands: &[u32]| self.module.decorate(variable.id, decoration, operands);
        match global.home {
            Home::Private if self.program.functions.iter().any(|function| function.is_aliased) => {
                decorate(Decoration::Aliased, &[]);
            }
            Home::Input { location } | Home::Output { location } => {
                decorate(Decoration::Location, &[location]);
                if storage == StorageClass::Input && self.dialect.stage == Stage::Fragment && global.ty != VEC4 {
                    decorate(Decoration::Flat, &[]);
                }
            }
            Home::Position => {
                decorate(Decoration::BuiltIn, &[BuiltIn::Position.0]);
                if self.dialect.habits.has(Habit::Precise) {
                    decorate(Decoration::Invariant, &[]);
                }
            }
            _ => {}
        }
        variable
    }

    fn buffer(&mut self, index: usize, contents: Id) -> Pointer {
        let (globals, habits, storage) = (&self.program.globals, self.dialect.habits, self.buffer_storage());
        let Variable { home: home @ Home::Buffer { binding, is_aliased, is_array }, is_assignable, .. } =
            globals[index]
        else {
            unreachable!("global {index} is no buffer")
        };
        let block = self.module.new_type(Op::TypeStruct, &[contents]);
        let kind = if storage == StorageClass::Uniform { Decoration::BufferBlock } else { Decoration::Block };
        self.module.decorate(block, kind, &[]);
        self.module.offset(block, 0, 0);
        let overlaps = |others: &[Variable]| others.iter().any(|other| other.home == home);
        let set = if habits.has(Habit::BindsTwice) && overlaps(&globals[..index]) { TWIN_SET } else { 0 };
        let indexing = is_array.then_some(Capability::StorageBufferArrayDynamicIndexing);
        let variable = self.resource(storage, block, [set, binding], indexing);
        let is_alone = !overlaps(&globals[..index]) && !overlaps(&globals[index + 1..]);
        for (applies, decoration) in [
            (is_aliased, Decoration::Aliased),
            (!is_assignable, Decoration::NonWritable),
            (is_alone && !is_aliased && habits.has(Habit::Restricts), Decoration::Restrict),
        ] {
            if applies {
                self.module.decorate(variable.id, decoration, &[]);
            }
        }
        variable
    }
}
