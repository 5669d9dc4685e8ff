//! Computing an operation whose operands are all constants.
//!
//! An operation whose result is undefined, or is a NaN, is not computed. The results are the same on every host.

mod composite;
mod float;
mod glsl;
mod integer;
mod number;

pub use number::{Kind, Lanes, Numbers, Shape, declare, from_float, is_normal, is_power_of_two, round_to, to_float};

use number::is_denormal;

use super::licence::Licence;
use smallvec::SmallVec;
use spvopt_format::{ExtSet, Glsl, Op};
use spvopt_ir::{Contents, Globals, Query, Value};

/// An instruction, or the body of an `OpSpecConstantOp`, with global operands.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub op: Op,
    pub ty: Value,
    pub args: &'a [Value],
    pub literals: &'a [u32],
}

/// Whether a value is a constant or is undefined.
#[inline]
pub fn is_known(code: &impl Query, value: Value) -> bool {
    value.is_global() && (code.is_constant(value) || code.is_undef(value))
}

/// Whether new constants of a type may be declared.
pub fn allows_constants(code: &impl Query, ty: Value) -> bool {
    let numeric = Contents::INT8 | Contents::INT16 | Contents::HALF | Contents::BOOL;
    numeric.contains(code.contents(ty)) && !code.is_storage_only(ty)
}

/// The constant that an operation gives.
pub fn evaluate(globals: &mut Globals, operation: Operation<'_>, licence: Licence) -> Option<Value> {
    let Operation { op, ty, args, literals } = operation;
    if !allows_constants(globals, ty) {
        return None;
    }
    let (function, args) = match (op, args, literals) {
        (Op::ExtInst, &[set, ref args @ ..], &[number]) if globals.ext_set(set) == Some(ExtSet::Glsl) => {
            (Some(Glsl(number)), args)
        }
        _ => (None, args),
    };
    if args.is_empty() || !args.iter().all(|&arg| is_known(globals, arg)) {
        return None;
    }
    if let Some(constant) = composite::evaluate(globals, operation) {
        return Some(constant);
    }
    let shape = Shape::of(globals, ty)?;
    let operands = args.iter().map(|&arg| Numbers::of(globals, arg)).collect::<Option<SmallVec<[Numbers; 4]>>>()?;
    let is_flushed = |shape: Shape, bits: &[u64]| {
        let is_denormal = |&bits: &u64| is_denormal(to_float(bits, shape.width), shape.width);
        shape.kind == Kind::Float && !licence.contains(Licence::DENORMALS) && bits.iter().any(is_denormal)
    };
    let bits = match function {
        Some(function) => glsl::evaluate(function, shape, &operands, licence),
        None => integer::evaluate(op, shape, &operands).or_else(|| float::evaluate(op, shape, &operands, licence)),
    }?;
    let depends_on_flushing =
        is_flushed(shape, &bits) || operands.iter().any(|operand| is_flushed(operand.shape, &operand.bits));
    (bits.len() == shape.count() && !depends_on_flushing).then(|| declare(globals, ty, &bits))
}

/// Computes each component of a result from its index.
fn each(shape: Shape, lane: impl FnMut(usize) -> Option<u64>) -> Option<Lanes> {
    (0..shape.count()).map(lane).collect()
}
