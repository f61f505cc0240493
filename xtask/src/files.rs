//! Standard output.

use anyhow::Result;
use std::io::{self, Write};

/// Writes to standard output, whose reader may have had enough.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
