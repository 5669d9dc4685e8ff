//! Constructions, shuffles and insertions of vectors.
//!
//! Each component is traced to where it was made, and the vector is rebuilt from there if one instruction can do it.
//! The instructions in between are then often unused.

use super::evaluate;
use super::limits::{MAX_REBUILT_PARTS, may_rebuild};
use super::site::{Outcome, Site};
use crate::portability::may_name_part;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Cap, Form, Query, Type, Value};

type Few<T> = SmallVec<[T; 4]>;

/// Where a component can be had. With neither field, it is undefined.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lane {
    pub scalar: Option<Value>,
    /// A vector that holds it, and its index there.
    pub source: Option<(Value, u32)>,
}

impl Lane {
    fn is_undefined(self) -> bool {
        self.scalar.is_none() && self.source.is_none()
    }
}

fn lane_count(code: &impl Query, value: Value) -> u32 {
    code.type_of(value).map_or(1, |ty| code.lanes(ty))
}

#[inline]
fn of_scalar(code: &impl Query, scalar: Value) -> Lane {
    let inst = code.inst(scalar);
    let source = match inst.form() {
        Form::Extract { composite, path: &[lane] } if matches!(code.value_type(composite), Type::Vector { .. }) => {
            Some((code.resolve(composite), lane))
        }
        _ => None,
    };
    Lane { scalar: (inst.op() != Op::Undef).then_some(inst.value()), source }
}

/// Traces every component. A chain of insertions, or a construction from scalars, is walked only once for them all.
fn trace_all(code: &impl Query, mut vector: Value, count: u32) -> Option<SmallVec<[Lane; MAX_REBUILT_PARTS as usize]>> {
    let mut scalars = [None; MAX_REBUILT_PARTS as usize];
    // Only `trace` checks that a vector's length is known.
    let steps = if code.globals().has_long_vectors() { 0 } else { Cap::EXPRESSION.most };
    for _ in 0..steps {
        match code.form(vector) {
            Form::Insert { object, composite, path: &[index] } => {
                scalars.get_mut(index as usize)?.get_or_insert(object);
                vector = composite;
            }
            Form::Construct { parts } if parts.len() == count as usize => {
                scalars.iter_mut().zip(parts).for_each(|(scalar, &part)| _ = scalar.get_or_insert(part));
                break;
            }
            _ => break,
        }
    }
    let mut lanes = SmallVec::new();
    for (index, scalar) in (0..count).zip(scalars) {
        lanes.push(scalar.map_or_else(|| trace(code, vector, index), |scalar| Some(of_scalar(code, scalar)))?);
    }
    Some(lanes)
}

pub fn trace(code: &impl Query, mut vector: Value, mut index: u32) -> Option<Lane> {
    let is_counted_by_id = |&value: &Value| matches!(code.value_type(value), Type::Cooperative { .. });
    let (mut step, has_long_vectors) = (0, code.globals().has_long_vectors());
    while Cap::EXPRESSION.allows_round(&mut step, code) {
        let inst = code.inst(vector);
        match inst.form() {
            // Such a vector's length is the value of a constant, which may be specialized.
            _ if has_long_vectors && inst.args().iter().chain([&vector]).any(is_counted_by_id) => {
                return None;
            }
            Form::Insert { object, path, .. } if path == [index] => return Some(of_scalar(code, object)),
            Form::Insert { composite, .. } => vector = composite,
            Form::Shuffle { first, second, lanes } => match (*lanes.get(index as usize)?, lane_count(code, first)) {
                (u32::MAX, _) => return Some(Lane::default()),
                (lane, count) if lane < count => (vector, index) = (first, lane),
                (lane, count) => (vector, index) = (second, lane - count),
            },
            Form::Construct { parts } => {
                let mut parts = parts.iter();
                vector = *parts.next()?;
                while index >= lane_count(code, vector) {
                    index -= lane_count(code, vector);
                    vector = *parts.next()?;
                }
                if code.value_type(vector).is_scalar() {
                    return Some(of_scalar(code, vector));
                }
            }
            _ if inst.op() == Op::Undef => return Some(Lane::default()),
            _ => {
                let is_listed = matches!(inst.op(), Op::ConstantComposite | Op::SpecConstantComposite);
                let scalar = inst
                    .args()
                    .get(index as usize)
                    .copied()
                    .filter(|&part| is_listed && may_name_part(code, vector, part));
                return Some(Lane { scalar, source: Some((inst.value(), index)) });
            }
        }
    }
    None
}

/// One instruction that makes a vector.
struct Recipe {
    op: Op,
    args: Few<Value>,
    literals: Few<u32>,
}

pub fn rebuild(site: &mut Site<'_, '_>) -> Outcome {
    let count = Some(site.lanes(site.ty)).filter(|&count| may_rebuild(count, site))?;
    let lanes = trace_all(site, site.value, count)?;
    if lanes.iter().all(|lane| lane.is_undefined()) {
        return site.gives_undefined();
    }
    let whole = lanes.iter().find_map(|lane| lane.source).map(|(vector, _)| vector);
    if let Some(whole) = whole.filter(|&whole| site.type_of(whole) == Some(site.ty))
        && lanes.iter().zip(0..).all(|(lane, index)| lane.is_undefined() || lane.source == Some((whole, index)))
        && fills_gaps(site, whole, &lanes)
    {
        return site.gives(whole);
    }
    let is_constant = |lane: &Lane| lane.scalar.is_none_or(|scalar| site.is_constant(scalar));
    let shuffled = if lanes.iter().all(|lane| is_constant(lane) && lane.source.is_none_or(|at| at.0.is_global())) {
        construction(site, &lanes)
    } else {
        shuffle(site, &lanes)
    };
    let Recipe { op, args, literals } =
        shuffled.or_else(|| insertion(site, &lanes)).or_else(|| construction(site, &lanes))?;
    let inst = site.inst(site.value);
    let is_new = (op, &*args, &*literals) != (inst.op(), inst.args(), inst.literals());
    is_new.then(|| site.becomes_with(op, &args, &literals))?
}

/// Whether the undefined components, if there are any, may come from a vector.
fn fills_gaps(site: &Site<'_, '_>, vector: Value, lanes: &[Lane]) -> bool {
    !lanes.iter().any(|lane| lane.is_undefined()) || site.may_replace_undefined(vector)
}

/// Components of at most two vectors.
fn shuffle(site: &mut Site<'_, '_>, lanes: &[Lane]) -> Option<Recipe> {
    let mut vectors = lanes.iter().filter_map(|lane| lane.source).map(|(vector, _)| vector);
    let first = vectors.next()?;
    let (second, filler) = match vectors.find(|&vector| vector != first) {
        second if fills_gaps(site, first, lanes) => (second.unwrap_or(first), 0),
        Some(second) => (second, fills_gaps(site, second, lanes).then(|| lane_count(site, first))?),
        None if lanes.iter().any(|lane| lane.source.is_none() && !lane.is_undefined()) => return None,
        None => (site.editor.globals.undef(site.type_of(first)?), lane_count(site, first)),
    };
    let selector = |lane: &Lane| match lane.source {
        Some((vector, index)) if vector == first => Some(index),
        Some((vector, index)) if vector == second => Some(lane_count(site, first) + index),
        _ => lane.is_undefined().then_some(filler),
    };
    let literals = lanes.iter().map(selector).collect::<Option<_>>()?;
    Some(Recipe { op: Op::VectorShuffle, args: Few::from_slice(&[first, second]), literals })
}

/// A vector with one component changed.
fn insertion(site: &Site<'_, '_>, lanes: &[Lane]) -> Option<Recipe> {
    let is_base = |&(vector, _): &(Value, u32)| vector.is_local() && site.type_of(vector) == Some(site.ty);
    lanes.iter().filter_map(|lane| lane.source).filter(is_base).take(2).find_map(|(base, _)| {
        let is_changed = |&(lane, index): &(&Lane, u32)| !lane.is_undefined() && lane.source != Some((base, index));
        let mut changed = lanes.iter().zip(0..).filter(is_changed);
        let (lane, index) = changed.next().filter(|_| changed.next().is_none() && fills_gaps(site, base, lanes))?;
        let (args, literals) = (Few::from_slice(&[lane.scalar?, base]), Few::from_slice(&[index]));
        Some(Recipe { op: Op::CompositeInsert, args, literals })
    })
}

/// Whole vectors and scalars, end to end.
fn construction(site: &mut Site<'_, '_>, lanes: &[Lane]) -> Option<Recipe> {
    let (mut args, mut rest) = (Few::new(), lanes);
    // A lone insertion into nothing is no worse than a construction, and needs no undefined scalar.
    if site.op == Op::CompositeInsert && lanes.iter().filter(|lane| !lane.is_undefined()).count() == 1 {
        return None;
    }
    while let Some(&lane) = rest.first() {
        let is_whole = |vector: &Value| {
            let run = rest.get(..lane_count(site, *vector) as usize);
            run.is_some_and(|run| run.iter().zip(0..).all(|(lane, index)| lane.source == Some((*vector, index))))
        };
        let part = match lane.source.map(|(vector, _)| vector).filter(is_whole).or(lane.scalar) {
            Some(part) => part,
            None if lane.is_undefined() => site.editor.globals.undef(site.globals().scalar_type(site.ty)),
            None => {
                let (vector, index) = lane.source.filter(|&(vector, _)| evaluate::is_known(site, vector))?;
                site.editor.globals.constant_part(vector, index)?
            }
        };
        args.push(part);
        rest = rest.get(lane_count(site, part) as usize..)?;
    }
    Some(Recipe { op: Op::CompositeConstruct, args, literals: Few::new() })
}

/// A dynamic index that is a constant in range becomes a literal one.
pub fn dynamic_index(site: &mut Site<'_, '_>) -> Outcome {
    let (op, vector, args, index) = match *site.inst(site.value).args() {
        [vector, index] => (Op::CompositeExtract, vector, Few::from_slice(&[vector]), index),
        [vector, component, index] => (Op::CompositeInsert, vector, Few::from_slice(&[component, vector]), index),
        _ => return None,
    };
    let Type::Vector { count, .. } = site.value_type(vector) else { return None };
    let lane = site.bits(index).filter(|&lane| lane < count.into())?;
    site.becomes_with(op, &args, &[lane as u32])
}
