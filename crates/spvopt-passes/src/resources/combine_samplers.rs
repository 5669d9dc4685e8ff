//! Turning the images at some bindings into combined image samplers.
//!
//! ```text
//! sample(combine(image, sampler))    →    sample(image), where the variable now holds both
//! ```

use super::accesses::Accesses;
use super::variables::*;
use crate::{Options, PassError, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Decoration, Dim, Op};
use spvopt_ir::{Editor, Form, Globals, Module, Query, Type, Value};

/// The `Sampled` operand of a storage image.
const STORAGE: u32 = 2;

pub fn combine_samplers(module: &mut Module, options: &Options, slots: &FxHashSet<(u32, u32)>) -> Result {
    let globals = &module.globals;
    let is_chosen = |variable| slot_of(globals, variable).is_some_and(|slot| slots.contains(&slot));
    let images = variables_where(globals, |variable| is_chosen(variable) && is_sampleable(globals, variable));
    let mut samplers = variables_where(globals, |variable| {
        is_chosen(variable) && globals.ty(held_type(globals, variable)) == Type::Sampler
    });
    let image_slots: FxHashSet<_> = images.iter().map(|&image| slot_of(globals, image)).collect();
    if let Some(&alone) = samplers.iter().find(|&&sampler| !image_slots.contains(&slot_of(globals, sampler))) {
        return Err(PassError(format!("the sampler {} shares its binding with no image", globals.describe(alone))));
    }

    // The instructions that filter with these must get them straight from a load.
    let is_filter = |&&image: &&Value| {
        let decorations = [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM];
        decorations.into_iter().any(|decoration| globals.decoration(image, decoration).is_some())
    };
    if let Some(&image) = images.iter().find(is_filter) {
        return Err(PassError(format!("cannot convert {}: it is for image processing", globals.describe(image))));
    }

    let accesses = Accesses::of(module, &images);
    for access in &accesses.all {
        let body = module.body(access.function);
        if body.op(access.user) != Op::Load || !body.is_editable() {
            let (image, op) = (body.describe(access.variable), body.op(access.user));
            return Err(PassError(format!("cannot convert {image}: an {op} uses its pointer; inline calls first")));
        }
    }
    for &image in &images {
        let combined = module.globals.intern(Op::TypeSampledImage, None, &[held_type(&module.globals, image)], &[]);
        retype_variable(&mut module.globals, image, combined);
    }
    accesses.rewrite(module, |editor, access| {
        let combined = editor.insert_copy(access.user, access.user);
        editor.replace_arg(combined, access.pointer, access.variable);
        editor.set_type(combined, held_type(editor.globals, access.variable));
        editor.rewrite(access.user, Op::Image, &[combined], &[]);
    });
    if !images.is_empty() {
        module.edit_each(|editor| use_own_samplers(editor, slots));
    }

    if !options.preserve_bindings && !options.preserve_interface {
        let mut accesses = Accesses::of(module, &samplers);
        accesses.keep_fit(module, &mut samplers, |_| false);
        accesses.rewrite(module, |_, _| {});
        retire_variables(module, &samplers.into_iter().map(|unused| (unused, Vec::new())).collect::<FxHashMap<_, _>>());
    }
    Ok(())
}

fn is_sampleable(globals: &Globals, variable: Value) -> bool {
    matches!(globals.ty(held_type(globals, variable)), Type::Image { dim, sampled, .. }
        if sampled != STORAGE && !matches!(Dim(dim), Dim::Buffer | Dim::SubpassData))
}

/// Where an image is joined with the sampler of its own binding, uses what was loaded from there.
fn use_own_samplers(editor: &mut Editor<'_>, slots: &FxHashSet<(u32, u32)>) {
    let slot_behind = |editor: &Editor<'_>, load| match editor.form(load) {
        Form::Load { pointer, .. } if pointer.is_global() => slot_of(editor.globals, pointer),
        _ => None,
    };
    let mut spent = Vec::new();
    for value in editor.all_values() {
        if let (Op::SampledImage, &[image, sampler]) = (editor.op(value), editor.inst(value).args())
            && let (Op::Image, &[combined]) = (editor.op(image), editor.inst(image).args())
            && let Some(slot) = slot_behind(editor, combined).filter(|slot| slots.contains(slot))
            && slot_behind(editor, sampler) == Some(slot)
            && editor.type_of(combined) == editor.type_of(value)
        {
            editor.replace(value, combined);
            spent.extend([image, sampler]);
        }
    }
    editor.remove_unused(&spent);
}
