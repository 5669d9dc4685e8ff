//! Integer constants that lie apart in a tree of one associative operation.
//!
//! ```text
//! (4 + a) + b + 9    →    (a + b) + 13            (a * 3) * (b * 5)    →    (a * b) * 15
//! ```
//!
//! The tree keeps its shape, so what was the same in every iteration of a loop still is.

use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::integer::{binary, truncate};
use spvopt_ir::{Query, Value};

/// How many levels below an instruction are searched. Every sum asks, and each level doubles the cost.
const MAX_DEPTH: u32 = 3;

/// Whether an operand, given second, may be rebuilt as part of its user.
type Opens = fn(&Site<'_, '_>, Value, Value) -> bool;

pub fn gather_constants(site: &mut Site<'_, '_>) -> Outcome {
    // Asking for users puts the instruction off until after the sweep, so that comes second.
    let tests: [Opens; 2] = [|_, _, _| true, is_used_only_by];
    if tests.into_iter().any(|opens| count_constants(site, site.value, MAX_DEPTH, opens) < 2) {
        return None;
    }
    let (rest, bits) = strip(site, site.value, MAX_DEPTH)?;
    let constant = site.constant(bits);
    site.becomes(operation(site), &[rest, constant])
}

fn operation(site: &Site<'_, '_>) -> Op {
    if site.op == Op::ISub { Op::IAdd } else { site.op }
}

fn is_used_only_by(site: &Site<'_, '_>, user: Value, operand: Value) -> bool {
    site.users(operand).is_some_and(|mut users| users.next().is_none_or(|only| only == user) && users.next().is_none())
}

/// The operands of a node of the tree. Its left one is never a constant, so it never has to be negated.
#[inline]
fn node(site: &Site<'_, '_>, value: Value) -> Option<[Value; 2]> {
    let (inst, op) = (site.inst(value), operation(site));
    let belongs = inst.op() == op || op == Op::IAdd && inst.op() == Op::ISub;
    let &[left, right] = inst.args() else { return None };
    (belongs && inst.notes().decorations.is_empty() && site.bits(left).is_none()).then_some([left, right])
}

fn count_constants(site: &Site<'_, '_>, value: Value, depth: u32, opens: Opens) -> usize {
    let count = |operand: Value| match operand.is_global() {
        true => site.bits(operand).is_some().into(),
        false if depth > 0 && opens(site, value, operand) => count_constants(site, operand, depth - 1, opens),
        false => 0,
    };
    node(site, value).map_or(0, |[left, right]| count(left) + count(right))
}

/// Builds a node's tree without its constants. Returns that, and what they come to.
fn strip(site: &mut Site<'_, '_>, value: Value, depth: u32) -> Option<(Value, u64)> {
    let ([left, right], op, width) = (node(site, value)?, site.op(value), site.width());
    let identity = match op {
        Op::IMul => 1,
        Op::BitwiseAnd => truncate(u64::MAX, width),
        _ => 0,
    };
    let strip_operand = |site: &mut Site<'_, '_>, operand| {
        let has_constants = depth > 0
            && is_used_only_by(site, value, operand)
            && count_constants(site, operand, depth - 1, is_used_only_by) > 0;
        if has_constants { strip(site, operand, depth - 1) } else { Some((site.resolve(operand), identity)) }
    };
    let (x, first) = strip_operand(site, left)?;
    let (rest, second) = match site.bits(right) {
        Some(bits) => (x, bits),
        None => {
            let (y, bits) = strip_operand(site, right)?;
            (site.editor.insert(site.value, op, Some(site.ty), &[x, y], &[]), bits)
        }
    };
    Some((rest, binary(op, first, second, width)?))
}
