//! The list of rules. A rule is a place in the folder's source that calls one of its ways of answering, which are the
//! functions with `#[track_caller]`.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::panic::Location;
use std::path::Path;
use std::{fmt, fs};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Rule {
    pub fn at(location: &Location<'_>) -> Self {
        Self { file: file_name(Path::new(location.file())), line: location.line(), column: location.column() }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The function that a line begins.
fn declared_in(line: &str) -> Option<&str> {
    Some(line.split_once("fn ")?.1.split_once(['(', '<'])?.0)
}

/// Each rule in the files of a folder, with its function and its line of source. This relies on `rustfmt`'s layout.
pub fn list(folder: &Path) -> Result<BTreeMap<Rule, String>> {
    let (mut answers, mut code) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if !path.is_file() {
            continue;
        }
        let text = fs::read_to_string(&path)?;
        let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with("//"));
        let mut function = "";
        while let Some((line, number)) = lines.next() {
            function = declared_in(line).unwrap_or(function);
            let Some(indent) = line.strip_suffix("#[track_caller]") else {
                code.push((file_name(&path), number, function.to_owned(), line.to_owned()));
                continue;
            };
            answers.extend(lines.find_map(|(line, _)| declared_in(line)).map(|name| format!("{name}(")));
            lines.find(|(line, _)| line.strip_prefix(indent) == Some("}"));
        }
    }
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut rules = BTreeMap::new();
    for (file, line, function, text) in &code {
        let calls = answers.iter().flat_map(|answer| text.match_indices(answer)).map(|(start, _)| &text[..start]);
        for before in calls.filter(|before| !before.ends_with(is_in_name)) {
            let column = before.trim_end_matches(|c| is_in_name(c) || c == ':').chars().count() as u32 + 1;
            rules.insert(Rule { file: file.clone(), line: *line, column }, format!("{function}: {}", text.trim()));
        }
    }
    Ok(rules)
}
