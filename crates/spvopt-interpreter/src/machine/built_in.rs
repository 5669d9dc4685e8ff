//! The built-in inputs that follow from where an invocation is in its dispatch.

use super::Dispatch;
use crate::program::Program;
use crate::scalar::mask;
use spvopt_format::BuiltIn;

pub struct Seat<'a> {
    pub program: &'a Program,
    pub dispatch: &'a Dispatch,
    pub workgroup: u64,
    /// The index in the workgroup.
    pub index: u64,
    pub is_helper: bool,
}

/// Whether [`Seat::built_in`] gives a value. The other built-ins are inputs like any other.
pub fn is_computed(built_in: BuiltIn) -> bool {
    let program = Program { workgroup_size: [1; 3], subgroup_size: 1, ..Program::default() };
    let dispatch = Dispatch::whole([1; 3]);
    Seat { program: &program, dispatch: &dispatch, workgroup: 0, index: 0, is_helper: false }
        .built_in(built_in, 0)
        .is_some()
}

fn coordinates(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}

impl Seat<'_> {
    pub fn built_in(&self, built_in: BuiltIn, component: usize) -> Option<u64> {
        let (size, count) = (self.program.workgroup_size.map(u64::from), self.dispatch.count.map(u64::from));
        let (lanes, invocations) = (u64::from(self.program.subgroup_size), size.iter().product::<u64>());
        let lane = self.index % lanes;
        let global =
            |axis: usize| coordinates(self.workgroup, count)[axis] * size[axis] + coordinates(self.index, size)[axis];
        let axis = (component < 3).then_some(component);
        let ballot = |bits: u64| (bits & mask(lanes as u32)).checked_shr(32 * component as u32).unwrap_or(0);
        Some(match built_in {
            BuiltIn::LocalInvocationIndex => self.index,
            BuiltIn::LocalInvocationId => coordinates(self.index, size)[axis?],
            BuiltIn::WorkgroupId => coordinates(self.workgroup, count)[axis?],
            BuiltIn::GlobalInvocationId => global(axis?),
            BuiltIn::NumWorkgroups => count[axis?],
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => size[axis?],
            BuiltIn::GlobalSize => count[axis?] * size[axis?],
            BuiltIn::GlobalLinearId => {
                (0..3).rev().fold(0u64, |id, axis| id.wrapping_mul(count[axis] * size[axis]).wrapping_add(global(axis)))
            }
            BuiltIn::GlobalOffset => 0,
            BuiltIn::WorkDim => 3,
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => lanes,
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => invocations.div_ceil(lanes),
            BuiltIn::SubgroupId => self.index / lanes,
            BuiltIn::SubgroupLocalInvocationId => lane,
            BuiltIn::SubgroupEqMask => ballot(1 << lane),
            BuiltIn::SubgroupGeMask => ballot(u64::MAX << lane),
            BuiltIn::SubgroupGtMask => ballot(u64::MAX << lane << 1),
            BuiltIn::SubgroupLeMask => ballot(!(u64::MAX << lane << 1)),
            BuiltIn::SubgroupLtMask => ballot(!(u64::MAX << lane)),
            BuiltIn::HelperInvocation => self.is_helper.into(),
            BuiltIn::VertexIndex | BuiltIn::VertexId => global(0),
            BuiltIn::FragCoord => {
                let [column, row, _] = coordinates(self.workgroup, count);
                let (x, y) = (2 * column + (self.index & 1), 2 * row + (self.index >> 1));
                [x as f32 + 0.5, y as f32 + 0.5, 0.5, 1.0].get(component)?.to_bits().into()
            }
            _ => return None,
        })
    }
}
