//! What entry points list, and the shape of the variables between stages.

use super::accesses::Accesses;
use super::variables::*;
use crate::Options;
use crate::module::{acts_unread, unlist_unused};
use spvopt_format::{Decoration, ExecutionModel, Op, StorageClass};
use spvopt_ir::{Globals, Marks, Module, Notes, Query, Section, Type, Value, ValueMap};

pub fn remove_unused_interface(module: &mut Module, options: &Options) {
    unlist_unused(module, |globals, variable| {
        let is_between_stages =
            matches!(globals.storage_class(variable), Some(StorageClass::Input | StorageClass::Output));
        !(options.preserve_interface && is_between_stages || acts_unread(globals, variable))
    });
}

/// Removes the outputs that neither code nor an initializer writes, unless transform feedback records them.
pub fn remove_unused_outputs(module: &mut Module, options: &Options) {
    unlist_unused(module, |globals, variable| {
        !options.preserve_interface
            && globals.storage_class(variable) == Some(StorageClass::Output)
            && globals.inst(variable).args().is_empty()
            && !is_captured(globals, variable)
    });
    crate::module::remove_dead_globals(module, options);
}

/// Whether a variable's outermost array runs over vertices or primitives, and so takes no locations.
pub fn is_arrayed(globals: &Globals, model: ExecutionModel, variable: Value) -> bool {
    let is_input = globals.storage_class(variable) == Some(StorageClass::Input);
    let ty = held_type(globals, variable);
    let has = |decoration| {
        let of_block = globals.inst(globals.innermost(ty)).notes().decorations;
        globals.decoration(variable, decoration).or(globals.find_decoration(of_block, Some(0), decoration)).is_some()
    };
    globals.element_of(ty).is_some()
        && match model {
            ExecutionModel::TessellationControl => !has(Decoration::Patch),
            ExecutionModel::TessellationEvaluation => is_input && !has(Decoration::Patch),
            ExecutionModel::Geometry => is_input,
            ExecutionModel::MeshEXT | ExecutionModel::MeshNV => !is_input,
            _ => has(Decoration::PerVertexKHR),
        }
}

/// The type of a variable for one vertex, and how many indices lead to it.
pub fn per_vertex_type(globals: &Globals, model: ExecutionModel, variable: Value) -> (Value, usize) {
    let ty = held_type(globals, variable);
    globals.element_of(ty).filter(|_| is_arrayed(globals, model, variable)).map_or((ty, 0), |element| (element, 1))
}

/// Whether transform feedback may record an output or a member of it.
pub fn is_captured(globals: &Globals, variable: Value) -> bool {
    let mut of_block =
        globals.annotations(globals.inst(globals.innermost(held_type(globals, variable))).notes().decorations);
    globals.decoration(variable, Decoration::Offset).is_some()
        || of_block.any(|entry| entry.decoration() == Some(Decoration::Offset))
}

/// Cuts the unused elements and members off the ends of the variables in one storage class.
pub fn trim_components(module: &mut Module, options: &Options, storage: StorageClass) {
    let globals = &module.globals;
    let Some(model) = only_model(globals).filter(|_| globals.is_structured() && !options.preserve_interface) else {
        return;
    };
    let mut variables = variables_where(globals, |variable| {
        let (ty, _) = per_vertex_type(globals, model, variable);
        globals.storage_class(variable) == Some(storage)
            && matches!(globals.ty(ty), Type::Array { .. } | Type::Struct { .. })
            && globals.initializer(variable).is_none()
            && !globals.marks(variable).contains(Marks::BUILT_IN)
            && !is_captured(globals, variable)
            && !acts_unread(globals, variable)
    });
    let mut accesses = Accesses::of(module, &variables);
    let mut needed = ValueMap::new(0, 1);
    accesses.keep_fit(module, &mut variables, |access| {
        let (_, depth) = per_vertex_type(&module.globals, model, access.variable);
        let index = access.path.get(depth).and_then(|&index| module.body(access.function).constant_index(index));
        index.map(|index| needed[access.variable] = index.saturating_add(1).max(needed[access.variable])).is_some()
    });

    let globals = &mut module.globals;
    variables.retain(|&variable| {
        let (ty, depth) = per_vertex_type(globals, model, variable);
        let is_too_long = globals.part_count(ty).is_some_and(|count| count > needed[variable]);
        if is_too_long {
            let trimmed = truncated(globals, ty, needed[variable]);
            let held = if depth == 0 { trimmed } else { array_like(globals, held_type(globals, variable), trimmed) };
            retype_variable(globals, variable, held);
        }
        is_too_long
    });
    accesses.keep_only(&variables);
    accesses.rewrite(module, |editor, access| access.repoint(editor, access.variable, &access.path));
    if !variables.is_empty() {
        crate::module::remove_dead_types(module, options);
    }
}

/// The first `count` parts of an array or a struct type.
fn truncated(globals: &mut Globals, ty: Value, count: u32) -> Value {
    if let Some(element) = globals.element_of(ty) {
        return array_type(globals, element, count);
    }
    let (members, Notes { names, decorations }) =
        (globals.inst(ty).args()[..count as usize].to_vec(), globals.inst(ty).notes());
    let [names, decorations] = [names, decorations]
        .map(|list| globals.filter_annotations(list, |entry| entry.member.is_none_or(|member| member < count)));
    let shorter = globals.append(Section::Declarations, Op::TypeStruct, None, &members, &[]);
    globals.set_notes(shorter, Notes { names, decorations });
    shorter
}

/// How many locations each type takes. An array of unknown length takes them all.
pub fn location_counts(globals: &Globals) -> ValueMap<u32> {
    measure_types(globals, |ty, counts: &ValueMap<u32>| match globals.ty(ty) {
        Type::Vector { component, count } if count > 2 && globals.ty(component).width() == Some(64) => 2,
        Type::Array { element: part, .. } | Type::Matrix { column: part, .. } => {
            counts[part].saturating_mul(globals.part_count(ty).unwrap_or(u32::MAX))
        }
        Type::Struct { members } => members.iter().fold(0, |sum: u32, &member| sum.saturating_add(counts[member])),
        _ => 1,
    })
}
