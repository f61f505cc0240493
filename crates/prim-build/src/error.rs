//! Why a crate's closures could not be built.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("`embed_closures` is for build scripts, and {0} is not set")]
    NotInBuildScript(&'static str),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("Cargo.toml: {0}")]
    Manifest(#[from] toml::de::Error),
    /// A closure uses something that cannot go to a GPU.
    #[error("{place}: {reason}\n(the closure at {closure} needs this to run on a GPU)")]
    Refused { place: String, closure: String, reason: String },
    #[error("the closure at {place} cannot be built for a GPU: {cause}")]
    Closure { place: String, cause: simt_build::Error },
    #[error(transparent)]
    Build(#[from] simt_build::Error),
}

/// Adds the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { path: path.into(), cause })
    }
}
