//! What can go wrong.

use std::fmt::Display;
use std::path::Path;

/// Why a manifest or a diff could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `git` or `gh` could not start, or failed.
    #[error("`{command}` failed: {message}")]
    Tool {
        /// The program and its subcommand.
        command: String,
        /// What it said.
        message: String,
    },
    /// A revision names no commit.
    #[error("`{revision}` is not a commit in {repository}{}", shallow_hint(*.shallow))]
    UnknownRevision {
        /// The revision as given.
        revision: String,
        /// Where it was looked for.
        repository: String,
        /// Whether that is a shallow clone, which may merely lack it.
        shallow: bool,
    },
    /// Two revisions share no history.
    #[error("`{base}` and `{end}` have no common ancestor{}", shallow_hint(*.shallow))]
    NoMergeBase {
        /// The pull request's base.
        base: String,
        /// The pull request's head.
        end: String,
        /// Whether the clone is shallow, which may merely hide the ancestor.
        shallow: bool,
    },
    /// A file, folder or value cannot be used.
    #[error("{name}: {reason}")]
    Input {
        /// Which one.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A report's template failed.
    #[error("the report could not be rendered: {0}")]
    Render(String),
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

fn shallow_hint(shallow: bool) -> &'static str {
    if shallow { "; this clone is shallow, so try `git fetch --unshallow`" } else { "" }
}
