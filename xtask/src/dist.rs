//! Builds the program that is shipped: linked statically, and optimized by a profile of its own runs.

use crate::pgo::{self, Guidance, Profdata, training};
use crate::toolchain::{self, output_of};
use anyhow::{Context, Result};
use lexopt::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Profiling {
    Never,
    WherePossible,
    Required,
}

pub fn run(mut arguments: lexopt::Parser) -> Result<()> {
    let host = toolchain::host()?;
    let (mut target, mut profiling) = (host.clone(), Profiling::WherePossible);
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("target") => target = arguments.value()?.string()?,
            Long("pgo") => profiling = Profiling::Required,
            Long("no-pgo") => profiling = Profiling::Never,
            _ => return Err(argument.unexpected().into()),
        }
    }
    println!("{}", build(target, &host, profiling)?.display());
    Ok(())
}

/// Builds the program for this machine, and returns its path.
pub fn for_host() -> Result<PathBuf> {
    let host = toolchain::host()?;
    build(host.clone(), &host, Profiling::WherePossible)
}

fn build(target: String, host: &str, profiling: Profiling) -> Result<PathBuf> {
    let is_native = target == host;
    let profdata = match profiling {
        Profiling::Never => None,
        Profiling::Required => Some(Profdata::find(&target, host)?),
        Profiling::WherePossible => Profdata::find(&target, host)
            .inspect_err(|why| eprintln!("note: the program will be somewhat slower, without a profile: {why}"))
            .ok(),
    };
    let dist = crate::workspace_root().join("target").join("dist");
    let build = Build { linking: static_linking(&target, is_native), target, folder: dist.join("work") };
    let guidance = profdata.map(|profdata| build.guidance(&profdata)).transpose()?;
    let program = build.program("final", &guidance.map(|it| it.flags(&build.target)).unwrap_or_default())?;

    let shipped = dist.join(build.file_name());
    replace_with_copy(&shipped, &program).with_context(|| format!("cannot write '{}'", shipped.display()))?;
    Ok(shipped)
}

/// Loading shared libraries takes longer than optimizing a small shader, and relocating the program nearly as long.
fn static_linking(target: &str, is_native: bool) -> &'static [&'static str] {
    const FLAGS: &[&str] = &["-Ctarget-feature=+crt-static", "-Crelocation-model=static"];
    if target.contains("-linux-gnu") && is_native && !has_static_glibc() {
        eprintln!("note: there is no libc.a, so the program will start more slowly; glibc-static has it");
        &[]
    } else if target.contains("-linux-gnu") || target.contains("-linux-musl") {
        FLAGS
    } else if target.ends_with("-windows-msvc") {
        &FLAGS[..1]
    } else {
        // Apple's systems and Android have no static C library for programs to use.
        &[]
    }
}

fn has_static_glibc() -> bool {
    output_of(Command::new("cc").arg("-print-file-name=libc.a")).is_ok_and(|path| Path::new(&path).is_absolute())
}

struct Build {
    target: String,
    linking: &'static [&'static str],
    folder: PathBuf,
}

impl Build {
    fn file_name(&self) -> &'static str {
        if self.target.contains("-windows-") { "spvopt.exe" } else { "spvopt" }
    }

    /// A release build, in a folder of its own. Naming the target keeps the flags from procedural macros.
    fn program(&self, stage: &str, profiling: &[String]) -> Result<PathBuf> {
        let folder = self.folder.join(stage);
        output_of(
            toolchain::cargo_with_flags(self.linking.iter().copied().chain(profiling.iter().map(String::as_str)))
                .args(["build", "--locked", "--release", "--package=spvopt", "--bin=spvopt", "--target", &self.target])
                .arg("--target-dir")
                .arg(&folder),
        )?;
        Ok(folder.join(&self.target).join("release").join(self.file_name()))
    }

    /// Builds a program that counts its branches, and trains it.
    fn guidance(&self, profdata: &Profdata) -> Result<Guidance> {
        let program = self.program("counting", &[pgo::COUNTING_FLAG.into()])?;
        let guidance = Guidance::in_folder(&self.folder);
        // A new profile would make Cargo build everything again. The training's inputs come from xtask itself.
        let time_of = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        if time_of(&guidance.profile) <= time_of(&program).max(time_of(&env::current_exe()?)) {
            guidance.write(profdata, &training::of_program(&program, &self.folder.join("training"))?)?;
        }
        Ok(guidance)
    }
}

/// A linker writes in scattered pieces, which Linux caches as single pages. It caches a file that is written at once in
/// large ones, as it does an installed program, and those are mapped sooner at every start.
fn replace_with_copy(path: &Path, program: &Path) -> Result<()> {
    let draft = path.with_extension("tmp");
    fs::write(&draft, fs::read(program)?)?;
    fs::set_permissions(&draft, fs::metadata(program)?.permissions())?;
    Ok(fs::rename(draft, path)?)
}
