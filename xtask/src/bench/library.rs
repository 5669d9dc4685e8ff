//! Library beside library: one [C program](crate::timer), built on each.

use super::PEER;
use crate::timer::Timer;
use crate::toolchain::{self, output_of};
use anyhow::{Context, Result};
use std::env::{self, consts};
use std::path::{Path, PathBuf};

/// Our C library: the release build, unless `SPVOPT_LIBRARY` names another.
pub fn ours() -> Result<PathBuf> {
    if let Some(path) = env::var_os("SPVOPT_LIBRARY") {
        return Ok(std::path::absolute(path)?);
    }
    output_of(toolchain::cargo().args(["build", "--release", "--package=spvopt-capi"]))?;
    Ok(crate::workspace_root().join("target/release").join(file_name("spvopt_capi")))
}

/// The timers of our library and of the one that is installed with the `spirv-opt` on `PATH`.
pub fn timers(ours: &Path, folder: &Path) -> Result<[Timer; 2]> {
    let search = env::var_os("PATH").unwrap_or_default();
    let program = env::split_paths(&search).map(|folder| folder.join(PEER)).find(|path| path.is_file());
    let program = program.with_context(|| format!("{PEER} is not on PATH"))?.canonicalize()?;
    let peers = program.ancestors().nth(2).unwrap_or(&program).join("lib");
    let link = ["-L".to_owned() + &peers.to_string_lossy(), "-lSPIRV-Tools-opt".into(), "-lSPIRV-Tools".into()];
    Ok([
        Timer::build(folder.join("ours"), &[ours.to_string_lossy().into()], ours.parent().unwrap_or(ours))?,
        Timer::build(folder.join("peer"), &link, &peers).context("cannot link to SPIRV-Tools; see --no-library")?,
    ])
}

fn file_name(library: &str) -> String {
    format!("{}{library}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)
}
