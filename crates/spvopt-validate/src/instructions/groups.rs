//! What group and subgroup instructions need beyond their signatures.

use super::scopes;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{Class, GroupOperation, Op, StorageClass as S};

pub fn check(site: &Site<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    let is_scoped =
        (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) || op == Op::GroupNonUniformRotateKHR;
    if let Some(&scope) = site.operands.first().filter(|_| is_scoped) {
        scopes::check_execution(site, scope)?;
    }
    let operation = site.literals.first().map(|&word| GroupOperation(word));
    match (op, site.operands) {
        (
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap,
            &[.., lane],
        ) => {
            require!(site, lane.is_constant() || cx.is_at_least(5), "before SPIR-V 1.5, {op} needs a constant lane");
        }
        (Op::GroupNonUniformRotateKHR, &[_, _, _, size]) => {
            let is_even = size.integer().is_none_or(u64::is_power_of_two);
            require!(site, is_even, "the cluster size {size} must be a power of two");
        }
        (Op::GroupNonUniformBallotBitCount, _) if cx.is_vulkan => {
            require!(site, operation <= Some(GroupOperation::ExclusiveScan), ["OpGroupNonUniformBallotBitCount-04685"]
                "bits can only be counted by Reduce, InclusiveScan or ExclusiveScan");
        }
        (Op::GroupNonUniformBallotBitCount, _) => {}
        (_, &[_, _, ref rest @ ..]) if op.class() == Class::NonUniform => match (operation, rest.first()) {
            (Some(GroupOperation::ClusteredReduce), None) => fail!(site, "ClusteredReduce needs a cluster size"),
            (Some(operation), Some(&size)) if operation <= GroupOperation::ClusteredReduce => {
                site.expect("cluster size", size, UINT.constant())?;
            }
            _ => {}
        },
        (Op::GroupAsyncCopy, &[_, target, source, count, stride, _]) => {
            check_copy(site, target, source)?;
            site.expect("count", count, cx.size_type())?;
            site.expect("stride", stride, cx.size_type())?;
        }
        _ => {}
    }
    Ok(())
}

fn check_copy(site: &Site<'_>, target: Def<'_>, source: Def<'_>) -> Result {
    let ends = (target.ty.storage(), source.ty.storage());
    let crosses = matches!(ends, (S::Workgroup, S::CrossWorkgroup) | (S::CrossWorkgroup, S::Workgroup));
    require!(site, crosses, "OpGroupAsyncCopy copies between Workgroup and CrossWorkgroup");
    let is_alike = target.ty.pointee().zip(source.ty.pointee()).is_none_or(|(to, from)| to == from && to.is(NUMBERS));
    require!(site, is_alike, "OpGroupAsyncCopy copies numbers of one type, not from {source:#} to {target:#}");
    Ok(())
}

pub fn check_clock(site: &Site<'_>) -> Result {
    use spvopt_format::Scope;
    let (result, &[scope]) = (site.ty, site.operands) else { return Ok(()) };
    require!(site, result.is(UINT.width(64)) || result.is(U32.vec(2)), "a clock reads 64 unsigned bits, not {result}");
    if let Some(scope) = scopes::value_of(site, scope)?.filter(|_| site.cx.is_vulkan) {
        let has_clock = matches!(scope, Scope::Subgroup | Scope::Device);
        require!(site, has_clock, ["OpReadClockKHR-04652"] "the scope {scope} has no clock");
    }
    Ok(())
}
