//! Running code that the launch cannot vouch for.
//!
//! A library that launches its users' operators from safe code must keep them from the operations
//! that a GPU does not check: those on [`Global`](crate::Global) and [`Shared`](crate::Shared)
//! memory, barriers, and wave exchanges.

use crate::arch;

/// Runs `code`, which may compute but may not use device memory or synchronise.
///
/// If it can reach such an operation, `simt-build` refuses the kernel. A simulator reports the
/// operation before it happens.
#[inline(always)]
pub fn confined<R>(code: impl FnOnce() -> R) -> R {
    arch::confined(code)
}

/// Lifts the limits of [`confined`] for `code`, such as a read whose index has just been checked.
///
/// # Safety
/// `code` must keep the [crate]'s rules whichever threads run it, and whatever its safe caller does.
#[inline(always)]
pub unsafe fn unconfined<R>(code: impl FnOnce() -> R) -> R {
    arch::unconfined(code)
}
