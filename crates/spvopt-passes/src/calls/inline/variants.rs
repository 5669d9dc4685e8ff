//! Copies of large callees without the code that some calls never reach. Calls that decide the same branches share one.

use super::callee::Callee;
use super::foresight::{Decisions, Foresight, read_only_parameters};
use crate::control::merge_blocks;
use rustc_hash::FxHashMap;
use spvopt_ir::{Body, Editor, Function, Subject, Value};

#[derive(Debug)]
pub struct Variant {
    pub function: Function,
    pub callee: Callee,
}

#[derive(Debug)]
struct Family {
    read_only: Vec<Value>,
    variants: FxHashMap<Decisions, Variant>,
}

/// It must not outlive a change to a callee.
#[derive(Debug)]
pub struct Variants {
    follows_pointers: bool,
    families: FxHashMap<Value, Family>,
}

impl Variants {
    /// It `follows_pointers` to the caller's variables only if the module
    /// [allows that](super::foresight::has_only_plain_pointers).
    pub fn new(follows_pointers: bool) -> Self {
        Self { follows_pointers, families: FxHashMap::default() }
    }

    /// What to copy in place of `source` for a call, if that decides any of its branches.
    pub fn for_call(&mut self, editor: &mut Editor<'_>, call: Value, source: &Function) -> Option<&Variant> {
        let body = Body { globals: editor.globals, function: source };
        let Family { read_only, variants } = self.families.entry(source.value()).or_insert_with(|| Family {
            read_only: if self.follows_pointers { read_only_parameters(body) } else { Vec::new() },
            variants: FxHashMap::default(),
        });
        let (globals, caller) = editor.globals_and_function();
        let decisions = Foresight::new(globals, caller, call, source, read_only).decisions();
        if decisions.is_empty() {
            return None;
        }
        Some(variants.entry(decisions).or_insert_with_key(|decisions| {
            let function = source.edited_copy(globals, |editor| prune(editor, decisions));
            Variant { callee: Callee::of(Body { globals, function: &function }), function }
        }))
    }
}

fn prune(editor: &mut Editor<'_>, decisions: &Decisions) {
    for &(block, target) in decisions {
        if editor.fold_branch(block, target) {
            editor.body().remark(Subject::Branch(block), "removed", || "its condition is known".into());
        }
    }
    merge_blocks(editor);
    editor.shrink_to_fit();
}
