//! Running Cargo and the compiler.

use anyhow::{Context, Result, ensure};
use std::env;
use std::process::{Command, Stdio};

/// The Cargo that started this task, in the workspace.
pub fn cargo() -> Command {
    tool("CARGO", "cargo")
}

/// The same, with flags for the compiler ahead of those in `RUSTFLAGS`.
pub fn cargo_with_flags<'a>(flags: impl IntoIterator<Item = &'a str>) -> Command {
    let given = env::var("RUSTFLAGS").unwrap_or_default();
    let mut all: Vec<&str> = flags.into_iter().collect();
    all.extend(given.split_whitespace());
    let mut command = cargo();
    command.env("CARGO_ENCODED_RUSTFLAGS", all.join("\x1f"));
    command
}

/// The triple of the system that the compiler runs on.
pub fn host() -> Result<String> {
    ask_rustc("--print=host-tuple")
}

pub fn ask_rustc(question: &str) -> Result<String> {
    output_of(tool("RUSTC", "rustc").arg(question))
}

fn tool(variable: &str, name: &str) -> Command {
    let mut command = Command::new(env::var_os(variable).unwrap_or_else(|| name.into()));
    command.current_dir(crate::workspace_root());
    command
}

/// Runs a command that must succeed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run '{program}'"))?;
    ensure!(output.status.success(), "'{program}' failed with {}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
