//! Accesses to the components of a vector that was just stored whole, as shaders make to their outputs.
//!
//! ```text
//! *p = v;  p->y = -p->y;    →    *p = insert(-v.y, v, 1);
//! ```

use super::{Content, KnownMemory, WRITES_CHECKED};
use spvopt_format::Op;
use spvopt_ir::analysis::{Region, RegionFacts, is_relaxed_place};
use spvopt_ir::{Block, Body, ChainKind, Editor, Form, Query, Type, Value};

/// A component of a vector that a store has left.
struct Component {
    whole: Value,
    content: Content,
    index: u32,
}

impl KnownMemory<'_> {
    /// Makes a load take its component from the stored vector, or a store put it in. Returns whether it did.
    pub(super) fn access_whole_vector(
        &self,
        editor: &mut Editor<'_>,
        access: Value,
        (region, facts): (Region, RegionFacts),
        is_available: impl Fn(Block) -> bool,
    ) -> bool {
        let (inst, find) = (editor.local(access), |pointer| self.component(editor.body(), pointer, region, facts));
        match inst.form() {
            _ if !inst.literals().is_empty() => return false,
            Form::Load { pointer, .. } => {
                let Some(Component { content, index, .. }) = find(pointer).filter(|it| is_available(it.content.block))
                else {
                    return false;
                };
                editor.rewrite(access, Op::CompositeExtract, &[content.value], &[index]);
            }
            Form::Store { pointer, value, .. } if !editor.is_undef(value) && !editor.is_only_for_stores(value) => {
                // The wider store pays only in the place of the earlier one.
                let takes_over =
                    |it: &Component| Some(it.content.block) == inst.block() && self.is_unread(region, it.content.time);
                let Some(Component { whole, content, index }) = find(pointer).filter(takes_over) else { return false };
                let ty = editor.type_of(content.value);
                let vector = editor.insert(access, Op::CompositeInsert, ty, &[value, content.value], &[index]);
                if is_relaxed_place(editor, whole) {
                    editor.mark_relaxed(vector);
                }
                editor.rewrite(access, Op::Store, &[whole, vector], &[]);
            }
            _ => return false,
        }
        true
    }

    fn component(&self, body: Body<'_>, pointer: Value, region: Region, facts: RegionFacts) -> Option<Component> {
        let Form::Chain { base, indices: [path @ .., last], kind: ChainKind::Plain } = body.form(pointer) else {
            return None;
        };
        let index = u32::try_from(body.scalar(*last)?).ok()?;
        let is_container = |&other: &Value| match body.form(other) {
            _ if path.is_empty() => other == base,
            Form::Chain { base: other_base, indices, kind: ChainKind::Plain } => other_base == base && indices == path,
            _ => false,
        };
        let recent = self.logs.get(&region)?.writes.iter().rev().take(WRITES_CHECKED.most);
        let whole = recent.map(|write| write.pointer).find(is_container)?;
        let content = *self.contents.get(&whole)?;
        let ty = body.type_of(content.value).filter(|&ty| Some(ty) == body.pointee(whole))?;
        let is_plain_vector = matches!(body.ty(ty), Type::Vector { count, .. } if index < count)
            && body.allows_phi(ty)
            && !body.is_only_for_stores(content.value)
            && content.store.is_some_and(|store| body.inst(store).literals().is_empty());
        (is_plain_vector && self.is_intact(body, whole, region, facts, content.time)).then_some(Component {
            whole,
            content,
            index,
        })
    }
}
