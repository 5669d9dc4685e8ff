//! Doing once, where two arms meet, what both end with.
//!
//! ```text
//! if (c) *p = a * k; else *p = b * k;    →    *p = phi(a, b) * k;
//! ```

use super::if_conversion::Diamond;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::analysis::{Move, effects_of, may_move, takes_only_data, use_counts};
use spvopt_ir::{Block, Body, Editor, Inst, Marks, Query, Value};
use std::cell::OnceCell;

/// Returns whether it made any change.
pub fn sink_common_tails(editor: &mut Editor<'_>) -> bool {
    editor.tidy();
    if editor.is_straight() {
        return false;
    }
    let (before, dominators) = (editor.revision(), editor.dominators().clone());
    // No edit here gives an old value more uses, and a new one counts as having none.
    let counts = OnceCell::new();
    for &head in dominators.preorder().iter().rev() {
        let Some(Diamond { join, .. }) = Diamond::declared(editor.body(), head, &dominators) else { continue };
        let &[first, second] = editor.predecessors(join) else { continue };
        let ends = [first, second];
        if ends.iter().any(|&end| editor.terminator(end).op() != Op::Branch) {
            continue;
        }
        while let [Some(a), Some(b)] = ends.map(|end| last_store(editor.body(), end))
            && let Some(operand) = only_difference(editor.body(), [a, b])
        {
            unite(editor, [a, b], operand, join);
        }
        let mut phis = editor.phi_values(join);
        while let Some(phi) = phis.pop() {
            let Some(pair) = computed_inputs(editor.body(), phi, ends) else { continue };
            if let Some(operand) = only_difference(editor.body(), pair)
                && pair.iter().all(|&input| counts.get_or_init(|| use_counts(editor.body()))[input] == 1)
            {
                let (united, merged) = unite(editor, pair, operand, join);
                editor.replace(phi, united);
                phis.extend(merged);
            }
        }
    }
    editor.tidy();
    editor.revision() != before
}

/// The store that a block ends with.
fn last_store(body: Body<'_>, block: Block) -> Option<Value> {
    let backwards = std::iter::successors(Some(body.terminator(block).value()), |&value| body.previous(value));
    backwards.skip(1).find(|&value| !body.is_debug_info(value)).filter(|&last| body.op(last) == Op::Store)
}

/// A phi's two inputs, if each is arithmetic in the block that it comes from.
fn computed_inputs(body: Body<'_>, phi: Value, ends: [Block; 2]) -> Option<[Value; 2]> {
    let inputs = [body.phi_input(phi, ends[0])?, body.phi_input(phi, ends[1])?];
    let is_computed = |(&input, end): (&Value, Block)| {
        let inst = body.inst(input);
        inst.block() == Some(end)
            && (takes_only_data(inst.op()) || inst.op() == Op::CompositeConstruct || body.glsl(input).is_some())
            && effects_of(&body, inst).is_pure()
    };
    (inputs.iter().zip(ends).all(is_computed) && body.marks(phi).is_empty()).then_some(inputs)
}

/// If one instruction can do the work of both, the operand that needs a phi, if any does.
fn only_difference(body: Body<'_>, pair: [Value; 2]) -> Option<Option<usize>> {
    let [a, b] = pair.map(|value| body.inst(value));
    let shape = |inst| (Inst::op(inst), Inst::ty(inst), Inst::args(inst).len(), Inst::notes(inst).decorations);
    if shape(a) != shape(b)
        || a.literals() != b.literals()
        || body.marks(a.value()).contains(Marks::RELAXED_PRECISION)
        || pair.iter().any(|&value| may_move(body, value, Move::JOIN).is_err())
    {
        return None;
    }
    let operands = |index: usize| [a, b].map(|inst| body.resolve(inst.args()[index]));
    let mut differing = (0..a.args().len()).filter(|&index| operands(index)[0] != operands(index)[1]);
    let Some(index) = differing.next() else { return Some(None) };
    let ([x, y], is_store) = (operands(index), a.op() == Op::Store);
    let ty = body.type_of(x).filter(|&ty| body.type_of(y) == Some(ty) && body.allows_phi(ty))?;
    // The phi is to be no wider than the one that it replaces, and never one of pointers or of whole structs.
    let is_small = body.ty(ty).is_scalar() || body.lanes(ty) > 1 && (is_store || a.ty() == Some(ty));
    // A constant divisor, shift or exponent is much cheaper than a variable one.
    let takes_any = is_store || matches!(a.op(), Op::IAdd | Op::ISub | Op::FAdd | Op::FSub | Op::FMul);
    let suits_phi = |value: Value| {
        body.marks(value).is_empty() && !body.is_only_for_stores(value) && (takes_any || value.is_local())
    };
    (differing.next().is_none() && is_small && suits_phi(x) && suits_phi(y)).then_some(Some(index))
}

/// Replaces two instructions with one at the start of `join`. Returns it, and its phi.
fn unite(editor: &mut Editor<'_>, pair: [Value; 2], operand: Option<usize>, join: Block) -> (Value, Option<Value>) {
    let united = editor.insert_copy(editor.first_after_phis(join), pair[0]);
    let phi = operand.and_then(|index| {
        let inputs: SmallVec<[Value; 2]> = pair.iter().map(|&value| editor.inst(value).args()[index]).collect();
        let phi = editor.add_phi(join, editor.type_of(inputs[0])?, &inputs);
        editor.set_arg(united, index, phi);
        Some(phi)
    });
    pair.into_iter().for_each(|value| editor.remove(value));
    (united, phi)
}
