//! An invocation's own registers and variables.

use super::trace::Origin;
use crate::Scalar;
use crate::address::PRIVATE;
use crate::program::Program;
use crate::scalar::{Cell, mask};
use crate::stop::{Cause, Stop};

/// Room after the last variable, so that every access can move a whole `u64`.
const PADDING: usize = 8;

#[derive(Default)]
pub struct Private {
    pub registers: Vec<Cell>,
    /// For each register, in a traced run.
    pub origins: Vec<Origin>,
    bytes: Vec<u8>,
    /// Not zero for each byte that is undefined.
    undefined: Vec<u8>,
}

#[inline]
fn word(bytes: &mut [u8], address: u64) -> Result<&mut [u8; 8], Stop> {
    let word = usize::try_from(address - PRIVATE).ok().and_then(|start| bytes.get_mut(start..)?.first_chunk_mut());
    word.ok_or(Stop::new(Cause::Undefined, "an access outside a variable"))
}

#[inline]
fn blend(word: &mut [u8; 8], bits: u64, mask: u64) {
    *word = (u64::from_le_bytes(*word) & !mask | bits & mask).to_le_bytes();
}

impl Private {
    pub fn new(program: &Program) -> Self {
        let size = program.private_size as usize + PADDING;
        Self {
            registers: program.registers.clone(),
            origins: Vec::new(),
            bytes: vec![0; size],
            undefined: vec![u8::MAX; size],
        }
    }

    pub fn footprint(program: &Program) -> usize {
        size_of_val(&program.registers[..]) + 2 * program.private_size as usize
    }

    #[inline]
    pub fn load(&mut self, address: u64, scalar: Scalar) -> Result<Cell, Stop> {
        let mask = mask(scalar.width());
        let defined = u64::from_le_bytes(*word(&mut self.undefined, address)?) & mask == 0;
        Ok(defined.then_some(u64::from_le_bytes(*word(&mut self.bytes, address)?) & mask).into())
    }

    #[inline]
    pub fn store(&mut self, address: u64, size: usize, cell: Cell) -> Result<(), Stop> {
        let mask = mask(8 * size as u32);
        blend(word(&mut self.bytes, address)?, cell.bits, mask);
        blend(word(&mut self.undefined, address)?, if cell.defined { 0 } else { u64::MAX }, mask);
        Ok(())
    }

    pub fn forget(&mut self, offset: u32, size: u32) {
        self.undefined[offset as usize..][..size as usize].fill(u8::MAX);
    }
}
