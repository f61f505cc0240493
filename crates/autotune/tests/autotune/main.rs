//! The `autotune` command, run as a user runs it.

mod folder;
mod report;
mod rocprim;
#[cfg(feature = "run")]
mod run;
mod tables;
