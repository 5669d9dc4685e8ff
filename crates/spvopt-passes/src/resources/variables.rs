//! Making, changing and retiring global variables.

use rustc_hash::FxHashMap;
use spvopt_format::binary::encode_string;
use spvopt_format::{Decoration, ExecutionModel, Op};
use spvopt_ir::{Annotation, Globals, Module, Notes, Query, Section, Type, Value, ValueMap};

/// The typed global variables that `is_wanted` accepts and that passes may change.
pub fn variables_where(globals: &Globals, is_wanted: impl Fn(Value) -> bool) -> Vec<Value> {
    let typed = globals.variables().filter(|inst| inst.op() == Op::Variable).map(|inst| inst.value());
    typed.filter(|&variable| !globals.is_pinned(variable) && is_wanted(variable)).collect()
}

/// The type that a typed variable holds.
pub fn held_type(globals: &Globals, variable: Value) -> Value {
    globals.pointee(variable).expect("a typed variable has a pointee")
}

/// A variable's descriptor set and binding.
pub fn slot_of(globals: &Globals, variable: Value) -> Option<(u32, u32)> {
    globals
        .decoration_word(variable, Decoration::DescriptorSet)
        .zip(globals.decoration_word(variable, Decoration::Binding))
}

pub fn array_type(globals: &mut Globals, element: Value, length: u32) -> Value {
    let length = globals.u32_constant(length);
    globals.intern(Op::TypeArray, None, &[element, length], &[])
}

/// An array as long as `array`, of other elements.
pub fn array_like(globals: &mut Globals, array: Value, element: Value) -> Value {
    match globals.ty(array) {
        Type::Array { length, .. } => globals.intern(Op::TypeArray, None, &[element, length], &[]),
        _ => globals.intern(Op::TypeRuntimeArray, None, &[element], &[]),
    }
}

/// A fact about each type, computed from those of its parts.
pub fn measure_types<T: Clone + Default>(globals: &Globals, measure: impl Fn(Value, &ValueMap<T>) -> T) -> ValueMap<T> {
    let mut table = ValueMap::default();
    for ty in globals.section(Section::Declarations).filter(|inst| inst.op().is_type()).map(|inst| inst.value()) {
        table[ty] = measure(ty, &table);
    }
    table
}

/// The operand of a decoration for each member of a struct. One that has no operand gives 0.
pub fn member_words(globals: &Globals, ty: Value, decoration: Decoration) -> Vec<Option<u32>> {
    let mut words = vec![None; globals.inst(ty).args().len()];
    let entries = globals.annotations(globals.inst(ty).notes().decorations);
    for entry in entries.filter(|entry| entry.decoration() == Some(decoration)) {
        if let Some(word) = entry.member.and_then(|member| words.get_mut(member as usize)) {
            *word = Some(entry.operands().first().copied().unwrap_or(0));
        }
    }
    words
}

/// Gives a variable a decoration with one operand, in place of any that it has.
pub fn redecorate(globals: &mut Globals, variable: Value, decoration: Decoration, word: u32) {
    if globals.decoration_word(variable, decoration) != Some(word) {
        let mut notes = globals.inst(variable).notes();
        notes.decorations = globals.filter_annotations(notes.decorations, |old| old.decoration() != Some(decoration));
        let notes = globals.with_decoration(notes, decoration, &[word]);
        globals.set_notes(variable, notes);
    }
}

/// `notes` with a suffix on its name.
pub fn with_suffix(globals: &mut Globals, notes: Notes, suffix: &str) -> Notes {
    let Some(name) = globals.name_in(notes.names).filter(|name| !name.is_empty()) else { return notes };
    let name = Annotation { op: Op::Name, member: None, args: &[], literals: &encode_string(name + suffix) };
    globals.with_annotation(Notes { names: Default::default(), ..notes }, name)
}

/// A new variable that holds `ty`, with the storage class, the decorations and the suffixed name of `original`.
pub fn derive_variable(globals: &mut Globals, original: Value, ty: Value, suffix: &str) -> Value {
    let storage = globals.storage_class(original).expect("a variable is a pointer");
    let pointer = globals.pointer_type(storage, ty);
    let variable = globals.append(Section::Declarations, Op::Variable, Some(pointer), &[], &[storage.0]);
    let notes = with_suffix(globals, globals.inst(original).notes(), suffix);
    globals.set_notes(variable, notes);
    variable
}

/// Makes a variable hold another type.
pub fn retype_variable(globals: &mut Globals, variable: Value, ty: Value) {
    let pointer = globals.pointer_type(globals.storage_class(variable).expect("a variable is a pointer"), ty);
    globals.set_type(variable, pointer);
}

/// Removes variables that no code uses any more. Entry points list the heirs of each in its place.
pub fn retire_variables(module: &mut Module, heirs: &FxHashMap<Value, Vec<Value>>) {
    if heirs.is_empty() {
        return;
    }
    for entry in module.globals.values_in(Section::EntryPoints) {
        let listed = module.globals.inst(entry).args().iter();
        let listed = listed.flat_map(|old| heirs.get(old).map_or(std::slice::from_ref(old), Vec::as_slice));
        module.globals.set_args(entry, &listed.copied().collect::<Vec<_>>());
    }
    heirs.keys().for_each(|&variable| module.globals.remove(variable));
    crate::module::forget_removed(&mut module.globals);
    crate::module::remove_orphaned_descriptions(module);
}

/// The execution model, if all entry points have the same.
pub fn only_model(globals: &Globals) -> Option<ExecutionModel> {
    let mut models = globals.entry_points().map(|entry| entry.model);
    models.next().filter(|&first| models.all(|model| model == first))
}
