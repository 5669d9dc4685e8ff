//! Variables, pointers, loads and stores.

use super::control::Usage;
use super::{Lowering, MALFORMED, Meaning, NOT_MODELLED, Registers, Value};
use crate::address::{ELEMENT, PRIVATE};
use crate::module::{Variable, is_volatile_access};
use crate::program::{Pure, Register, Step, Strictness};
use crate::refusal::{Refusal, Result};
use crate::scalar::signed;
use crate::types::{Kind, Leaf, Sequence, TypeId};
use smallvec::smallvec;
use spvopt_format::{Decoration, Op};

const MAX_PRIVATE_BYTES: u64 = 16 << 20;

impl Lowering<'_> {
    /// Sets aside private memory, and returns its address.
    pub(super) fn allocate(&mut self, ty: TypeId) -> Result<u64> {
        let offset = u64::from(self.program.private_size).next_multiple_of(8);
        let end = offset.saturating_add(self.types[ty].size);
        if end > MAX_PRIVATE_BYTES {
            return Err(Refusal("more than 16 MiB of variables in an invocation"));
        }
        self.program.private_size = end as u32;
        self.program.variables.push(offset as u32);
        Ok(PRIVATE + offset)
    }

    pub(super) fn variable_contents(&mut self) -> Result<TypeId> {
        if let Some(Variable { storage, data_type: Some(ty), .. }) = Variable::of(&self.current) {
            return self.stored_type(storage, ty);
        }
        if let Kind::Pointer { pointee, .. } = self.types[self.result_type()?].kind {
            Ok(pointee)
        } else {
            Err(MALFORMED)
        }
    }

    pub(super) fn local_variable(&mut self) -> Result<()> {
        let ty = self.variable_contents()?;
        let initializer =
            Variable::of(&self.current).ok_or(MALFORMED)?.initializer.map(|id| self.value(id)).transpose()?;
        let is_plain = self.current.op == Op::Variable && self.usage[self.current.line - 1] <= Usage::LoadedOrStored;
        if is_plain && self.types.registers(ty).is_ok() {
            let local = self.fresh(ty)?;
            let initial = initializer.map_or_else(|| self.fresh(ty), Ok)?;
            self.assign(local, initial)?;
            return self.define(Meaning::Local(local));
        }
        let address = self.allocate(ty)?;
        self.initialize(address, ty, initializer)?;
        let pointer = self.constant(address);
        self.define_result(&[pointer])
    }

    pub(super) fn initialize(&mut self, address: u64, ty: TypeId, initializer: Option<Value>) -> Result<()> {
        self.emit(Step::Forget { offset: address as u32, size: self.types[ty].size as u32 });
        let pointer = self.constant(address);
        initializer.map_or(Ok(()), |value| self.store(pointer, ty, &value.registers().collect::<Registers>()))
    }

    pub(super) fn leaves(&mut self, ty: TypeId) -> Result<Vec<Leaf>> {
        self.types.registers(ty)?;
        self.spend(self.types.parts(ty))?;
        self.types.leaves(ty)
    }

    pub(super) fn load_leaf(&mut self, pointer: Register, Leaf { offset, scalar }: Leaf) -> Register {
        self.produce(|to| Step::Load { to, pointer, offset, scalar, atomic: false })
    }

    pub(super) fn store_leaf(&mut self, pointer: Register, Leaf { offset, scalar }: Leaf, from: Register) {
        self.emit(Step::Store { from, pointer, offset, scalar, atomic: false });
    }

    pub(super) fn load(&mut self, pointer: Register, ty: TypeId) -> Result<Registers> {
        Ok(self.leaves(ty)?.into_iter().map(|leaf| self.load_leaf(pointer, leaf)).collect())
    }

    pub(super) fn store(&mut self, pointer: Register, ty: TypeId, registers: &[Register]) -> Result<()> {
        let leaves = self.leaves(ty)?;
        if leaves.len() != registers.len() {
            return Err(MALFORMED);
        }
        leaves.into_iter().zip(registers).for_each(|(leaf, &from)| self.store_leaf(pointer, leaf, from));
        Ok(())
    }

    /// A pointer, as an untyped instruction's type operand sees it.
    pub(super) fn viewed_as(&mut self, pointer: u32, ty: u32) -> Result<Value> {
        let pointer = self.value(pointer)?;
        let Kind::Pointer { storage, .. } = self.types[pointer.ty].kind else { return Err(MALFORMED) };
        Ok(Value { pointee: Some(self.stored_type(storage, ty)?), ..pointer })
    }

    /// What an access through a pointer moves. An untyped pointer leaves that to the type of the value.
    pub(super) fn accessed_type(&self, pointer: Value, value_type: TypeId) -> Result<TypeId> {
        let pointee = self.pointee(pointer)?;
        let is_untyped =
            self.module.definition(self.types[pointer.ty].id).is_some_and(|ty| ty.op == Op::TypeUntypedPointerKHR);
        Ok(if is_untyped && !self.types[pointee].has_member_layout { value_type } else { pointee })
    }

    pub(super) fn store_through(&mut self, pointer: Value, registers: &[Register]) -> Result<()> {
        self.store(pointer.first, self.pointee(pointer)?, registers)
    }

    /// Emits the current load or store. A volatile one is how invocations signal without atomics, so it counts as one.
    fn access<T>(&mut self, pointer: Value, emit: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.program.steps.len();
        let outcome = emit(self);
        if pointer.is_volatile || is_volatile_access(&self.current) {
            for step in &mut self.program.steps[start..] {
                if let Step::Load { atomic, .. } | Step::Store { atomic, .. } = step {
                    *atomic = true;
                }
            }
        }
        outcome
    }

    pub(super) fn memory(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        match (op, operands) {
            (Op::Load, &[pointer, ..]) => {
                if let Meaning::Local(local) = self.meaning(pointer)? {
                    let copy = self.fresh(local.ty)?;
                    self.assign(copy, local)?;
                    return Ok(copy.registers().collect());
                }
                let pointer = self.value(pointer)?;
                let ty = self.accessed_type(pointer, self.result_type()?)?;
                return self.access(pointer, |this| this.load(pointer.first, ty));
            }
            (Op::Store, &[pointer, object, ..]) => {
                let object = self.passed_value(object)?;
                match self.meaning(pointer)? {
                    Meaning::Local(local) => self.assign(local, object)?,
                    _ => {
                        let pointer = self.value(pointer)?;
                        let (ty, object) = (self.accessed_type(pointer, object.ty)?, object.registers());
                        self.access(pointer, |this| this.store(pointer.first, ty, &object.collect::<Registers>()))?
                    }
                }
            }
            (Op::CopyMemory, _) => {
                let [target, source] = self.values(operands)?;
                let contents = self.load(source.first, self.accessed_type(source, self.pointee(target)?)?)?;
                self.store(target.first, self.accessed_type(target, self.pointee(source)?)?, &contents)?;
            }
            (Op::CopyMemorySized, _) => {
                let [target, source, count] = self.values(operands)?.map(Value::single);
                self.emit(Step::CopyBytes { target: target?, source: source?, count: count? });
            }
            (Op::ArrayLength, &[block, member]) => return self.array_length(self.value(block)?, member),
            (Op::UntypedArrayLengthKHR, &[ty, block, member]) => {
                let block = self.viewed_as(block, ty)?;
                return self.array_length(block, member);
            }
            (Op::UntypedPrefetchKHR, _) => {}
            (Op::PtrEqual, _) => {
                return self.map_integers(operands, (|a, b, _| Some((a == b).into()), Strictness::Plain));
            }
            (Op::PtrNotEqual, _) => {
                return self.map_integers(operands, (|a, b, _| Some((a != b).into()), Strictness::Plain));
            }
            (Op::PtrDiff, _) => {
                let [a, b] = self.values(operands)?;
                let stride = self.constant(self.element_stride(a)?);
                let width = self.result_scalar()?.width();
                let distance = self.field(width, [a.first, b.single()?, stride, stride], |[a, b, stride, _], _| {
                    let distance = (a.wrapping_sub(b) as i64).checked_div(stride as i64)?;
                    (a / ELEMENT == b / ELEMENT).then_some(distance as u64)
                });
                return Ok(smallvec![distance]);
            }
            _ => return Err(NOT_MODELLED),
        }
        Ok(Registers::new())
    }

    fn array_length(&mut self, block: Value, member: u32) -> Result<Registers> {
        let array = self.types.part(self.pointee(block)?, member.into()).ok_or(MALFORMED)?;
        let Kind::Sequence { stride: stride @ 1..ELEMENT, .. } = self.types[array.ty].kind else {
            return Err(MALFORMED);
        };
        let (block, offset, stride) = (block.first, array.offset as u32, stride as u32);
        Ok(smallvec![self.produce(|to| Step::ArrayLength { to, block, offset, stride })])
    }

    /// The distance from what a pointer points to, to the next one of the same.
    pub(super) fn element_stride(&self, pointer: Value) -> Result<u64> {
        let pointee = &self.types[self.pointee(pointer)?];
        Ok(match (&self.types[pointer.ty].kind, &pointee.kind) {
            (&Kind::Pointer { stride: Some(stride), .. }, _) => stride,
            (
                Kind::Pointer { storage: spvopt_format::StorageClass::StorageBuffer, .. },
                Kind::Struct { is_block: true, .. },
            ) => ELEMENT,
            _ => pointee.size,
        })
    }

    pub(super) fn index(&mut self, base: Register, index: Value, count: u32, stride: u64) -> Result<Register> {
        let (width, index) = (index.scalar.width() as u8, index.single()?);
        Ok(self.produce(|to| Step::Pure(Pure::Index { to, base, index, width, count, stride })))
    }

    pub(super) fn access_chain(&mut self, base: Value, element: Option<u32>, indices: &[u32]) -> Result<()> {
        let (mut pointer, mut pointee, mut offset) = (base.first, self.pointee(base)?, 0u64);
        let mut is_volatile = base.is_volatile;
        if let Some(element) = element {
            pointer = self.index(pointer, self.value(element)?, 0, self.element_stride(base)?)?;
        }
        for &index in indices {
            let index = self.value(index)?;
            let known = self.known(index.single()?).map(|bits| signed(bits, index.scalar.width()) as u64);
            if let Some(known) = known
                && let Some(part) = self.types.part(pointee, known)
            {
                is_volatile |= self.module.may_poll
                    && self
                        .module
                        .member_decoration(self.types[pointee].id, known as u32, Decoration::Volatile)
                        .is_some();
                (pointee, offset) = (part.ty, offset.wrapping_add(part.offset));
                continue;
            }
            let Kind::Sequence { shape, element, count, stride } = self.types[pointee].kind else {
                return Err(MALFORMED);
            };
            let count = if shape == Sequence::RuntimeArray { i32::MAX as u32 } else { count as u32 };
            (pointer, pointee) = (self.index(pointer, index, count, stride)?, element);
        }
        let first = match self.known(pointer) {
            Some(address) => self.constant(address.wrapping_add(offset)),
            None if offset == 0 => pointer,
            None => self.integer_by(64, pointer, offset, |a, b, _| a.checked_add(b)),
        };
        let result = self.gather(self.result_type()?, &[first])?;
        self.define(Meaning::Value(Value { pointee: Some(pointee), is_volatile, ..result }))
    }
}
