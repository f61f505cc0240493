//! The slices that a closure captures.

use crate::Plain;
use crate::plain::zeroed;
use crate::source::Strayed;
use core::ops::{Bound, Range, RangeBounds, RangeFrom, RangeInclusive, RangeTo};
use simt::{Fault, Global};

/// Device memory of a type that the closure knows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Captured(Global<u8>);

// SAFETY: it is only an address, and whoever bound it vouched for the memory.
unsafe impl Send for Captured {}
// SAFETY: as for `Send`.
unsafe impl Sync for Captured {}

impl Captured {
    /// What a closure holds until a call binds it.
    pub const UNBOUND: Self = Self(Global::EMPTY);

    /// # Safety
    /// The memory must be there, on the device that runs the closure, whenever it runs. Nothing may
    /// write a slice meanwhile.
    pub unsafe fn new(bytes: Global<u8>) -> Self {
        Self(bytes)
    }

    /// # Safety
    /// It must have been made from a slice of `T`.
    #[inline(always)]
    pub unsafe fn view<T>(self, strayed: &Strayed) -> View<'_, T> {
        const { assert!(size_of::<T>() != 0, "a captured slice's items must have a size") };
        View { start: self.0.as_ptr().cast(), len: self.0.len() / size_of::<T>(), strayed }
    }

    /// # Safety
    /// It must have been made from a queue's fault word, if from anything.
    #[inline(always)]
    pub(super) unsafe fn raise(self, fault: Fault) {
        if !self.0.is_empty() {
            let word = self.0.as_ptr().cast::<u32>();
            // SAFETY: the caller's contract.
            #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
            unsafe {
                word.write_volatile(fault as u32)
            };
            // SAFETY: the caller's contract, and the queue itself holds the word as an atomic.
            #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
            unsafe { core::sync::atomic::AtomicU32::from_ptr(word) }
                .store(fault as u32, core::sync::atomic::Ordering::Relaxed);
        }
    }
}

/// A captured slice, as a closure and its helper functions see it.
///
/// An index past the end gives zeros, or no items, and makes the queue's next synchronisation fail.
/// In the closure itself `slice[index]` means [`slice.at(index)`](Self::at).
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    start: *const T,
    len: usize,
    strayed: &'a Strayed,
}

impl<T: Plain> View<'_, T> {
    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The item at a position, or a view of the items in a range.
    #[inline(always)]
    pub fn at<I: ViewIndex<Self>>(self, index: I) -> I::Output {
        index.of(self)
    }

    /// The item at `index`, if there is one. If not, that is no error.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<T> {
        // SAFETY: the index is in bounds, and the call that bound the slice keeps it there.
        if index < self.len { Some(unsafe { self.start.add(index).read() }) } else { None }
    }

    /// The items, in order.
    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        (0..self.len).map(
            #[inline(always)]
            move |index| self.at(index),
        )
    }

    #[inline(always)]
    fn stray_unless(self, is_within: bool) {
        self.strayed.set(self.strayed.get() | !is_within);
    }

    #[inline(always)]
    fn range(self, range: impl RangeBounds<usize>) -> Self {
        let start = if let Bound::Included(&start) = range.start_bound() { start } else { 0 };
        let end = match range.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        let is_within = start <= end && end <= self.len;
        self.stray_unless(is_within);
        let len = if is_within { end - start } else { 0 };
        Self { start: self.start.wrapping_add(start), len, ..self }
    }
}

/// A position or a range in a [`View`].
#[diagnostic::on_unimplemented(
    message = "a captured slice cannot be indexed by `{Self}`",
    label = "write `index as usize`"
)]
pub trait ViewIndex<V> {
    /// An item, or a view.
    type Output;

    #[doc(hidden)]
    fn of(self, view: V) -> Self::Output;
}

impl<T: Plain> ViewIndex<View<'_, T>> for usize {
    type Output = T;

    #[inline(always)]
    fn of(self, view: View<'_, T>) -> T {
        view.stray_unless(self < view.len);
        view.get(self).unwrap_or_else(zeroed)
    }
}

macro_rules! ranges {
    ($($range:ident),*) => {$(
        impl<'a, T: Plain> ViewIndex<View<'a, T>> for $range<usize> {
            type Output = View<'a, T>;

            #[inline(always)]
            fn of(self, view: View<'a, T>) -> View<'a, T> {
                view.range(self)
            }
        }
    )*};
}
ranges!(Range, RangeFrom, RangeInclusive, RangeTo);
