//! Command-line words that come from files: `@FILE` and `-Oconfig`.

use crate::console::{Failure, Result};
use crate::files::Input;
use spvopt_format::text;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The words on each line of a file. `#` begins a comment, quotes keep spaces, and a backslash is itself, as in a path.
pub fn words_by_line(path: &Path) -> Result<Vec<Vec<String>>> {
    let contents = Input::read_file(path)?;
    let text = String::from_utf8_lossy(&text::utf8(&contents)).replace("\r\n", "\n");
    let split = |(line, number): (&str, usize)| {
        let words = words_in(line).ok_or_else(|| at_line(path, number, "a quote is not closed"))?;
        if words.iter().any(|word| word.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
            return Err(at_line(path, number, "this is not UTF-8, or UTF-16 with a byte-order mark"));
        }
        Ok(words)
    };
    text.split(['\n', '\r']).zip(1..).map(split).collect()
}

/// A shell's rules would lose the backslashes of Windows' paths. It is `None` if a quote is not closed.
fn words_in(line: &str) -> Option<Vec<String>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with('#') {
        let mut word = String::new();
        while let Some(letter) = rest.chars().next().filter(|letter| !letter.is_whitespace()) {
            let (part, after) = match letter {
                '"' | '\'' => rest[1..].split_once(letter)?,
                _ => rest.split_at(letter.len_utf8()),
            };
            word += part;
            rest = after;
        }
        words.push(word);
        rest = rest.trim_start();
    }
    Some(words)
}

pub fn at_line(path: &Path, number: usize, cause: impl Display) -> Failure {
    Failure::new(format!("{}, line {number}: {cause}", path.display()))
}

/// The arguments with the words of each `@FILE` in its place, and those files. A file whose own name begins with `@` is
/// still itself.
pub fn expand_response_files(arguments: &[OsString]) -> Result<(Vec<OsString>, Vec<PathBuf>)> {
    let (mut expanded, mut files) = (Vec::with_capacity(arguments.len()), Vec::new());
    for argument in arguments {
        let named = argument.to_str().and_then(|word| word.strip_prefix('@')).map(PathBuf::from);
        match named.filter(|_| !Path::new(argument).exists()) {
            Some(path) => {
                expanded.extend(words_by_line(&path)?.into_iter().flatten().map(OsString::from));
                files.push(path);
            }
            None => expanded.push(argument.clone()),
        }
    }
    Ok((expanded, files))
}

#[test]
fn backslashes_are_themselves_in_any_quotes() {
    let line = r#"C:\in\a.spv  "C:\O'Brien\my out\" '\\server\a b' -o"x y"'z' "" a#b # c"#;
    let words = [r"C:\in\a.spv", r"C:\O'Brien\my out\", r"\\server\a b", "-ox yz", "", "a#b"];
    assert_eq!(words_in(line).unwrap(), words);
    assert_eq!(words_in("'新\u{3000}規'\u{a0}\tb").unwrap(), ["新\u{3000}規", "b"]);
    assert_eq!(words_in("\"open"), None);
}
