//! Fitting a stage to the next through lists of live locations and built-ins.

use crate::boundary::{self, required};
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Status};
use crate::optimizer::Optimizer;
use spvopt::LiveInputs;
use std::ffi::c_void;

/// `SPVOPT_LOCATION_LIMIT`. An array of unknown length covers every location from its first, and a list must end.
const LOCATION_LIMIT: u32 = 4096;

/// `spvopt_number_fn_t`.
type NumberCallback = extern "C" fn(*mut c_void, u32);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptFindLiveInputs(
    context: Option<&Context>,
    data: *mut c_void,
    words: *const u32,
    count: usize,
    on_location: Option<NumberCallback>,
    on_built_in: Option<NumberCallback>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    with_context(context, diagnostic, |_| {
        let (on_location, on_built_in) = required(on_location.zip(on_built_in), "callbacks")?;
        // SAFETY: the crate's contract.
        let inputs = LiveInputs::of(&unsafe { boundary::module(words, count) }?)?;
        let locations = inputs.locations().iter().flat_map(|range| range.start..range.end.min(LOCATION_LIMIT));
        locations.for_each(|location| on_location(data, location));
        inputs.built_ins().iter().for_each(|&built_in| on_built_in(data, built_in));
        Ok(Status::SUCCESS)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptOptimizerRegisterDeadOutputStores(
    optimizer: Option<&mut Optimizer>,
    locations: *const u32,
    location_count: usize,
    built_ins: *const u32,
    built_in_count: usize,
) -> bool {
    // SAFETY: the crate's contract.
    let list = |start, count| if count == 0 { Some(&[][..]) } else { unsafe { boundary::slice(start, count) } };
    optimizer.is_some_and(|optimizer| {
        optimizer.change(|passes| {
            let locations: &[u32] = required(list(locations, location_count), "list of locations")?;
            let built_ins = required(list(built_ins, built_in_count), "list of built-ins")?;
            let ranges = locations.iter().map(|&location| location..location.saturating_add(1));
            let ranges = ranges.chain(std::iter::once(LOCATION_LIMIT..u32::MAX));
            Ok(passes.next_stage_reading(&LiveInputs::new(ranges, built_ins.iter().copied())))
        })
    })
}
