//! Which file a path leads to, whatever links, mounts and `..` lie on the way, and whether or not it exists yet.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{self, Component, Path, PathBuf};

/// Linux's limit on a chain of symbolic links.
pub const MAX_LINKS: usize = 40;

/// A file or a folder that exists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

#[cfg(unix)]
mod system {
    use super::{FileId, Metadata, Path};
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    pub fn id(_: &Path, metadata: &Metadata) -> FileId {
        FileId((metadata.dev(), metadata.ino()))
    }

    pub fn has_other_names(metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.nlink() > 1
    }

    /// Whether it is a terminal, `/dev/null` or the like, which any number of outputs can share.
    pub fn is_device(metadata: &Metadata) -> bool {
        metadata.file_type().is_char_device()
    }

    /// Whether it names an open descriptor, as `/dev/stdout` does, whose owner would not see a new file. Those are
    /// links on Linux, and on macOS look like the files themselves.
    pub fn names_stream(path: &Path) -> bool {
        path.parent() == Some("/dev/fd".as_ref()) || (path.starts_with("/proc") && path.is_symlink())
    }
}

#[cfg(not(unix))]
mod system {
    use super::{FileId, Metadata, Path, fs};
    use std::path::{self, Component, Prefix};

    pub fn id(path: &Path, _: &Metadata) -> FileId {
        FileId(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
    }

    pub fn has_other_names(_: &Metadata) -> bool {
        false
    }

    pub fn is_device(metadata: &Metadata) -> bool {
        !metadata.is_file() && !metadata.is_dir()
    }

    /// Whether it is `NUL`, `CON`, a named pipe or the like, which are under `\\.\` as drives are.
    pub fn names_stream(path: &Path) -> bool {
        path::absolute(path).is_ok_and(|path| {
            let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
            matches!(prefix.kind(), Prefix::DeviceNS(device) if !device.as_encoded_bytes().ends_with(b":"))
        })
    }
}

pub use system::{has_other_names, id, is_device, names_stream};

/// Two paths are equal in this if replacing one replaces the other. Hard links are not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// The only name of a file.
    Only(FileId),
    /// The way down from the deepest folder that exists, in lower case if case makes no difference there.
    Under(Option<FileId>, PathBuf),
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub name: Name,
    /// The file, if it exists and is a regular one.
    pub file: Option<FileId>,
    pub is_device: bool,
}

/// Looks paths up, and remembers their folders: a batch has many files in each.
#[derive(Default)]
pub struct Resolver {
    folders: HashMap<PathBuf, PathBuf>,
    anchors: HashMap<PathBuf, Anchor>,
}

/// The deepest folder on a path that exists.
#[derive(Default)]
struct Anchor {
    id: Option<FileId>,
    path: PathBuf,
    ignores_case: bool,
}

impl Resolver {
    pub fn identify(&mut self, path: &Path) -> Identity {
        let identity = |name, path: &Path, metadata: Option<&Metadata>| Identity {
            name,
            file: metadata.filter(|metadata| metadata.is_file()).map(|metadata| id(path, metadata)),
            is_device: metadata.is_some_and(is_device),
        };
        let by_only_name = |path: &Path, metadata: &Option<Metadata>| {
            let metadata = metadata.as_ref().filter(|metadata| !has_other_names(metadata))?;
            Some(identity(Name::Only(id(path, metadata)), path, Some(metadata)))
        };
        let metadata = fs::metadata(path).ok();
        by_only_name(path, &metadata).unwrap_or_else(|| {
            // `absent/../x` is `x` once a batch has made the folder.
            let real = self.resolve(path);
            let metadata = metadata.or_else(|| fs::metadata(&real).ok());
            by_only_name(&real, &metadata).unwrap_or_else(|| identity(self.anchored(&real), &real, metadata.as_ref()))
        })
    }

    fn resolve(&mut self, path: &Path) -> PathBuf {
        let from_root = |path: &Path| {
            let here = path::absolute(".").unwrap_or_default();
            descend(here, path, &mut { MAX_LINKS })
        };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return from_root(path) };
        let folder = self.folders.entry(folder.to_owned()).or_insert_with(|| from_root(folder));
        descend(folder.clone(), name.as_ref(), &mut { MAX_LINKS })
    }

    /// A folder that is mounted twice has two real paths, but one id.
    fn anchored(&mut self, real: &Path) -> Name {
        let folder = real.parent().unwrap_or(real);
        let anchor = self.anchors.entry(folder.to_owned()).or_insert_with(|| {
            let existing = |above: &Path| {
                let id = Some(id(above, &fs::metadata(above).ok()?));
                Some(Anchor { id, path: above.to_owned(), ignores_case: ignores_case(above) })
            };
            folder.ancestors().find_map(existing).unwrap_or_default()
        });
        let below = real.strip_prefix(&anchor.path).unwrap_or(real);
        let folded = below.to_str().filter(|_| anchor.ignores_case).map(|text| text.to_lowercase().into());
        Name::Under(anchor.id.clone(), folded.unwrap_or_else(|| below.to_owned()))
    }
}

/// Whether a folder is also found by its name in another case. That depends on the volume: Linux can mount one of
/// Windows, and macOS has both kinds.
fn ignores_case(folder: &Path) -> bool {
    let id_of = |path: &Path| Some(id(path, &fs::symlink_metadata(path).ok()?));
    let answer = |folder: &Path| {
        let name = folder.file_name()?;
        let other = [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| other != name)?;
        Some(id_of(&folder.with_file_name(other)).is_some_and(|other| Some(other) == id_of(folder)))
    };
    folder.ancestors().find_map(answer).unwrap_or(cfg!(any(windows, target_os = "macos")))
}

/// Follows `path` from a real one. Unlike `fs::canonicalize`, it goes on where names do not exist.
fn descend(mut real: PathBuf, path: &Path, links_left: &mut usize) -> PathBuf {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            _ => {
                real.push(component);
                if let (Ok(target), 1..) = (fs::read_link(&real), *links_left) {
                    *links_left -= 1;
                    real.pop();
                    real = descend(real, &target, links_left);
                }
            }
        }
    }
    real
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_names_that_differ_in_case_are_one_where_the_volume_says_so() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let mut resolver = Resolver::default();
        let are_one = |resolver: &mut Resolver| {
            let [upper, lower] = ["New/É.spv", "new/é.SPV"].map(|name| resolver.identify(&folder.join(name)).name);
            upper == lower
        };
        fs::write(folder.join("probe"), "").unwrap();
        assert_eq!(are_one(&mut resolver), folder.join("PROBE").exists());

        resolver.anchors.values_mut().for_each(|anchor| anchor.ignores_case = true);
        assert!(are_one(&mut resolver));
    }
}
