//! Finding the modules under a folder.

use super::identity::id;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub struct Found {
    pub path: PathBuf,
    /// Its size in bytes, or why it cannot be read.
    pub size: Result<u64, String>,
}

/// Every `.spv` file under `root`, in order of name, with each place that could hide one but cannot be read. Links are
/// followed, and the folder `skipped` is left out. If `root` is no folder, it is the one module.
pub fn modules_under(root: &Path, skipped: Option<&Path>) -> impl Iterator<Item = Found> {
    let id_of = |path: &Path| Some(id(path, &fs::metadata(path).ok()?));
    let skipped = skipped.and_then(id_of);
    let is_skipped = move |entry: &DirEntry| {
        entry.depth() > 0 && entry.file_type().is_dir() && skipped.is_some() && id_of(entry.path()) == skipped
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| !is_skipped(entry)).filter_map(move |entry| match entry {
        Ok(entry) => module(entry),
        // A link back up leads only to what is found anyway, and is the one error that has no cause in the system.
        Err(error) => {
            Some(Found { path: error.path().unwrap_or(root).to_owned(), size: Err(error.io_error()?.to_string()) })
        }
    })
}

fn module(entry: DirEntry) -> Option<Found> {
    let is_named = entry.depth() == 0;
    let is_module = is_named || entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
    let size = match entry.metadata() {
        _ if !is_module => return None,
        Ok(metadata) if metadata.is_dir() => return None,
        Ok(metadata) if metadata.is_file() || is_named => Ok(metadata.len()),
        // Reading a pipe or a device may never end.
        Ok(_) => Err("it is not a regular file".to_owned()),
        Err(error) => Err(error.to_string()),
    };
    Some(Found { path: entry.into_path(), size })
}
