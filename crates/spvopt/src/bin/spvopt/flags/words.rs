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
        let spaced = line.replace(char::is_whitespace, " ").replace('\\', "\\\\");
        let words = shlex::split(&spaced).ok_or_else(|| at_line(path, number, "a quote is not closed"))?;
        if words.iter().any(|word| word.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
            return Err(at_line(path, number, "this is not UTF-8, or UTF-16 with a byte-order mark"));
        }
        Ok(words)
    };
    text.split(['\n', '\r']).zip(1..).map(split).collect()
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
