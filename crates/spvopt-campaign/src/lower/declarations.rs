//! The sections of a module before its functions. A type, constant or capability is declared when first asked for.

use crate::tree::{Dialect, Habit};
use crate::types::{Scalar, Type, UINT, offsets};
use rustc_hash::FxHashMap;
use spvopt_format::binary::{encode, encode_string, first_word};
use spvopt_format::{Capability, Decoration, Op, StorageClass};

pub type Id = u32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constancy {
    Constant,
    Specialized,
    Variable,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Type(Type, bool),
    Constant(Type, u64),
    Specialized(Type, u64),
    Import(&'static str),
    Words(Op, [u32; 2]),
}

pub struct Declarations {
    dialect: Dialect,
    /// By id.
    constancy: Vec<Constancy>,
    known: FxHashMap<Key, Id>,
    function_types: Vec<(Vec<Id>, Id)>,
    spec_ids: u32,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<&'static str>,
    pub imports: Vec<u32>,
    pub strings: Vec<u32>,
    pub names: Vec<u32>,
    pub annotations: Vec<u32>,
    pub globals: Vec<u32>,
}

/// Appends an instruction whose operands come in two runs.
pub fn append(out: &mut Vec<u32>, op: Op, head: &[u32], tail: &[u32]) {
    out.push(first_word(op, 1 + head.len() + tail.len()));
    out.extend_from_slice(head);
    out.extend_from_slice(tail);
}

impl Declarations {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            constancy: vec![Constancy::Variable],
            known: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            function_types: Vec::new(),
            spec_ids: 0,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            imports: Vec::new(),
            strings: Vec::new(),
            names: Vec::new(),
            annotations: Vec::new(),
            globals: Vec::with_capacity(512),
        }
    }

    pub fn id(&mut self) -> Id {
        self.constancy.push(Constancy::Variable);
        self.bound() - 1
    }

    pub fn bound(&self) -> Id {
        self.constancy.len() as Id
    }

    /// The least constant of some values.
    pub fn constancy(&self, ids: &[Id]) -> Constancy {
        ids.iter().map(|&id| self.constancy[id as usize]).max().unwrap_or(Constancy::Variable)
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares an extension, unless the module has the minor version that includes it.
    pub fn extend(&mut self, name: &'static str, included_from: Option<u8>) {
        if included_from.is_none_or(|version| self.dialect.version < version) && !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, operands: &[u32]) {
        append(&mut self.annotations, Op::Decorate, &[target, decoration.0], operands);
    }

    pub fn offset(&mut self, structure: Id, member: u32, offset: u32) {
        encode(&mut self.annotations, Op::MemberDecorate, &[structure, member, Decoration::Offset.0, offset]);
    }

    fn once(&mut self, key: Key, declare: impl FnOnce(&mut Self) -> Id) -> Id {
        self.known.get(&key).copied().unwrap_or_else(|| {
            let id = declare(self);
            self.known.insert(key, id);
            id
        })
    }

    pub fn import(&mut self, name: &'static str) -> Id {
        self.once(Key::Import(name), |this| {
            let id = this.id();
            append(&mut this.imports, Op::ExtInstImport, &[id], &encode_string(name));
            id
        })
    }

    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        append(&mut self.globals, op, &[id], operands);
        id
    }

    pub fn new_value(&mut self, op: Op, ty: Id, operands: &[u32], constancy: Constancy) -> Id {
        let id = self.id();
        self.constancy[id as usize] = constancy;
        append(&mut self.globals, op, &[ty, id], operands);
        id
    }

    pub fn void(&mut self) -> Id {
        self.once(Key::Words(Op::TypeVoid, [0; 2]), |this| this.new_type(Op::TypeVoid, &[]))
    }

    pub fn pointer(&mut self, storage: StorageClass, pointee: Id) -> Id {
        let operands = [storage.0, pointee];
        self.once(Key::Words(Op::TypePointer, operands), |this| this.new_type(Op::TypePointer, &operands))
    }

    /// A type of image or sampler. No two of those that are used have the same first operand.
    pub fn opaque_type(&mut self, op: Op, operands: &[u32]) -> Id {
        self.once(Key::Words(op, [operands.first().copied().unwrap_or(0), 0]), |this| this.new_type(op, operands))
    }

    pub fn function_type(&mut self, signature: Vec<Id>) -> Id {
        if let Some((_, id)) = self.function_types.iter().find(|(known, _)| *known == signature) {
            return *id;
        }
        let id = self.new_type(Op::TypeFunction, &signature);
        self.function_types.push((signature, id));
        id
    }

    pub fn ty(&mut self, ty: Type) -> Id {
        self.type_in(StorageClass::Function, ty)
    }

    /// A type as a storage class holds it: aggregates in buffers are types of their own, with a layout.
    pub fn type_in(&mut self, storage: StorageClass, ty: Type) -> Id {
        let has_layout =
            matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer) && ty.scalar().is_none();
        let ty = match ty.scalar() {
            Some(Scalar::Signed(width)) if self.dialect.is_kernel() => ty.with(Scalar::Unsigned(width)),
            _ => ty,
        };
        self.once(Key::Type(ty, has_layout), |this| match ty {
            Type::Scalar(scalar) => this.scalar_type(scalar),
            Type::Vector(..) | Type::Matrix => {
                let part = this.ty(ty.part(0));
                this.new_type(if ty == Type::Matrix { Op::TypeMatrix } else { Op::TypeVector }, &[part, ty.count()])
            }
            Type::Array(element, _) | Type::SpecializedArray(element) => {
                let operands = [this.type_in(storage, *element), this.length(ty)];
                let id = this.new_type(Op::TypeArray, &operands);
                if has_layout {
                    this.decorate(id, Decoration::ArrayStride, &[element.layout().0]);
                }
                id
            }
            Type::Struct(members) => {
                let operands: Vec<Id> = members.iter().map(|&member| this.type_in(storage, member)).collect();
                let id = this.new_type(Op::TypeStruct, &operands);
                if has_layout {
                    (0..).zip(offsets(members)).for_each(|(member, offset)| this.offset(id, member, offset));
                }
                id
            }
        })
    }

    fn scalar_type(&mut self, scalar: Scalar) -> Id {
        match scalar {
            Scalar::Float(16) => self.require(Capability::Float16),
            Scalar::Float(64) => self.require(Capability::Float64),
            _ if scalar.width() == 8 => self.require(Capability::Int8),
            _ if scalar.width() == 16 => self.require(Capability::Int16),
            _ if scalar.width() == 64 => self.require(Capability::Int64),
            _ => {}
        }
        match scalar {
            Scalar::Bool => self.new_type(Op::TypeBool, &[]),
            Scalar::Unsigned(width) => self.new_type(Op::TypeInt, &[width, 0]),
            Scalar::Signed(width) => self.new_type(Op::TypeInt, &[width, 1]),
            Scalar::Float(width) => self.new_type(Op::TypeFloat, &[width]),
        }
    }

    fn length(&mut self, array: Type) -> Id {
        let least = self.word(array.count());
        if !matches!(array, Type::SpecializedArray(_)) {
            return least;
        }
        let (uint, chosen, mask) = (self.ty(UINT), self.specialized(UINT, 1), self.word(3));
        let more = self.specialized_op(Op::BitwiseAnd, uint, &[chosen, mask]);
        self.specialized_op(Op::IAdd, uint, &[more, least])
    }

    pub fn specialized_op(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        self.new_value(Op::SpecConstantOp, ty, &[&[op.0.into()], operands].concat(), Constancy::Specialized)
    }

    pub fn undefined(&mut self, ty: Type) -> Id {
        let ty = self.ty(ty);
        self.once(Key::Words(Op::Undef, [ty, 0]), |this| this.new_value(Op::Undef, ty, &[], Constancy::Variable))
    }

    pub fn word(&mut self, value: u32) -> Id {
        self.scalar_constant(Scalar::Unsigned(32), value.into())
    }

    /// The parts of a vector are equal, unless `bits` is 5 more than a multiple of 8. Those of an aggregate count up.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let is_null =
            matches!(ty, Type::SpecializedArray(_)) || bits == 0 && self.dialect.habits.has(Habit::NullConstants);
        match ty {
            Type::Scalar(scalar) if !is_null => self.scalar_constant(scalar, bits),
            _ if is_null => {
                let ty = self.ty(ty);
                let declare = |this: &mut Self| this.new_value(Op::ConstantNull, ty, &[], Constancy::Constant);
                self.once(Key::Words(Op::ConstantNull, [ty, 0]), declare)
            }
            _ => self.once(Key::Constant(ty, bits), |this| {
                let step = u64::from(ty.scalar().is_none() || bits % 8 == 5);
                let part = |index| this.constant(ty.part(index), bits.wrapping_add(step * u64::from(index)));
                let parts: Vec<Id> = (0..ty.count()).map(part).collect();
                let ty = this.ty(ty);
                this.new_value(Op::ConstantComposite, ty, &parts, Constancy::Constant)
            }),
        }
    }

    fn scalar_constant(&mut self, scalar: Scalar, bits: u64) -> Id {
        self.once(Key::Constant(Type::Scalar(scalar), scalar.truncate(bits)), |this| {
            this.new_scalar(scalar, bits, [Op::ConstantFalse, Op::ConstantTrue, Op::Constant], Constancy::Constant)
        })
    }

    pub fn specialized(&mut self, ty: Type, default: u64) -> Id {
        let Type::Scalar(scalar) = ty else { return self.constant(ty, default) };
        self.once(Key::Specialized(ty, default), |this| {
            let ops = [Op::SpecConstantFalse, Op::SpecConstantTrue, Op::SpecConstant];
            let id = this.new_scalar(scalar, default, ops, Constancy::Specialized);
            this.decorate(id, Decoration::SpecId, &[this.spec_ids]);
            this.spec_ids += 1;
            id
        })
    }

    fn new_scalar(&mut self, scalar: Scalar, bits: u64, [no, yes, number]: [Op; 3], constancy: Constancy) -> Id {
        let ty = self.ty(Type::Scalar(scalar));
        match scalar {
            Scalar::Bool => self.new_value(if bits & 1 == 1 { yes } else { no }, ty, &[], constancy),
            _ => self.new_value(number, ty, &self.literal(scalar, bits), constancy),
        }
    }

    pub fn literal(&self, scalar: Scalar, bits: u64) -> Vec<u32> {
        let real = match bits as i8 {
            i8::MIN => -0.0,
            i8::MAX => f32::INFINITY,
            quarters => f32::from(quarters) / 4.0,
        };
        let bits = match scalar {
            Scalar::Float(16) => half::f16::from_f32(real).to_bits().into(),
            Scalar::Float(32) => real.to_bits().into(),
            Scalar::Float(_) => f64::from(real).to_bits(),
            Scalar::Signed(_) if !self.dialect.is_kernel() => scalar.sign_extend(bits) as u64,
            _ => scalar.truncate(bits),
        };
        [bits as u32, (bits >> 32) as u32][..scalar.width().div_ceil(32) as usize].to_vec()
    }
}
