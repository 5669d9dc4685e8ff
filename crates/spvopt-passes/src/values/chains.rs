//! Joining an access chain with the one that it continues.
//!
//! ```text
//! p = &a[i];  q = &p[j];    →    p = &a[i];  q = &a[i][j];
//! ```

use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Cap, ChainKind, Editor, Form, Query, Value};

/// Each link of a long run of chains would otherwise copy all the indices before it.
const INDICES: Cap = Cap::new(64, "indices in a combined access chain");

/// Returns whether the chain was rewritten.
pub fn combine_chains(editor: &mut Editor<'_>, chain: Value) -> bool {
    let Form::Chain { base, indices, kind: ChainKind::Plain } = editor.local(chain).form() else { return false };
    if base.is_global() {
        return false;
    }
    let (first, second) = (editor.inst(base), editor.inst(chain));
    let keeps_decorations =
        first.notes().decorations.is_empty() || first.notes().decorations == second.notes().decorations;
    let is_in_bounds = second.op() == Op::InBoundsAccessChain;
    let op = match first.op() {
        _ if !keeps_decorations || !INDICES.admits(first.args().len() + indices.len(), editor) => return false,
        op @ (Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain) if is_in_bounds => op,
        Op::AccessChain | Op::InBoundsAccessChain => Op::AccessChain,
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Op::PtrAccessChain,
        _ => return false,
    };
    let args: SmallVec<[Value; 8]> = first.args().iter().chain(indices).copied().collect();
    editor.rewrite(chain, op, &args, &[]);
    true
}
