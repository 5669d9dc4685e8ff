//! Moving `Private` variables into the one function that uses them.
//!
//! ```text
//! private p;  main() { use(p); }    →    main() { local p;  use(p); }
//! ```
//!
//! A local variable starts afresh on every call, so the function must be an entry point that nothing calls.

use crate::debug;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::{Link, Lists, PointerUse, root_of, takes_only_data, visit_pointer_uses};
use spvopt_ir::{Editor, Form, GlobalSet, Inst, Marks, Module, Query, Section, Type, Value, ValueMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Nobody,
    Function(usize),
    /// Not a candidate, or used in a way that rules it out.
    Module,
}

pub fn private_to_local(module: &mut Module) {
    let globals = &module.globals;
    let is_candidate = |&variable: &Value| {
        matches!(globals.form(variable), Form::Variable { storage: StorageClass::Private, .. })
            && !globals.is_pinned(variable)
            && !globals.marks(variable).intersects(Marks::LINKAGE | Marks::BUILT_IN | Marks::NON_WRITABLE)
    };
    let candidates: Vec<Value> = globals.variables().map(|inst| inst.value()).filter(is_candidate).collect();
    if candidates.is_empty() {
        return;
    }
    let (owners, users) = survey(module, &candidates);
    let mut moves: Vec<(usize, Value)> = candidates
        .iter()
        .filter_map(|&variable| match owners[variable] {
            Owner::Function(index) => Some((index, variable)),
            _ => None,
        })
        .collect();
    moves.sort_by_key(|entry| entry.0);

    let declarations = module.globals.section(Section::Declarations).map(|inst| inst.value());
    let has_debug_info = module.globals.has_debug_info();
    let declarations = declarations.take_while(|_| has_debug_info);
    let descriptions =
        declarations.filter_map(|found| Some((debug::described_global(&module.globals, found)?, found))).collect();
    for group in moves.chunk_by(|a, b| a.0 == b.0) {
        let (index, variables) = (group[0].0, group.iter().map(|entry| entry.1));
        module.edit_in_series(index, |editor| move_into(editor, variables, users.get(index), &descriptions));
    }
    moves.iter().for_each(|&(_, variable)| module.globals.remove(variable));
    crate::module::forget_removed(&mut module.globals);
}

/// Finds each candidate's owner, and each function's instructions that may name a candidate or a pointer into one.
fn survey(module: &Module, candidates: &[Value]) -> (ValueMap<Owner>, Lists<Value>) {
    let mut owners = ValueMap::new(0, Owner::Module);
    candidates.iter().for_each(|&variable| owners[variable] = Owner::Nobody);
    let globals = &module.globals;
    let referrers = globals.section(Section::Declarations).chain(globals.section(Section::Trailer));
    for &named in referrers.filter(|inst| !globals.is_debug_info(inst.value())).flat_map(|inst| inst.args()) {
        owners[named] = Owner::Module;
    }

    let mut runs_once: FxHashSet<Value> = globals.entry_points().map(|entry| entry.function).collect();
    let mut of_interest = GlobalSet::new(globals, false);
    candidates.iter().chain(&runs_once).for_each(|&value| _ = of_interest.insert(value));
    let mut private_pointers = GlobalSet::new(globals, false);
    for ty in globals.section(Section::Declarations).filter(|inst| inst.ty().is_none()).map(Inst::value) {
        if let Type::Pointer { storage: StorageClass::Private, .. } = globals.ty(ty) {
            private_pointers.insert(ty);
        }
    }
    let mut users = Vec::new();
    for (index, body) in module.bodies().enumerate() {
        let mut derived = body.local_set(false);
        for inst in body.all_insts().filter(|inst| inst.ty().is_some_and(|ty| private_pointers.contains(ty))) {
            derived.insert(inst.value());
        }
        let is_user = |inst: &Inst<'_>| {
            inst.args().iter().fold(false, |any, &arg| any | of_interest.contains(arg) | derived.contains(arg))
        };
        for inst in body.all_insts().filter(|inst| !takes_only_data(inst.op())).filter(is_user) {
            users.push((index as u32, inst.value()));
            if let Form::Call { callee, .. } = inst.form() {
                runs_once.remove(&callee);
            }
            visit_pointer_uses(&body, inst, |pointer, how| {
                let root = if derived.contains(pointer) { root_of(&body, pointer) } else { pointer };
                if how != PointerUse::Debug && root.is_global() && owners[root] != Owner::Module {
                    let takes_any_storage =
                        !matches!(how, PointerUse::Offset | PointerUse::Lifetime | PointerUse::Escape)
                            || inst.op() == Op::ImageTexelPointer;
                    let is_sole_user = [Owner::Nobody, Owner::Function(index)].contains(&owners[root]);
                    owners[root] =
                        if takes_any_storage && is_sole_user { Owner::Function(index) } else { Owner::Module };
                }
            });
        }
    }
    for &variable in candidates {
        if let Owner::Function(index) = owners[variable]
            && let function = &module.functions()[index]
            && !(function.is_editable() && runs_once.contains(&function.value()))
        {
            owners[variable] = Owner::Module;
        }
    }
    (owners, Lists::group(module.functions().len(), &users))
}

fn move_into(
    editor: &mut Editor<'_>,
    variables: impl Iterator<Item = Value>,
    users: &[Value],
    descriptions: &FxHashMap<Value, Value>,
) {
    let (mut moved, mut locals) = (GlobalSet::new(editor.globals, false), ValueMap::default());
    for global in variables {
        let (Some(ty), Form::Variable { initializer, .. }) = (editor.pointee(global), editor.form(global)) else {
            continue;
        };
        let local = editor.add_variable(ty, initializer);
        editor.set_notes(local, editor.inst(global).notes());
        moved.insert(global);
        locals[global] = Some(local);
        if let Some(&description) = descriptions.get(&global) {
            debug::make_local(editor, description, local);
        }
    }
    for &user in users {
        editor.map_args(user, |arg| if moved.contains(arg) { locals[arg].unwrap_or(arg) } else { arg });
    }
    for &user in users {
        let Some(Link { pointer: link, .. }) = Link::of(editor.local(user)) else { continue };
        if editor.storage_class(link) == Some(StorageClass::Private)
            && editor.storage_class(root_of(editor, link)) == Some(StorageClass::Function)
            && let Some(pointee) = editor.pointee(link)
        {
            let ty = editor.globals.pointer_type(StorageClass::Function, pointee);
            editor.set_type(link, ty);
        }
    }
}
