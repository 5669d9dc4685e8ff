//! Removing the stores that nothing can read.
//!
//! ```text
//! *p = 0;  if (c) *p = a; else *p = b;    →    if (c) *p = a; else *p = b;
//! colour = x;  discard;                   →    discard;
//! shared s[];  s[i] = x;                  →    (if the module never reads s)
//! ```

use rustc_hash::FxHashSet;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::{Memory, Move, PointerUse, may_move, root_of, takes_only_data, visit_pointer_uses};
use spvopt_ir::{Editor, Form, Globals, Inst, Marks, Module, Query, Section, Value};

/// Removes each store that every path overwrites or discards unread. Returns whether any went.
pub fn remove_overwritten_stores(editor: &mut Editor<'_>) -> bool {
    editor.tidy();
    // Within a block, the sweep has done it.
    if editor.is_straight() {
        return false;
    }
    let discards =
        editor.blocks().any(|block| matches!(editor.terminator(block).op(), Op::Kill | Op::TerminateInvocation));
    let as_store = |inst: Inst<'_>| match inst.form() {
        Form::Store { pointer, .. } => Some((pointer, editor.order().position(inst.block()?)?, inst.value())),
        _ => None,
    };
    let mut stores: Vec<_> = editor.all_insts().filter(|inst| inst.op() == Op::Store).filter_map(as_store).collect();
    stores.sort_unstable();
    let mut candidates = Vec::new();
    for group in stores.chunk_by(|a, b| a.0 == b.0) {
        let (pointer, last_block, _) = group[group.len() - 1];
        let may_be_discarded = discards && editor.storage_class(pointer) == Some(StorageClass::Output);
        candidates.extend(group.iter().filter(|entry| may_be_discarded || entry.1 < last_block).map(|entry| entry.2));
    }
    if candidates.is_empty() {
        return false;
    }
    let globals = editor.globals.memory().clone();
    let memory = Memory::new(editor.body(), &globals);
    candidates.retain(|&store| memory.is_never_read(editor.body(), store));
    candidates.iter().for_each(|&store| editor.remove(store));
    !candidates.is_empty()
}

/// Removes the stores to `Workgroup` and `Private` variables that no function reads, and calls `clean` with each
/// function that has lost one.
pub fn remove_unread_stores(module: &mut Module, mut clean: impl FnMut(&mut Editor<'_>)) {
    let mut unread = own_variables(&module.globals);
    let mut stores = Vec::new();
    for (index, body) in module.bodies().enumerate() {
        if body.is_frozen() {
            return;
        }
        for user in body.all_insts().filter(|user| !takes_only_data(user.op())) {
            if unread.is_empty() {
                return;
            }
            visit_pointer_uses(&body, user, |pointer, how| {
                let root = root_of(&body, pointer);
                match how {
                    _ if root.is_local() || !unread.contains(&root) => {}
                    PointerUse::Debug => {}
                    PointerUse::Part(_) if root_of(&body, user.value()) == root => {}
                    PointerUse::Store { .. } if may_move(body, user.value(), Move::DISCARD_READ).is_ok() => {
                        stores.push((index, root, user.value()))
                    }
                    _ => _ = unread.remove(&root),
                }
            });
        }
    }
    stores.retain(|(_, variable, _)| unread.contains(variable));
    for group in stores.chunk_by(|a, b| a.0 == b.0) {
        let mut editor = module.edit(group[0].0);
        group.iter().for_each(|&(.., store)| editor.remove(store));
        clean(&mut editor);
    }
}

/// The variables that only the module's own code can read, and only under their own names.
fn own_variables(globals: &Globals) -> FxHashSet<Value> {
    let is_own = |&variable: &Value| {
        let is_block = |ty| globals.marks(globals.innermost(ty)).contains(Marks::BLOCK);
        matches!(
            globals.form(variable),
            Form::Variable { storage: StorageClass::Workgroup | StorageClass::Private, .. }
        ) && !globals.is_pinned(variable)
            && !globals.marks(variable).intersects(Marks::LINKAGE | Marks::BUILT_IN | Marks::ALIASED)
            && !globals.pointee(variable).is_some_and(is_block)
    };
    let mut variables: FxHashSet<Value> = globals.variables().map(Inst::value).filter(is_own).collect();
    if !variables.is_empty() {
        let referrers = globals.section(Section::Declarations).chain(globals.section(Section::Trailer));
        let named = referrers.filter(|&inst| !globals.is_debug_inst(inst)).flat_map(Inst::args);
        named.for_each(|variable| _ = variables.remove(variable));
    }
    variables
}
