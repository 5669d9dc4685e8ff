//! Removing what does not affect execution: debug information, reflection and other non-semantic instructions.

use rustc_hash::FxHashSet;
use spvopt_format::{Decoration, ExtSet, Op, StorageClass};
use spvopt_ir::{Annotations, GlobalSet, Inst, Marks, Module, Notes, Query, Section, Value};

/// Keeps the names that a program binds by: those of resources, inputs, outputs and specialization constants, and of
/// the types in them with their members.
pub fn strip_debug_but_interface(module: &mut Module) {
    let globals = &module.globals;
    let is_reflected = |inst: &Inst<'_>| {
        let is_own =
            matches!(globals.storage_class(inst.value()), Some(StorageClass::Private | StorageClass::Workgroup));
        matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR) && !is_own
            || globals.marks(inst.value()).contains(Marks::SPEC_ID)
    };
    let mut pending: Vec<Value> =
        globals.section(Section::Declarations).filter(is_reflected).map(Inst::value).collect();
    let (mut is_seen, mut kept) = (GlobalSet::new(globals, false), Vec::new());
    while let Some(inst) = pending.pop().map(|value| globals.inst(value)) {
        if is_seen.insert(inst.value()) {
            kept.push((inst.value(), inst.notes()));
            pending.extend(
                inst.ty().into_iter().chain(inst.args().iter().copied()).filter(|&part| globals.op(part).is_type()),
            );
        }
    }
    strip_debug(module);
    kept.into_iter().for_each(|(value, notes)| module.globals.set_notes(value, notes));
}

pub fn strip_debug(module: &mut Module) {
    module.map_notes(|_, notes| Notes { names: Annotations::default(), ..notes });
    module.globals.edit_locations(|location| location.line = None);
    remove_sets(module, ExtSet::is_debug_info);

    // A string that is left in use is the format of a printf, or the like.
    let globals = &module.globals;
    let code = module.functions().iter().flat_map(|function| function.all_insts());
    let users = globals.section(Section::Declarations).chain(globals.section(Section::Trailer)).chain(code);
    let needed: FxHashSet<Value> = users.filter(|inst| inst.op().is_extended()).flat_map(Inst::args).copied().collect();
    for value in [Section::Sources, Section::ModuleProcessed].map(|section| globals.values_in(section)).concat() {
        if !needed.contains(&value) && !module.globals.is_pinned(value) && module.globals.op(value).info().is_some() {
            module.globals.remove(value);
        }
    }
}

pub fn strip_non_semantic(module: &mut Module) {
    let mut has_other_strings = false;
    module.map_notes(|globals, notes| {
        let decorations = globals.filter_annotations(notes.decorations, |entry| {
            let is_reflection = matches!(
                entry.decoration(),
                Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer)
            );
            has_other_strings |= !is_reflection && matches!(entry.op, Op::DecorateString | Op::MemberDecorateString);
            !is_reflection
        });
        Notes { decorations, ..notes }
    });
    module.globals.remove_extension("SPV_GOOGLE_user_type");
    if !has_other_strings {
        module.globals.remove_extension("SPV_GOOGLE_hlsl_functionality1");
        module.globals.remove_extension("SPV_GOOGLE_decorate_string");
    }
    if remove_sets(module, ExtSet::is_non_semantic) {
        module.globals.remove_extension("SPV_KHR_non_semantic_info");
        module.globals.remove_extension("SPV_KHR_relaxed_extended_instruction");
    }
}

/// Removes some extended sets with all their instructions, unless a function that must stay as it is holds one.
fn remove_sets(module: &mut Module, is_doomed: impl Fn(ExtSet) -> bool) -> bool {
    let mut imports = module.globals.values_in(Section::Imports);
    imports.retain(|&import| module.globals.ext_set(import).is_some_and(&is_doomed));
    let belongs =
        |inst: &Inst<'_>| inst.op().is_extended() && inst.args().first().is_some_and(|import| imports.contains(import));
    if module.functions().iter().any(|function| function.is_frozen() && function.all_insts().any(|inst| belongs(&inst)))
    {
        return false;
    }
    for index in 0..module.functions().len() {
        let doomed: Vec<Value> = module.functions()[index].all_insts().filter(belongs).map(Inst::value).collect();
        if !doomed.is_empty() {
            let mut editor = module.edit(index);
            doomed.into_iter().for_each(|value| editor.remove(value));
        }
    }
    let globals = &mut module.globals;
    globals.edit_locations(|location| {
        location.scope.take_if(|scope| imports.contains(&scope.set));
        location.debug_line.take_if(|line| imports.contains(&line.set));
    });
    let declared = globals.section(Section::Declarations).chain(globals.section(Section::Trailer));
    let mut doomed: FxHashSet<Value> = imports.iter().copied().collect();
    // Only another non-semantic instruction can use the result of one, and it goes too.
    for inst in declared.filter(|inst| inst.op().is_extended()) {
        if inst.args().iter().any(|arg| doomed.contains(arg)) {
            doomed.insert(inst.value());
        }
    }
    doomed.into_iter().for_each(|value| globals.remove(value));
    true
}
