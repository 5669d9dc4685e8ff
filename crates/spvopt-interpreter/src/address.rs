//! Addresses, and the places in a module's interface that they stand for.
//!
//! An address is 16 bits of region, 16 of element and 32 of offset. A region is one resource, named by what a host
//! would name it by and never by an id, so two modules that share a [`Regions`] agree on every address.

use crate::random::mix;
use rustc_hash::FxHashMap;
use spvopt_format::BuiltIn;
use std::fmt;

/// The distance between the elements of a descriptor array, and between invocations' inputs or outputs.
pub const ELEMENT: u64 = 1 << 32;
pub const REGION: u64 = 1 << 48;
/// Function, Private, Input and Output variables. Each invocation has its own.
pub const PRIVATE: u64 = REGION;
pub const WORKGROUP: u64 = 2 * REGION;
/// Added to [`WORKGROUP`] for variables that start as zeros.
pub const ZEROED: u64 = ELEMENT;
const FIRST_NAMED_REGION: usize = 3;

/// Memory that the host can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    /// A buffer or an image.
    Descriptor {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// A kernel's argument, or the buffer that it points to.
    Argument(u32),
    /// All that physical storage buffer pointers reach.
    Physical,
    Input {
        location: u32,
    },
    BuiltInInput(BuiltIn),
    Output {
        location: u32,
        index: u32,
    },
    BuiltInOutput(BuiltIn),
    /// Whether a fragment was discarded.
    Discarded,
}

impl Resource {
    pub(crate) fn is_stage_output(self) -> bool {
        matches!(self, Self::Output { .. } | Self::BuiltInOutput(_) | Self::Discarded)
    }

    pub fn is_per_invocation(self) -> bool {
        self.is_stage_output() || matches!(self, Self::Input { .. } | Self::BuiltInInput(_))
    }

    fn key(self) -> u64 {
        let (kind, major, minor) = match self {
            Self::Descriptor { set, binding } => (0, set, binding),
            Self::PushConstants => (1, 0, 0),
            Self::Argument(index) => (2, index, 0),
            Self::Physical => (3, 0, 0),
            Self::Input { location } => (4, location, 0),
            Self::BuiltInInput(built_in) => (5, built_in.0, 0),
            Self::Output { .. } | Self::BuiltInOutput(_) | Self::Discarded => (6, 0, 0),
        };
        mix(kind, u64::from(major) << 32 | u64::from(minor))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor { set, binding } => write!(f, "set {set}, binding {binding}"),
            Self::PushConstants => f.write_str("the push constants"),
            Self::Argument(index) => write!(f, "argument {index}"),
            Self::Physical => f.write_str("physical memory"),
            Self::Input { location } => write!(f, "input location {location}"),
            Self::BuiltInInput(built_in) => write!(f, "input {built_in}"),
            Self::Output { location, index: 0 } => write!(f, "output location {location}"),
            Self::Output { location, index } => write!(f, "output location {location}, index {index}"),
            Self::BuiltInOutput(built_in) => write!(f, "output {built_in}"),
            Self::Discarded => f.write_str("the discard flag"),
        }
    }
}

/// A byte of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub resource: Resource,
    /// The index in an array of descriptors, or the invocation whose input or output this is.
    pub element: u16,
    pub offset: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resource, element, offset } = *self;
        match resource {
            Resource::Physical => write!(f, "address {:#x}", u64::from(element) * ELEMENT + u64::from(offset)),
            Resource::Discarded => write!(f, "{resource} of invocation {element}"),
            _ if resource.is_per_invocation() => {
                write!(f, "{resource}, component {}, invocation {element}", offset / 4)
            }
            _ if element == 0 => write!(f, "{resource}, byte {offset}"),
            _ => write!(f, "{resource}, element {element}, byte {offset}"),
        }
    }
}

/// What a region's contents are likely to mean, which decides the values invented for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Sizes, strides and flags.
    Parameters,
    Data,
    /// An input of a fragment shader.
    Interpolated,
}

#[derive(Clone, Debug, Default)]
pub struct Regions {
    named: Vec<(Resource, Role)>,
    bases: FxHashMap<Resource, u64>,
}

impl Regions {
    /// The address at which a resource begins, unless there are too many.
    pub fn base(&mut self, resource: Resource, role: Role) -> Option<u64> {
        if resource == Resource::Physical {
            return Some(0);
        }
        let next = ((self.named.len() + FIRST_NAMED_REGION) as u64).checked_mul(REGION)?;
        Some(*self.bases.entry(resource).or_insert_with(|| {
            self.named.push((resource, role));
            next
        }))
    }

    fn region(&self, address: u64) -> Option<(Resource, Role)> {
        match (address / REGION) as usize {
            0 => Some((Resource::Physical, Role::Data)),
            region => self.named.get(region.checked_sub(FIRST_NAMED_REGION)?).copied(),
        }
    }

    pub fn place(&self, address: u64) -> Option<Place> {
        let (resource, _) = self.region(address)?;
        Some(Place { resource, element: (address / ELEMENT) as u16, offset: address as u32 })
    }

    pub fn role(&self, address: u64) -> Role {
        self.region(address).map_or(Role::Data, |(_, role)| role)
    }

    /// A number for an address that does not depend on the order in which regions were named.
    pub fn key(&self, address: u64) -> u64 {
        mix(self.region(address).map_or(0, |(resource, _)| resource.key()), address % REGION)
    }
}

#[inline]
pub fn is_in(region: u64, address: u64) -> bool {
    address / REGION == region / REGION
}
