//! prim's calls and item types as run-time values. Every call is compiled here, once for each type,
//! so that the `prim` command, the checks and the benchmarks need no generic code.
//!
//! What runs once for each item is `#[inline]`, to be optimised with its caller: this crate is large,
//! and is left unoptimised in debug builds.
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

pub mod image;
pub mod job;
pub mod scalar;
