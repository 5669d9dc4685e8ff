//! Making a select of a phi. An aggregate is chosen part by part where translators take no select of the whole.
//!
//! ```text
//! phi(a, b)    →    { c ? a.0 : b.0,  c ? a.1 : b.1 }
//! ```

use crate::portability::may_select_whole;
use spvopt_format::{Decoration, Op};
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

/// Rewrites an instruction that [`selects_for`] has accepted, or one for a part of it.
pub fn become_select(editor: &mut Editor<'_>, value: Value, condition: Value, arms: [Value; 2]) {
    let Some(ty) = editor.type_of(value).filter(|&ty| !may_select_whole(editor.globals, ty)) else {
        return editor.rewrite(value, Op::Select, &[condition, arms[0], arms[1]], &[]);
    };
    let choose_part = |editor: &mut Editor<'_>, index| {
        let part_type = editor.part_type(ty, index);
        let arms = arms.map(|arm| editor.insert(value, Op::CompositeExtract, part_type, &[arm], &[index]));
        let part = editor.insert(value, Op::Undef, part_type, &[], &[]);
        let mut notes = editor.inst(value).notes();
        notes.names = Default::default();
        let members = editor.inst(ty).notes().decorations;
        editor.set_notes(part, notes);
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
