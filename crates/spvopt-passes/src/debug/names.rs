//! Dropping a name that inlining or unrolling has given to several computed values, and that so identifies none.
//!
//! Some front ends name most values, and a name takes as much room as its instruction. Variables keep theirs, but
//! Slang says some names twice, and once is enough.

use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_ir::{Editor, Inst, Notes, Query, Value};

pub fn drop_repeated_names(editor: &mut Editor<'_>) {
    say_each_name_once(editor);
    let is_named_copy =
        |inst: &Inst<'_>| !inst.notes().names.is_empty() && inst.block().is_some() && inst.id().is_none();
    let (mut firsts, mut repeats) = (FxHashMap::default(), Vec::<Value>::new());
    for copy in editor.all_insts().filter(is_named_copy).map(Inst::value) {
        let name = editor.globals.annotations(editor.local(copy).notes().names).next().map(|name| name.literals);
        let first = *firsts.entry(name).or_insert(copy);
        if first != copy {
            repeats.extend([first, copy]);
        }
    }
    for copy in repeats {
        editor.set_notes(copy, Notes { decorations: editor.inst(copy).notes().decorations, ..Notes::default() });
    }
}

fn say_each_name_once(editor: &mut Editor<'_>) {
    let has_several = |inst: &Inst<'_>| editor.globals.annotations(inst.notes().names).nth(1).is_some();
    for value in editor.all_insts().filter(has_several).map(Inst::value).collect::<Vec<_>>() {
        let (mut notes, mut said) = (editor.inst(value).notes(), FxHashSet::default());
        notes.names = editor.globals.filter_annotations(notes.names, |name| said.insert(name.literals.to_vec()));
        editor.set_notes(value, notes);
    }
}
