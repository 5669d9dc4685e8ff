//! Unswitching: deciding an invariant branch once, before the loop, with a copy of the loop for each way.
//!
//! ```text
//! loop { a; if (c) b; }    →    if (c) loop { a; b; } else loop { a; }
//! ```
//!
//! Invocations that ran `a` together would then be apart, so either the condition is the same for all of them, or the
//! loop has nothing convergent. A condition that may be poison counts only if the loop will reach its branch.

use super::invariance::{EntryTest, Invariance};
use super::{Budget, ROUNDS, shape, whole_loop};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::analysis::{GlobalMemory, Loop, LoopNest, Memory, Move, is_uniform};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Cap, Editor, MAX_NESTING, Query, Subject, Value};

/// Each invariant branch doubles a loop, so this allows four of them.
const VERSIONS: Cap = Cap::new(16, "versions of one loop");
const UNSWITCHED: &str = "unswitched";

struct Plan {
    /// A branch on the condition, and what computes that in the loop, each after its operands.
    branch: Block,
    slice: Vec<Value>,
    /// What must hold for the condition to be safe to branch on.
    guard: Option<EntryTest>,
}

pub fn unswitch_loops(editor: &mut Editor<'_>, options: &Options, globals: &GlobalMemory) {
    if !editor.is_structured() {
        return;
    }
    let (mut budget, mut copies) = (Budget::new(editor, options), Copies::default());
    let mut versions = editor.block_map(1);
    let mut round = 0;
    while ROUNDS.allows_round(&mut round, editor) {
        let (body, nest) = (editor.body(), LoopNest::new(editor));
        if nest.headers().is_empty() {
            return;
        }
        let memory = Memory::new(body, globals);
        let (headers, plans): (Vec<Block>, Vec<Plan>) = (nest.plan_disjoint(|header| {
            let planned = whole_loop(body, &nest, header).and_then(|of_loop| {
                require(nest.deepest(header) + 1 < MAX_NESTING, Refusal::TOO_DEEP)?;
                let size = of_loop.size(body);
                let admits = |count: usize| {
                    require(count * versions[header] <= VERSIONS.most, VERSIONS)?;
                    require(count <= budget.copies_of(size.saturating_mul(versions[header])) as usize, budget.refusal())
                };
                Plan::new(body, &of_loop, &memory, admits)
                    .inspect(|plan| budget.spend(ways(body, plan.branch) as u64 - 1, size))
            });
            Some((header, or_explain(planned, body, Subject::Loop(header), UNSWITCHED)?))
        }))
        .into_iter()
        .unzip();

        budget.book(editor);
        headers.iter().for_each(|&header| _ = editor.interpose_merge(header));
        let mut has_changed = false;
        for ((of_loop, header), plan) in shape::close(editor, &headers).into_iter().zip(headers).zip(plans) {
            let (body, subject) = (editor.body(), Subject::Loop(header));
            let Some(of_loop) = or_explain(of_loop.ok_or(shape::UNCLOSED), body, subject, UNSWITCHED) else { continue };
            let ways = editor.distinct_successors(plan.branch).len();
            body.remark(subject, UNSWITCHED, || format!("into {ways} versions"));
            let inner: Vec<Block> =
                of_loop.blocks.iter().copied().filter(|&block| editor.is_loop_header(block)).collect();
            inner.iter().for_each(|&header| versions[header] *= ways);
            plan.apply(editor, &of_loop, &mut copies, |copies| {
                inner.iter().for_each(|&header| versions[copies.block(header)] = versions[header]);
            });
            has_changed = true;
        }
        if !has_changed {
            return;
        }
        editor.dissolve_wrappers_adding_no_switch();
    }
}

/// How many different targets a block has.
fn ways(body: Body<'_>, branch: Block) -> usize {
    body.successors(branch).iter().collect::<FxHashSet<_>>().len()
}

impl Plan {
    /// The first branch that can be decided before the loop, and whose number of ways the limits `admit`.
    fn new(body: Body<'_>, of_loop: &Loop, memory: &Memory<'_>, admit: impl Fn(usize) -> Planned<()>) -> Planned<Self> {
        require(!body.predecessors(of_loop.merge).is_empty(), "it never reaches its merge block")?;
        let (invariance, tied) = (Invariance::new(body, of_loop, memory), of_loop.first_tied(body, Move::PART_LANES));
        let mut refusal = Refusal::Because("no branch has a condition that is invariant, and safe to test before it");
        for &branch in &of_loop.blocks {
            let (terminator, targets) = (body.terminator(branch), body.successors(branch));
            let &[condition] = terminator.args() else { continue };
            let is_candidate = targets.windows(2).any(|pair| pair[0] != pair[1])
                && !targets.iter().any(|&target| !body.order().is_forward(branch, target))
                && !body.is_constant(condition);
            let Some(slice) = is_candidate.then(|| invariance.slice(condition)).flatten() else {
                continue;
            };
            let is_safe = invariance.may_decide_early(terminator.value(), condition);
            let guard = (!is_safe).then(|| invariance.entry_test(terminator.value())).flatten();
            if !is_safe && guard.is_none() {
                continue;
            }
            let is_shared = || is_uniform(body, condition) && is_safe;
            refusal = match (admit(ways(body, branch)), tied) {
                (Err(refusal), _) => refusal,
                (_, Some(tied)) if !is_shared() => tied.into(),
                _ => return Ok(Self { branch, slice, guard }),
            };
        }
        Err(refusal)
    }

    fn apply(self, editor: &mut Editor<'_>, of_loop: &Loop, copies: &mut Copies, mut note_copy: impl FnMut(&Copies)) {
        let Loop { header, merge, .. } = *of_loop;
        let preheader = editor.ensure_preheader(of_loop);
        self.slice.into_iter().for_each(|value| editor.move_to_end(value, preheader));
        let (branch, targets) = (editor.terminator(self.branch), editor.successors(self.branch).to_vec());
        let (op, mut args, literals) = (branch.op(), branch.args().to_vec(), branch.literals().to_vec());
        let (initial, exits) = (editor.phi_inputs(header, preheader), editor.predecessors(merge).to_vec());
        if let (Some(guard), [condition]) = (self.guard, args.as_mut_slice()) {
            *condition = guarded(editor, *condition, guard, header, preheader, copies);
        }

        // The loop's own blocks are the first way.
        let ways = editor.distinct_successors(self.branch);
        let side_of = |way| targets.iter().position(|&target| target == way).expect("the way is a target");
        let mut entries: SmallVec<[Block; 4]> = SmallVec::from_elem(editor.split_edge(preheader, header), 1);
        for &way in &ways[1..] {
            editor.copy_loop(of_loop, copies);
            note_copy(copies);
            decide(editor, of_loop, self.branch, side_of(way), copies);
            let entry = editor.add_block();
            editor.jump(entry, copies.block(header));
            editor.set_phi_inputs(copies.block(header), entry, &initial);
            entries.push(entry);
        }
        editor.split_merge(header, &exits);
        copies.clear();
        decide(editor, of_loop, self.branch, 0, copies);

        let entry_for = |target| ways.iter().position(|&way| way == target).map(|number| entries[number]);
        let targets: Vec<Block> = targets.into_iter().filter_map(entry_for).collect();
        editor.set_terminator(preheader, op, &args, &literals, &targets);
        editor.declare_selection(preheader, merge);
    }
}

/// The condition if the loop will pass its entry test, and otherwise zero. A select stops poison that it does not choose.
fn guarded(
    editor: &mut Editor<'_>,
    condition: Value,
    guard: EntryTest,
    header: Block,
    preheader: Block,
    copies: &mut Copies,
) -> Value {
    copies.clear();
    for (phi, initial) in editor.phi_values(header).into_iter().zip(editor.phi_inputs(header, preheader)) {
        copies.map(phi, initial);
    }
    let anchor = editor.terminator(preheader).value();
    for value in guard.slice {
        let copy = editor.insert_copy(anchor, value);
        for index in 0..editor.inst(copy).args().len() {
            editor.set_arg(copy, index, copies.value(editor.resolve(editor.inst(copy).args()[index])));
        }
        copies.map(value, copy);
    }
    let ty = editor.type_of(condition).expect("a condition has a type");
    let (test, zero) = (copies.value(guard.condition), editor.globals.null_constant(ty));
    let args = if guard.stays_if { [test, condition, zero] } else { [test, zero, condition] };
    editor.insert(anchor, Op::Select, Some(ty), &args, &[])
}

/// Sends a branch to its target number `side` in a copy of the loop, and with it the other selections on the same
/// condition.
fn decide(editor: &mut Editor<'_>, of_loop: &Loop, branch: Block, side: usize, copies: &Copies) {
    let condition_of = |editor: &Editor<'_>, block| {
        let is_selection = editor.header(block).is_some_and(|header| !header.is_loop());
        let terminator = editor.terminator(block);
        terminator
            .args()
            .first()
            .map(|&arg| editor.resolve(arg))
            .filter(|_| is_selection && terminator.op() == Op::BranchConditional)
    };
    let (condition, branch) = (condition_of(editor, branch), copies.block(branch));
    editor.jump(branch, editor.successors(branch)[side]);
    for block in of_loop.blocks.iter().map(|&block| copies.block(block)).filter(|_| condition.is_some()) {
        if condition_of(editor, block) == condition {
            editor.jump(block, editor.successors(block)[side]);
        }
    }
}
