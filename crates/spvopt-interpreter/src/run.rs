//! Running a module once, on given inputs.

use crate::address::{ELEMENT, Role};
use crate::inputs::Inputs;
use crate::lower::{Request, Setting, lower, spec_constants};
use crate::machine::{Conditions, Dispatch, Machine, Shared};
use crate::module::{EntryPoint, Module};
use crate::{Error, Number, Place, Resource};
use spvopt_format::ExecutionModel;
use std::collections::BTreeMap;

const MAX_TEXELS: u64 = 1 << 26;

/// The first contents of a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub resource: Resource,
    /// As in [`Place`]. A physical buffer begins at its element times 2^32.
    pub element: u16,
    pub bytes: Vec<u8>,
    /// The width, height and depth of an image.
    pub extent: Option<[u32; 3]>,
}

impl Buffer {
    pub fn new(resource: Resource, bytes: Vec<u8>) -> Self {
        Self { resource, element: 0, bytes, extent: None }
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    /// Needed if the module has several.
    pub entry_point: Option<String>,
    pub workgroups: [u32; 3],
    /// Values by `SpecId`: numbers, `true` or `false`.
    pub spec_constants: BTreeMap<u32, String>,
    pub buffers: Vec<Buffer>,
    pub subgroup_size: u32,
    pub fuel: u64,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            entry_point: None,
            workgroups: [1; 3],
            spec_constants: BTreeMap::new(),
            buffers: Vec::new(),
            subgroup_size: 32,
            fuel: 1_000_000_000,
        }
    }
}

/// A scalar that a run wrote, with its last value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    pub place: Place,
    pub value: Number,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// In order of place.
    pub written: Vec<Written>,
    pub steps: u64,
    /// The first instruction, if any, whose result came from a stand-in and so is not what a device would give.
    pub stand_in: Option<String>,
    /// A rule between lanes that the run broke, if any, and where.
    pub breach: Option<String>,
}

/// The entry points of a name, or all of them.
pub fn entry_points<'a>(module: &'a Module<'_>, name: Option<&str>) -> Result<Vec<&'a EntryPoint>, Error> {
    let chosen: Vec<_> =
        module.entry_points.iter().filter(|entry| name.is_none_or(|name| entry.name == name)).collect();
    match name {
        _ if !chosen.is_empty() => Ok(chosen),
        Some(name) => Err(Error::Unsupported(format!("there is no entry point named {name:?}"))),
        None => Err(Error::Unsupported("there is no entry point".into())),
    }
}

pub fn check_subgroup_size(size: u32) -> Result<(), Error> {
    match size {
        4 | 8 | 16 | 32 | 64 => Ok(()),
        _ => Err(Error::Unsupported(format!("the subgroup size must be 4, 8, 16, 32 or 64, not {size}"))),
    }
}

/// A setting for a constant that does not exist is probably a slip.
/// The `SpecId` of each of a module's specialization constants, or none if it cannot be read.
pub fn spec_ids(words: &[u32]) -> Vec<u32> {
    Module::parse(words).iter().flat_map(spec_constants).map(|constant| constant.id).collect()
}

pub fn check_spec_ids(module: &Module<'_>, settings: &BTreeMap<u32, String>) -> Result<(), Error> {
    let constants = spec_constants(module);
    match settings.keys().find(|&&id| constants.iter().all(|constant| constant.id != id)) {
        Some(id) => Err(Error::Unsupported(format!("there is no specialization constant with SpecId {id}"))),
        None => Ok(()),
    }
}

fn given_inputs(buffers: &[Buffer]) -> Result<Inputs, Error> {
    let mut inputs = Inputs::default();
    for &Buffer { resource, element, ref bytes, extent } in buffers {
        let texels =
            extent.unwrap_or_default().map(u64::from).into_iter().fold(1, |all, axis| axis.max(1).saturating_mul(all));
        let base = inputs
            .regions
            .base(resource, Role::Data)
            .filter(|_| texels <= MAX_TEXELS && (bytes.len() as u64) < ELEMENT);
        let base = base.ok_or_else(|| Error::Unsupported(format!("{resource} is too large")))?;
        inputs.give(base + u64::from(element) * ELEMENT, bytes, extent);
    }
    Ok(inputs)
}

/// Runs a dispatch, four vertices or a quad of fragments.
pub fn run(words: &[u32], job: &Job) -> Result<Outcome, Error> {
    let module = Module::parse(words)?;
    let &[entry] = &entry_points(&module, job.entry_point.as_deref())?[..] else {
        return Err(Error::Unsupported("there are several entry points: name one".into()));
    };
    check_subgroup_size(job.subgroup_size)?;
    check_spec_ids(&module, &job.spec_constants)?;
    if job.workgroups != [1; 3] && matches!(entry.model, ExecutionModel::Vertex | ExecutionModel::Fragment) {
        return Err(Error::Unsupported(format!("a {} entry point has no workgroups", entry.model)));
    }
    let specialization = job.spec_constants.iter().map(|(&id, text)| (id, Setting::Text(text.clone()))).collect();
    let mut inputs = given_inputs(&job.buffers)?;
    let request = Request { module: &module, entry, specialization: &specialization, subgroup_size: job.subgroup_size };
    let mut machine = Machine::new(lower(&request, &mut inputs.regions, &mut 0)?);
    let conditions = Conditions::plain(Dispatch::whole(job.workgroups), job.fuel);
    let mut shared = Shared::default();
    let report = machine.run(&conditions, &mut inputs, &mut shared, None);
    if let Some(stop) = report.stop {
        return Err(stop.to_error(&module, job.fuel));
    }
    let mut written = Vec::new();
    for (address, scalar) in shared.written() {
        let value = Number { scalar, bits: shared.result(address, scalar, &mut inputs).get() };
        written.extend(inputs.regions.place(address).map(|place| Written { place, value }));
    }
    written.sort_by_key(|written| written.place);
    let (stand_in, breach) =
        (report.stand_in_line.map(|line| module.describe(line)), report.breaches.describe(&module));
    Ok(Outcome { written, steps: report.steps, stand_in, breach })
}
