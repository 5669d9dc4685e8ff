//! What resources hold before a run.
//!
//! Contents are either given, or invented when they are first read, to suit the type that they are read as. What has
//! been invented stays, so a second module sees the same bytes however it declares them.

use crate::Scalar;
use crate::address::{ELEMENT, Regions};
use crate::random::{Random, mix};
use crate::recipe::Recipe;
use crate::scalar::mask;
use crate::stop::{Cause, Stop};
use rustc_hash::FxHashMap;

pub const PAGE: usize = 64;

/// Addresses below this are offsets from a null pointer.
const NULL_REACH: u64 = 4096;

/// The address of a byte's page, and its position there.
#[inline]
pub fn split(address: u64) -> (u64, usize) {
    (address & !(PAGE as u64 - 1), address as usize % PAGE)
}

/// A bit for each of one to eight bytes of a page.
#[inline]
pub fn byte_mask(at: usize, size: usize) -> u64 {
    mask(size as u32) << at
}

/// A page, with room after it so that every access can move a whole `u64`.
#[derive(Clone, Copy)]
pub struct Bytes([u8; PAGE + 8]);

impl Bytes {
    pub const ZERO: Self = Self([0; PAGE + 8]);

    #[inline]
    fn word(&self, at: usize) -> u64 {
        self.0[at..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word))
    }

    #[inline]
    pub fn get(&self, at: usize, size: usize) -> u64 {
        self.word(at) & mask(8 * size as u32)
    }

    #[inline]
    pub fn set(&mut self, at: usize, size: usize, bits: u64) {
        let mask = mask(8 * size as u32);
        let word = self.word(at) & !mask | bits & mask;
        self.0[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }

    /// Sets only the bytes whose bit in `which` is set.
    pub fn set_where(&mut self, at: usize, size: usize, bits: u64, which: u64) {
        for (position, byte) in (at..at + size).zip(bits.to_le_bytes()) {
            if which >> position & 1 == 1 {
                self.0[position] = byte;
            }
        }
    }
}

/// A scalar that was invented.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub address: u64,
    pub site: u32,
    pub scalar: Scalar,
    pub bits: u64,
}

#[derive(Default)]
pub struct Inputs {
    pub regions: Regions,
    /// Without one, nothing is invented.
    recipe: Option<Recipe>,
    /// Each with a bit for every byte that is known.
    pages: FxHashMap<u64, (Bytes, u64)>,
    pub choices: Vec<Choice>,
    /// The line of the instruction that is reading.
    pub site: u32,
    /// By element: the size that a buffer reports, and the size beyond which it cannot be accessed.
    sizes: FxHashMap<u64, u64>,
    limits: FxHashMap<u64, u64>,
    extents: FxHashMap<u64, [u32; 3]>,
}

impl Inputs {
    /// Starts afresh, inventing by a recipe.
    pub fn invent(&mut self, recipe: Recipe) {
        self.recipe = Some(recipe);
        self.pages.clear();
        self.choices.clear();
        self.sizes.clear();
        self.limits.clear();
    }

    pub fn give(&mut self, address: u64, contents: &[u8], extent: Option<[u32; 3]>) {
        for (start, chunk) in (address..).step_by(PAGE).zip(contents.chunks(PAGE)) {
            let mut bytes = Bytes::ZERO;
            bytes.0[..chunk.len()].copy_from_slice(chunk);
            self.pages.insert(start, (bytes, u64::MAX));
        }
        self.sizes.insert(address / ELEMENT, contents.len() as u64);
        self.limits.insert(address / ELEMENT, contents.len() as u64);
        self.extents.extend(extent.map(|extent| (address / ELEMENT, extent)));
    }

    pub fn seed(&self) -> u64 {
        self.recipe.as_ref().map_or(0, |recipe| recipe.seed)
    }

    /// An invented buffer has no end, so that any index will do. But where a run asked for its size and kept within it,
    /// later runs must too.
    pub fn enforce_sizes(&mut self, accessed_ends: impl Iterator<Item = u64>) {
        self.limits.clone_from(&self.sizes);
        for end in accessed_ends {
            if self.limits.get(&(end / ELEMENT)).is_some_and(|&size| end % ELEMENT > size) {
                self.limits.remove(&(end / ELEMENT));
            }
        }
    }

    /// A bit for each byte of a page that may be accessed.
    pub fn existing_bytes(&self, page: u64) -> Result<u64, Stop> {
        let Some(place) = self.regions.place(page).filter(|_| page >= NULL_REACH) else { return Ok(0) };
        match self.limits.get(&(page / ELEMENT)) {
            Some(size) => Ok(match size.saturating_sub(place.offset.into()) {
                0 => 0,
                left => mask(left.min(PAGE as u64) as u32),
            }),
            None if self.recipe.is_some() || place.resource.is_stage_output() => Ok(u64::MAX),
            None => Err(self.not_given(page)),
        }
    }

    /// The first contents of a scalar that does not cross a page.
    pub fn scalar(&mut self, address: u64, scalar: Scalar) -> u64 {
        let ((start, at), size) = (split(address), scalar.bytes());
        let (bytes, known) = self.pages.entry(start).or_insert((Bytes::ZERO, 0));
        if let Some(recipe) = self.recipe.as_ref().filter(|_| byte_mask(at, size) & !*known != 0) {
            let bits = recipe.value(address, scalar, self.site, &self.regions);
            bytes.set_where(at, size, bits, !*known);
            *known |= byte_mask(at, size);
            if recipe.leader(address, &self.regions) == address {
                self.choices.push(Choice { address, site: self.site, scalar, bits });
            }
        }
        bytes.get(at, size)
    }

    fn not_given(&self, address: u64) -> Stop {
        Stop::new(Cause::NotGiven(self.regions.place(address)), "a resource")
    }

    fn random_for(&self, address: u64) -> Option<Random> {
        Some(Random(mix(self.recipe.as_ref()?.seed, !self.regions.key(address / ELEMENT * ELEMENT))))
    }

    /// The number of elements from an address to the end of its buffer.
    pub fn array_length(&mut self, array: u64, stride: u64) -> Result<u64, Stop> {
        let offset = array % ELEMENT;
        let invented = self.random_for(array).map(|mut random| offset + stride * random.pick([5, 16, 64, 256, 1024]));
        let size = self.sizes.get(&(array / ELEMENT)).copied().or(invented).ok_or_else(|| self.not_given(array))?;
        self.sizes.insert(array / ELEMENT, size);
        Ok((size.saturating_sub(offset) / stride).min(u32::MAX.into()))
    }

    pub fn image_extent(&self, image: u64) -> Result<[u32; 3], Stop> {
        let invented =
            self.random_for(image).map(|mut random| [random.pick([64, 200, 512]), random.pick([48, 256]), 24]);
        invented.or_else(|| self.extents.get(&(image / ELEMENT)).copied()).ok_or_else(|| self.not_given(image))
    }
}
