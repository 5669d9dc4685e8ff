//! Writing results. A file appears whole or not at all, and one that exists changes only in its contents.

use super::identity::{MAX_LINKS, has_other_names, is_device, names_stream};
use super::{STANDARD, signals};
use crate::console::{self, Failure, Result};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt::Display, process};

/// A file that `plan` has found free to write.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    /// A hard link makes it one with another file of this run, which must not change with it.
    is_shared: bool,
}

impl Output {
    pub(super) fn new(path: &Path, is_shared: bool) -> Self {
        Self { path: path.to_owned(), is_shared }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a file that the user did not name: writing to a pipe that nobody reads would never end.
    pub fn refuse_pipe(&self) -> Result {
        match fs::metadata(&self.path) {
            Ok(old) if !old.is_file() && !is_device(&old) => Err(self.failure("it is not a regular file")),
            _ => Ok(()),
        }
    }

    fn failure(&self, cause: impl Display) -> Failure {
        Failure::new(format!("cannot write '{}': {cause}", self.path.display()))
    }

    pub fn write(&self, bytes: &[u8]) -> Result {
        if self.path.as_os_str() == STANDARD {
            return console::print_bytes(bytes);
        }
        console::unless_reader_left(self.write_file(bytes)).map_err(|error| self.failure(error))
    }

    /// Whether it is a file with these very contents.
    pub fn holds(&self, bytes: &[u8]) -> bool {
        self.path.as_os_str() != STANDARD
            && fs::metadata(&self.path).is_ok_and(|old| old.is_file() && old.len() == bytes.len() as u64)
            && fs::read(&self.path).is_ok_and(|old| old == bytes)
    }

    fn write_file(&self, bytes: &[u8]) -> io::Result<()> {
        let mut target = self.path.clone();
        for _ in 0..MAX_LINKS {
            if names_stream(&target) {
                break;
            }
            match fs::symlink_metadata(&target) {
                Ok(link) if link.is_symlink() => target.set_file_name(fs::read_link(&target)?),
                Ok(old) if old.is_file() => return signals::hold(|| self.update(&target, &old, bytes)),
                Ok(_) => break,
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return signals::hold(|| Draft::beside(&target)?.fill(bytes)?.put_at(&target));
                }
                Err(error) => return Err(error),
            }
        }
        // Windows' devices can be neither created nor truncated.
        File::options().write(true).truncate(cfg!(unix)).open(&self.path)?.write_all(bytes)
    }

    /// Replaces a file with a new one where nobody could tell, and otherwise writes into it.
    fn update(&self, target: &Path, metadata: &Metadata, bytes: &[u8]) -> io::Result<()> {
        // Renaming would get around a file's write protection.
        let open = || File::options().write(true).open(target);
        let old = open()?;
        if self.is_shared {
            let draft = Draft::beside(target)?;
            // Another's file cannot always be imitated, and keeping the other name's contents matters more.
            _ = draft.imitate(old, metadata);
            return draft.fill(bytes)?.put_at(target);
        }
        // The folder may be read-only, the owner another user, or the file a mount point. On Windows, another program
        // may have it open.
        if !has_other_names(metadata)
            && let Ok(draft) = Draft::beside(target)
            && draft.imitate(old, metadata).is_ok()
            && draft.fill(bytes)?.put_at(target).is_ok()
        {
            return Ok(());
        }
        let (earlier, mut old) = (fs::read(target), open()?);
        overwrite(&mut old, bytes).inspect_err(|_| {
            _ = earlier.and_then(|earlier| overwrite(&mut old, &earlier).or_else(|_| old.set_len(metadata.len())));
        })
    }
}

/// Whether a file begins as a big-endian module does.
pub fn is_big_endian(file: &[u8]) -> bool {
    file.starts_with(&spvopt_format::binary::MAGIC.to_be_bytes())
}

/// It shortens the file last, so that there is room to put the old contents back.
fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

/// A new file under a temporary name, which goes unless it is put in place.
struct Draft {
    file: File,
    path: Option<PathBuf>,
}

impl Draft {
    fn beside(target: &Path) -> io::Result<Self> {
        // No name is used twice: Windows denies access to one whose file is on its way out.
        static DRAFTS: AtomicUsize = AtomicUsize::new(0);
        loop {
            let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
            let path = target.with_file_name(format!(".spvopt-{}-{number}.tmp", process::id()));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return Ok(Self { file: created?, path: Some(path) }),
            }
        }
    }

    /// Takes on a file's owner, mode and extended attributes, which hold its access list.
    #[cfg(unix)]
    fn imitate(&self, old: File, metadata: &Metadata) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, fchown};
        use xattr::FileExt;

        let owned = fchown(&self.file, Some(metadata.uid()), Some(metadata.gid()));
        self.file.set_permissions(metadata.permissions())?;
        // A file system without attributes fails to list them.
        for name in old.list_xattr().into_iter().flatten() {
            self.file.set_xattr(&name, &old.get_xattr(&name)?.unwrap_or_default())?;
        }
        owned
    }

    /// It closes the old file, since Windows cannot always rename over an open one.
    #[cfg(not(unix))]
    fn imitate(&self, _old: File, metadata: &Metadata) -> io::Result<()> {
        self.file.set_permissions(metadata.permissions())
    }

    fn fill(mut self, bytes: &[u8]) -> io::Result<Self> {
        self.file.write_all(bytes).map(|()| self)
    }

    fn put_at(mut self, target: &Path) -> io::Result<()> {
        self.path.iter().try_for_each(|path| fs::rename(path, target))?;
        self.path = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = self.path.as_ref().map(fs::remove_file);
    }
}
