//! Finding the type or constant with some operands, so that asking for one twice gives the same value.

use super::{Globals, Section};
use crate::{Inst, Query, Value};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use spvopt_format::Op;
use std::hash::BuildHasher;

impl Globals {
    /// An undecorated type, constant or `OpUndef` with these operands: the module's own, or else a new one.
    pub fn intern(&mut self, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        let mut table = self.interned.take().unwrap_or_else(|| self.intern_all());
        let key = (op, ty, args, literals);
        let hash = FxBuildHasher.hash_one(key);
        let value = table.find(hash, |&found| self.key(found) == key).copied().unwrap_or_else(|| {
            let value = self.declare(Section::Declarations, op, ty, args, literals);
            table.insert_unique(hash, value, |&other| FxBuildHasher.hash_one(self.key(other)));
            value
        });
        self.interned = Some(table);
        value
    }

    fn key(&self, value: Value) -> (Op, Option<Value>, &[Value], &[u32]) {
        let inst = self.arena.inst(value);
        (inst.op(), inst.ty(), inst.args(), inst.literals())
    }

    fn intern_all(&self) -> HashTable<Value> {
        let mut table = HashTable::with_capacity(self.sections[Section::Declarations as usize].len());
        let hash = |&value: &Value| FxBuildHasher.hash_one(self.key(value));
        for value in self.section(Section::Declarations).filter(|&inst| self.is_shareable(inst)).map(Inst::value) {
            table.entry(hash(&value), |&found| self.key(found) == self.key(value), hash).or_insert(value);
        }
        table
    }

    /// Whether any request for a declaration with the same operands may be given this one.
    pub fn is_shareable(&self, inst: Inst<'_>) -> bool {
        let is_plain = inst.notes().decorations.is_empty();
        match inst.op() {
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => {
                is_plain
            }
            Op::Undef => is_plain,
            op => op.is_type() || is_plain && self.is_constant(inst.value()),
        }
    }
}
