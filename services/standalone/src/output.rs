//! Where a command's result goes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Replaces the file only once the whole of the new one is on disk.
pub fn write_file(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    if path.exists() && (!path.is_file() || path.is_symlink()) {
        return write(&mut File::create(path).with_context(failed)?);
    }
    let folder = std::path::absolute(path)?.parent().with_context(failed)?.to_owned();
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).with_context(failed)?;
    write(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).with_context(failed)
}

/// Standard output. When its reader has had enough, as `head` does, the process ends quietly.
pub struct Stdout;

impl Stdout {
    fn unless_closed<T>(result: io::Result<T>) -> io::Result<T> {
        if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            std::process::exit(0);
        }
        result
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::unless_closed(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::unless_closed(io::stdout().flush())
    }
}
