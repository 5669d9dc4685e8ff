//! Dropping a name that inlining or unrolling has given to several computed values, and that so identifies none.
//!
//! Some front ends name most values, and a name takes as much room as its instruction. Variables keep theirs.

use rustc_hash::FxHashMap;
use spvopt_ir::{Editor, Inst, Notes, Query, Value};

pub fn drop_repeated_names(editor: &mut Editor<'_>) {
    let is_named_copy =
        |inst: &Inst<'_>| !inst.notes().names.is_empty() && inst.block().is_some() && inst.id().is_none();
    let (mut firsts, mut repeats) = (FxHashMap::default(), Vec::<Value>::new());
    for copy in editor.all_insts().filter(is_named_copy).map(Inst::value) {
        let first = *firsts.entry(editor.name(copy)).or_insert(copy);
        if first != copy {
            repeats.extend([first, copy]);
        }
    }
    for copy in repeats {
        editor.set_notes(copy, Notes { decorations: editor.inst(copy).notes().decorations, ..Notes::default() });
    }
}
