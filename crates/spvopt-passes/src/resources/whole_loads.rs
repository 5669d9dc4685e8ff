//! Loading the parts that are used of something that cannot be loaded whole: an aggregate of resources, or a buffer.
//!
//! ```text
//! all = load(textures);  t = all[2];    →    t = load(&textures[2]);
//! ```

use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Contents, Editor, Form, Marks, Query, Value};

pub fn split_whole_loads(editor: &mut Editor<'_>) {
    let is_whole = |editor: &Editor<'_>, value: Value| {
        let holds = Contents::HANDLE | Contents::OPAQUE | Contents::RUNTIME_ARRAY;
        editor.op(value) == Op::Load && editor.type_of(value).is_some_and(|ty| editor.contents(ty).intersects(holds))
    };
    let mut spent = Vec::new();
    for value in editor.values_in_order() {
        let Form::Extract { composite, path } = editor.form(value) else { continue };
        let load = editor.resolve(composite);
        let (true, Form::Load { pointer, .. }) = (is_whole(editor, load), editor.form(load)) else { continue };
        let indices = SmallVec::<[u32; 4]>::from_slice(path);
        let path = editor.constant_path(&indices);
        let part = editor.insert_chain(load, pointer, &path);
        let narrow = editor.insert_copy(load, load);
        editor.replace_arg(narrow, pointer, part);
        editor.set_type(narrow, editor.type_of(value).expect("an extract has a type"));
        if part.is_local() && editor.marks(pointer).contains(Marks::NON_UNIFORM) {
            editor.mark_non_uniform(part);
        }
        editor.forward(value, narrow);
        spent.extend([load, part, narrow]);
    }
    spent.sort();
    spent.dedup();
    spent.retain(|value| value.is_local());
    editor.remove_unused(&spent);
}
