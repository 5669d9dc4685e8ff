//! `--depfile`: telling Make and Ninja which files an output was made from.

use crate::console::{Failure, Result};
use crate::files;
use std::path::{MAIN_SEPARATOR, Path};

/// The rule for one output.
pub fn rule<'a>(output: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<String> {
    if output.as_os_str() == files::STANDARD {
        return Err(Failure::new("--depfile needs an output file: add -o FILE"));
    }
    let inputs = inputs.filter(|input| input.as_os_str() != files::STANDARD);
    let inputs: String =
        inputs.map(|input| Ok(format!(" {}", escaped(input, MAIN_SEPARATOR)?))).collect::<Result<_>>()?;
    Ok(format!("{}:{inputs}\n", escaped(output, MAIN_SEPARATOR)?))
}

/// As GCC escapes a path, which is what both read.
fn escaped(path: &Path, separator: char) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or_else(|| Failure::new(format!("a depfile cannot name {path:?}")))?;
    // Windows' separator would be taken for an escape. It takes slashes too, except in a path that begins `\\?\`.
    let text = if text.starts_with(r"\\?\") { text.to_owned() } else { text.replace(separator, "/") };
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            ' ' => {
                let backslashes = escaped.len() - escaped.trim_end_matches('\\').len();
                escaped += &"\\".repeat(backslashes + 1);
            }
            '#' => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(letter);
    }
    Ok(escaped)
}

#[test]
fn paths_of_windows_get_slashes() {
    let on_windows = |path: &str| escaped(path.as_ref(), '\\').unwrap();
    assert_eq!(on_windows(r"C:\my game\#1\$a.spv"), r"C:/my\ game/\#1/$$a.spv");
    assert_eq!(on_windows(r"\\server\share\a.spv"), "//server/share/a.spv");
    assert_eq!(on_windows(r"\\?\C:\a.spv"), r"\\?\C:\a.spv");
    assert_eq!(escaped(r"a\b\ c".as_ref(), '/').unwrap(), r"a\b\\\ c");
}
