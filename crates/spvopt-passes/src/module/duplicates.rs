//! Merging repeated capabilities, extensions, imports, types and decorations.

use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;
use spvopt_ir::{Annotations, Globals, Inst, Module, Notes, Query, Section, Value};

type Entries = Vec<(Option<u32>, Vec<u32>, Vec<Value>)>;

pub fn remove_duplicates(module: &mut Module) {
    module.map_notes(|globals, notes| {
        let mut seen = FxHashSet::default();
        let decorations = globals.filter_annotations(notes.decorations, |entry| {
            seen.insert((entry.member, entry.literals.to_vec(), entry.args.to_vec()))
        });
        Notes { decorations, ..notes }
    });
    let globals = &mut module.globals;
    for section in [Section::Capabilities, Section::Extensions, Section::Imports] {
        let mut first_with = FxHashMap::default();
        for value in globals.values_in(section) {
            let inst = globals.inst(value);
            match *first_with.entry((inst.op(), inst.args().to_vec(), inst.literals().to_vec())).or_insert(value) {
                first if first == value || globals.is_pinned(value) => {}
                first if section == Section::Imports => globals.replace(value, first),
                _ => globals.remove(value),
            }
        }
    }
    merge_types(module);
}

/// Merges the types that have the same operands, decorations and names: programs find blocks and members by name.
pub fn merge_types(module: &mut Module) {
    if module.functions().iter().any(|function| function.is_frozen()) {
        return;
    }
    let globals = &mut module.globals;
    let declarations = globals.section(Section::Declarations);
    let announced: FxHashSet<Value> =
        declarations.clone().filter(|inst| inst.op() == Op::TypeForwardPointer).flat_map(Inst::args).copied().collect();
    let is_candidate =
        |inst: &Inst<'_>| inst.op().is_type() && !announced.contains(&inst.value()) && !globals.is_pinned(inst.value());
    let types: Vec<Value> = declarations.filter(is_candidate).map(Inst::value).collect();

    let (mut first_with, mut merges) = (FxHashMap::default(), FxHashMap::default());
    for ty in types {
        let inst = globals.inst(ty);
        let args: Vec<Value> =
            inst.args().iter().map(|&arg| merges.get(&arg).copied().unwrap_or(globals.resolve(arg))).collect();
        // Any other type may be declared only once, whatever it is called.
        let may_repeat = matches!(inst.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer);
        let Notes { names, decorations } = inst.notes();
        let notes = (may_repeat.then(|| sorted(globals, names)), sorted(globals, decorations));
        let first = *first_with.entry((inst.op(), args, inst.literals().to_vec(), notes)).or_insert(ty);
        merges.extend((first != ty).then_some((ty, first)));
    }
    if merges.is_empty() {
        return;
    }
    merges.into_iter().for_each(|(ty, first)| globals.replace(ty, first));
    module.resolve_aliases();

    // A logical copy must change the type.
    module.edit_each(|editor| {
        for value in editor.all_values() {
            if let (Op::CopyLogical, &[source]) = (editor.op(value), editor.inst(value).args())
                && editor.type_of(source) == editor.type_of(value)
            {
                editor.rewrite(editor.resolve(value), Op::CopyObject, &[source], &[]);
            }
        }
    });
}

fn sorted(globals: &Globals, list: Annotations) -> Entries {
    let all = globals.annotations(list);
    let mut entries: Entries = all.map(|entry| (entry.member, entry.literals.to_vec(), entry.args.to_vec())).collect();
    entries.sort();
    entries
}
