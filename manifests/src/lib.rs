//! The tables in this folder, embedded and parsed.
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

pub mod gpu;
