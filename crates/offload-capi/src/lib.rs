//! LLVM 22's liboffload C API, over [`offload`].
//!
//! `include/offload/OffloadAPI.h` documents the functions, and `cargo xtask dist` links them into
//! `libLLVMOffload.so.22.1`.
//!
//! A handle is a number that is never reused, not an address, so a stale or foreign one is an
//! error. Pointers are trusted once they are not null.
//!
//! Only the C API is public. The Rust items are internal, and may change in any release.

#![doc(hidden)]
#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "an unsafe function here has the C API's contract: its pointers are valid for their \
              documented use, and the driver handles that it passes on are kept alive by their `Arc`s"
)]

mod device;
mod exports;
mod info;
mod library;
mod memory;
mod program;
mod queue;
mod result;
mod transfer;

pub use exports::*;
pub use library::Handle;
pub use program::LaunchSize;
pub use result::{Code, Report};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks state that is valid between any two statements, so that poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
