//! Asking for constants. [`Query`] reads them.

use crate::{Globals, Query, Type, Value, integer};
use smallvec::SmallVec;
use spvopt_format::Op;

/// The slots of the cache in front of the intern table, and how far apart it keeps the small numbers of two types.
const RECENT_SCALARS: usize = 127;
const TYPE_STRIDE: usize = 41;

impl Globals {
    /// The Boolean, integer or float of type `ty` with these bits. Bits beyond its width are ignored.
    pub fn scalar_constant(&mut self, ty: Value, bits: u64) -> Value {
        let slot = (bits as usize).wrapping_add(TYPE_STRIDE * ty.index()) % RECENT_SCALARS;
        if let Some(&Some((known_type, known_bits, constant))) = self.recent_scalars.get(slot)
            && (known_type, known_bits) == (ty, bits)
        {
            return constant;
        }
        let constant = self.intern_scalar(ty, bits);
        self.recent_scalars.resize(RECENT_SCALARS, None);
        self.recent_scalars[slot] = Some((ty, bits, constant));
        constant
    }

    fn intern_scalar(&mut self, ty: Value, bits: u64) -> Value {
        let (width, bits) = match self.ty(ty) {
            Type::Int { width, signed: true } => (width, integer::signed(bits, width) as u64),
            Type::Int { width, .. } | Type::Float { width, .. } => (width, integer::truncate(bits, width)),
            _ => return self.intern(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Some(ty), &[], &[]),
        };
        let words = [bits as u32, (bits >> 32) as u32];
        self.intern(Op::Constant, Some(ty), &[], &words[..if width > 32 { 2 } else { 1 }])
    }

    pub fn bool_constant(&mut self, value: bool) -> Value {
        let ty = self.bool_type();
        self.scalar_constant(ty, value.into())
    }

    pub fn u32_constant(&mut self, value: u32) -> Value {
        let ty = self.int_type(32, false);
        self.scalar_constant(ty, value.into())
    }

    pub fn composite_constant(&mut self, ty: Value, parts: &[Value]) -> Value {
        self.intern(Op::ConstantComposite, Some(ty), parts, &[])
    }

    /// The scalar, or the vector with that scalar in every component.
    pub fn splat_constant(&mut self, ty: Value, bits: u64) -> Value {
        let Type::Vector { component, count } = self.ty(ty) else { return self.scalar_constant(ty, bits) };
        let parts = SmallVec::<[Value; 4]>::from_elem(self.scalar_constant(component, bits), count as usize);
        self.composite_constant(ty, &parts)
    }

    /// The value of `ty` whose bits are all zero.
    pub fn null_constant(&mut self, ty: Value) -> Value {
        if self.ty(ty).is_scalar() {
            self.scalar_constant(ty, 0)
        } else {
            self.intern(Op::ConstantNull, Some(ty), &[], &[])
        }
    }

    pub fn undef(&mut self, ty: Value) -> Value {
        self.intern(Op::Undef, Some(ty), &[], &[])
    }

    /// One part of a global composite constant or `OpUndef`, if the index is in range.
    pub fn constant_part(&mut self, composite: Value, index: u32) -> Option<Value> {
        let inst = self.inst(composite);
        let part_type = self.part_type(inst.ty()?, index)?;
        let is_cooperative = matches!(self.ty(inst.ty()?), Type::Cooperative { .. });
        match inst.op() {
            Op::ConstantComposite | Op::SpecConstantComposite if !is_cooperative => {
                inst.args().get(index as usize).copied()
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => inst.args().first().copied(),
            Op::ConstantNull => Some(self.null_constant(part_type)),
            Op::Undef => Some(self.undef(part_type)),
            _ => None,
        }
    }
}
