//! Unswitching: deciding an invariant branch once, before the loop, with a copy of the loop for each way.
//!
//! ```text
//! loop { a; if (c) b; }    →    if (c) loop { a; b; } else loop { a; }
//! ```
//!
//! Invocations that ran `a` together would then be apart, so either the condition is the same for all of them, or the
//! loop has nothing convergent. A condition that may be poison counts only if the loop will reach its branch.

use super::branches::{InvariantBranches, Lanes};
use super::invariance::{EntryTest, Invariance, slice};
use super::survey::Survey;
use super::{Budget, ROUNDS, shape};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::analysis::{GlobalMemory, Loop, LoopNest, Memory};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Cap, Editor, Form, MAX_NESTING, Query, Subject, Value};

/// Each invariant branch doubles a loop, so this allows four of them.
const VERSIONS: Cap = Cap::new(16, "versions of one loop");
const TOO_MANY_WAYS: usize = VERSIONS.most + 1;
const UNSWITCHED: &str = "unswitched";
const NO_BRANCH: Refusal = Refusal::Because("no branch has a condition that is invariant, and safe to test before it");

/// It names only blocks: closing an earlier loop changes the operands of this one, and may add instructions to it.
struct Plan {
    /// A branch on the condition.
    branch: Block,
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
        let survey = Survey::new(body);
        let invariance = Invariance::new(&survey, &nest, &memory);
        let mut branches = InvariantBranches::new(&survey, &nest, &invariance, TOO_MANY_WAYS);
        let chosen = nest.plan_disjoint(|header| {
            branches.enter(header);
            let planned = invariance.of_loop(header).ok_or(Refusal::IRREGULAR_LOOP).and_then(|of_loop| {
                require(nest.deepest(header) + 1 < MAX_NESTING, Refusal::TOO_DEEP)?;
                let size = survey.size(of_loop);
                let admit = |ways: usize| {
                    require(ways * versions[header] <= VERSIONS.most, VERSIONS)?;
                    require(ways <= budget.copies_of(size.saturating_mul(versions[header])) as usize, budget.refusal())
                };
                let (branch, ways) = choose(&survey, of_loop, &branches, admit)?;
                let plan = Plan::new(header, branch, &branches).ok_or(NO_BRANCH)?;
                budget.spend(ways as u64 - 1, size);
                Ok(plan)
            });
            Some((header, or_explain(planned, body, Subject::Loop(header), UNSWITCHED)?))
        });
        let (headers, plans): (Vec<Block>, Vec<Plan>) = chosen.into_iter().unzip();

        budget.book(editor);
        headers.iter().for_each(|&header| _ = editor.interpose_merge(header));
        let mut has_changed = false;
        for ((of_loop, header), plan) in shape::close(editor, &headers).into_iter().zip(headers).zip(plans) {
            let (body, subject) = (editor.body(), Subject::Loop(header));
            let Some(of_loop) = or_explain(of_loop.ok_or(shape::UNCLOSED), body, subject, UNSWITCHED) else { continue };
            let ways = editor.distinct_successors(plan.branch).len();
            body.remark(subject, UNSWITCHED, || format!("into {ways} versions"));
            let inner: Vec<Block> =
                of_loop.blocks().iter().copied().filter(|&block| editor.is_loop_header(block)).collect();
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

/// The first branch that can be decided before a loop and whose number of ways the limits `admit`, and that number.
fn choose(
    survey: &Survey<'_>,
    of_loop: &Loop,
    branches: &InvariantBranches<'_>,
    admit: impl Fn(usize) -> Planned<()>,
) -> Planned<(Block, usize)> {
    require(!survey.body.predecessors(of_loop.merge).is_empty(), "it never reaches its merge block")?;
    let (_, first_ways) = branches.first(of_loop, Lanes::MayPart, 2..=TOO_MANY_WAYS).ok_or(NO_BRANCH)?;
    let tied = survey.against_parting_lanes(of_loop);
    let lanes = if tied.is_some() { Lanes::StayTogether } else { Lanes::MayPart };
    let chosen = branches.first(of_loop, lanes, (2..TOO_MANY_WAYS).take_while(|&ways| admit(ways).is_ok()));
    chosen.ok_or_else(|| admit(first_ways).err().or(tied.map(Refusal::from)).unwrap_or(NO_BRANCH))
}

impl Plan {
    fn new(header: Block, branch: Block, branches: &InvariantBranches<'_>) -> Option<Self> {
        let guard = if branches.is_safe(branch, header) { None } else { Some(branches.guard(branch, header)?) };
        Some(Self { branch, guard })
    }

    fn apply(self, editor: &mut Editor<'_>, of_loop: &Loop, copies: &mut Copies, mut note_copy: impl FnMut(&Copies)) {
        let Loop { header, merge, .. } = *of_loop;
        let preheader = editor.ensure_preheader(of_loop);
        let invariants = slice(editor.body(), condition_at(editor, self.branch), of_loop);
        invariants.into_iter().for_each(|value| editor.move_to_end(value, preheader));
        let (branch, targets) = (editor.terminator(self.branch), editor.successors(self.branch).to_vec());
        let (op, mut args, literals) = (branch.op(), branch.args().to_vec(), branch.literals().to_vec());
        let (initial, exits) = (editor.phi_inputs(header, preheader), editor.predecessors(merge).to_vec());
        if let (Some(guard), [condition]) = (self.guard, args.as_mut_slice()) {
            *condition = guarded(editor, *condition, guard, of_loop, preheader, copies);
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

fn condition_at(editor: &Editor<'_>, block: Block) -> Value {
    match editor.terminator(block).form() {
        Form::BranchConditional { condition } | Form::Switch { selector: condition, .. } => editor.resolve(condition),
        _ => unreachable!("the block chooses among ways"),
    }
}

/// The condition if the loop will pass its entry test, and otherwise zero. A select stops poison that it does not choose.
fn guarded(
    editor: &mut Editor<'_>,
    condition: Value,
    guard: EntryTest,
    of_loop: &Loop,
    preheader: Block,
    copies: &mut Copies,
) -> Value {
    let (header, test) = (of_loop.header, condition_at(editor, guard.block));
    copies.clear();
    for (phi, initial) in editor.phi_values(header).into_iter().zip(editor.phi_inputs(header, preheader)) {
        copies.map(phi, initial);
    }
    let anchor = editor.terminator(preheader).value();
    for value in slice(editor.body(), test, of_loop) {
        let copy = editor.insert_copy(anchor, value);
        for index in 0..editor.inst(copy).args().len() {
            editor.set_arg(copy, index, copies.value(editor.resolve(editor.inst(copy).args()[index])));
        }
        copies.map(value, copy);
    }
    let ty = editor.type_of(condition).expect("a condition has a type");
    let (test, zero) = (copies.value(test), editor.globals.null_constant(ty));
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
    for block in of_loop.blocks().iter().map(|&block| copies.block(block)).filter(|_| condition.is_some()) {
        if condition_of(editor, block) == condition {
            editor.jump(block, editor.successors(block)[side]);
        }
    }
}
