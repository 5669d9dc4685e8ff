//! Memory that invocations share: resources, stage inputs and outputs, and workgroup variables.
//!
//! It is sparse, and takes its first contents from [`Inputs`] as they are read. For each byte it keeps who last read
//! and wrote it, to find races. Two accesses do not race if both are atomic, or if the write changes nothing.

use super::order::{Order, Turn};
use crate::Scalar;
use crate::address::{WORKGROUP, ZEROED, is_in};
use crate::inputs::{Bytes, Inputs, PAGE, byte_mask, split};
use crate::scalar::{Cell, mask};
use crate::stop::{Cause, Stop};
use rustc_hash::FxHashMap;

/// 32 MiB of contents.
const MAX_PAGES: usize = 1 << 19;
const OUT_OF_BOUNDS: Stop = Stop::new(Cause::Undefined, "an access outside a buffer");
const RACE: Stop = Stop::new(Cause::Undefined, "a data race");

/// Each `u64` has a bit for each byte.
struct Page {
    address: u64,
    bytes: Bytes,
    exists: u64,
    loaded: u64,
    undefined: u64,
    written: u64,
    plainly_written: u64,
    plainly_read: u64,
    read_by_several: u64,
    /// Where a written scalar begins, and its type.
    starts: u64,
    scalars: [Scalar; PAGE],
    writes: [Turn; PAGE],
    reads: [Turn; PAGE],
}

#[derive(Default)]
pub struct Shared {
    pages: Vec<Page>,
    index: FxHashMap<u64, u32>,
    workgroup_pages: Vec<u32>,
    pub order: Order,
    /// Whether a race leaves an undefined value instead of stopping the run.
    pub survives_races: bool,
}

impl Page {
    fn new(address: u64, exists: u64) -> Self {
        Self {
            address,
            bytes: Bytes::ZERO,
            exists,
            loaded: 0,
            undefined: 0,
            written: 0,
            plainly_written: 0,
            plainly_read: 0,
            read_by_several: 0,
            starts: 0,
            scalars: [Scalar::Unsigned(8); PAGE],
            writes: [0; PAGE],
            reads: [0; PAGE],
        }
    }

    fn of_workgroup(address: u64) -> Self {
        let undefined = if address & ZEROED == 0 { u64::MAX } else { 0 };
        Self { loaded: u64::MAX, undefined, ..Self::new(address, u64::MAX) }
    }

    #[inline]
    fn cell(&self, at: usize, scalar: Scalar) -> Cell {
        let is_defined = self.undefined & byte_mask(at, scalar.bytes()) == 0;
        is_defined.then(|| self.bytes.get(at, scalar.bytes()) & mask(scalar.width())).into()
    }

    #[inline]
    fn conflicts_with_write(&self, at: usize, size: usize, atomic: bool, order: &Order) -> bool {
        let rivals = if atomic { self.plainly_written } else { self.written };
        rivals & byte_mask(at, size) != 0 && !self.writes[at..at + size].iter().all(|&turn| order.follows(turn))
    }

    fn conflicts_with_read(&self, at: usize, size: usize, atomic: bool, order: &Order) -> bool {
        let is_ordered = |byte: usize| match self.read_by_several >> byte & 1 {
            0 => order.follows(self.reads[byte]),
            _ => order.is_fenced(self.reads[byte]),
        };
        (!atomic || self.plainly_read & byte_mask(at, size) != 0) && !(at..at + size).all(is_ordered)
    }
}

#[inline]
fn set(bits: &mut u64, which: u64, on: bool) {
    *bits = if on { *bits | which } else { *bits & !which };
}

impl Shared {
    pub fn clear(&mut self) {
        self.pages.clear();
        self.index.clear();
        self.workgroup_pages.clear();
        self.order = Order::default();
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn begin_workgroup(&mut self) {
        for &index in &self.workgroup_pages {
            let page = &mut self.pages[index as usize];
            *page = Page::of_workgroup(page.address);
        }
    }

    #[inline]
    fn page_index(&mut self, address: u64, inputs: &Inputs) -> Result<usize, Stop> {
        match self.index.get(&address) {
            Some(&index) => Ok(index as usize),
            None => self.add_page(address, inputs),
        }
    }

    #[cold]
    fn add_page(&mut self, address: u64, inputs: &Inputs) -> Result<usize, Stop> {
        let index = self.pages.len();
        if index == MAX_PAGES {
            return Err(Stop::new(Cause::Unsupported, "more than 32 MiB of shared memory in use"));
        }
        if is_in(WORKGROUP, address) {
            self.workgroup_pages.push(index as u32);
            self.pages.push(Page::of_workgroup(address));
        } else {
            self.pages.push(Page::new(address, inputs.existing_bytes(address)?));
        }
        self.index.insert(address, index as u32);
        Ok(index)
    }

    pub fn load(&mut self, address: u64, scalar: Scalar, atomic: bool, inputs: &mut Inputs) -> Result<Cell, Stop> {
        let ((start, at), size) = (split(address), scalar.bytes());
        if scalar == Scalar::Handle {
            return Ok(Cell::new(address));
        } else if at + size > PAGE {
            return (0..size as u64).try_fold(Cell::new(0), |whole, index| {
                let byte = self.load(address.wrapping_add(index), Scalar::Unsigned(8), atomic, inputs)?;
                Ok(whole.get().zip(byte.get()).map(|(whole, byte)| whole | byte << (8 * index)).into())
            });
        }
        let (index, bytes) = (self.page_index(start, inputs)?, byte_mask(at, size));
        let (page, order) = (&mut self.pages[index], &self.order);
        if bytes & !page.loaded != 0 {
            if bytes & !page.exists != 0 {
                return Err(OUT_OF_BOUNDS);
            }
            page.bytes.set_where(at, size, inputs.scalar(address, scalar), !page.loaded);
            page.loaded |= bytes;
        }
        if page.conflicts_with_write(at, size, atomic, order) {
            return if self.survives_races { Ok(Cell::UNDEFINED) } else { Err(RACE) };
        }
        let previous = page.reads[at];
        let starts_afresh = order.is_fenced(previous);
        if starts_afresh || !order.follows(previous) {
            set(&mut page.read_by_several, bytes, !starts_afresh);
        }
        if starts_afresh || !atomic {
            set(&mut page.plainly_read, bytes, !atomic);
        }
        page.reads[at..at + size].fill(order.now());
        Ok(page.cell(at, scalar))
    }

    pub fn store(
        &mut self,
        address: u64,
        scalar: Scalar,
        mut cell: Cell,
        atomic: bool,
        inputs: &Inputs,
    ) -> Result<(), Stop> {
        let ((start, at), size) = (split(address), scalar.bytes());
        if at + size > PAGE {
            return (0..size as u64).try_for_each(|index| {
                let byte = cell.get().map(|bits| bits >> (8 * index) & 0xff).into();
                self.store(address.wrapping_add(index), Scalar::Unsigned(8), byte, atomic, inputs)
            });
        }
        let (index, bytes) = (self.page_index(start, inputs)?, byte_mask(at, size));
        let (page, order) = (&mut self.pages[index], &self.order);
        if bytes & !page.exists != 0 {
            return Err(OUT_OF_BOUNDS);
        }
        let changes_nothing = || bytes & !page.loaded == 0 && page.cell(at, scalar) == cell;
        if self.survives_races && changes_nothing() {
            return Ok(());
        }
        let overwrites = page.conflicts_with_write(at, size, atomic, order);
        if overwrites || page.conflicts_with_read(at, size, atomic, order) {
            if changes_nothing() {
                return Ok(());
            } else if !self.survives_races {
                return Err(RACE);
            } else if overwrites {
                cell = Cell::UNDEFINED;
            }
        }
        page.bytes.set(at, size, cell.bits);
        page.loaded |= bytes;
        page.written |= bytes;
        set(&mut page.undefined, bytes, !cell.defined);
        set(&mut page.plainly_written, bytes, !atomic);
        page.starts = page.starts & !bytes | 1 << at;
        page.scalars[at] = scalar;
        page.writes[at..at + size].fill(order.now());
        Ok(())
    }

    /// The address and type of each scalar that the run wrote where the host can see it, in order of address.
    pub fn written(&self) -> Vec<(u64, Scalar)> {
        let mut written = Vec::new();
        for page in self.pages.iter().filter(|page| !is_in(WORKGROUP, page.address)) {
            let mut rest = page.written;
            while rest != 0 {
                let at = rest.trailing_zeros() as usize;
                let scalar = if page.starts >> at & 1 == 1 { page.scalars[at] } else { Scalar::Unsigned(8) };
                written.push((page.address + at as u64, scalar));
                rest &= !byte_mask(at, scalar.bytes());
            }
        }
        written.sort_unstable_by_key(|&(address, _)| address);
        written
    }

    /// What a scalar holds after the run. It must not cross a page.
    pub fn result(&self, address: u64, scalar: Scalar, inputs: &mut Inputs) -> Cell {
        let ((start, at), size) = (split(address), scalar.bytes());
        let page = self.index.get(&start).map(|&index| &self.pages[index as usize]);
        if let Some(page) = page.filter(|page| byte_mask(at, size) & !page.written == 0) {
            return page.cell(at, scalar);
        }
        if inputs.regions.place(address).is_none_or(|place| place.resource.is_stage_output()) {
            return Cell::UNDEFINED;
        }
        let initial = inputs.scalar(address, scalar);
        page.map_or(Cell::new(initial), |page| {
            let mut bytes = page.bytes;
            bytes.set_where(at, size, initial, !page.written);
            (page.undefined & byte_mask(at, size) == 0).then(|| bytes.get(at, size)).into()
        })
    }

    /// The address just past the last byte that was accessed in each page.
    pub fn accessed_ends(&self) -> impl Iterator<Item = u64> {
        self.pages.iter().map(|page| page.address.saturating_add((u64::BITS - page.loaded.leading_zeros()).into()))
    }
}
