//! Repeating an operand where it is used after its construct. naga keeps a value that outlives its scope in a
//! variable, and no variable can hold a pointer.
//!
//! ```text
//! loop { p = &a[i];  *p += 1; }  *p = 0;    →    loop { p = &a[i];  *p += 1; }  q = &a[i];  *q = 0;
//! ```
//!
//! Until then the shared chain has served to match loads with stores. An atomic's operand gets a copy too, since naga
//! overlooks its scope.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{Class, Op};
use spvopt_ir::analysis::{Link, links, takes_only_data};
use spvopt_ir::{Block, Body, Editor, Query, Value};

pub fn repeat_stray_operands(editor: &mut Editor<'_>) {
    let strays = stray_uses(editor.body());
    let (mut copies, mut originals) = (FxHashMap::<(Block, Value), Value>::default(), Vec::new());
    for &(block, user, operand) in &strays {
        if editor.storage_class(operand).is_none() {
            let copy = editor.insert(user, Op::CopyObject, editor.type_of(operand), &[operand], &[]);
            editor.replace_arg(user, operand, copy);
            continue;
        }
        let is_stray = |&link: &Value| is_out_of_scope(editor.body(), link, block) && editor.is_recomputable(link);
        let chain: SmallVec<[Value; 4]> =
            links(editor, operand).map(|link| link.pointer).take_while(is_stray).collect();
        // The copy of each link is the base of the next.
        let mut last: Option<(Value, Value)> = None;
        for &link in chain.iter().rev() {
            let copy = *copies.entry((block, link)).or_insert_with(|| {
                originals.push(link);
                let copy = editor.insert_copy(user, link);
                last.inspect(|&(base, new_base)| editor.replace_arg(copy, base, new_base));
                copy
            });
            last = Some((link, copy));
        }
        last.inspect(|&(_, copy)| editor.replace_arg(user, operand, copy));
    }
    editor.remove_unused(&originals);
}

/// Each block, user and operand, in the order of the block's instructions.
fn stray_uses(body: Body<'_>) -> Vec<(Block, Value, Value)> {
    let mut strays = Vec::new();
    for block in body.blocks() {
        for user in body.insts(block).filter(|user| !takes_only_data(user.op()) && user.op() != Op::Phi) {
            for &arg in user.args().iter().filter(|arg| arg.is_local()) {
                let is_atomic = || user.op().class() == Class::Atomic;
                let is_link = || Link::of(body.local(arg)).is_some() && body.storage_class(arg).is_some();
                if body.local(arg).block() != Some(block)
                    && (is_link() || is_atomic())
                    && is_out_of_scope(body, arg, block)
                    && !body.globals.is_debug_inst(user)
                {
                    strays.push((block, user.value(), arg));
                }
            }
        }
    }
    strays
}

/// Whether a block comes after the innermost construct around a value. A loop's body ends at its continue target.
fn is_out_of_scope(body: Body<'_>, value: Value, site: Block) -> bool {
    let end_of_scope = |home: Block| {
        let nesting = body.constructs().around(home);
        match body.header(home).filter(|own| own.is_loop()) {
            Some(own) => Some(own.merge),
            None => {
                let around = body.header(nesting.header?)?;
                Some(around.continue_target.filter(|_| !nesting.in_continue).unwrap_or(around.merge))
            }
        }
    };
    let end = body.inst(value).block().filter(|&home| home != site).and_then(end_of_scope);
    end.is_some_and(|end| !body.order().is_forward(site, end))
}
