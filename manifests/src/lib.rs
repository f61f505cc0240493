//! The tables in this folder, embedded and parsed.

pub mod gpu;
