//! Short ways to add the instructions that many passes need.

use super::Editor;
use crate::analysis::use_counts;
use crate::{Marks, Notes, Query, Value};
use smallvec::SmallVec;
use spvopt_format::{Decoration, Glsl, Op};

impl Editor<'_> {
    /// A pointer to a part of what `base` points to, made before `anchor`. For an empty path it is `base`.
    pub fn insert_chain(&mut self, anchor: Value, base: Value, path: &[Value]) -> Value {
        let part = self.pointee(base).and_then(|ty| self.type_at(ty, path));
        let Some((storage, part)) = self.storage_class(base).zip(part).filter(|_| !path.is_empty()) else {
            return base;
        };
        let (ty, args) = (self.globals.pointer_type(storage, part), [&[base], path].concat());
        self.insert(anchor, Op::AccessChain, Some(ty), &args, &[])
    }

    /// The indices of an extract, as an access chain takes them.
    pub fn constant_path(&mut self, indices: &[u32]) -> SmallVec<[Value; 4]> {
        indices.iter().map(|&index| self.globals.u32_constant(index)).collect()
    }

    /// Adds a call of a GLSL.std.450 function before `anchor`, importing the set if need be.
    pub fn insert_glsl(&mut self, anchor: Value, function: Glsl, ty: Value, operands: &[Value]) -> Value {
        let args = [&[self.globals.require_import("GLSL.std.450")], operands].concat();
        self.insert(anchor, Op::ExtInst, Some(ty), &args, &[function.0])
    }

    pub fn mark_relaxed(&mut self, value: Value) {
        if !self.marks(value).contains(Marks::RELAXED_PRECISION) {
            let notes = self.globals.with_decoration(self.inst(value).notes(), Decoration::RelaxedPrecision, &[]);
            self.set_notes(value, notes);
        }
    }

    pub fn mark_non_uniform(&mut self, value: Value) {
        if !self.marks(value).contains(Marks::NON_UNIFORM) {
            let notes = self.inst(value).notes();
            let notes = self.globals.with_decoration(notes, Decoration::NonUniform, &[]);
            self.set_notes(value, notes);
        }
    }

    /// Drops `NoSignedWrap` and `NoUnsignedWrap` from an instruction that is to become another: they were about its
    /// old operands, and few opcodes may have them.
    #[cold]
    pub fn drop_wrap_promises(&mut self, value: Value) {
        let notes = self.inst(value).notes();
        let decorations = self.globals.filter_annotations(notes.decorations, |entry| {
            !matches!(entry.decoration(), Some(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap))
        });
        self.set_notes(value, Notes { decorations, ..notes });
    }

    /// Removes those of `values` that nothing uses. Each comes after its operands.
    pub fn remove_unused(&mut self, values: &[Value]) {
        if values.is_empty() {
            return;
        }
        self.resolve_aliases();
        let mut counts = use_counts(self.body());
        for &value in values.iter().rev() {
            if self.is_present(value) && counts[value] == 0 {
                self.inst(value).args().iter().filter(|arg| arg.is_local()).for_each(|&arg| counts[arg] -= 1);
                self.remove(value);
            }
        }
    }

    /// Gives a value `RelaxedPrecision` if the one that it stands for has it.
    pub fn inherit_precision(&mut self, value: Value, original: Value) {
        if (self.marks(original) - self.marks(value)).contains(Marks::RELAXED_PRECISION) {
            let notes = self.globals.with_decoration(self.inst(value).notes(), Decoration::RelaxedPrecision, &[]);
            self.set_notes(value, notes);
        }
    }
}
