//! Writing results. A file appears whole or not at all.

use crate::console::{Failure, Result};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process;

/// The name of standard output.
pub const STANDARD: &str = "-";
/// Linux's limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;

pub fn write(path: &Path, bytes: &[u8]) -> Result {
    if path.as_os_str() == STANDARD {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
        written.map_err(|error| Failure::new(format!("cannot write to standard output: {error}")))
    } else {
        write_file(path, bytes).map_err(|error| Failure::new(format!("cannot write '{}': {error}", path.display())))
    }
}

/// Writes a module in binary. If `input` is the binary of these same words, it keeps its byte order.
pub fn write_module(path: &Path, words: &[u32], input: &[u8]) -> Result {
    let is_big_endian_input = input.iter().copied().eq(words.iter().flat_map(|word| word.to_be_bytes()));
    if is_big_endian_input { write(path, input) } else { write(path, &spvopt::module_bytes(words)) }
}

/// Whether a file begins as a big-endian module does.
pub fn is_big_endian(file: &[u8]) -> bool {
    file.starts_with(&[0x07, 0x23, 0x02, 0x03])
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        // These name an open descriptor, as `/dev/stdout` does, and its owner would not see a new file.
        if target.starts_with("/dev/fd") || target.starts_with("/proc") {
            break;
        }
        match fs::symlink_metadata(&target) {
            Ok(link) if link.is_symlink() => target.set_file_name(fs::read_link(&target)?),
            Ok(file) if file.is_file() => {
                // Renaming would get around a file's write protection.
                File::options().write(true).open(&target)?;
                return replace(&target, bytes, Some(file.permissions()));
            }
            Ok(_) => break,
            Err(error) if error.kind() == ErrorKind::NotFound => return replace(&target, bytes, None),
            Err(error) => return Err(error),
        }
    }
    fs::write(path, bytes)
}

fn replace(target: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let (temporary, mut file) = create_beside(target)?;
    let written = permissions.map_or(Ok(()), |kept| file.set_permissions(kept)).and_then(|()| file.write_all(bytes));
    drop(file);
    written.and_then(|()| fs::rename(&temporary, target)).inspect_err(|_| _ = fs::remove_file(&temporary))
}

fn create_beside(target: &Path) -> io::Result<(PathBuf, File)> {
    let mut attempt = 0;
    loop {
        let path = target.with_file_name(format!(".spvopt-{}-{attempt}.tmp", process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => attempt += 1,
            created => return Ok((path, created?)),
        }
    }
}
