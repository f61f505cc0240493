//! What CI builds for a change, and the container images that it publishes.
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

mod error;
mod family;
pub mod images;
pub mod matrix;
pub mod packs;

pub use error::Error;
pub use family::Family;

use std::fs;
use std::path::{Path, PathBuf};

type Result<T, E = Error> = std::result::Result<T, E>;

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = |entries: fs::ReadDir| entries.map(|entry| Ok(entry?.path())).collect();
    fs::read_dir(folder).and_then(paths).map_err(Error::at(folder))
}
