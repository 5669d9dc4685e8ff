//! Some drivers mishandle `OpUnreachable` inside a loop. Since it never runs, it may as well be a `break`.
//!
//! ```text
//! loop { if (c) unreachable; a; }    →    loop { if (c) break; a; }
//! ```

use spvopt_format::Op;
use spvopt_ir::{Block, Editor};

pub fn break_instead_of_unreachable(editor: &mut Editor<'_>) {
    let exits = |editor: &Editor<'_>| -> Vec<(Block, Block)> {
        let ends = editor.blocks().filter(|&block| editor.terminator(block).op() == Op::Unreachable);
        ends.filter_map(|block| Some((block, editor.header(editor.constructs().around(block).loop_header?)?.merge)))
            .collect()
    };
    let mut reached = exits(editor);
    reached.retain(|&(block, _)| editor.dominators().is_reachable(block));
    if !reached.is_empty() {
        editor.attempt(|editor| {
            reached.iter().for_each(|&(block, merge)| editor.jump(block, merge));
            editor.repair_ssa()
        });
    }
    let mut stubs = exits(editor);
    stubs.retain(|&(block, _)| !editor.dominators().is_reachable(block));
    editor.finish_with_stub_edges(&stubs);
}
