//! Doing relaxed-precision arithmetic in 16 bits.
//!
//! ```text
//! relaxed (a * b + c)    →    float(half(a) * half(b) + half(c))
//! ```
//!
//! Each such instruction gets a twin of half the width, and itself becomes a conversion of that twin. Twins use each
//! other directly, so only the conversions at the edges of a computation are left.

use super::is_single;
use smallvec::SmallVec;
use spvopt_format::{Capability, Class, Decoration, Glsl, Op};
use spvopt_ir::analysis::use_counts;
use spvopt_ir::{Editor, Marks, Module, Notes, Query, Type, Value, ValueMap};

pub fn convert_to_half(module: &mut Module) {
    module.edit_each(convert);
    module.map_notes(|globals, notes| {
        let decorations = globals
            .filter_annotations(notes.decorations, |entry| entry.decoration() != Some(Decoration::RelaxedPrecision));
        Notes { decorations, ..notes }
    });
}

fn convert(editor: &mut Editor<'_>) {
    let order: Vec<Value> =
        editor.dominators().preorder().iter().flat_map(|&block| editor.insts(block)).map(|inst| inst.value()).collect();
    let (mut twins, mut phis, mut widenings) = (ValueMap::default(), Vec::new(), Vec::new());
    for value in order {
        if !can_narrow(editor, value, &twins) {
            continue;
        }
        editor.globals.require_capability(Capability::Float16);
        let inst = editor.inst(value);
        let (op, block, notes) = (inst.op(), inst.block(), inst.notes());
        let (mut args, literals) = (SmallVec::<[Value; 4]>::from_slice(inst.args()), inst.literals().to_vec());
        if op != Op::Phi {
            args.iter_mut().for_each(|arg| *arg = narrowed(editor, *arg, value, &twins));
        }
        if !is_single(editor, value) {
            editor.rewrite(value, op, &args, &literals);
            continue;
        }
        let ty = half_type(editor, value);
        let twin = match block.filter(|_| op == Op::Phi) {
            Some(block) => {
                // What the last phi became stands right behind the phis.
                let last = widenings.last().copied().filter(|&last| editor.inst(last).block() == Some(block));
                editor.move_before(value, last.unwrap_or_else(|| editor.first_after_phis(block)));
                let phi = editor.add_phi(block, ty, &args);
                phis.push((phi, block));
                phi
            }
            None => editor.insert(value, op, Some(ty), &args, &literals),
        };
        editor.set_notes(twin, Notes { decorations: notes.decorations, ..Notes::default() });
        editor.set_notes(value, Notes { names: notes.names, ..Notes::default() });
        editor.rewrite(value, Op::FConvert, &[twin], &[]);
        twins[value] = Some(twin);
        widenings.push(value);
    }
    for (phi, block) in phis {
        for pred in editor.predecessors(block).to_vec() {
            let wide = editor.body().phi_input(phi, pred).expect("the edge exists");
            let input = narrowed(editor, wide, editor.terminator(pred).value(), &twins);
            editor.set_phi_input(phi, pred, input);
        }
    }
    let counts = use_counts(editor.body());
    widenings.into_iter().filter(|&value| counts[value] == 0).for_each(|value| editor.remove(value));
}

fn half_type(editor: &mut Editor<'_>, value: Value) -> Value {
    let (half, lanes) = (editor.globals.float_type(16), editor.type_of(value).map_or(1, |ty| editor.lanes(ty)));
    editor.globals.vector_type(half, lanes)
}

/// An operand in 16 bits if it is a 32-bit float, converted before `anchor` unless it has a twin.
fn narrowed(editor: &mut Editor<'_>, operand: Value, anchor: Value, twins: &ValueMap<Option<Value>>) -> Value {
    if !is_single(editor, operand) {
        return operand;
    }
    twins[operand].unwrap_or_else(|| {
        let ty = half_type(editor, operand);
        if editor.is_undef(operand) {
            editor.globals.undef(ty)
        } else {
            editor.insert(anchor, Op::FConvert, Some(ty), &[operand], &[])
        }
    })
}

fn can_narrow(editor: &Editor<'_>, value: Value, twins: &ValueMap<Option<Value>>) -> bool {
    let inst = editor.inst(value);
    let (op, is_relaxed) = (inst.op(), editor.marks(value).contains(Marks::RELAXED_PRECISION));
    let operands = editor.extended(value).map_or(inst.args(), |(_, _, operands)| operands);
    let is_flat = |&operand: &Value| {
        matches!(editor.value_type(operand), Type::Vector { .. }) || editor.value_type(operand).is_scalar()
    };
    let mut floats = operands.iter().filter(|&&operand| is_single(editor, operand)).peekable();
    if !operands.iter().all(is_flat) {
        return false;
    }
    let gives_floats = is_single(editor, value);
    match (op, op.class()) {
        // Moving components loses nothing, so it follows its operands.
        (Op::Phi | Op::Select, _) | (_, Class::Composite) => {
            gives_floats && (is_relaxed || floats.peek().is_some() && floats.all(|&operand| twins[operand].is_some()))
        }
        (Op::ConvertSToF | Op::ConvertUToF, _) | (_, Class::Arithmetic) => gives_floats && is_relaxed,
        (_, Class::RelationalAndLogical) => is_relaxed && floats.peek().is_some(),
        _ => {
            let needs_full_width = |function| {
                matches!(
                    function,
                    Glsl::UnpackHalf2x16
                        | Glsl::UnpackSnorm2x16
                        | Glsl::UnpackUnorm2x16
                        | Glsl::UnpackSnorm4x8
                        | Glsl::UnpackUnorm4x8
                )
            };
            gives_floats && is_relaxed && editor.glsl(value).is_some_and(|(function, _)| !needs_full_width(function))
        }
    }
}
