//! The host against real shared libraries, and its command as a user runs it.

mod command;
mod execution;
mod knobs;
mod loading;
mod support;
mod tuning;
