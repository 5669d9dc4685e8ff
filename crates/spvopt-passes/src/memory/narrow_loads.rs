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

/// Narrows each load that is only taken apart, if less than the share `threshold` of its parts is used.
fn narrow_loads(editor: &mut Editor<'_>, threshold: f64) {
    let uses = Uses::new(editor.body());
    for load in editor.all_values() {
        let (Form::Load { pointer, access }, Some(ty)) = (editor.form(load), editor.type_of(load)) else { continue };
        let is_aggregate = editor.is_present(load) && matches!(editor.ty(ty), Type::Struct { .. } | Type::Array { .. });
        let is_plain = access == MemoryAccess::None
            && editor.pointee(pointer).is_some()
            && may_move(editor.body(), load, Move::REGROUP_ACCESS).is_ok();
        if !is_aggregate || !is_plain {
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
