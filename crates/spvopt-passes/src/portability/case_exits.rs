//! Making each case end in a jump of its own. naga nests what follows a bare conditional `break` in that branch, as it
//! does both arms of a selection that never merges. It then finds no jump last, and takes the case to fall through.
//!
//! ```text
//! case 0: c ? break : { a; break; }           →    case 0: if (c) { break; }  a;  break;
//! case 0: if (c) { return; } else { break; }  →    case 0: if (c) { return; }  break;
//! ```

use spvopt_format::Op;
use spvopt_ir::analysis::Nesting;
use spvopt_ir::{Block, Editor, MAX_NESTING};

pub fn end_cases_with_jumps(editor: &mut Editor<'_>) {
    let has_cases = |&block: &Block| editor.terminator(block).op() == Op::Switch && !editor.is_wrapper(block);
    let switches: Vec<(Block, Nesting)> =
        editor.blocks().filter(has_cases).map(|head| (head, editor.constructs().inside(editor, head))).collect();
    for (head, nesting) in switches.into_iter().filter(|(_, nesting)| nesting.depth < MAX_NESTING) {
        for case in editor.distinct_successors(head) {
            let mut next = Some(case).filter(|&case| !nesting.is_left_by(editor, case));
            while let Some(block) = next {
                next = step_along(editor, block, nesting);
            }
        }
    }
}

/// Mends a block that stands directly in a case, and returns the next such block.
fn step_along(editor: &mut Editor<'_>, block: Block, nesting: Nesting) -> Option<Block> {
    let header = editor.header(block);
    if let Some(header) = header.filter(|header| !editor.predecessors(header.merge).is_empty()) {
        return Some(header.merge);
    }
    let is_exit = |target| nesting.is_left_by(editor, target);
    let is_other_case = |target| nesting.header.is_some_and(|head| editor.predecessors(target).contains(&head));
    let onward = match (editor.terminator(block).op(), editor.successors(block)) {
        _ if header.is_some_and(|header| header.is_loop()) => return None,
        (Op::Branch, &[only]) => return Some(only).filter(|&only| !is_exit(only) && !is_other_case(only)),
        (Op::BranchConditional, &[if_true, if_false]) if is_exit(if_false) && !is_exit(if_true) => if_true,
        (Op::BranchConditional, &[if_true, if_false]) if header.is_some() || is_exit(if_true) => if_false,
        _ => return None,
    };
    let is_free = editor.predecessors(onward) == [block] && !editor.is_declared(onward);
    let merge = if is_free { onward } else { editor.split_edge(block, onward) };
    match header {
        Some(_) => editor.set_merge(block, merge),
        None => editor.declare_selection(block, merge),
    }
    Some(merge)
}
