//! Every `require!` and `fail!` in the source must have a case that ends in its message.

use crate::files;
use std::fs;

/// The format string of each rule in a source file.
fn formats(source: &str) -> impl Iterator<Item = &str> {
    let calls = ["require!(", "fail!("].into_iter().flat_map(|name| source.split(name).skip(1));
    // A message is the first string with a space in it: VUIDs and the names of extensions have none.
    calls.filter_map(|call| call.split('"').skip(1).step_by(2).find(|text| text.contains(' ')))
}

/// Whether a message is a format string with something in each pair of braces.
fn is_made_from(message: &str, format: &str) -> bool {
    let mut pieces = format.split(['{', '}']).step_by(2);
    let rest = pieces.next().and_then(|first| message.strip_prefix(first));
    rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

fn without_vuid(message: &str) -> &str {
    message.strip_prefix("[VUID-").and_then(|rest| rest.split_once("] ")).map_or(message, |(_, rest)| rest)
}

#[test]
fn each_rule_is_broken_by_a_case() {
    let read = |path| fs::read_to_string(path).unwrap();
    let cases: String = ["tests/rules/edits", "tests/rules/sketches", "tests/rules/unvalidated"]
        .into_iter()
        .flat_map(files)
        .map(read)
        .collect();
    let messages: Vec<_> = cases.lines().filter_map(|line| line.strip_prefix("=> ")).map(without_vuid).collect();
    let sources: String = files("src").filter(|path| !path.ends_with("report.rs")).map(read).collect();
    let is_untested = |format: &&str| !messages.iter().any(|message| is_made_from(message, format));
    assert!(formats(&sources).count() > 300);
    assert_eq!(formats(&sources).filter(is_untested).collect::<Vec<_>>(), [""; 0]);
}
