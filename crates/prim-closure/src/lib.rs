//! The syntax of `prim::op!`, and what it expands to.
//!
//! The macro and the build script both use this crate, so that the host and the GPU are given the
//! same struct and the same body. It serves them alone, and may change in any release.

mod expand;
mod parse;
mod refuse;
mod stored;

pub use parse::Closure;
pub use refuse::refuse_host_code;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// Set by the build script, to the folder of its [`build_file`]s.
pub const FOLDER_VARIABLE: &str = "PRIM_CLOSURES";

/// The name of the file that describes the kernels of the closure whose first token is at this
/// place. Lines and columns count from 1.
pub fn build_file(canonical_source: &Path, line: usize, column: usize) -> String {
    let mut hasher = DefaultHasher::new();
    canonical_source.hash(&mut hasher);
    format!("{:016x}-{line}-{column}.rs", hasher.finish())
}
