//! `--depfile`: telling Make and Ninja which files an output was made from.

use crate::console::{Failure, Result};
use crate::files;
use std::path::Path;

/// The rule for one output.
pub fn rule<'a>(output: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<String> {
    if output.as_os_str() == files::STANDARD {
        return Err(Failure::new("--depfile needs an output file: add -o FILE"));
    }
    let inputs = inputs.filter(|input| input.as_os_str() != files::STANDARD);
    let inputs: String = inputs.map(|input| Ok(format!(" {}", escaped(input)?))).collect::<Result<_>>()?;
    Ok(format!("{}:{inputs}\n", escaped(output)?))
}

/// As GCC escapes a path, which is what both read.
fn escaped(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or_else(|| Failure::new(format!("a depfile cannot name {path:?}")))?;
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
