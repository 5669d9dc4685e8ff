//! Why a transform is not done.
//!
//! A planner returns `Result<Plan, Refusal>`, and `--explain` prints the very refusal that stopped it. A refusal is a
//! few words of data, so making one costs nothing until it is printed.

mod bounds;

use spvopt_ir::analysis::Ties;
use spvopt_ir::{Block, Body, Cap, Query, Subject, Value};

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// A fact about the code or its hints.
    Because(&'static str),
    /// A cap, and what the user can do about it, if anything.
    Capped(Cap, Option<&'static str>),
    /// An instruction that may not be moved as the transform would move it.
    Tied(Value, Ties),
    /// How often the loop with this header runs is not known.
    UnknownCount(Block),
    /// The code would grow from so many instructions to so many.
    Larger { from: usize, to: usize },
    /// The same, for nothing that a driver could not do as well.
    Unprofitable { from: usize, to: usize },
    /// The number of live values is on the wrong side of the number of registers.
    Pressure { live: u32, registers: u32 },
}

pub type Planned<T> = Result<T, Refusal>;

impl Refusal {
    pub const TOO_DEEP: Self = Self::Because("it would nest control flow too deeply");
    pub const IRREGULAR_LOOP: Self = Self::Because("it has several entries or back edges");

    pub fn describe(self, body: Body<'_>) -> String {
        match self {
            Self::Because(reason) => reason.to_owned(),
            Self::Capped(cap, None) => format!("it would pass {cap}"),
            Self::Capped(cap, Some(advice)) => format!("it would pass {cap}; {advice}"),
            Self::Tied(value, ties) => format!("it has an {}, which {}", body.op(value), ties.reason()),
            Self::UnknownCount(header) => bounds::unknown_count(body, header),
            Self::Larger { from, to } => format!("its {from} instructions would become about {to}"),
            Self::Unprofitable { from, to } => format!(
                "its {from} instructions would become about {to}, and no index, offset or branch would become a \
                 constant; --loop-unroll would unroll it"
            ),
            Self::Pressure { live, registers } if live > registers => {
                format!("{live} values would be live, more than {registers}")
            }
            Self::Pressure { live, .. } => format!("only {live} values are live"),
        }
    }

    pub fn explain(self, body: Body<'_>, subject: Subject, action: &'static str) {
        body.refuse(subject, action, || self.describe(body));
    }
}

impl From<&'static str> for Refusal {
    fn from(reason: &'static str) -> Self {
        Self::Because(reason)
    }
}

impl From<Cap> for Refusal {
    fn from(cap: Cap) -> Self {
        Self::Capped(cap, None)
    }
}

impl From<(Value, Ties)> for Refusal {
    fn from((value, ties): (Value, Ties)) -> Self {
        Self::Tied(value, ties)
    }
}

pub fn require(holds: bool, otherwise: impl Into<Refusal>) -> Planned<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// The plan, or else nothing, once `--explain` has been told why.
pub fn or_explain<T>(planned: Planned<T>, body: Body<'_>, subject: Subject, action: &'static str) -> Option<T> {
    planned.inspect_err(|refusal| refusal.explain(body, subject, action)).ok()
}
