//! The linker.

use crate::boundary::{self, required};
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Failure, Status};
use crate::owned::{Binary, Out};
use spvopt::LinkOptions;
use std::ffi::c_char;

/// In the order of the bits of `spvopt_link_options_t`.
const OPTIONS: [fn(LinkOptions, bool) -> LinkOptions; 4] = [
    LinkOptions::create_library,
    LinkOptions::allow_partial_linkage,
    LinkOptions::allow_pointer_mismatch,
    LinkOptions::use_highest_version,
];

/// `spvopt_link_input_t`.
#[repr(C)]
pub struct LinkInput {
    pub words: *const u32,
    pub word_count: usize,
    pub name: *const c_char,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvoptLink(
    context: Option<&Context>,
    inputs: *const LinkInput,
    input_count: usize,
    options: u32,
    linked: Out<'_, Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    let linked = linked.map(|out| out.write(None));
    with_context(context, diagnostic, |context| {
        let linked = required(linked, "place for the result")?;
        if options >> OPTIONS.len() != 0 {
            let message = "the linker has no such option; it does not make function variants";
            return Err(Failure::new(Status::INVALID_VALUE, message));
        }
        // SAFETY: the crate's contract.
        let inputs = unsafe { boundary::slice(inputs, input_count) }.unwrap_or_default();
        // SAFETY: the crate's contract.
        let modules = inputs.iter().map(|input| unsafe { boundary::module(input.words, input.word_count) });
        // SAFETY: the crate's contract.
        let names = inputs.iter().map_while(|input| unsafe { boundary::string(input.name) });
        let plain = LinkOptions::new().target_env(context.env.target()).names(names);
        let options = OPTIONS.iter().zip(0..).fold(plain, |all, (set, bit)| set(all, options >> bit & 1 != 0));
        *linked = Some(Binary::new(&spvopt::link(&modules.collect::<Result<Vec<_>, _>>()?, &options)?));
        Ok(Status::SUCCESS)
    })
}
