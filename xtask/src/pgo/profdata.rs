//! `llvm-profdata`, which turns a program's counts into a profile. It reads only those of its own version of LLVM.

use crate::toolchain::{ask_rustc, output_of};
use anyhow::{Context, Result, ensure};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Profdata(PathBuf);

impl Profdata {
    pub fn find(target: &str, host: &str) -> Result<Self> {
        ensure!(target == host, "a build for {target} cannot be trained on {host}");
        let version = major_version(&ask_rustc("-vV")?).context("rustc does not say which LLVM it has")?;
        let bundled = Path::new(&ask_rustc("--print=sysroot")?).join(format!("lib/rustlib/{host}/bin/llvm-profdata"));
        let named = env::var_os("LLVM_PROFDATA").map(PathBuf::from);
        let on_path = [format!("llvm-profdata-{version}").into(), "llvm-profdata".into()];
        let fits = |program: &PathBuf| {
            let said = output_of(Command::new(program).args(["merge", "--version"]));
            said.is_ok_and(|said| major_version(&said) == Some(version))
        };
        named.into_iter().chain([bundled]).chain(on_path).find(fits).map(Self).with_context(|| {
            format!(
                "profile-guided optimization needs the llvm-profdata of LLVM {version}. Do one of these:
  rustup component add llvm-tools
  install LLVM {version} (Debian: llvm-{version}; conda-forge: llvm-tools={version}), on PATH or with LLVM_PROFDATA=FILE"
            )
        })
    }

    /// Makes one profile of several files of counts.
    pub fn merge(&self, counts: &[PathBuf], profile: &Path) -> Result<()> {
        output_of(Command::new(&self.0).args(["merge", "-o"]).arg(profile).args(counts)).map(drop)
    }

    /// The symbols of the functions that a file of counts has any for.
    pub fn functions_run(&self, counts: &Path) -> Result<Vec<String>> {
        let text = output_of(Command::new(&self.0).args(["merge", "--sparse", "--text", "-o", "-"]).arg(counts))?;
        Ok(symbols(&text).map(str::to_owned).collect())
    }
}

/// In a profile's text, a function's name comes before its hash. A local one begins with its file and a semicolon.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    let names = text.lines().zip(text.lines().skip(1)).filter(|(_, next)| next.starts_with("# Func Hash"));
    names.filter_map(|(name, _)| name.rsplit(';').next())
}

fn major_version(said: &str) -> Option<u32> {
    let (_, version) = said.split_once("LLVM version")?;
    version.trim_start_matches([':', ' ']).split('.').next()?.parse().ok()
}

#[test]
fn reads_the_versions_of_both_programs() {
    assert_eq!(major_version("release: 1.95.0\nLLVM version: 22.1.2"), Some(22));
    assert_eq!(major_version("LLVM (http://llvm.org/):\n  LLVM version 21.1.8-rust-1.93.1-stable\n"), Some(21));
    assert_eq!(major_version("llvm-profdata: Unknown command!"), None);
}

#[test]
fn reads_the_symbols_of_a_profile() {
    let text = ":ir\nmain\n# Func Hash:\n7\n# Num Counters:\n1\n\nunit-cgu.0;_ZN4loadE\n# Func Hash:\n9\n";
    assert_eq!(Vec::from_iter(symbols(text)), ["main", "_ZN4loadE"]);
}
