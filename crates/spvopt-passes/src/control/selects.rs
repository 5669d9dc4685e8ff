//! Making a select of a phi. An aggregate is chosen part by part where translators take no select of the whole.
//!
//! ```text
//! phi(a, b)    →    { c ? a.0 : b.0,  c ? a.1 : b.1 }
//! ```

use crate::portability::may_select_whole;
use smallvec::SmallVec;
use spvopt_format::{Decoration, Op, Version};
use spvopt_ir::{Body, Cap, Editor, Query, Value};

/// A select costs an instruction on both ways, and a phi usually none. `Flatten` lifts this for the sum over all phis.
pub const SELECTS: Cap = Cap::new(16, "selects for one branch");

/// About how many selects a phi would become, if it can become any.
pub fn selects_for(body: Body<'_>, phi: Value) -> Option<usize> {
    let ty = body.type_of(phi).filter(|&ty| body.allows_select(ty))?;
    if may_select_whole(body.globals, ty) {
        return Some(1);
    }
    // Inner aggregates count too, which bounds the depth.
    let (mut pending, mut count) = (vec![ty], 0);
    while let Some(whole) = pending.pop() {
        let parts = body.part_count(whole)?;
        count += parts as usize;
        SELECTS.admits(count, &body).then_some(())?;
        pending.extend(
            (0..parts)
                .filter_map(|index| body.part_type(whole, index))
                .filter(|&ty| !may_select_whole(body.globals, ty)),
        );
    }
    Some(count)
}

/// A condition of selects. Before SPIR-V 1.4, one on vectors needs a vector of it.
pub struct Condition {
    scalar: Value,
    /// The vectors that were made so far, by their number of components.
    splats: SmallVec<[(u32, Value); 2]>,
}

impl Condition {
    pub fn new(scalar: Value) -> Self {
        Self { scalar, splats: SmallVec::new() }
    }

    /// Makes a select, just before `anchor`, of an instruction that [`selects_for`] has accepted.
    pub fn choose(&mut self, editor: &mut Editor<'_>, value: Value, anchor: Value, arms: [Value; 2]) {
        let lanes = editor.type_of(value).map_or(1, |ty| editor.lanes(ty));
        let needs_splat = lanes > 1 && editor.globals.version() < Version::v1(4);
        let condition = if needs_splat { self.splat(editor, lanes, anchor) } else { self.scalar };
        editor.move_before(value, anchor);
        editor.set_location(value, editor.inst(anchor).location());
        become_select(editor, value, condition, arms);
    }

    fn splat(&mut self, editor: &mut Editor<'_>, lanes: u32, anchor: Value) -> Value {
        if let Some(&(_, splat)) = self.splats.iter().find(|splat| splat.0 == lanes) {
            return splat;
        }
        let bool_type = editor.globals.bool_type();
        let ty = editor.globals.vector_type(bool_type, lanes);
        let splat = editor.insert(anchor, Op::CompositeConstruct, Some(ty), &vec![self.scalar; lanes as usize], &[]);
        self.splats.push((lanes, splat));
        splat
    }
}

/// An instruction to be rewritten, of this type and with the decorations of a value that it goes into.
pub fn placeholder_for(editor: &mut Editor<'_>, whole: Value, ty: Option<Value>, anchor: Value) -> Value {
    let placeholder = editor.insert(anchor, Op::Undef, ty, &[], &[]);
    let mut notes = editor.inst(whole).notes();
    notes.names = Default::default();
    editor.set_notes(placeholder, notes);
    placeholder
}

fn become_select(editor: &mut Editor<'_>, value: Value, condition: Value, arms: [Value; 2]) {
    let Some(ty) = editor.type_of(value).filter(|&ty| !may_select_whole(editor.globals, ty)) else {
        return editor.rewrite(value, Op::Select, &[condition, arms[0], arms[1]], &[]);
    };
    let choose_part = |editor: &mut Editor<'_>, index| {
        let part_type = editor.part_type(ty, index);
        let arms = arms.map(|arm| editor.insert(value, Op::CompositeExtract, part_type, &[arm], &[index]));
        let part = placeholder_for(editor, value, part_type, value);
        let members = editor.inst(ty).notes().decorations;
        if editor.globals.find_decoration(members, Some(index), Decoration::RelaxedPrecision).is_some() {
            editor.mark_relaxed(part);
        }
        arms.into_iter().for_each(|arm| editor.inherit_precision(arm, part));
        become_select(editor, part, condition, arms);
        part
    };
    let parts: Vec<Value> = (0..editor.part_count(ty).unwrap_or(0)).map(|index| choose_part(editor, index)).collect();
    editor.rewrite(value, Op::CompositeConstruct, &parts, &[]);
}
