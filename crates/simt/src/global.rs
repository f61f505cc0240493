//! Device memory, as a kernel sees it.

use crate::arch::{self, Space};
use crate::{AnyBits, transfer};

/// A run of items in device memory, passed to a kernel in its parameters.
///
/// The simulator checks every access against the length. A GPU does not.
#[derive(Debug)]
#[repr(C)]
pub struct Global<T> {
    start: *mut T,
    len: usize,
}

impl<T> Clone for Global<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Global<T> {}

impl<T> Global<T> {
    /// No items.
    pub const EMPTY: Self = Self { start: core::ptr::null_mut(), len: 0 };

    /// The `len` items at device address `start`.
    ///
    /// # Safety
    /// Whenever a kernel uses the result, the items must exist, be aligned and hold valid values.
    #[inline(always)]
    pub const unsafe fn from_raw_parts(start: *mut T, len: usize) -> Self {
        Self { start, len }
    }

    /// The device address of the first item.
    #[inline(always)]
    pub const fn as_ptr(self) -> *mut T {
        self.start
    }

    /// The number of items.
    #[inline(always)]
    pub const fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Whether the first item starts a [vector](crate::VECTOR_BYTES).
    #[inline(always)]
    pub fn is_vector_aligned(self) -> bool {
        self.start.addr().is_multiple_of(crate::VECTOR_BYTES)
    }

    /// The `len` items from `start` on.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, start: usize, len: usize) -> Self {
        Self { start: self.locate(start, len), len }
    }

    /// The items from `start` on.
    #[inline(always)]
    #[track_caller]
    pub fn skip(self, start: usize) -> Self {
        Self { start: self.locate(start, 0), len: self.len - start }
    }

    /// The same bytes as whole items of another type, for which they must be aligned.
    #[inline(always)]
    pub const fn cast<U: AnyBits>(self) -> Global<U>
    where
        T: AnyBits,
    {
        let len = if size_of::<U>() == 0 { 0 } else { self.len * size_of::<T>() / size_of::<U>() };
        Global { start: self.start.cast(), len }
    }

    /// Hints that some block will soon read all these items. One thread's call is enough. It does
    /// something on sm_90 and later only.
    #[inline(always)]
    pub fn prefetch(self) {
        arch::prefetch(self.start.cast(), self.len * size_of::<T>());
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn locate(self, index: usize, count: usize) -> *mut T {
        arch::check_bounds(Space::Global, index, count, self.len);
        self.start.wrapping_add(index)
    }
}

impl<T: Copy> Global<T> {
    /// Reads one item.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: usize) -> T {
        // SAFETY: the item is in bounds, and the launch vouches for the memory.
        unsafe { transfer::read(Space::Global, self.locate(index, 1)) }
    }

    /// Writes one item.
    #[inline(always)]
    #[track_caller]
    pub fn write(self, index: usize, value: T) {
        // SAFETY: the item is in bounds, and the launch vouches for the memory.
        unsafe { transfer::write(Space::Global, self.locate(index, 1), value) }
    }

    /// Reads `N` items from `index` on. If they fill whole [vectors](crate::VECTOR_BYTES) they move
    /// as vectors, and the first must be aligned as one.
    #[inline(always)]
    #[track_caller]
    pub fn read_array<const N: usize>(self, index: usize) -> [T; N] {
        // SAFETY: the items are in bounds, and the launch vouches for the memory.
        unsafe { transfer::read_array(Space::Global, self.locate(index, N)) }
    }

    /// As [`read_array`](Self::read_array), for one pass over all these items. From sm_90 on, if
    /// they outgrow the cache, the pass does not push out what is there: often their own end, which
    /// was just written.
    #[inline(always)]
    #[track_caller]
    pub fn stream_array<const N: usize>(self, index: usize) -> [T; N] {
        let pass_bytes = self.len * size_of::<T>();
        // SAFETY: the items are in bounds, and the launch vouches for the memory.
        unsafe { transfer::stream_array(self.locate(index, N), pass_bytes) }
    }

    /// As [`stream_array`](Self::stream_array), for items that will not be read again, however few.
    #[inline(always)]
    #[track_caller]
    pub fn drain_array<const N: usize>(self, index: usize) -> [T; N] {
        // SAFETY: the items are in bounds, and the launch vouches for the memory.
        unsafe { transfer::stream_array(self.locate(index, N), usize::MAX) }
    }

    /// Writes `N` items from `index` on, aligned as for [`read_array`](Self::read_array).
    #[inline(always)]
    #[track_caller]
    pub fn write_array<const N: usize>(self, index: usize, items: [T; N]) {
        // SAFETY: the items are in bounds, and the launch vouches for the memory.
        unsafe { transfer::write_array(Space::Global, self.locate(index, N), items) }
    }
}
