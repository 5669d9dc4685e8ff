//! Building composites, and taking them apart.

use crate::context::{Def, Site};
use crate::report::Result;
use crate::shape::Ty;
use rustc_hash::FxHashSet;
use spvopt_format::Op;

/// In a shuffle, a component that has no source.
const UNDEFINED_LANE: u32 = u32::MAX;

#[inline]
pub fn check(site: &Site<'_>) -> Result {
    let (op, result) = (site.op, site.ty);
    match (op, site.operands) {
        (Op::CompositeExtract, &[composite]) => site.expect_result_type(part_at(site, composite.ty)?)?,
        (Op::CompositeInsert, &[object, _]) => site.expect_type("object", object, part_at(site, result)?)?,
        (Op::CompositeConstruct, parts) if result.is_vector() => check_vector(site, parts)?,
        (Op::CompositeConstruct, _) => check_parts(site)?,
        (Op::CompositeConstructReplicateEXT, &[part]) => check_replicated(site, part)?,
        (Op::VectorExtractDynamic, &[vector, _]) => site.expect_result_type(vector.ty.part())?,
        (Op::VectorShuffle, &[first, second]) => check_shuffle(site, first, second)?,
        (Op::Transpose, &[matrix]) => {
            let is_transposed = matrix.ty.component() == result.component()
                && (matrix.ty.count(), Some(matrix.ty.lanes)) == (Some(result.lanes), result.count());
            require!(site, is_transposed, "the transpose of {matrix:#} is not a {result}");
        }
        (Op::CopyLogical, &[source]) => {
            require!(site, source.ty != result, "OpCopyLogical must change the type of {source}");
            require!(site, match_logically(source.ty, result), "{source:#} does not have the parts of {result}");
        }
        _ => {}
    }
    let is_logical = |ty: &Ty<'_>| ty.is_pointer() && site.cx.is_logical(ty.storage()) && !site.cx.relaxes_pointers();
    if let Some(pointer) = site.operands.iter().map(|part| part.ty).chain([result]).find(is_logical) {
        require!(site, op == Op::CopyObject, "{op} cannot put the logical {pointer} into a composite, or take it out");
    }
    let is_allowed = !result.is_storage_only || op == Op::CopyObject || site.function.is_none();
    require!(site, is_allowed, "{op} of {result} needs the capability Int8, Int16 or Float16");
    Ok(())
}

/// Whether all of a type's parts have the type [`Ty::part`].
#[inline]
pub fn is_homogeneous(ty: Ty<'_>) -> bool {
    matches!(ty.op, Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray)
        || matches!(ty.op, Op::TypeVectorIdEXT | Op::TypeNodePayloadArrayAMDX)
        || ty.is_cooperative()
}

/// The type of the part that the instruction's literal indices name.
#[inline]
fn part_at<'a>(site: &Site<'a>, mut ty: Ty<'a>) -> Result<Ty<'a>> {
    const MAX_INDICES: usize = 255;
    let op = site.op;
    require!(site, (1..=MAX_INDICES).contains(&site.literals.len()), "{op} needs from 1 to {MAX_INDICES} indices");
    for &index in site.literals {
        require!(site, is_homogeneous(ty) || ty.op == Op::TypeStruct, "{op} cannot index into {ty}");
        require!(site, ty.count().is_none_or(|count| index < count), "the index {index} of {op} is outside {ty}");
        ty = if ty.op == Op::TypeStruct { site.cx.ty(ty.members()[index as usize]) } else { ty.part() };
    }
    Ok(ty)
}

fn check_vector(site: &Site<'_>, parts: &[Def<'_>]) -> Result {
    let result = site.ty;
    require!(
        site,
        parts.len() >= 2 || result.op != Op::TypeVector || site.cx.globals.has_long_vectors(),
        "a vector needs at least two constituents"
    );
    let mut lanes = 0;
    for part in parts {
        let fits = part.ty == result.part() || part.ty.is_vector() && part.ty.part() == result.part();
        require!(site, fits, "{part:#} cannot be a constituent of {result}");
        lanes += u64::from(part.ty.lanes);
    }
    let is_filled = lanes == result.lanes.into() || result.lanes == 0 || parts.iter().any(|part| part.ty.lanes == 0);
    require!(site, is_filled, "the constituents have {lanes} components, which is not right for {result}");
    Ok(())
}

/// Checks that the operands are the parts of the result, one each.
pub fn check_parts(site: &Site<'_>) -> Result {
    let (op, result, given) = (site.op, site.ty, site.operands.len());
    if result.op == Op::TypeTensorARM && op != Op::CompositeConstruct {
        return super::tensors::check_constant(site);
    }
    let is_composite = result.op == Op::TypeStruct || is_homogeneous(result) && result.op != Op::TypeRuntimeArray;
    require!(site, is_composite, "the result of {op} must be a composite, not {result}");
    if let Some(count) = if result.is_cooperative() { Some(1) } else { result.count() } {
        require!(site, given == count as usize, "{result} needs {count} constituents, not {given}");
    }
    let members = result.members();
    for (index, &part) in site.operands.iter().enumerate() {
        site.expect_type("constituent", part, members.get(index).map_or(result.part(), |&ty| site.cx.ty(ty)))?;
    }
    Ok(())
}

pub fn check_replicated(site: &Site<'_>, part: Def<'_>) -> Result {
    match site.ty.op {
        Op::TypeStruct => site.ty.members().iter().try_for_each(|&ty| site.expect_type("value", part, site.cx.ty(ty))),
        Op::TypeTensorARM => Ok(()),
        _ if is_homogeneous(site.ty) => site.expect_type("value", part, site.ty.part()),
        _ => fail!(site, "{} cannot fill {}, which has no parts", site.op, site.ty),
    }
}

fn check_shuffle(site: &Site<'_>, first: Def<'_>, second: Def<'_>) -> Result {
    let (result, given) = (site.ty, site.literals.len());
    require!(site, result.count().is_none_or(|count| count as usize == given), "{given} components are not a {result}");
    for source in [first, second] {
        require!(site, source.ty.part() == result.part(), "a shuffle of {source:#} cannot give {result}");
    }
    let (Some(first), Some(second)) = (first.ty.count(), second.ty.count()) else { return Ok(()) };
    let lanes = first.saturating_add(second);
    match site.literals.iter().find(|&&lane| lane >= lanes && lane != UNDEFINED_LANE) {
        Some(lane) => fail!(site, "the shuffle picks component {lane} of only {lanes}"),
        None => Ok(()),
    }
}

/// Whether two types have the same parts, whatever their decorations.
pub fn match_logically(first: Ty<'_>, second: Ty<'_>) -> bool {
    let (cx, mut pending, mut seen) = (first.cx, vec![(first, second)], FxHashSet::default());
    while let Some((first, second)) = pending.pop() {
        if first == second || !seen.insert((first.value, second.value)) {
            continue;
        }
        if first.op != second.op || first.count() != second.count() {
            return false;
        }
        match first.op {
            Op::TypeArray | Op::TypeRuntimeArray => pending.push((first.part(), second.part())),
            Op::TypeStruct => {
                pending.extend(first.members().iter().zip(second.members()).map(|(&a, &b)| (cx.ty(a), cx.ty(b))));
            }
            _ => return false,
        }
    }
    true
}
