//! Checks and times prim's algorithms, for the `prim` command, the tuner and benchmarks.
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

pub mod bench;
pub mod check;
mod marks;
mod pattern;
mod stopwatch;
mod workload;

pub use bench::Benchmark;
pub use stopwatch::{Pace, Start, Stopwatch};
