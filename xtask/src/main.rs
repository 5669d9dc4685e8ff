//! Development tasks, run as `cargo xtask TASK`.

mod grammar;

use anyhow::{Result, bail};
use lexopt::ValueExt;
use std::path::Path;

const USAGE: &str = "usage: cargo xtask TASK

  grammar FOLDER    regenerate the grammar tables from Khronos' JSON files in FOLDER";

fn main() -> Result<()> {
    let mut arguments = lexopt::Parser::from_env();
    let Ok(task) = arguments.value() else { bail!(USAGE) };
    match task.string()?.as_str() {
        "grammar" => grammar::generate(Path::new(&arguments.value()?)),
        _ => bail!(USAGE),
    }
}

fn workspace_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
