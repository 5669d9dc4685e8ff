//! The instructions that use local variables, found once for all the passes that take variables apart.

use super::Link;
use crate::{Body, Editor, Inst, Value};
use spvopt_format::Op;

/// A snapshot of a tidy function's instructions with an operand that points into one of its variables.
#[derive(Debug)]
pub struct VariableUses(Vec<Value>);

impl VariableUses {
    pub fn new(body: Body<'_>) -> Self {
        if body.variables().next().is_none() {
            return Self(Vec::new());
        }
        let mut pointers = body.local_set(false);
        body.variables().for_each(|variable| _ = pointers.insert(variable));
        let (mut users, mut phis) = (Vec::with_capacity(body.value_count()), Vec::new());
        for &block in body.dominators().preorder() {
            for inst in body.function.insts(block) {
                if inst.op() == Op::Phi {
                    phis.push(inst);
                } else if pointers.contains_any(inst.args()) {
                    users.push(inst.value());
                    if !matches!(inst.op(), Op::Load | Op::Store) && Link::of(inst).is_some() {
                        pointers.insert(inst.value());
                    }
                }
            }
        }
        // A phi may use a pointer that is made later.
        users.extend(phis.into_iter().filter(|phi| pointers.contains_any(phi.args())).map(Inst::value));
        Self(users)
    }

    /// Catches up with edits that have removed users, replaced pointers, and `added` users: each just before an old
    /// one, which is given first, in order.
    pub fn update(&mut self, editor: &mut Editor<'_>, added: &[(Value, Value)]) {
        let (mut users, mut added) = (Vec::with_capacity(self.len() + added.len()), added.iter().peekable());
        for &old in &self.0 {
            while let Some(&(_, new)) = added.next_if(|entry| entry.0 == old) {
                users.push(new);
            }
            if editor.is_present(old) {
                users.push(old);
            }
        }
        users.iter().for_each(|&user| editor.resolve_args(user));
        self.0 = users;
    }

    /// In the dominator tree's preorder, except that phis come last. Pointers are followed through access chains and
    /// copies.
    #[inline]
    pub fn iter<'a>(&'a self, body: Body<'a>) -> impl Iterator<Item = Inst<'a>> {
        self.0.iter().filter_map(move |&user| body.function.arena.local(user))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
