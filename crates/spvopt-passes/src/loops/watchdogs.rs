//! Removing the watchdog from a loop that ends by itself.
//!
//! So that no driver may assume an endless loop away, WebGPU's compilers give every loop a 64-bit counter, held in two
//! words, and a way out when that runs down:
//!
//! ```text
//! for (i = 0; i < 8; i++) { if (all(w == 0)) break;  w -= (w.y == 0, 1);  ... }    →    for (i = 0; i < 8; i++) ...
//! ```
//!
//! It cannot run down in fewer than 2^63 steps, which no device lives to take. It stays in every loop that has no
//! proven bound, since there it does its job by being there.

use smallvec::{SmallVec, smallvec};
use spvopt_format::Op;
use spvopt_ir::analysis::Loop;
use spvopt_ir::{Block, Body, Cap, Editor, Form, Query, Subject, Type, Value};

const ALL_ONES: u64 = u32::MAX as u64;
/// The counter's components.
const HIGH: u32 = 0;
const LOW: u32 = 1;

/// Returns whether any went.
pub fn remove_watchdogs(editor: &mut Editor<'_>) -> bool {
    let body = editor.body();
    let mut alarms: Vec<(Block, Block, Value)> = Vec::new();
    for (test, alarm) in body.blocks().filter_map(|block| Some((block, alarm(body, block)?))) {
        alarms.extend(body.constructs().inside(&body, test).loop_header.map(|header| (header, test, alarm)));
    }
    // A loop has one watchdog, and is measured once.
    alarms.sort_unstable();
    alarms.dedup_by_key(|&mut (header, ..)| header);
    alarms.retain(|&(header, ..)| Loop::found(&body, header).is_some_and(|it| it.closed_trip_count(body).is_some()));
    for &(_, test, alarm) in &alarms {
        editor.body().remark(Subject::Branch(test), "removed", || "it guards a loop that ends by itself".into());
        let never = editor.globals.bool_constant(false);
        editor.replace_arg(editor.terminator(test).value(), alarm, never);
    }
    !alarms.is_empty()
}

/// The operands of a value that an undecorated `op` makes.
fn made_by<const N: usize>(body: Body<'_>, op: Op, value: Value) -> Option<[Value; N]> {
    let inst = body.inst(value);
    let args = (inst.op() == op && inst.notes().decorations.is_empty()).then(|| inst.args())?;
    Some(<[Value; N]>::try_from(args).ok()?.map(|arg| body.resolve(arg)))
}

/// A block's condition, if it holds only when a counter has gone from one end of its range to the other.
fn alarm(body: Body<'_>, block: Block) -> Option<Value> {
    let Form::BranchConditional { condition } = body.terminator(block).form() else { return None };
    let [equal] = made_by(body, Op::All, condition)?;
    let [counter, end] = made_by(body, Op::IEqual, equal)?;
    let (ty, end) = (body.type_of(counter)?, body.splat(end).filter(|&end| end == 0 || end == ALL_ONES)?);
    if body.lanes(ty) != 2 || !matches!(body.ty(body.scalar_type(ty)), Type::Int { width: 32, .. }) {
        return None;
    }
    let (mut states, mut next): (SmallVec<[Value; 16]>, _) = (smallvec![counter], 0);
    while let Some(&state) = states.get(next) {
        next += 1;
        let mut add = |earlier| {
            if !states.contains(&earlier) {
                states.push(earlier);
            }
            Cap::EXPRESSION.admits(states.len(), &body).then_some(())
        };
        match body.form(state) {
            Form::Phi { inputs } if body.marks(state).is_empty() => {
                inputs.iter().try_for_each(|&input| add(body.resolve(input)))?
            }
            _ if body.is_undef(state) || body.splat(state) == Some(end ^ ALL_ONES) => {}
            _ => add(stepped(body, state, end)?)?,
        }
    }
    Some(condition)
}

/// The counter that a value is one step further toward `end` than.
fn stepped(body: Body<'_>, value: Value, end: u64) -> Option<Value> {
    let [counter, step] = made_by(body, if end == 0 { Op::ISub } else { Op::IAdd }, value)?;
    let parts: [Value; 2] = made_by(body, Op::CompositeConstruct, step)?;
    let [wraps, carry, no_carry] = made_by(body, Op::Select, parts[HIGH as usize])?;
    let [low, limit] = made_by(body, Op::IEqual, wraps)?;
    let is_low =
        matches!(body.form(low), Form::Extract { composite, path: &[LOW] } if body.resolve(composite) == counter);
    let constants = [parts[LOW as usize], carry, no_carry, limit].map(|constant| body.scalar(constant));
    (is_low && constants == [1, 1, 0, end].map(Some)).then_some(counter)
}
