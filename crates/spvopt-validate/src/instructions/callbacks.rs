//! The instructions on cooperative matrices that take a function, and call it for their elements.

use super::cooperative::{Dimensions, MATRIX, may_equal, settings};
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{
    CooperativeMatrixReduce as Reduce, CooperativeMatrixUse as Use, Op, StorageClass, TensorAddressingOperands as A,
};
use spvopt_ir::{Form, Type};

pub fn check(site: &Site<'_>) -> Result {
    let (op, component) = (site.op, site.ty.part());
    match (op, site.operands) {
        (Op::CooperativeMatrixReduceNV, &[matrix, function]) => {
            check_reduction(site, matrix)?;
            expect(site, function, "take two components and give one", |result, parameters| {
                result == component && parameters == [component; 2]
            })
        }
        (Op::CooperativeMatrixPerElementOpNV, &[_, function, ref extras @ ..]) => {
            site.expect_signature(&op, takes!(SAME => MATRIX))?;
            // Of another matrix, the function gets the element in the same place.
            let passes = |(&ty, extra): (&Ty<'_>, &Def<'_>)| {
                ty == extra.ty || extra.ty.is_cooperative() && ty == extra.ty.part()
            };
            let wanted = "take a row, a column, a component and the other operands, and give a component";
            expect(site, function, wanted, |result, parameters| {
                matches!(parameters, [row, column, element, rest @ ..]
                    if row.is(I32) && column.is(I32) && [result, *element] == [component; 2]
                        && rest.len() == extras.len() && rest.iter().zip(extras).all(passes))
            })
        }
        (Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV, &[_, _, layout, ref rest @ ..]) => {
            check_addressing(site, layout, rest)
        }
        _ => Ok(()),
    }
}

fn expect(site: &Site<'_>, function: Def<'_>, wanted: &str, fits: impl Fn(Ty<'_>, &[Ty<'_>]) -> bool) -> Result {
    let cx = site.cx;
    let signature = match function.inst.form() {
        Form::Function { function_type, .. } => cx.ty(function_type).view(),
        _ => Type::Other,
    };
    let fits = matches!(signature, Type::Function { result, parameters }
        if fits(cx.ty(result), &parameters.iter().map(|&ty| cx.ty(ty)).collect::<Vec<_>>()));
    require!(site, fits, "the function {function} of {} must {wanted}", site.op);
    Ok(())
}

fn check_reduction(site: &Site<'_>, matrix: Def<'_>) -> Result {
    let (from, to) = (Dimensions::of(matrix.ty), Dimensions::of(site.ty));
    let is_alike = matrix.ty.part() == site.ty.part()
        && may_equal(from.scope, to.scope)
        && [from.role, to.role].into_iter().all(|role| may_equal(role, Some(Use::MatrixAccumulatorKHR)));
    require!(site, is_alike, "{} needs two accumulators of one component type and scope", site.op);
    let reduce = Reduce(site.literals.first().copied().unwrap_or(0));
    let doubled = |size: Option<u64>| size.map(|size| size.saturating_mul(2));
    let fits = match reduce {
        Reduce::Row => may_equal(from.rows, to.rows),
        Reduce::Column => may_equal(from.columns, to.columns),
        _ if reduce == Reduce::Row | Reduce::Column => true,
        Reduce::CooperativeMatrixReduce2x2 => {
            may_equal(from.rows, doubled(to.rows)) && may_equal(from.columns, doubled(to.columns))
        }
        _ => false,
    };
    require!(site, fits, "reducing {matrix:#} by {reduce} cannot give {}", site.ty);
    Ok(())
}

/// Checks the operands that follow the memory operands.
fn check_addressing(site: &Site<'_>, layout: Def<'_>, rest: &[Def<'_>]) -> Result {
    let (op, mask, component) = (site.op, A(site.literals.last().copied().unwrap_or(0)), site.ty.part());
    let mut operands = rest[rest.len().saturating_sub(mask.0.count_ones() as usize)..].iter().copied();
    let [view, scalar, vector] =
        [A::TensorView, A::DecodeFunc, A::DecodeVectorFunc].map(|bit| mask.contains(bit).then(|| operands.next())?);
    view.map_or(Ok(()), |view| site.expect("view", view, Pattern::of_type(Op::TypeTensorViewNV)))?;
    let is_allowed = if op == Op::CooperativeMatrixLoadTensorNV {
        vector.is_none() || scalar.is_some()
    } else {
        scalar.is_none() && vector.is_none()
    };
    require!(site, is_allowed, "{op} cannot have the addressing operands {mask}");
    let [axes] = settings(layout.ty);
    let decodes = |parameters: &[Ty<'_>]| {
        let is_place =
            |ty: &Ty<'_>| ty.op == Op::TypeArray && ty.part().is(I32) && may_equal(ty.count().map(u64::from), axes);
        matches!(parameters, [block, places @ ..] if block.storage() == StorageClass::PhysicalStorageBuffer
            && places.len() == 2 && places.iter().all(is_place))
    };
    if let Some(function) = scalar {
        let wanted = "take a buffer address and two arrays of coordinates, and give a component";
        expect(site, function, wanted, |result, parameters| result == component && decodes(parameters))?;
    }
    if let Some(function) = vector {
        let wanted = "take a buffer address and two arrays of coordinates, and give 2, 4 or 8 components";
        expect(site, function, wanted, |result, parameters| {
            result.is_vector()
                && result.part() == component
                && matches!(result.lanes, 0 | 2 | 4 | 8)
                && decodes(parameters)
        })?;
    }
    Ok(())
}
