//! Passes over calls and returns.

mod controls;
mod identical;
mod inline;
mod parameters;
mod returns;

use crate::pass::Entry;
use crate::portability::make_translatable;
pub use controls::{allow_inlining, wrap_kills};
pub use identical::merge_identical_functions;
pub use inline::{Cleaning, Inliner, Which};
pub use parameters::{pass_by_value, remove_needless_parameters};
pub use returns::merge_returns;

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "inline-entry-points-exhaustive",
        |module, _| Inliner::new(module, Which::Permitted).adding_no_switch().run(module),
        "Inline every call that an entry point or an exported function reaches.\n\
         Functions marked DontInline stay, and so do recursive ones and calls that could kill from a continue \
         construct.\n\
         A function whose early returns would need a switch with one case stays too, unless --merge-return comes first.",
    ),
    Entry::plain(
        "inline-entry-points-opaque",
        |module, _| Inliner::new(module, Which::Opaque).adding_no_switch().run(module),
        "Inline the calls that pass or return images or samplers.",
    ),
    Entry::plain(
        "merge-return",
        |module, _| {
            module.edit_each(|editor| {
                let before = editor.revision();
                if returns::merge_returns(editor) && editor.revision() != before {
                    editor.dissolve_wrappers();
                    make_translatable(editor);
                }
            });
        },
        "Give each function one return, outside all its constructs.",
    ),
    Entry::plain(
        "wrap-opkill",
        |module, _| controls::wrap_kills(module),
        "Move each kill that a continue construct can reach into a function of its own, so that the rest can be \
         inlined.",
    ),
    Entry::plain(
        "remove-dont-inline",
        |module, _| controls::remove_dont_inline(module),
        "Remove the DontInline control from every function.",
    ),
];
