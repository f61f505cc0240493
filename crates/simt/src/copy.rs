//! Copies from device memory to workgroup memory that bypass registers, and finish later.

use crate::{AnyBits, Global, Shared, VECTOR_BYTES, arch};

impl Shared<u8> {
    /// Starts copying the vector at byte `offset` of `source` to the same offset here. Both must be
    /// aligned. Nothing may touch the destination until this thread has called [`await_copies`].
    #[inline(always)]
    #[track_caller]
    pub fn start_copy(self, source: Global<u8>, offset: usize) {
        self.start_fill::<VECTOR_BYTES>(offset, source, Some(offset));
    }
}

impl<T: AnyBits> Shared<T> {
    /// Starts filling `N` items from `index` on: with those at `offset` of `source`, or else with
    /// zeros. They make 4 bytes or a vector, and are aligned to that. Otherwise it is as
    /// [`start_copy`](Shared::start_copy).
    #[inline(always)]
    #[track_caller]
    pub fn start_fill<const N: usize>(
        self,
        index: usize,
        source: Global<T>,
        offset: Option<usize>,
    ) {
        const { assert!(matches!(size_of::<[T; N]>(), 4 | VECTOR_BYTES), "a word or a vector") };
        let from = source.locate(offset.unwrap_or(0), if offset.is_some() { N } else { 0 });
        let to = self.locate(index, N);
        // SAFETY: both runs are in bounds, and the launch vouches for their alignment.
        unsafe { arch::start_copy(from.cast(), to.cast(), size_of::<[T; N]>(), offset.is_some()) }
    }
}

/// Waits for the copies that this thread [started](Shared::start_copy). They then count as its own
/// writes, which other threads see after a barrier.
#[inline(always)]
#[track_caller]
pub fn await_copies() {
    arch::await_copies();
}

/// Makes one batch, perhaps empty, of the copies that this thread has started since the last.
#[inline(always)]
pub fn close_copy_batch() {
    arch::close_copy_batch();
}

/// As [`await_copies`], for all [batches](close_copy_batch) but the latest `pending`.
#[inline(always)]
#[track_caller]
pub fn await_copy_batches(pending: usize) {
    arch::await_copy_batches(pending as u32);
}
