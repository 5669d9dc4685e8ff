//! `spvopt link-names`, which lets a build that calls SPIRV-Tools' programs find this one.

use crate::TOOLS;
use crate::console::{self, Failure, Result};
use lexopt::prelude::*;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub const HELP: &str = "\
Makes links to this program named spirv-opt, spirv-as, spirv-dis, spirv-val and spirv-cfg.
Under each name it acts as that tool.

Usage: spvopt link-names [OPTIONS] FOLDER

Options:
  --force     Replace other files that have these names
  -h, --help  Show this help
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let mut folder = None;
    let mut force = false;
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) if folder.is_none() => folder = Some(PathBuf::from(path)),
            Long("force") => force = true,
            Short('h') | Long("help") => return console::print(HELP),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let folder = folder.ok_or_else(|| Failure::new("name the folder for the links: spvopt link-names FOLDER"))?;
    let program = env::current_exe().and_then(fs::canonicalize);
    let program = program.map_err(|error| Failure::new(format!("cannot find this program's file: {error}")))?;

    let names = TOOLS.iter().filter_map(|tool| tool.program);
    let links = names.map(|name| folder.join(name).with_extension(env::consts::EXE_EXTENSION));
    let missing: Vec<PathBuf> = links.filter(|link| fs::canonicalize(link).ok().as_ref() != Some(&program)).collect();
    if !force && let Some(other) = missing.iter().find(|link| link.symlink_metadata().is_ok()) {
        return Err(Failure::new(format!("'{}' already exists: --force replaces it", other.display())));
    }
    missing.iter().try_for_each(|link| {
        let made = fs::create_dir_all(&folder).and_then(|()| make_link(&program, link));
        made.map_err(|error| Failure::new(format!("cannot make '{}': {error}", link.display())))
    })
}

fn make_link(program: &Path, link: &Path) -> io::Result<()> {
    if link.symlink_metadata().is_ok() {
        fs::remove_file(link)?;
    }
    #[cfg(unix)]
    return std::os::unix::fs::symlink(program, link);
    // Symbolic links need a privilege on Windows.
    #[cfg(not(unix))]
    return fs::copy(program, link).map(drop);
}
