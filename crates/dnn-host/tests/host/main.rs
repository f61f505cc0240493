//! The host against real shared libraries, and its command as a user runs it.

mod arrays;
mod command;
mod devices;
mod execution;
mod knobs;
mod loading;
mod operations;
#[cfg(feature = "simt")]
mod simt;
mod support;
mod tuning;
