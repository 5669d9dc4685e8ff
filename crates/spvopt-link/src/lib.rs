//! Linking modules into one.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! The inputs are read into one [`Program`] whose instructions are those of the binary form, so that whatever the
//! grammar describes comes through as it was. Each step then says which instructions stand for others, and the writer
//! leaves the rest out.

mod components;
mod describe;
mod equivalence;
mod header;
mod interfaces;
mod job;
mod order;
mod program;
mod read;
mod resources;
mod retype;
mod symbols;
mod workgroups;
mod write;

pub use job::{Error, Input, Options};

use equivalence::Classes;
use program::Program;

/// Links the inputs, which need not be valid, in time that is linear in them and in the entry points' reach.
pub fn link(inputs: &[Input<'_>], options: &Options) -> Result<Vec<u32>, Error> {
    let mut program: Program<'_> = read::all(inputs)?;
    let header = header::agree(&mut program, options)?;
    let shapes = Classes::by_structure(&program);
    let mut bonds = symbols::resolve(&mut program, &shapes, options)?;
    bonds.extend(resources::share(&mut program, &shapes, &bonds));
    workgroups::keep_sizes_apart(&mut program, &shapes, header.version)?;
    equivalence::merge(&mut program, &shapes, &bonds);
    retype::mend_functions(&mut program);
    interfaces::complete(&mut program, header.version)?;
    write::module(&program, header)
}
