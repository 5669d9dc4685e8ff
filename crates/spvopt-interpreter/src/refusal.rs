//! Why an instruction cannot be lowered: it is malformed, or beyond what is modelled.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(pub &'static str);

pub type Result<T, E = Refusal> = std::result::Result<T, E>;
