//! Removing a choice between ways that all end the function alike, and do nothing before.
//!
//! ```text
//! if (texture(t, uv).a < 0.1) discard;  discard;    →    discard;
//! ```

use spvopt_format::Op;
use spvopt_ir::{Block, Body, Editor, Query, Subject, Value};

/// How a function or an invocation ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ending {
    op: Op,
    result: Option<Value>,
}

impl Ending {
    /// That of a block which does nothing else.
    pub(super) fn of(body: Body<'_>, block: Block) -> Option<Self> {
        let terminator = body.terminator(block);
        let ends = matches!(terminator.op(), Op::Kill | Op::TerminateInvocation | Op::Return | Op::ReturnValue);
        let result = || terminator.args().first().map(|&result| body.resolve(result));
        (ends && body.is_empty_block(block)).then(|| Self { op: terminator.op(), result: result() })
    }
}

/// Returns whether it made any change.
pub fn merge_equal_exits(editor: &mut Editor<'_>) -> bool {
    editor.tidy();
    if editor.is_straight() {
        return false;
    }
    let (before, order) = (editor.revision(), editor.order().clone());
    let mut endings = editor.block_map(None);
    for &block in order.blocks().iter().rev() {
        let Some((&first, others)) = editor.successors(block).split_first() else {
            endings[block] = Ending::of(editor.body(), block);
            continue;
        };
        let Some(ending) = endings[first].filter(|_| !editor.is_loop_header(block)) else { continue };
        if others.iter().any(|&other| endings[other] != Some(ending)) {
            continue;
        }
        if !others.is_empty() {
            editor.body().remark(Subject::Branch(block), "removed", || "all its ways end alike".into());
            editor.set_header(block, None);
            editor.set_terminator(block, ending.op, ending.result.as_slice(), &[], &[]);
        }
        endings[block] = editor.body().is_empty_block(block).then_some(ending);
    }
    editor.tidy();
    editor.revision() != before
}
