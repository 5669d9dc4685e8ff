//! Modules as text: assembly in the syntax of `spirv-as` and `spirv-dis`, and hexadecimal listings.

mod assemble;
mod disassemble;
mod error;
mod exits;
mod float;
mod generators;
mod hex;
mod ids;
mod lexer;
mod names;
mod nesting;
mod number;
mod operands;
mod source;

pub use assemble::{AssembleOptions, assemble, stated_version};
pub use disassemble::{DisassembleOptions, disassemble, disassemble_each, excerpt};
pub use error::{AssembleError, shortened};
pub use exits::Exits;
pub use hex::{bytes_from_hex, is_hex};
pub use names::{Name, Names};
pub use nesting::{NestedBlock, structured_order};
pub use number::{decode_float, describe_number, encode_float, encode_integer, parse_number};
pub use source::utf8;
