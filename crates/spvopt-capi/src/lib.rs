//! spvopt as a C library, with the names, signatures and layouts of SPIRV-Tools' `libspirv.h`.
//!
//! The headers under `include/spirv-tools` are the documentation: `libspirv.h` for the functions named `spv...`, and
//! `spvopt.h` and `spvopt_variants.h` for those named `spvopt...`.
//!
//! # Safety
//!
//! Every function has the same contract. A pointer is null, or points to as many values as its count says, or to a
//! string with a terminating null, or to a live object that this library made. No object is changed while another
//! thread uses it. A pointer to one value is an `Option` of a reference here, or of a `Box` or an `Owned`
//! where ownership moves.

mod boundary;
mod constants;
mod context;
mod diagnostic;
mod environment;
mod grammar;
mod link;
mod live_inputs;
mod optimizer;
mod optimizer_options;
mod owned;
mod parse;
mod pipeline_table;
mod prepared;
mod progress;
#[cfg(test)]
mod tests;
mod text;
mod validate;
mod validator_options;
mod verify;
