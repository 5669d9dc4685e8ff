//! The comparisons that must have come out one way for control to be where it is.

use crate::analysis::{Dominators, Relation};
use crate::{Block, Body, Form, Marks, Query, Value};
use smallvec::SmallVec;
use spvopt_format::Op;

/// How many dominators are searched, so that a question costs the same in a function of any length.
const MAX_DOMINATORS: usize = 12;
/// How deep a condition is taken apart, so that one branch gives only a few guards.
const MAX_CONNECTIVES: u32 = 3;

/// `subject RELATION bound`.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub subject: Value,
    pub relation: Relation,
    pub bound: Value,
    pub is_signed: bool,
}

impl Guard {
    /// What it tells about the two when they are read as signed, or as unsigned.
    pub fn relation_when(self, is_signed: bool) -> Relation {
        if self.is_signed == is_signed || !self.relation.is_ordering() {
            self.relation
        } else {
            self.relation | Relation::UNEQUAL
        }
    }
}

pub type Guards = SmallVec<[Guard; 16]>;

/// Adds what holds throughout a block.
pub fn add_at(guards: &mut Guards, body: Body<'_>, dominators: &Dominators, block: Block) {
    for block in std::iter::successors(Some(block), |&block| dominators.parent(block)).take(MAX_DOMINATORS) {
        if let &[only] = body.predecessors(block) {
            add_on_edge(guards, body, only, block);
        }
    }
}

/// Adds what a branch has just found out when it takes an edge.
pub fn add_on_edge(guards: &mut Guards, body: Body<'_>, from: Block, to: Block) {
    if let &[if_true, if_false] = body.successors(from)
        && let Form::BranchConditional { condition } = body.terminator(from).form()
        && if_true != if_false
    {
        add_outcome(guards, body, condition, to == if_true, MAX_CONNECTIVES);
    }
}

fn add_outcome(guards: &mut Guards, body: Body<'_>, condition: Value, outcome: bool, depth: u32) {
    let inst = body.inst(condition);
    let mut add = |part, outcome| {
        if depth > 0 {
            add_outcome(guards, body, part, outcome, depth - 1);
        }
    };
    match (inst.op(), inst.args(), outcome) {
        (Op::LogicalNot, &[operand], _) => add(operand, !outcome),
        (Op::LogicalAnd, &[a, b], true) | (Op::LogicalOr, &[a, b], false) => {
            add(a, outcome);
            add(b, outcome);
        }
        (Op::Select, &[choice, if_true, if_false], _) => {
            for (taken, other, chosen) in [(if_true, if_false, true), (if_false, if_true, false)] {
                if body.scalar(other) == Some((!outcome).into()) {
                    add(choice, chosen);
                    add(taken, outcome);
                }
            }
        }
        (op, &[left, right], _) => {
            let Some((relation, is_signed)) = Relation::tested_by(op) else { return };
            // A relaxed comparison may see only the low bits.
            if [condition, left, right].iter().all(|&value| !body.marks(value).contains(Marks::RELAXED_PRECISION)) {
                let relation = if outcome { relation } else { !relation };
                let (left, right) = (body.resolve(left), body.resolve(right));
                guards.push(Guard { subject: left, relation, bound: right, is_signed });
                guards.push(Guard { subject: right, relation: relation.mirrored(), bound: left, is_signed });
            }
        }
        _ => {}
    }
}
