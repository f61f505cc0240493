//! What can go wrong.

use std::fmt::Display;
use std::path::Path;

/// Why a matrix or an image could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, folder or value cannot be used.
    #[error("{name}: {reason}")]
    Input {
        /// Which one.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A program could not start, or failed.
    #[error("`{command}` failed: {reason}")]
    Command {
        /// Its command line.
        command: String,
        /// How it ended.
        reason: String,
    },
    /// Work on an image failed.
    #[error("cannot {step} {image} ({}): {cause}", moved_so_far(.moved))]
    Image {
        /// What was being done.
        step: &'static str,
        /// The image's name.
        image: String,
        /// The tags that had been moved by then.
        moved: Vec<String>,
        /// What went wrong.
        cause: Box<Error>,
    },
    /// A name is not in the table of GPU targets.
    #[error(transparent)]
    Gpu(#[from] manifests::gpu::UnknownName),
    /// The repository could not be read.
    #[error(transparent)]
    Git(#[from] provenance::Error),
}

impl Error {
    pub(crate) fn input(name: impl Display, reason: impl Display) -> Self {
        Self::Input { name: name.to_string(), reason: reason.to_string() }
    }

    /// For `map_err`: blames a file or folder.
    pub(crate) fn at<E: Display>(path: &Path) -> impl FnOnce(E) -> Self {
        move |reason| Self::input(path.display(), reason)
    }
}

fn moved_so_far(tags: &[String]) -> String {
    if tags.is_empty() { "no tag moved".into() } else { format!("moved: {}", tags.join(", ")) }
}
