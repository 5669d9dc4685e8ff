//! Vulkan's rules for the variables of one entry point: their locations.

use crate::context::Def;
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use crate::stages::*;
use rustc_hash::FxHashSet;
use spvopt_format::{Decoration as D, Op, StorageClass as S};
use spvopt_ir::Marks;

/// Locations from here on are beyond any device, and are not searched for overlaps.
const MAX_LOCATIONS: u32 = 4096;

pub fn check_listed(listed: &[Def<'_>], stage: Stages) -> Result {
    let (mut taken, mut built_ins) = (FxHashSet::default(), FxHashSet::default());
    for &variable in listed.iter().filter(|variable| matches!(variable.ty.storage(), S::Input | S::Output)) {
        let storage = variable.ty.storage();
        let block = variable.ty.part().without_arrays().declaration();
        for (built_in, _) in [variable].into_iter().chain(block).flat_map(super::built_ins::on) {
            let vuid = if storage == S::Input { "OpEntryPoint-09658" } else { "OpEntryPoint-09659" };
            require!(variable, built_ins.insert((storage, built_in)), [vuid] "{variable} repeats another's built-in");
        }
        let is_located = variable.op() == Op::Variable && !variable.has(D::BuiltIn);
        if is_located && stage.meets(VERTEX.or(TESSELLATION).or(GEOMETRY).or(FRAGMENT)) {
            check_locations(variable, stage, &mut taken)?;
        }
    }
    Ok(())
}

/// A storage class, whether it is per patch, whether it is the second blend source, a stream, a location and a component.
type Slot = (S, bool, bool, u32, u32, u32);

fn check_locations(variable: Def<'_>, stage: Stages, taken: &mut FxHashSet<Slot>) -> Result {
    let (cx, storage, is_patch) = (variable.ty.cx, variable.ty.storage(), variable.has(D::Patch));
    let arrayed = if storage == S::Input { TESSELLATION.or(GEOMETRY) } else { CONTROL };
    let is_arrayed = stage.meets(arrayed) && !is_patch || variable.has(D::PerVertexKHR);
    let ty = if is_arrayed { variable.ty.part().without_array() } else { variable.ty.part() };
    if ty.has_member_mark(Marks::BUILT_IN) {
        return Ok(());
    }
    let (index, stream) = (variable.word(D::Index) == Some(1), variable.word(D::Stream).unwrap_or(0));
    let mut occupy = |ty: Ty<'_>, mut location: u32, component: u32| {
        // The parts of a matrix or a struct have their locations to themselves.
        let (mut pending, is_whole) = (vec![ty], !ty.without_arrays().is(SCALARS));
        for _ in 0..MAX_LOCATIONS {
            let Some(ty) = pending.pop().filter(|_| location < MAX_LOCATIONS) else { break };
            if ty.is(STRUCT) {
                pending.extend(ty.members().iter().take(MAX_LOCATIONS as usize).rev().map(|&member| cx.ty(member)));
            } else if ty.is_array() || ty.op == Op::TypeMatrix {
                pending.extend((0..ty.count().unwrap_or(1).min(MAX_LOCATIONS)).map(|_| ty.part()));
            } else {
                require!(variable, ty.is(SCALARS.or(POINTER)), "{variable} holds a {ty}, which cannot have a location");
                let first = component.min(3);
                let end = first + ty.lanes.clamp(1, 4) * if ty.width == 64 { 2 } else { 1 };
                let end = if is_whole { end.next_multiple_of(4) } else { end };
                for (location, component) in (first..end).map(|slot| (location + slot / 4, slot % 4)) {
                    let vuid = if storage == S::Input { "OpEntryPoint-08721" } else { "OpEntryPoint-08722" };
                    let is_free = taken.insert((storage, is_patch, index, stream, location, component));
                    require!(variable, is_free, [vuid]
                        "{variable} overlaps another at location {location}, component {component}");
                }
                location += end.div_ceil(4);
            }
        }
        Ok(())
    };
    let mut members = vec![(None, 0); ty.members().len()];
    for annotation in ty.declaration().into_iter().flat_map(Def::decorations) {
        match (
            annotation.member.and_then(|at| members.get_mut(at as usize)),
            annotation.decoration(),
            annotation.operands(),
        ) {
            (Some(member), Some(D::Location), &[location]) => member.0 = Some(location),
            (Some(member), Some(D::Component), &[component]) => member.1 = component,
            _ => {}
        }
    }
    if let Some(location) = variable.word(D::Location) {
        let is_alone = members.iter().all(|member| member.0.is_none());
        require!(variable, is_alone, ["Location-04918"] "{variable} and its members cannot both have a Location");
        return occupy(ty, location, variable.word(D::Component).unwrap_or(0));
    }
    let vuid = if ty.is(STRUCT) { "Location-04917" } else { "Location-04916" };
    require!(variable, ty.has_mark(Marks::BLOCK), [vuid] "{variable} needs a Location");
    for (index, (&member, (location, component))) in ty.members().iter().zip(members).enumerate() {
        let Some(location) = location else {
            fail!(variable, ["Location-04919"] "member {index} of {variable} needs a Location")
        };
        occupy(cx.ty(member), location, component)?;
    }
    Ok(())
}
