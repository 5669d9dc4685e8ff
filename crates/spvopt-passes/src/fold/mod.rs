//! Simplifying one instruction from its operands' definitions.

use crate::Options;
use spvopt_ir::{Body, Editor, Form, Module, Query, Value};

/// What folding made of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    Unchanged,
    /// It was rewritten in place, perhaps with new instructions before it. They and it may fold further.
    Rewritten,
    /// It equals this value, which may be a new instruction before it. The caller replaces it.
    Equals(Value),
}

/// What each function of a module may do to floating-point code. It stays right while functions are inlined or removed.
#[derive(Debug)]
pub struct FloatPolicy {}

impl FloatPolicy {
    pub fn new(_module: &Module, _options: &Options) -> Self {
        Self {}
    }
}

/// Folds the instructions of one function. One is made for each sweep.
#[derive(Debug)]
pub struct Folder {}

impl Folder {
    pub fn new(_policy: &FloatPolicy, _body: Body<'_>) -> Self {
        Self {}
    }

    /// Simplifies an instruction that is neither a phi nor a terminator, and whose operands are resolved.
    pub fn fold(&mut self, editor: &mut Editor<'_>, value: Value) -> Folded {
        match editor.form(value) {
            Form::Copy { source } => Folded::Equals(source),
            _ => Folded::Unchanged,
        }
    }

    /// The constant that a local instruction gives when its id operands are the global values `args`.
    pub fn evaluate(&self, _editor: &mut Editor<'_>, _value: Value, _args: &[Value]) -> Option<Value> {
        None
    }
}
