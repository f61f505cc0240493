//! The release commands, run as a user runs them, on repositories that the tests build.

mod fixture;
mod generate;
#[cfg(unix)]
mod github;
#[cfg(unix)]
mod images;
mod mutations;
mod packs;
#[cfg(target_os = "linux")]
mod registry;
mod reports;
mod sections;
mod submodules;
