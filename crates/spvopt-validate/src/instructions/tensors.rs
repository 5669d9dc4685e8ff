//! Arm's tensors.

use super::cooperative::may_equal;
use super::scopes;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Op, TensorOperands as T};

pub const TENSOR: Pattern = Pattern::of_type(Op::TypeTensorARM);

/// A tensor type's operands.
struct Tensor<'a> {
    element: Ty<'a>,
    rank: Option<Def<'a>>,
    shape: Option<Def<'a>>,
}

impl<'a> Tensor<'a> {
    fn of(ty: Ty<'a>) -> Self {
        let operand = |index: usize| ty.declaration()?.inst.args().get(index).map(|&value| ty.cx.global(value));
        Self { element: ty.part(), rank: operand(1), shape: operand(2) }
    }

    /// Whether a type is an array with an integer for each dimension.
    fn is_indexed_by(&self, ty: Ty<'_>) -> bool {
        let rank = self.rank.and_then(Def::integer);
        ty.op == Op::TypeArray && ty.part().is(INT) && may_equal(ty.count().map(u64::from), rank)
    }

    fn sizes(&self) -> impl Iterator<Item = Option<u64>> {
        let listed = self.shape.filter(|shape| matches!(shape.op(), Op::ConstantComposite | Op::SpecConstantComposite));
        listed.into_iter().flat_map(|shape| shape.inst.args()).map(|&size| self.element.cx.global(size).integer())
    }
}

pub fn check(site: &Site<'_>) -> Result {
    match (site.op, site.operands) {
        (Op::TypeTensorARM, _) => check_type(site),
        (Op::TensorReadARM, &[tensor, coordinates, ref rest @ ..]) => {
            check_access(site, tensor, coordinates, site.ty, rest)
        }
        (Op::TensorWriteARM, &[tensor, coordinates, object, ref rest @ ..]) => {
            check_access(site, tensor, coordinates, object.ty, rest)
        }
        (Op::TensorQuerySizeARM, &[tensor, dimension]) => {
            site.expect_signature(&site.op, takes!(TENSOR, INT.constant() => INT))?;
            let rank = ranked(site, tensor)?.rank.and_then(Def::integer);
            let exists = dimension.integer().zip(rank).is_none_or(|(dimension, rank)| dimension < rank);
            require!(site, exists, "the tensor {tensor} has no dimension {dimension}");
            Ok(())
        }
        _ => Ok(()),
    }
}

fn check_type(site: &Site<'_>) -> Result {
    let tensor = Tensor::of(site.as_type());
    require!(site, tensor.element.is(SCALAR), "a tensor holds scalars, not {}", tensor.element);
    if let Some(rank) = tensor.rank {
        site.expect("rank", rank, INT.constant())?;
        require!(site, rank.integer() != Some(0), "a tensor cannot have the rank 0");
    }
    if let Some(shape) = tensor.shape {
        let fits = shape.is_constant() && tensor.is_indexed_by(shape.ty) && tensor.sizes().all(|size| size != Some(0));
        require!(
            site,
            fits,
            "a tensor's shape is a constant array with a size above 0 for each dimension, not {shape}"
        );
    }
    Ok(())
}

fn ranked<'a>(site: &Site<'_>, tensor: Def<'a>) -> Result<Tensor<'a>> {
    site.expect("tensor", tensor, TENSOR)?;
    let found = Tensor::of(tensor.ty);
    require!(site, found.rank.is_some(), "{} needs a tensor with a rank, unlike {tensor}", site.op);
    Ok(found)
}

fn check_access(site: &Site<'_>, source: Def<'_>, coordinates: Def<'_>, data: Ty<'_>, mut rest: &[Def<'_>]) -> Result {
    let (op, tensor, mask) = (site.op, ranked(site, source)?, T(site.literals.first().copied().unwrap_or(0)));
    require!(site, data.without_array() == tensor.element, "{op} moves the elements of {source}, not a {data}");
    require!(site, tensor.is_indexed_by(coordinates.ty), "{coordinates:#} cannot be coordinates in {source}");
    let forbidden = match op {
        Op::TensorReadARM => T::MakeElementAvailableARM,
        _ => T::MakeElementVisibleARM | T::OutOfBoundsValueARM,
    };
    let has_scope = mask.intersects(T::MakeElementAvailableARM | T::MakeElementVisibleARM);
    let is_allowed = !mask.intersects(forbidden) && (!has_scope || mask.contains(T::NonPrivateElementARM));
    require!(site, is_allowed, "{op} cannot have the tensor operands {mask}");
    if let Some(&value) = mask.contains(T::OutOfBoundsValueARM).then(|| rest.split_off_first()).flatten() {
        site.expect_type("value out of bounds", value, tensor.element)?;
    }
    rest.iter().try_for_each(|&scope| scopes::value_of(site, scope).map(drop))
}

/// Checks that a constant lists the slices of its tensor along the first dimension.
pub fn check_constant(site: &Site<'_>) -> Result {
    let (result, tensor) = (site.ty, Tensor::of(site.ty));
    require!(site, tensor.shape.is_some(), "a constant needs a tensor with a shape, unlike {result}");
    let is_slice = |ty: Ty<'_>| {
        let (slice, rank) = (Tensor::of(ty), tensor.rank.and_then(Def::integer));
        match ty.op {
            Op::TypeTensorARM => {
                slice.element == tensor.element
                    && slice.shape.is_some()
                    && may_equal(slice.rank.and_then(Def::integer), rank.map(|rank| rank.wrapping_sub(1)))
                    && slice.sizes().zip(tensor.sizes().skip(1)).all(|(first, second)| may_equal(first, second))
            }
            _ => ty == tensor.element && may_equal(rank, Some(1)),
        }
    };
    let is_complete = may_equal(tensor.sizes().next().flatten(), Some(site.operands.len() as u64));
    let fits = is_complete && site.operands.iter().all(|part| is_slice(part.ty));
    require!(site, fits, "the constituents are not the slices of {result} along its first dimension");
    Ok(())
}
