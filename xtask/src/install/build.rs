//! Building the C libraries, and learning from Cargo's messages what it made.

use super::layout::{Library, System};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Built {
    pub files: Vec<(Library, PathBuf)>,
    /// The libraries that the archive needs, such as `m` and `dl`.
    pub system_libraries: Vec<String>,
}

/// Without a target it builds for the host. `cargo` may have been given other flags, or another folder.
pub fn libraries(mut cargo: Command, profile: &str, target: Option<&str>, system: System) -> Result<Built> {
    let output = cargo
        .args(["rustc", "--locked", "--package=spvopt-capi", "--message-format=json", "--profile", profile])
        .args(target.map(|target| format!("--target={target}")))
        .args(["--", "--print=native-static-libs"])
        .args(system.soname_flag())
        .stderr(Stdio::inherit())
        .output()?;
    let messages: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?;
    let rendered = messages.iter().filter_map(|message| message["message"]["rendered"].as_str());
    ensure!(output.status.success(), "the libraries do not build\n{}", rendered.collect::<String>());

    let ours = || messages.iter().filter(|message| message["target"]["name"] == "spvopt_capi");
    let file = |library| {
        let name = system.built_name(library);
        let paths = ours().filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
        let path = paths.map(Path::new).find(|path| path.ends_with(&name));
        Ok((library, path.with_context(|| format!("Cargo made no {name}"))?.to_owned()))
    };
    let flags = ours()
        .find_map(|message| message["message"]["message"].as_str()?.strip_prefix("native-static-libs: "))
        .context("the compiler named no system libraries")?;
    Ok(Built { files: system.libraries().map(file).collect::<Result<_>>()?, system_libraries: library_names(flags)? })
}

/// The libraries in a linker's flags, but for those that a C compiler adds itself, in the form that suits the program.
pub fn library_names(flags: &str) -> Result<Vec<String>> {
    let name = |flag: &str| {
        let name = flag.strip_prefix("-l").or(flag.strip_suffix(".lib"));
        name.map(str::to_owned).with_context(|| format!("the archive needs '{flag}', which is no library"))
    };
    let is_implied = |flag: &&str| ["-lc", "-lgcc_s", "-lSystem"].contains(flag) || flag.starts_with("/defaultlib:");
    flags.split_whitespace().filter(|flag| !is_implied(flag)).map(name).collect()
}
