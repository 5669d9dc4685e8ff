//! Reading and writing variables, in memory and in registers.

use super::Lowering;
use super::blocks::NONE;
use super::declarations::{Id, append};
use crate::tree::{Expression, Habit, Home, Kind};
use crate::types::{Type, UINT};
use spvopt_format::{Capability, Op, StorageClass};

#[derive(Clone, Copy)]
pub struct Pointer {
    pub id: Id,
    pub storage: StorageClass,
}

impl Lowering<'_> {
    pub fn pointer_type(&mut self, storage: StorageClass, pointee: Type) -> Id {
        let pointee = self.module.type_in(storage, pointee);
        self.module.pointer(storage, pointee)
    }

    pub fn function_variable(&mut self, ty: Type, initializer: Option<Id>) -> Pointer {
        let storage = StorageClass::Function;
        let id = self.module.id();
        self.maybe_relax(id, ty);
        let ty = self.pointer_type(storage, ty);
        append(&mut self.blocks.variables, Op::Variable, &[ty, id, storage.0], initializer.as_slice());
        Pointer { id, storage }
    }

    /// The pointer to a place, if it is in memory.
    pub fn address(&mut self, place: &Expression) -> Option<Pointer> {
        let mut indices = Vec::new();
        let base = self.path(place, &mut indices)?;
        Some(self.chain(base, place.ty, &indices))
    }

    pub fn chain(&mut self, base: Pointer, ty: Type, indices: &[Id]) -> Pointer {
        if indices.is_empty() {
            return base;
        }
        let op = if self.dialect.is_kernel() { Op::InBoundsAccessChain } else { Op::AccessChain };
        let ty = self.pointer_type(base.storage, ty);
        let id = self.derive(op, ty, &[&[base.id], indices].concat());
        if self.non_uniform.contains(&id) {
            self.module.require(Capability::StorageBufferArrayNonUniformIndexing);
        }
        Pointer { id, ..base }
    }

    fn path(&mut self, place: &Expression, indices: &mut Vec<Id>) -> Option<Pointer> {
        match (place.kind, &place.operands[..]) {
            (Kind::Local(local), _) if self.function.locals[local].home == Home::Reference => {
                self.bound.iter().copied().find(|pointer| pointer.id == self.blocks.slots[local])
            }
            (Kind::Local(local), _) => self.locals[local],
            (Kind::Global(global) | Kind::Neighbour(global), element) => {
                let (pointer, home) = (self.globals[global]?, self.program.globals[global].home);
                if let Home::Buffer { is_array: true, .. } = home {
                    indices.push(match element {
                        [index] => self.value(index),
                        _ => self.module.word(0),
                    });
                }
                if matches!(pointer.storage, StorageClass::Uniform | StorageClass::StorageBuffer) {
                    indices.push(self.module.word(0));
                }
                if self.is_sliced(home) {
                    let own = self.invocation();
                    let (uint, one) = (self.module.ty(UINT), self.module.word(1));
                    let is_own = place.kind == Kind::Global(global);
                    indices.push(if is_own { own } else { self.compute(Op::BitwiseXor, uint, &[own, one]) });
                }
                Some(pointer)
            }
            (Kind::Part(_) | Kind::Element, [whole, index @ ..]) => {
                let is_short = self.dialect.habits.has(Habit::ShortChains);
                let base = if is_short { self.address(whole) } else { self.path(whole, indices) }?;
                indices.push(if let Kind::Part(part) = place.kind {
                    self.module.word(part)
                } else {
                    self.value(&index[0])
                });
                Some(base)
            }
            (Kind::EitherPlace { branches }, [condition, arms @ ..]) => {
                let is_in_buffer = |arm: &Expression| match arm.root() {
                    Kind::Global(global) => matches!(self.program.globals[global].home, Home::Buffer { .. }),
                    _ => false,
                };
                if !arms.iter().all(is_in_buffer) {
                    return None;
                }
                let storage = self.buffer_storage();
                let (condition, ty) = (self.value(condition), self.pointer_type(storage, place.ty));
                let arm = |this: &mut Self, index: usize| this.address(&arms[index]).map_or(NONE, |pointer| pointer.id);
                let id = if branches {
                    self.choose(condition, ty, arm, false)
                } else {
                    let operands = [condition, arm(self, 0), arm(self, 1)];
                    self.compute(Op::Select, ty, &operands)
                };
                Some(Pointer { id, storage })
            }
            _ => None,
        }
    }

    pub fn bind(&mut self, local: usize, place: &Expression) {
        let pointer = self.address(place);
        self.bound.extend(pointer);
        self.blocks.slots[local] = pointer.map_or(NONE, |pointer| pointer.id);
    }

    pub fn load(&mut self, pointer: Pointer, ty: Type) -> Id {
        let stored = self.module.type_in(pointer.storage, ty);
        let value = self.compute(Op::Load, stored, &[pointer.id]);
        self.maybe_relax(value, ty);
        self.move_between(value, ty, pointer.storage, StorageClass::Function)
    }

    pub fn store(&mut self, pointer: Pointer, ty: Type, value: Id) {
        let value = self.move_between(value, ty, StorageClass::Function, pointer.storage);
        self.emit(Op::Store, &[pointer.id, value]);
    }

    /// Gives an aggregate the layout of another storage class.
    fn move_between(&mut self, value: Id, ty: Type, from: StorageClass, to: StorageClass) -> Id {
        let wanted = self.module.type_in(to, ty);
        if self.module.type_in(from, ty) == wanted {
            return value;
        } else if self.dialect.version >= 4 {
            return self.compute(Op::CopyLogical, wanted, &[value]);
        }
        let part = |index| {
            let held = self.module.type_in(from, ty.part(index));
            let part = self.compute(Op::CompositeExtract, held, &[value, index]);
            self.move_between(part, ty.part(index), from, to)
        };
        let parts: Vec<Id> = (0..ty.count()).map(part).collect();
        self.compute(Op::CompositeConstruct, wanted, &parts)
    }

    /// Puts a value in a variable of its own, so that it can be indexed.
    pub fn spill(&mut self, ty: Type, value: Id) -> Pointer {
        let variable = self.function_variable(ty, None);
        self.store(variable, ty, value);
        variable
    }

    pub fn assign(&mut self, place: &Expression, value: &Expression) {
        let Some(target) = self.address(place) else {
            let value = self.value(value);
            return self.assign_register(place, value);
        };
        let source = if self.dialect.habits.has(Habit::CopyMemory) { self.address(value) } else { None };
        let value = match source {
            Some(source)
                if self.module.type_in(source.storage, place.ty) == self.module.type_in(target.storage, place.ty) =>
            {
                return self.emit(Op::CopyMemory, &[target.id, source.id]);
            }
            Some(source) => self.load(source, value.ty),
            None => self.value(value),
        };
        self.store(target, place.ty, value);
    }

    pub fn assign_register(&mut self, place: &Expression, value: Id) {
        match (place.kind, &place.operands[..]) {
            (Kind::Local(local), _) if self.function.locals[local].home == Home::Register => {
                self.blocks.slots[local] = value;
                self.describe_local(local, value);
            }
            (Kind::Part(index), [whole]) => {
                let (old, ty) = (self.value(whole), self.module.ty(whole.ty));
                let new = self.compute(Op::CompositeInsert, ty, &[value, old, index]);
                self.assign_register(whole, new);
            }
            (Kind::Element, [whole, index]) => {
                let (old, index, ty) = (self.value(whole), self.value(index), self.module.ty(whole.ty));
                let new = if let Type::Vector(..) = whole.ty {
                    self.compute(Op::VectorInsertDynamic, ty, &[old, value, index])
                } else {
                    let variable = self.spill(whole.ty, old);
                    let element = self.chain(variable, place.ty, &[index]);
                    self.store(element, place.ty, value);
                    self.load(variable, whole.ty)
                };
                self.assign_register(whole, new);
            }
            _ => {}
        }
    }
}
