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
    copies: bool,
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
        [
            Flag::<Self>::switch("force", "Replace other files that have these names", |this| this.force = true),
            Flag::<Self>::switch("copy", "Make copies and not links, as always on Windows", |this| this.copies = true),
        ]
        .into_iter()
    }

    fn operand(&mut self, word: OsString) -> Result {
        let earlier = self.folder.replace(word.into());
        earlier.map_or(Ok(()), |_| Err(Failure::new("link-names takes one folder")))
    }

    fn run(self) -> Result {
        let folder = self.folder.filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.ok_or_else(|| Failure::new("name the folder for the links: spvopt link-names FOLDER"))?;
        // Symbolic links need a privilege on Windows.
        make_names(&folder, self.force, if self.copies || cfg!(windows) { Way::Copy } else { Way::Link })
    }
}

#[derive(Clone, Copy)]
enum Way {
    Link,
    Copy,
}

fn make_names(folder: &Path, force: bool, way: Way) -> Result {
    let program = env::current_exe().and_then(fs::canonicalize);
    let program = program.map_err(|error| Failure::new(format!("cannot find this program's file: {error}")))?;

    let names = TOOLS.iter().filter_map(|tool| tool.about.replaces);
    let paths = names.map(|name| folder.join(name).with_extension(env::consts::EXE_EXTENSION));
    let missing: Vec<PathBuf> = paths.filter(|path| !way.is_made(&program, path)).collect();
    if !force && let Some(other) = missing.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Failure::new(format!("'{}' already exists: --force replaces it", other.display())));
    }
    missing.iter().try_for_each(|path| {
        let made = fs::create_dir_all(folder).and_then(|()| way.make(&program, path));
        made.map_err(|error| Failure::new(format!("cannot make '{}': {error}", path.display())))
    })
}

impl Way {
    fn is_made(self, program: &Path, path: &Path) -> bool {
        match self {
            Self::Link => fs::canonicalize(path).is_ok_and(|real| real == program),
            Self::Copy => {
                path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
                    && fs::read(path).is_ok_and(|copy| fs::read(program).is_ok_and(|original| original == copy))
            }
        }
    }

    fn make(self, program: &Path, path: &Path) -> io::Result<()> {
        if path.symlink_metadata().is_ok() {
            fs::remove_file(path)?;
        }
        match self {
            #[cfg(unix)]
            Self::Link => std::os::unix::fs::symlink(program, path),
            _ => fs::copy(program, path).map(drop),
        }
    }
}
