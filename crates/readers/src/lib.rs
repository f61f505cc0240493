//! The reading that Ironstone's commands share. It is internal, and may change in any release.
//!
//! An error says what is wrong with a file, and leaves naming the file to the caller.

#![doc(hidden)]

pub mod file;
#[cfg(feature = "npy")]
pub mod npy;
