//! Build manifests: what a commit pins, and what a change does to that.
//!
//! A [`Manifest`] is read from git objects, so any commit of any repository has one, and no
//! checkout is needed. A [`Diff`] compares two, and fills in what each submodule gained and lost
//! from a [`History`]. `docs/releasing.md` describes the formats.
//!
//! ```no_run
//! use provenance::{Diff, Format, Gate, History, Manifest, Repository, diff::Kind};
//!
//! let repository = Repository::open(".")?;
//! let start = Manifest::generate(&repository, "main")?;
//! let end = Manifest::generate(&repository, "HEAD")?;
//! let history = History::new().with_checkouts_of(&repository);
//! let diff = Diff::between(&start, &end, &history, &Gate::deny([Kind::Reverted]));
//! print!("{}", diff.render(Format::Markdown)?);
//! assert_eq!(diff.denied().count(), 0);
//! # Ok::<(), provenance::Error>(())
//! ```
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

pub mod diff;
mod error;
mod git;
pub mod github;
mod history;
mod manifest;
mod report;
mod text;
mod tool;

pub use diff::{Diff, Gate};
pub use error::Error;
pub use git::{ObjectId, Repository};
pub use history::{Commit, Component, History};
pub use manifest::{Kernel, KernelFigures, LockedCrate, Manifest, Submodule};
pub use report::Format;

/// The version of the manifest's JSON, and of the diff's.
pub const FORMAT_VERSION: u32 = 1;
/// The largest manifest, diff or tracked file that is read, in bytes.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

type Result<T, E = Error> = std::result::Result<T, E>;
