//! Loading only the parts of an aggregate that are used.
//!
//! ```text
//! s = load(p);  x = s.a;    →    x = load(&p->a);
//! ```

use crate::pass::Run;
use crate::{PassError, Result};
use rustc_hash::FxHashSet;
use spvopt_format::{MemoryAccess, Op};
use spvopt_ir::analysis::{Move, Uses, may_move};
use spvopt_ir::{Editor, Form, Query, Type, Value};
use std::sync::Arc;

pub fn bind(argument: &str) -> Result<Run> {
    let threshold = argument.parse().ok().filter(|share: &f64| *share >= 0.0);
    let threshold =
        threshold.ok_or_else(|| PassError(format!("needs a number such as 0.5, but was given '{argument}'")))?;
    Ok(Arc::new(move |module, _| {
        module.edit_each(|editor| narrow_loads(editor, threshold));
        Ok(())
    }))
}

/// Each part costs an access chain, so the pipelines narrow only where most of a load is waste.
const SPARSE_SHARE: f64 = 0.34;

/// Returns whether it made any change.
pub fn narrow_sparse_loads(editor: &mut Editor<'_>) -> bool {
    let before = editor.revision();
    narrow_loads(editor, SPARSE_SHARE);
    editor.revision() != before
}

/// Narrows each load that is only taken apart, if less than the share `threshold` of its parts is used.
fn narrow_loads(editor: &mut Editor<'_>, threshold: f64) {
    editor.resolve_aliases();
    let is_aggregate = |ty| matches!(editor.ty(ty), Type::Struct { .. } | Type::Array { .. });
    let loads = editor.all_insts().filter(|inst| inst.op() == Op::Load && inst.ty().is_some_and(is_aggregate));
    let loads: Vec<Value> = loads.map(|inst| inst.value()).collect();
    if loads.is_empty() {
        return;
    }
    let mut is_load = editor.local_set(false);
    loads.iter().for_each(|&load| _ = is_load.insert(load));
    let uses = Uses::among(editor.body(), editor.all_insts().filter(|user| is_load.contains_any(user.args())));
    for load in loads {
        let (Form::Load { pointer, access }, Some(ty)) = (editor.form(load), editor.type_of(load)) else { continue };
        let is_plain = access == MemoryAccess::None
            && editor.pointee(pointer).is_some()
            && may_move(editor.body(), load, Move::REGROUP_ACCESS).is_ok();
        if !is_plain {
            continue;
        }
        let as_extract = |&user: &Value| match editor.form(user) {
            Form::Extract { path, .. } => Some((user, path.to_vec())),
            _ => None,
        };
        let users = uses.of(load).iter().filter(|&&user| !editor.is_debug_info(user));
        let Some(extracts) = users.map(as_extract).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) else {
            continue;
        };
        let used: FxHashSet<Option<&u32>> = extracts.iter().map(|(_, path)| path.first()).collect();
        if threshold < 1.0
            && editor.part_count(ty).is_some_and(|count| used.len() as f64 >= threshold * f64::from(count))
        {
            continue;
        }
        // The parts are read where the whole was, so no store can come between.
        for (extract, path) in extracts {
            let path = editor.constant_path(&path);
            let chain = editor.insert_chain(load, pointer, &path);
            editor.move_before(extract, load);
            editor.rewrite(extract, Op::Load, &[chain], &[]);
        }
        editor.remove(load);
    }
}
