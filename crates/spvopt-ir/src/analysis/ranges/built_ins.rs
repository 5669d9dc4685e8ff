//! The values that built-in inputs can have.

use crate::analysis::Interval;
use crate::{Body, Form, Globals, Marks, Query, Section, Value};
use rustc_hash::FxHashMap;
use spvopt_format::{BuiltIn, Capability, ExecutionMode};

/// A ballot has one bit for each invocation of a subgroup, and is four words long.
const MAX_SUBGROUP_SIZE: i128 = 128;

/// The largest workgroup of any entry point, in each dimension that no specialization or dispatch can change.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorkgroupSize([Option<u32>; 3]);

impl WorkgroupSize {
    pub fn new(globals: &Globals) -> Self {
        let of_ids = |sizes: &[Value]| Self(std::array::from_fn(|axis| globals.constant_index(*sizes.get(axis)?)));
        let is_built_in = |value| {
            globals.marks(value).contains(Marks::BUILT_IN) && globals.built_in_of(value) == Some(BuiltIn::WorkgroupSize)
        };
        let constants = globals.section(Section::Declarations).filter(|inst| is_built_in(inst.value()));
        let constants =
            constants.map(|inst| if inst.form() == Form::Other { of_ids(inst.args()) } else { Self::default() });
        let declared =
            globals.section(Section::ExecutionModes).filter_map(|inst| match (inst.args(), inst.literals()) {
                (&[function], &[mode, x, y, z]) if mode == ExecutionMode::LocalSize.0 => {
                    Some((function, Self([x, y, z].map(Some))))
                }
                (&[function, ref sizes @ ..], &[mode]) if mode == ExecutionMode::LocalSizeId.0 => {
                    Some((function, of_ids(sizes)))
                }
                _ => None,
            });
        let declared: FxHashMap<Value, Self> = declared.collect();
        // The built-in constant overrides the modes. A library's functions may run under other modules' entry points.
        let modes = || globals.entry_points().map(|entry| declared.get(&entry.function).copied().unwrap_or_default());
        let largest = constants.reduce(Self::max).or_else(|| modes().reduce(Self::max));
        largest.filter(|_| !globals.has_capability(Capability::Linkage)).unwrap_or_default()
    }

    fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| Some(self.0[axis]?.max(other.0[axis]?))))
    }
}

/// What a load through a pointer can give, in one component or in any.
pub fn loaded(body: Body<'_>, pointer: Value, component: Option<u32>) -> Option<Interval> {
    let (variable, component) = match body.form(pointer) {
        Form::Chain { base, indices: &[index], kind: crate::ChainKind::Plain } => (base, body.constant_index(index)),
        _ => (pointer, component),
    };
    if !variable.is_global() || !body.marks(variable).contains(Marks::BUILT_IN) || !body.globals.is_structured() {
        return None;
    }
    let below = |end: i128| (end > 0).then_some(Interval { min: 0, max: end - 1 });
    let sizes = || body.globals.workgroup_size().0.into_iter().map(|size| size.map(i128::from));
    match (body.built_in_of(variable)?, component) {
        (BuiltIn::LocalInvocationId, Some(axis)) => below(sizes().nth(axis as usize)??),
        (BuiltIn::LocalInvocationId, None) => below(sizes().try_fold(0, |largest, size| Some(size?.max(largest)))?),
        (BuiltIn::LocalInvocationIndex, _) => below(sizes().product::<Option<i128>>()?),
        (BuiltIn::SubgroupLocalInvocationId, _) => below(MAX_SUBGROUP_SIZE),
        (BuiltIn::SubgroupSize, _) => Some(Interval { min: 1, max: MAX_SUBGROUP_SIZE }),
        _ => None,
    }
}
