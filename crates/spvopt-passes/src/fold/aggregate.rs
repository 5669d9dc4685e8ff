//! Extracting from any composite, and building matrices, arrays and structs.

use super::evaluate;
use super::limits::{MAX_REBUILT_PARTS, may_rebuild};
use super::site::{Outcome, Site};
use super::vector::{self, Lane};
use crate::portability::may_name_part;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Cap, Form, Query, Type, Value};

/// Taking apart a deep nest must stay linear.
const PATH: Cap = Cap::new(8, "indices that two extracts are joined into");

type Path = SmallVec<[u32; PATH.most]>;
type Parts = SmallVec<[Value; MAX_REBUILT_PARTS as usize]>;

/// Follows a part back to the value that it came from.
pub fn extract(site: &mut Site<'_, '_>) -> Outcome {
    let Form::Extract { composite: start, path } = site.form(site.value) else { return None };
    let (mut composite, mut path) = (start, Path::from_slice(path));
    let mut step = 0;
    while Cap::EXPRESSION.allows_round(&mut step, site) {
        composite = site.resolve(composite);
        let Some(&index) = path.first() else { return site.gives(composite) };
        let ty = site.type_of(composite)?;
        match (site.ty(ty), site.form(composite)) {
            (Type::Cooperative { .. }, _) if composite == start => return None,
            (Type::Cooperative { .. }, _) => return site.becomes_with(Op::CompositeExtract, &[composite], &path),
            _ if composite.is_global() && has_usable_part(site, composite, index) => {
                site.part_type(ty, index).filter(|&part| evaluate::allows_constants(site, part))?;
                composite = site.editor.globals.constant_part(composite, index)?;
                path.remove(0);
            }
            (Type::Vector { .. }, Form::Construct { .. } | Form::Shuffle { .. } | Form::Insert { .. }) => {
                match vector::trace(site, composite, index)? {
                    Lane { scalar: Some(scalar), .. } => return site.gives(scalar),
                    Lane { source: Some((vector, lane)), .. } => (composite, path[0]) = (vector, lane),
                    _ => return site.gives_undefined(),
                }
            }
            (Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. }, Form::Construct { parts }) => {
                composite = *parts.get(index as usize)?;
                path.remove(0);
            }
            (_, Form::Insert { object, path: written, .. }) if path.starts_with(written) => {
                composite = object;
                path.drain(..written.len());
            }
            (_, Form::Insert { composite: rest, path: written, .. }) if !written.starts_with(&path) => composite = rest,
            (_, Form::Extract { composite: whole, path: outer }) if PATH.admits(path.len() + outer.len(), site) => {
                composite = whole;
                path.insert_from_slice(0, outer);
            }
            (_, Form::Other) if site.op(composite) == Op::CopyLogical && is_leaf(site, site.ty) => {
                composite = *site.inst(composite).args().first()?;
            }
            _ if composite == start || site.is_storage_only(ty) => return None,
            _ => return site.becomes_with(Op::CompositeExtract, &[composite], &path),
        }
    }
    None
}

/// Whether a part of a global value is a value of its own, which code may use.
fn has_usable_part(site: &Site<'_, '_>, composite: Value, index: u32) -> bool {
    let inst = site.inst(composite);
    inst.op() != Op::SpecConstantOp
        && inst.args().get(index as usize).is_none_or(|&part| may_name_part(site, composite, part))
}

/// Whether `OpCopyLogical` leaves a part of this type as it is.
fn is_leaf(site: &Site<'_, '_>, ty: Value) -> bool {
    !matches!(site.ty(ty), Type::Array { .. } | Type::Struct { .. })
}

pub fn insert(site: &mut Site<'_, '_>) -> Outcome {
    let Form::Insert { object, composite, path } = site.form(site.value) else { return None };
    let restores = matches!(site.form(object), Form::Extract { composite: source, path: read }
        if read == path && site.resolve(source) == composite);
    if restores || site.is_undef(object) && site.may_replace_undefined(composite) {
        return site.gives(composite);
    }
    let path = Path::from_slice(path);
    if let Form::Insert { composite: earlier, path: overwritten, .. } = site.form(composite)
        && overwritten.starts_with(&path)
    {
        return site.becomes_with(Op::CompositeInsert, &[object, earlier], &path);
    }
    match site.ty(site.ty) {
        Type::Vector { .. } => vector::rebuild(site),
        _ => construct_from_insertions(site),
    }
}

/// Insertions that leave no part unknown become one construction.
fn construct_from_insertions(site: &mut Site<'_, '_>) -> Outcome {
    let count = site.part_count(site.ty).filter(|&count| may_rebuild(count, site))?;
    let mut parts = SmallVec::<[Option<Value>; MAX_REBUILT_PARTS as usize]>::from_elem(None, count as usize);
    let mut base = site.value;
    let mut step = 0;
    while Cap::EXPRESSION.allows_round(&mut step, site) {
        let Form::Insert { object, composite, path: &[index] } = site.form(base) else { break };
        parts.get_mut(index as usize)?.get_or_insert(object);
        base = composite;
    }
    let part = |(index, part): (usize, &Option<Value>)| match site.op(base) {
        Op::CompositeConstruct | Op::ConstantComposite => part.or(site.inst(base).args().get(index).copied()),
        _ => *part,
    };
    let parts: Parts = parts.iter().enumerate().map(part).collect::<Option<_>>()?;
    (base != site.value).then(|| site.becomes(Op::CompositeConstruct, &parts))?
}

/// A construction from all the parts of one composite is that composite.
pub fn construct(site: &mut Site<'_, '_>) -> Outcome {
    match site.ty(site.ty) {
        Type::Vector { .. } => vector::rebuild(site).or_else(|| reassemble(site)),
        Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => reassemble(site),
        _ => None,
    }
}

fn reassemble(site: &mut Site<'_, '_>) -> Outcome {
    let parts = site.inst(site.value).args();
    let Form::Extract { composite, path: &[ref prefix @ .., 0] } = site.form(*parts.first()?) else { return None };
    let source = site.resolve(composite);
    let is_in_place = |(&part, index): (&Value, u32)| {
        matches!(site.form(part), Form::Extract { composite, path }
            if site.resolve(composite) == source && path.split_last() == Some((&index, prefix)))
    };
    let whole_type = site.type_along(site.type_of(source)?, prefix)?;
    if site.part_count(whole_type)? as usize != parts.len() || !parts.iter().zip(0..).all(is_in_place) {
        return None;
    }
    match Path::from_slice(prefix) {
        _ if whole_type != site.ty => None,
        prefix if prefix.is_empty() => site.gives(source),
        prefix => site.becomes_with(Op::CompositeExtract, &[source], &prefix),
    }
}

pub fn copy_logical(site: &mut Site<'_, '_>) -> Outcome {
    let [source] = site.operands()?;
    let inst = site.inst(source);
    match (inst.op(), inst.args()) {
        (Op::CopyLogical, &[original]) if site.type_of(original) == Some(site.ty) => site.gives(original),
        (Op::CopyLogical, &[original]) => site.becomes(Op::CopyLogical, &[original]),
        (Op::CompositeConstruct | Op::ConstantComposite, parts) if parts.len() <= MAX_REBUILT_PARTS as usize => {
            let fits = |(&part, index): (&Value, u32)| site.type_of(part) == site.part_type(site.ty, index);
            let parts = parts.iter().zip(0..).all(fits).then(|| Parts::from_slice(parts))?;
            site.becomes(Op::CompositeConstruct, &parts)
        }
        _ => None,
    }
}
