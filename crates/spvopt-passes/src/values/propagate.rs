//! Sparse conditional constant propagation (Wegman and Zadeck, 1991).
//!
//! ```text
//! x = 1;  loop { if (x != 1) x = 2; }  use(x);    →    loop { if (false) { } }  use(1);
//! ```
//!
//! It assumes that a value is constant and an edge is not taken until shown otherwise, and so finds what a sweep
//! cannot: a value that is carried around a loop and never changes.

use crate::fold::{FloatPolicy, Folder};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::analysis::effects;
use spvopt_ir::{Block, Body, Editor, Form, Query, Value, ValueMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Known {
    Unreached,
    Constant(Value),
    Varying,
}

/// Returns whether it found any constant. Branches on them are left for a sweep to prune.
pub fn propagate_constants(editor: &mut Editor<'_>, floats: &FloatPolicy) -> bool {
    editor.tidy();
    let dominators = editor.dominators().clone();
    let mut solver = Solver {
        folder: Folder::new(floats, editor.body(), &dominators),
        known: editor.value_map(Known::Unreached),
        taken: FxHashSet::default(),
        blocks: vec![editor.entry()],
        changed: Vec::new(),
        watchers: FxHashMap::default(),
    };
    let mut is_visited = editor.block_map(false);
    let mut joins: Vec<Value> = Vec::new();
    let mut is_queued = editor.value_map(false);
    loop {
        if let Some(value) = solver.changed.pop() {
            for user in solver.watchers.remove(&value).unwrap_or_default() {
                let Some(block) = editor.inst(user).block() else { continue };
                if editor.op(user) != Op::Phi {
                    solver.visit(editor, block, user);
                } else if !std::mem::replace(&mut is_queued[user], true) {
                    // A wide phi waits, so that it is not evaluated once for each input.
                    joins.push(user);
                }
            }
        } else if let Some(block) = solver.blocks.pop() {
            let is_first_visit = !std::mem::replace(&mut is_visited[block], true);
            let mut next = editor.first(block);
            while let Some(value) = next.filter(|&value| is_first_visit || editor.op(value) == Op::Phi) {
                next = editor.next(value);
                if is_first_visit {
                    solver.visit(editor, block, value);
                } else if !std::mem::replace(&mut is_queued[value], true) {
                    joins.push(value);
                }
            }
        } else if let Some(phi) = joins.pop() {
            is_queued[phi] = false;
            if let Some(block) = editor.inst(phi).block() {
                solver.visit(editor, block, phi);
            }
        } else {
            break;
        }
    }

    let before = editor.revision();
    for value in editor.all_values() {
        if let (Known::Constant(constant), true) = (solver.known[value], editor.type_of(value).is_some()) {
            editor.replace(value, constant);
        }
    }
    editor.revision() != before
}

struct Solver<'a> {
    folder: Folder<'a>,
    /// For a terminator, what is known of its operand.
    known: ValueMap<Known>,
    taken: FxHashSet<(Block, Block)>,
    /// The blocks with a newly taken edge.
    blocks: Vec<Block>,
    /// The values that have turned out to vary after all.
    changed: Vec<Value>,
    /// For each value, the users that are constant only while it is. Few are, so this spares listing all uses.
    watchers: FxHashMap<Value, SmallVec<[Value; 4]>>,
}

impl Solver<'_> {
    fn of(&self, body: Body<'_>, value: Value) -> Known {
        match body.inst(value).block() {
            Some(_) => self.known[value],
            None if body.is_constant(value) => Known::Constant(value),
            None => Known::Varying,
        }
    }

    /// Such a condition takes some components from each side, which is for the folder to work out.
    fn is_constant_vector(&self, body: Body<'_>, condition: Value) -> bool {
        matches!(self.of(body, condition), Known::Constant(constant) if body.scalar(constant).is_none())
    }

    fn visit(&mut self, editor: &mut Editor<'_>, block: Block, value: Value) {
        let old = self.known[value];
        if old == Known::Varying {
            return;
        }
        let new = meet(old, self.evaluate(editor, block, value));
        if new == old {
            return;
        }
        self.known[value] = new;
        if new != Known::Varying {
            let may_change = |&&operand: &&Value| operand.is_local() && self.known[operand] != Known::Varying;
            for &operand in editor.local(value).args().iter().filter(may_change) {
                self.watchers.entry(operand).or_default().push(value);
            }
        }
        if editor.next(value).is_some() {
            // No user has seen a value before its first visit: a phi looks only along the edges that are taken.
            return self.changed.extend((old != Known::Unreached).then_some(value));
        }
        let decided = if let Known::Constant(operand) = new { editor.scalar(operand) } else { None };
        let only = decided.map(|bits| editor.body().target_for(block, bits));
        for &target in editor.successors(block).iter().filter(|&&target| only.is_none_or(|only| only == target)) {
            if self.taken.insert((block, target)) {
                self.blocks.push(target);
            }
        }
    }

    fn evaluate(&self, editor: &mut Editor<'_>, block: Block, value: Value) -> Known {
        let body = editor.body();
        match body.local(value).form() {
            Form::Phi { inputs } => {
                let taken = inputs
                    .iter()
                    .zip(body.predecessors(block))
                    .filter(|&(_, &pred)| self.taken.contains(&(pred, block)));
                taken.map(|(&input, _)| self.of(body, input)).fold(Known::Unreached, meet)
            }
            Form::BranchConditional { condition: operand }
            | Form::Switch { selector: operand, .. }
            | Form::Copy { source: operand } => self.of(body, operand),
            Form::Select { condition, if_true, if_false } if !self.is_constant_vector(body, condition) => {
                match self.of(body, condition) {
                    Known::Unreached => Known::Unreached,
                    Known::Constant(constant) => {
                        self.of(body, if body.scalar(constant) == Some(0) { if_false } else { if_true })
                    }
                    Known::Varying => meet(self.of(body, if_true), self.of(body, if_false)),
                }
            }
            _ if !effects(&body, value).is_pure() => Known::Varying,
            _ => {
                let decisive = match body.op(value) {
                    Op::LogicalAnd | Op::IMul | Op::BitwiseAnd => Some(0),
                    Op::LogicalOr => Some(1),
                    _ => None,
                };
                let varies = |&arg: &Value| arg.is_local() && self.known[arg] == Known::Varying;
                if decisive.is_none() && body.local(value).args().iter().any(varies) {
                    return Known::Varying;
                }
                let (mut args, mut outcome) = (SmallVec::<[Value; 4]>::new(), None);
                for &arg in body.inst(value).args() {
                    match self.of(body, arg) {
                        Known::Constant(constant)
                            if decisive.is_some()
                                && body.splat(constant) == decisive
                                && body.type_of(constant) == body.type_of(value) =>
                        {
                            return Known::Constant(constant);
                        }
                        Known::Constant(constant) => args.push(constant),
                        Known::Varying if body.op(arg) == Op::ExtInstImport => args.push(arg),
                        Known::Unreached => outcome = Some(Known::Unreached),
                        Known::Varying => outcome = outcome.or(Some(Known::Varying)),
                    }
                }
                outcome.unwrap_or_else(|| {
                    let constant =
                        self.folder.evaluate(editor, value, &args).filter(|&result| editor.is_constant(result));
                    constant.map_or(Known::Varying, Known::Constant)
                })
            }
        }
    }
}

fn meet(a: Known, b: Known) -> Known {
    match (a, b) {
        (Known::Unreached, other) | (other, Known::Unreached) => other,
        _ if a == b => a,
        _ => Known::Varying,
    }
}
