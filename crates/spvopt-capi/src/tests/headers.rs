//! The C++ headers against the pass table.

use spvopt::{Optimizer, PassFlag};
use std::collections::BTreeSet;

const HEADERS: [&str; 2] = [
    include_str!("../../include/spirv-tools/spvopt_optimizer.hpp"),
    include_str!("../../include/spirv-tools/spvopt_passes.hpp"),
];

/// The string literals in code that begin like a flag.
fn flags() -> impl Iterator<Item = &'static str> {
    let code = HEADERS.into_iter().flat_map(str::lines).filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split('"').skip(1).step_by(2)).filter(|text| text.starts_with('-') && *text != "--")
}

#[test]
fn every_flag_in_the_headers_is_in_the_pass_table() {
    assert!(flags().count() > 80);
    for flag in flags() {
        match flag.strip_suffix('=') {
            Some(name) => assert!(PassFlag::find(name).is_some_and(|pass| pass.argument().is_some()), "{flag}"),
            None => assert!(Optimizer::new().pass(flag).is_ok(), "{flag}"),
        }
    }
}

#[test]
fn no_two_plain_functions_name_one_flag() {
    let mut seen = BTreeSet::new();
    for line in HEADERS[1].lines().filter(|line| line.starts_with("SPVOPT_PASS(")) {
        assert!(seen.insert(line.split('"').nth(1)), "{line}");
    }
}
