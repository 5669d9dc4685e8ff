//! Splitting each combined image sampler, variable or parameter, into an image and a sampler.
//!
//! ```text
//! sample(s)    →    sample(combine(s_image, s_sampler))
//! ```

use super::variables::*;
use crate::{Options, PassError, Result};
use rustc_hash::FxHashMap;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{ChainKind, Editor, Form, Globals, Module, Query, Type, Value};

const SUFFIXES: [&str; 2] = ["_image", "_sampler"];

/// The image and the sampler.
type Halves = [Value; 2];

pub fn split_samplers(module: &mut Module, options: &Options) -> Result {
    for body in module.bodies().filter(|body| body.is_frozen()) {
        if body
            .all_insts()
            .flat_map(|inst| inst.args())
            .any(|&arg| body.type_of(arg).is_some_and(|ty| is_combined(&body, ty)))
        {
            let name = body.describe(body.value());
            return Err(PassError(format!("{name} uses both a combined sampler and an unknown instruction")));
        }
    }
    let globals = &module.globals;
    let combined =
        variables_where(globals, |variable| globals.type_of(variable).is_some_and(|ty| is_combined(globals, ty)));
    let mut heirs = FxHashMap::default();
    for variable in combined {
        let types = split_type(&mut module.globals, variable);
        let halves = types.into_iter().zip(SUFFIXES).map(|(pointer, suffix)| {
            let held = inside(&module.globals, pointer);
            derive_variable(&mut module.globals, variable, held, suffix)
        });
        heirs.insert(variable, halves.collect::<Vec<Value>>());
    }

    let graph = CallGraph::new(module);
    let is_open: Vec<bool> = module
        .functions()
        .iter()
        .enumerate()
        .map(|(index, function)| function.is_editable() && !graph.is_root(index))
        .collect();
    let takes_halves = |function: Value| graph.index_of(function).is_some_and(|index| is_open[index]);
    let mut outcome = Ok(());
    module.edit_each(|editor| outcome = outcome.clone().and_then(|()| split_in(editor, &heirs, &takes_halves)));
    outcome?;
    if !heirs.is_empty() {
        retire_variables(module, &heirs);
        crate::module::remove_dead_types(module, options);
    }
    Ok(())
}

/// Whether a type is a sampled image, an array of them, or a pointer to the descriptor of either.
fn is_combined(code: &impl Query, ty: Value) -> bool {
    let held = match code.ty(ty) {
        Type::Pointer { storage: StorageClass::UniformConstant, pointee: Some(pointee) } => pointee,
        _ => ty,
    };
    matches!(code.ty(code.innermost(held)), Type::SampledImage { .. })
}

/// What a pointer, an array or a sampled image is one of.
fn inside(globals: &Globals, ty: Value) -> Value {
    match globals.ty(ty) {
        Type::Pointer { pointee: Some(inner), .. } | Type::SampledImage { image: inner } => inner,
        _ => globals.element_of(ty).expect("the type holds a sampled image"),
    }
}

/// The types of the halves of a global value, or of a type.
fn split_type(globals: &mut Globals, subject: Value) -> Halves {
    let (mut layers, mut ty) = (Vec::new(), globals.type_of(subject).unwrap_or(subject));
    while globals.op(ty) != Op::TypeSampledImage {
        layers.push(ty);
        ty = inside(globals, ty);
    }
    let cores = [inside(globals, ty), globals.intern(Op::TypeSampler, None, &[], &[])];
    cores.map(|core| {
        layers.iter().rev().fold(core, |inner, &layer| match globals.ty(layer) {
            Type::Pointer { storage, .. } => globals.pointer_type(storage, inner),
            _ => array_like(globals, layer, inner),
        })
    })
}

fn split_in(
    editor: &mut Editor<'_>,
    heirs: &FxHashMap<Value, Vec<Value>>,
    takes_halves: &impl Fn(Value) -> bool,
) -> Result {
    let combined_type = |editor: &Editor<'_>, value| editor.type_of(value).filter(|&ty| is_combined(editor, ty));
    let mut known: FxHashMap<Value, Halves> = FxHashMap::default();
    let mut parameters = Vec::new();
    for (position, parameter) in editor.parameters().to_vec().into_iter().enumerate().rev() {
        let Some(ty) = combined_type(editor, parameter).filter(|_| takes_halves(editor.value())) else { continue };
        let (types, notes) = (split_type(editor.globals, ty), editor.inst(parameter).notes());
        let halves = [0, 1].map(|half| {
            let new = editor.insert_parameter(position + half, types[half]);
            let notes = with_suffix(editor.globals, notes, SUFFIXES[half]);
            editor.set_notes(new, notes);
            new
        });
        known.insert(parameter, halves);
        parameters.push(parameter);
    }

    let (mut spent, mut made) = (Vec::new(), Vec::new());
    for value in editor.values_in_order() {
        let halves_of = |old: Value| known.get(&old).copied().or_else(|| heirs.get(&old)?.as_slice().try_into().ok());
        let args = editor.inst(value).args();
        let first = args.first().and_then(|&whole| Some((whole, halves_of(whole)?)));
        match (editor.form(value), first, combined_type(editor, value)) {
            (
                Form::Chain { kind: ChainKind::Plain, .. }
                | Form::Copy { .. }
                | Form::Load { .. }
                | Form::Extract { .. },
                Some((whole, halves)),
                Some(ty),
            ) => {
                let types = split_type(editor.globals, ty);
                let copies = [0, 1].map(|half| {
                    let copy = editor.insert_copy(value, value);
                    editor.replace_arg(copy, whole, halves[half]);
                    editor.set_type(copy, types[half]);
                    copy
                });
                known.insert(value, copies);
                made.extend(copies);
                spent.push(value);
            }
            (_, Some((_, [image, _])), _) if editor.op(value) == Op::Image => {
                editor.rewrite(value, Op::CopyObject, &[image], &[])
            }
            (Form::Call { callee, arguments }, ..) if takes_halves(callee) => {
                let mut split = vec![callee];
                for &argument in arguments {
                    match (halves_of(argument), combined_type(editor, argument)) {
                        (Some(halves), _) => split.extend(halves),
                        (None, None) => split.push(argument),
                        (None, Some(_)) => return Err(refusal(editor, argument, value)),
                    }
                }
                if split.len() != args.len() {
                    editor.rewrite(value, Op::FunctionCall, &split, &[]);
                }
            }
            _ if editor.is_debug_info(value) => {}
            _ => {
                let wholes: Vec<(Value, Halves)> =
                    args.iter().filter_map(|&arg| Some((arg, halves_of(arg)?))).collect();
                for (whole, halves) in wholes {
                    if !matches!(editor.value_type(whole), Type::SampledImage { .. })
                        || matches!(editor.op(value), Op::Phi | Op::Select | Op::FunctionCall | Op::ReturnValue)
                    {
                        return Err(refusal(editor, whole, value));
                    }
                    let joined = editor.insert(value, Op::SampledImage, editor.type_of(whole), &halves, &[]);
                    editor.set_notes(joined, editor.inst(whole).notes());
                    editor.replace_arg(value, whole, joined);
                }
            }
        }
    }
    spent.into_iter().for_each(|value| editor.remove(value));
    parameters.iter().for_each(|&parameter| editor.remove_parameter(parameter, None));
    if !parameters.is_empty() {
        editor.update_signature();
    }
    editor.remove_unused(&made);
    Ok(())
}

fn refusal(editor: &Editor<'_>, whole: Value, user: Value) -> PassError {
    PassError(format!("cannot split {} where an {} uses it", editor.describe(whole), editor.op(user)))
}
