//! Who uses each value. These are snapshots: take one for a sweep, never for an edit.

use super::Lists;
use crate::{Body, Inst, Query, Value, ValueMap};

/// The users of each local value, once for each operand, debug instructions included.
#[derive(Debug)]
pub struct Uses(Lists<Value>);

impl Uses {
    pub fn new(body: Body<'_>) -> Self {
        Self::among(body, body.function.all_insts())
    }

    /// The same for only some users.
    pub fn among<'a>(body: Body<'_>, users: impl Iterator<Item = Inst<'a>>) -> Self {
        let mut pairs = Vec::with_capacity(2 * body.inst_count());
        for user in users {
            for &arg in user.args() {
                let operand = if body.has_aliases { body.resolve(arg) } else { arg };
                if operand.is_local() {
                    pairs.push((operand.index() as u32, user.value()));
                }
            }
        }
        Self(Lists::group(body.value_count(), &pairs))
    }

    #[inline]
    pub fn of(&self, value: Value) -> &[Value] {
        if value.is_local() { self.0.get(value.index()) } else { &[] }
    }
}

/// How many operands name each local value, those of debug instructions aside.
pub fn use_counts(body: Body<'_>) -> ValueMap<u32> {
    let mut counts = body.value_map(0);
    for user in body.all_insts().filter(|user| !body.is_debug_info(user.value())) {
        for arg in
            user.args().iter().filter(|arg| arg.is_local()).map(|&arg| body.resolve(arg)).filter(|arg| arg.is_local())
        {
            counts[arg] += 1;
        }
    }
    counts
}
