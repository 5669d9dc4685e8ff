//! The C program `bench/library.c`, which optimizes modules as a compiler does, built on one library.

use crate::toolchain::output_of;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Timer(PathBuf);

impl Timer {
    /// `link` are the linker's arguments for the library, which is `found_in` a folder at run time.
    pub fn build(program: PathBuf, link: &[String], found_in: &Path) -> Result<Self> {
        let root = crate::workspace_root();
        output_of(
            Command::new("c++")
                .args(["-O1", "-x", "c"])
                .arg(root.join("bench/library.c"))
                .args(["-x", "none", "-I"])
                .arg(root.join("crates/spvopt-capi/include"))
                .args(link)
                .arg(format!("-Wl,-rpath,{}", found_in.display()))
                .arg("-o")
                .arg(&program),
        )?;
        Ok(Self(program))
    }

    /// The command that optimizes some modules.
    pub fn command(&self, flags: &[&str], modules: &[PathBuf]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(flags).arg("--").args(modules);
        command
    }

    /// The CPU time that the library takes over some modules.
    pub fn seconds(&self, flags: &[&str], modules: &[PathBuf]) -> Result<f64> {
        Ok(output_of(&mut self.command(flags, modules))?.parse()?)
    }
}
