//! Putting each declaration after those that it uses.
//!
//! The inputs' order nearly does that. But an initializer may hold the address of a variable that a later input
//! defines, and a pointer type that was declared forward may have been merged with another.

use crate::job::{Error, Result};
use crate::program::{Id, Program, Section};
use rustc_hash::FxHashMap;
use spvopt_format::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// It is placed, or is no declaration.
    Placed,
    Waiting,
    /// What it uses is being placed.
    Open,
}

pub fn declarations(program: &Program<'_>) -> Result<Vec<Id>> {
    let mut states = vec![State::Placed; program.count()];
    // For a pointer type, its forward declaration until that is placed.
    let mut forwards = FxHashMap::<Id, Option<Id>>::default();
    for id in program.section(Section::Declarations) {
        match program.target(id).filter(|_| program[id].op == Op::TypeForwardPointer) {
            Some(pointer) => _ = forwards.insert(program.resolve(pointer), Some(id)),
            None => states[id.index()] = State::Waiting,
        }
    }
    let uses = |id: Id| program[id].ty.into_iter().chain(program[id].ids()).map(|used| program.resolve(used));
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for root in program.section(Section::Declarations) {
        path.extend((states[root.index()] == State::Waiting).then(|| (root, uses(root))));
        while let Some(&mut (user, ref mut remaining)) = path.last_mut() {
            states[user.index()] = State::Open;
            // Debug information may refer forward to more of its kind.
            let is_missing = |used: &Id| states[used.index()] != State::Placed && !program[*used].op.is_extended();
            let Some(used) = remaining.find(is_missing) else {
                states[user.index()] = State::Placed;
                order.push(user);
                path.pop();
                continue;
            };
            match forwards.get_mut(&used).filter(|_| program[user].op.is_type()) {
                Some(forward) => order.extend(forward.take()),
                None if states[used.index()] == State::Waiting => path.push((used, uses(used))),
                None => {
                    let (first, second) = (program.origin(used), program.origin(user));
                    let (op, other) = (program[used].op, program[user].op);
                    let cause = format!("an {op} of {first} and an {other} of {second} each need the other first");
                    return Err(Error::Conflict(cause));
                }
            }
        }
    }
    Ok(order)
}
