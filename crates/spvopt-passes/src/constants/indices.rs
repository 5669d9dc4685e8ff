//! Keeping access chains valid when an index turns out to be a negative constant.
//!
//! Any pass that propagates a constant can expose one, usually in code that never runs. Validators refuse it in a
//! signed type only, and an index is read as signed whatever its type, so the same bits in an unsigned one will do.

use spvopt_format::Op;
use spvopt_ir::analysis::takes_only_data;
use spvopt_ir::{Form, GlobalSet, Globals, Inst, Module, Query, Section, Type};

/// The width and bits of a constant that is negative in a signed type.
#[inline]
fn negative(globals: &Globals, inst: Inst<'_>) -> Option<(u32, u64)> {
    // A signed literal is sign-extended to whole words.
    if inst.op() != Op::Constant || inst.literals().last()? >> 31 == 0 {
        return None;
    }
    let Type::Int { width, signed: true } = globals.ty(inst.ty()?) else { return None };
    Some((width, globals.scalar(inst.value())?))
}

pub fn respell_negative_indices(module: &mut Module) {
    let globals = &module.globals;
    let mut constants =
        globals.section(Section::Declarations).filter(|&inst| negative(globals, inst).is_some()).peekable();
    if !module.is_changed() || constants.peek().is_none() {
        return;
    }
    let mut negatives = GlobalSet::new(globals, false);
    constants.for_each(|constant| _ = negatives.insert(constant.value()));
    let mut found = Vec::new();
    for (function, body) in module.bodies().enumerate().filter(|(_, body)| body.is_editable()) {
        for chain in body.all_insts().filter(|inst| !takes_only_data(inst.op())) {
            let Form::Chain { indices, .. } = chain.form() else { continue };
            for (place, &index) in (chain.args().len() - indices.len()..).zip(indices) {
                if negatives.contains(index) {
                    let constant = negative(globals, globals.inst(index));
                    found.extend(constant.map(|constant| (function, chain.value(), place, constant)));
                }
            }
        }
    }
    for indices in found.chunk_by(|a, b| a.0 == b.0) {
        let mut editor = module.edit(indices[0].0);
        for &(_, chain, place, (width, bits)) in indices {
            let unsigned = editor.globals.int_type(width, false);
            let index = editor.globals.scalar_constant(unsigned, bits);
            editor.set_arg(chain, place, index);
        }
    }
}
