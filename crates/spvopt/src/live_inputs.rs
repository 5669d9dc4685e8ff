//! What a stage of a graphics pipeline takes from the one before.

use crate::error::guard;
use crate::file::words_of;
use crate::validate::load_sound;
use crate::{Error, ErrorKind, WordOrByte};
use spvopt_passes::Consumer;
use std::ops::Range;

/// The inputs that a stage reads, for [`Optimizer::next_stage_reading`](crate::Optimizer::next_stage_reading).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LiveInputs {
    locations: Vec<Range<u32>>,
    built_ins: Vec<u32>,
}

impl LiveInputs {
    /// These locations, and the built-ins with these numbers.
    pub fn new(locations: impl IntoIterator<Item = Range<u32>>, built_ins: impl IntoIterator<Item = u32>) -> Self {
        Self { locations: locations.into_iter().collect(), built_ins: built_ins.into_iter().collect() }
    }

    /// What a tessellation, geometry or fragment shader reads. Any load counts, so optimize it first.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::PassFailed`] if its entry points are not all of one such stage, or the error of a module that
    /// cannot be read.
    pub fn of(module: &[impl WordOrByte]) -> Result<Self, Error> {
        let words = words_of(module)?;
        guard("finding live inputs", || {
            let stage = Consumer::of(load_sound(&words)?).map_err(|cause| {
                Error::new(ErrorKind::PassFailed, format!("cannot find the module's live inputs: {cause}"))
            })?;
            Ok(Self { locations: stage.live_locations(), built_ins: stage.live_built_ins() })
        })
    }

    /// The locations. A range whose end the module leaves open ends at `u32::MAX`.
    pub fn locations(&self) -> &[Range<u32>] {
        &self.locations
    }

    /// The built-ins. Only `PointSize`, `ClipDistance` and `CullDistance` matter, since every other is always kept.
    pub fn built_ins(&self) -> &[u32] {
        &self.built_ins
    }
}
