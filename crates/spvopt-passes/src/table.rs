//! Every pass with its flag. Parsing, `--help` and the reference page all read this.

use crate::pass::Entry;
use crate::{calls, constants, control, legalize, loops, memory, module, pipelines, precision, resources, values};

/// The passes by family, each family with its title.
pub const FAMILIES: &[(&str, &[Entry])] = &[
    ("Pipelines", pipelines::PASSES),
    ("Calls", calls::PASSES),
    ("Memory", memory::PASSES),
    ("Values", values::PASSES),
    ("Control flow", control::PASSES),
    ("Loops", loops::PASSES),
    ("Constants", constants::PASSES),
    ("Legalization", legalize::PASSES),
    ("Resources", resources::PASSES),
    ("Precision", precision::PASSES),
    ("Module", module::PASSES),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    FAMILIES.iter().flat_map(|family| family.1)
}

/// The entry for a flag, written without its dashes.
pub fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|entry| entry.name == name)
}
