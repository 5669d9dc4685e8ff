//! What the copies of a loop cost, and what they buy.
//!
//! In each copy the loop's counters are constants, and so is whatever is computed from them alone. That pays where a
//! constant can do what a variable cannot: turn an array into values, decide a branch, or be a texel offset.

use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Class, Op, StorageClass};
use spvopt_ir::analysis::{Effects, Loop, TripCount, effects};
use spvopt_ir::{Block, Body, Form, Inst, Query, Value};

pub struct Payoff {
    /// An estimate of the code that the loop unrolls to, with the loops inside it as they are.
    pub unrolled_size: usize,
    pub has_gain: bool,
}

/// The values that are constants in each copy, each with whether it differs between the copies.
struct Constants(FxHashMap<Value, bool>);

impl Payoff {
    /// `going` has the headers of the inner loops that will be unrolled too.
    pub fn of(body: Body<'_>, of_loop: &Loop, trips: TripCount, going: &FxHashSet<Block>) -> Self {
        let mut constants = Constants(FxHashMap::default());
        let (mut payoff, mut runs) = (Self { unrolled_size: 0, has_gain: false }, trips.stays as usize + 1);
        for &block in &of_loop.blocks {
            let is_own = block == of_loop.header;
            let mut size =
                if !is_own && body.header(block).is_some() { 2 * body.successors(block).len() + 3 } else { 0 };
            for inst in body.insts(block) {
                let (value, effects) = (inst.value(), effects(&body, inst.value()));
                if inst.op() == Op::Phi && (is_own || going.contains(&block)) {
                    constants.add_counter(body, inst, is_own);
                    size += usize::from(!is_own);
                    continue;
                }
                payoff.has_gain |= !(block == trips.test && inst.op().is_terminator()) && constants.is_gain(body, inst);
                if effects.is_pure() && inst.op() != Op::Phi && constants.knows_all(body, inst.args()) {
                    constants.0.insert(value, constants.any_differs(inst.args()));
                } else if effects != Effects::DEBUG && !inst.op().is_terminator() {
                    size += 1;
                } else if block != trips.test && inst.op() == Op::BranchConditional {
                    size += 2;
                }
            }
            payoff.unrolled_size = payoff.unrolled_size.saturating_add(size.saturating_mul(runs));
            runs -= usize::from(block == trips.test);
        }
        payoff
    }
}

impl Constants {
    /// Adds a header's phi if it starts as a constant and takes constant steps.
    fn add_counter(&mut self, body: Body<'_>, phi: Inst<'_>, is_own: bool) {
        let is_known = |value: Value| self.knows_all(body, &[value]);
        let is_step = |input: Value| body.inst(input).args().iter().all(|&arg| arg == phi.value() || is_known(arg));
        let is_update = |input: Value| input.is_local() && !body.inst(input).args().is_empty() && is_step(input);
        if phi.args().iter().any(|&input| is_known(input))
            && phi.args().iter().all(|&input| is_known(input) || is_update(input))
        {
            self.0.insert(phi.value(), is_own || self.any_differs(phi.args()));
        }
    }

    fn knows_all(&self, body: Body<'_>, values: &[Value]) -> bool {
        values.iter().all(|value| body.is_constant(*value) || self.0.contains_key(value))
    }

    fn any_differs(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.0.get(value) == Some(&true))
    }

    /// Whether an instruction can do more with the constants that it gets than with variables.
    fn is_gain(&self, body: Body<'_>, inst: Inst<'_>) -> bool {
        let is_inner_counter = |&value: &Value| {
            body.op(value) == Op::Phi && body.inst(value).block().is_some_and(|home| body.is_loop_header(home))
        };
        match inst.form() {
            Form::Chain { base, indices, .. } => {
                matches!(body.storage_class(base), Some(StorageClass::Function | StorageClass::Private))
                    && self.any_differs(indices)
            }
            _ if !self.any_differs(inst.args()) => false,
            Form::BranchConditional { .. } | Form::Switch { .. } => true,
            // An inner loop's start or its bound, which may give it a count.
            Form::Phi { .. } => is_inner_counter(&inst.value()),
            _ if inst.op().class() == Class::RelationalAndLogical => {
                inst.args().iter().any(|arg| !self.0.contains_key(arg) && is_inner_counter(arg))
            }
            _ => {
                matches!(inst.op(), Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::FunctionCall)
                    || inst.op().class() == Class::Image && !inst.literals().is_empty()
            }
        }
    }
}
