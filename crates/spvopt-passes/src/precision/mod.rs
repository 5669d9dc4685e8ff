//! Passes that trade precision for speed.

mod half;

use crate::pass::{Entry, Role};
use spvopt_format::{Class, Decoration, Op};
use spvopt_ir::{Editor, Marks, Query, Type, Value};

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "relax-float-ops",
        |module, _| module.edit_each(relax),
        "Mark every operation on 32-bit floats as RelaxedPrecision.\n\
         Only shaders have that decoration, so a kernel stays as it is.",
    )
    .with_role(Role::ChangesMeaning),
    Entry::plain(
        "convert-relaxed-to-half",
        |module, _| half::convert_to_half(module),
        "Do RelaxedPrecision arithmetic on 32-bit floats in 16 bits, and drop the decorations.\n\
         Variables, matrices and image operations keep their types. It does most after --ssa-rewrite.",
    )
    .with_role(Role::ChangesMeaning),
];

/// Whether a value is a 32-bit float, or a vector of them.
fn is_single(code: &impl Query, value: Value) -> bool {
    code.type_of(value).is_some_and(|ty| is_single_type(code, ty))
}

fn is_single_type(code: &impl Query, ty: Value) -> bool {
    code.ty(code.scalar_type(ty)) == Type::Float { width: 32, encoding: None }
}

fn relax(editor: &mut Editor<'_>) {
    if !editor.is_structured() {
        return;
    }
    for value in editor.all_values() {
        let inst = editor.inst(value);
        let gives_floats = match editor.value_type(value) {
            Type::Matrix { column, .. } => is_single_type(editor, column),
            _ => is_single(editor, value),
        };
        let compares_floats = inst.op().class() == Class::RelationalAndLogical
            && inst.args().first().is_some_and(|&first| is_single(editor, first));
        let is_operation = inst.value() == value
            && inst.block().is_some()
            && !matches!(inst.op(), Op::FunctionCall | Op::Bitcast | Op::Undef);
        if is_operation && (gives_floats || compares_floats) && !editor.marks(value).contains(Marks::RELAXED_PRECISION)
        {
            let notes = inst.notes();
            let notes = editor.globals.with_decoration(notes, Decoration::RelaxedPrecision, &[]);
            editor.set_notes(value, notes);
        }
    }
}
