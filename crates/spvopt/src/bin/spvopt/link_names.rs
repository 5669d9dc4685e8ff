//! `spvopt link-names`, which lets a build that calls SPIRV-Tools' programs find this one.

use crate::TOOLS;
use crate::console::{Failure, Result};
use crate::flags::{About, Command, Flag, Offer};
use std::path::{Path, PathBuf};
use std::{env, ffi::OsString, fs, io};

#[derive(Default)]
pub struct LinkNames {
    folder: Option<PathBuf>,
    force: bool,
}

impl Command for LinkNames {
    const ABOUT: About = About {
        name: Some("link-names"),
        replaces: None,
        summary: "Makes links to this program: spirv-opt, spirv-as, spirv-dis, spirv-val, spirv-link and spirv-cfg.",
        usage: &["spvopt link-names [OPTIONS] FOLDER"],
        notes: "Under each name it acts as that tool.",
        operands: Offer::Folders,
    };

    fn flags() -> impl Iterator<Item = Flag<Self>> {
        [Flag::<Self>::switch("force", "Replace other files that have these names", |this| this.force = true)]
            .into_iter()
    }

    fn operand(&mut self, word: OsString) -> Result {
        let earlier = self.folder.replace(word.into());
        earlier.map_or(Ok(()), |_| Err(Failure::new("link-names takes one folder")))
    }

    fn run(self) -> Result {
        let folder = self.folder.filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.ok_or_else(|| Failure::new("name the folder for the links: spvopt link-names FOLDER"))?;
        make_links(&folder, self.force)
    }
}

fn make_links(folder: &Path, force: bool) -> Result {
    let program = env::current_exe().and_then(fs::canonicalize);
    let program = program.map_err(|error| Failure::new(format!("cannot find this program's file: {error}")))?;

    let names = TOOLS.iter().filter_map(|tool| tool.about.replaces);
    let links = names.map(|name| folder.join(name).with_extension(env::consts::EXE_EXTENSION));
    let missing: Vec<PathBuf> = links.filter(|link| fs::canonicalize(link).ok().as_ref() != Some(&program)).collect();
    if !force && let Some(other) = missing.iter().find(|link| link.symlink_metadata().is_ok()) {
        return Err(Failure::new(format!("'{}' already exists: --force replaces it", other.display())));
    }
    missing.iter().try_for_each(|link| {
        let made = fs::create_dir_all(folder).and_then(|()| make_link(&program, link));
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
