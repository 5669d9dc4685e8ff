//! Operations on a choice between constants.

use super::evaluate::{self, Kind, Operation, Shape};
use super::site::{Outcome, Site};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Query, Value};

/// An operation on each component of a choice between constants, with constants for its other operands, is a choice
/// between its two results.
pub fn push_into(site: &mut Site<'_, '_>) -> Outcome {
    let (&chosen, rest) = site.inst(site.value).args().split_first()?;
    let [condition, if_true, if_false] = site.made_by(Op::Select, chosen)?;
    let lanes = site.lanes(site.type_of(condition)?);
    let shape = Shape::of(site, site.ty).filter(|shape| shape.count() == lanes as usize)?;
    let are_constants = [if_true, if_false].iter().chain(rest).all(|&value| evaluate::is_known(site, value));
    if !are_constants || shape.kind != Kind::Bool && !rest.is_empty() || site.licence().is_empty() {
        return None;
    }
    let (mut args, licence) = (SmallVec::<[Value; 2]>::from_slice(site.inst(site.value).args()), site.licence());
    let [if_true, if_false] = [if_true, if_false].map(|arm| {
        args[0] = arm;
        evaluate::evaluate(
            site.editor.globals,
            Operation { op: site.op, ty: site.ty, args: &args, literals: &[] },
            licence,
        )
    });
    site.becomes(Op::Select, &[condition, if_true?, if_false?])
}
