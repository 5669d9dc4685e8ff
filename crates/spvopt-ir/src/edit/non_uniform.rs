//! Keeping `NonUniform` where Vulkan wants it: on the operand through which an instruction reaches its resource.
//!
//! ```text
//! i = nonuniform(n);  t = load(&maps[i]);  s = sampled(t, sampler);    →    the chain, t and s are NonUniform
//! ```
//!
//! Front ends decorate what they can see. Inlining and promotion then join an index, its descriptor and its access,
//! which were in different functions or passed through variables.

use super::Editor;
use crate::analysis::{
    Uses, descriptor_indices, descriptor_sources, effects_of, names_descriptor, non_uniform_capability, root_of,
};
use crate::{Inst, Marks, Query, Value};
use spvopt_format::{Capability, Op, Version};

impl Editor<'_> {
    /// Says that a pointer chooses among descriptors by an index that may differ between lanes.
    pub fn declare_non_uniform_choice(&mut self, pointer: Value) {
        self.mark_non_uniform(pointer);
        self.globals.require_capability(Capability::ShaderNonUniform);
        if let Some(capability) = non_uniform_capability(self, root_of(self, pointer)) {
            self.globals.require_capability(capability);
        }
        if self.globals.version() < Version::v1(5) {
            self.globals.require_extension("SPV_EXT_descriptor_indexing");
        }
    }

    /// Marks each descriptor that is chosen by, or made from, something that is marked.
    pub(super) fn spread_non_uniform(&mut self) {
        if !self.globals.has_marks(Marks::NON_UNIFORM) {
            return;
        }
        let is_marked = |inst: &Inst<'_>| self.globals.marks_in(inst.notes().decorations).contains(Marks::NON_UNIFORM);
        let mut pending: Vec<Value> = self.all_insts().filter(is_marked).map(Inst::value).collect();
        if pending.is_empty() {
            return;
        }
        let (uses, mut differs) = (Uses::new(self.body()), self.local_set(true));
        pending.iter().for_each(|&value| _ = differs.insert(value));
        while let Some(source) = pending.pop() {
            for &user in uses.of(source) {
                let inst = self.inst(user);
                let is_choice = descriptor_indices(self, inst).contains(&source);
                let is_joined = matches!(inst.op(), Op::Phi | Op::Select) && names_descriptor(self, source);
                let is_descriptor = is_choice || is_joined || descriptor_sources(self, inst).contains(&source);
                // A subgroup operation or a load may well give all lanes the same.
                let is_computed = effects_of(self, inst).is_pure() && self.storage_class(user).is_none();
                if (is_descriptor || is_computed) && differs.insert(user) {
                    pending.push(user);
                }
                if is_choice && !self.marks(user).contains(Marks::NON_UNIFORM) {
                    self.declare_non_uniform_choice(user);
                } else if is_descriptor {
                    self.mark_non_uniform(user);
                }
            }
        }
    }
}
