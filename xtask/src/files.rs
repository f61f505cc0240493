//! Where results go.

use anyhow::{Context, Result};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces a file whole or not at all, making its folder if need be.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let partial = path.with_added_extension(std::process::id().to_string());
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(&partial, contents))
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes to standard output, whose reader may have had enough.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
