//! Borrowed runs of items, on a device or the host.

use crate::raw::Address;
use crate::{Buffer, Error, Queue, Result};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

/// The queue that memory belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Owner(pub(crate) u64);

impl Owner {
    /// Ordinary Rust memory, which any queue of the CPU may use.
    pub(crate) const HOST: Self = Self(0);
}

/// Items to read: part of a [`Buffer`] or, for the CPU, of ordinary memory. Like `&[T]`.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T> {
    pub(crate) start: Address,
    len: usize,
    pub(crate) owner: Owner,
    borrow: PhantomData<&'a [T]>,
}

/// Items to write: part of a [`Buffer`] or, for the CPU, of ordinary memory. Like `&mut [T]`.
#[derive(Debug)]
pub struct SliceMut<'a, T> {
    items: Slice<'a, T>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Pod> Slice<'a, T> {
    /// The caller answers for the lifetime, and for `len` aligned items at `start`.
    pub(crate) fn new(start: Address, len: usize, owner: Owner) -> Self {
        Self { start, len, owner, borrow: PhantomData }
    }

    /// Borrows another library's memory, for use on `queue`.
    ///
    /// # Safety
    /// `start` must be the address of `len` aligned, initialised items on the queue's device (never
    /// null on the CPU). They must stay there, unwritten by others, for `'a` and until the work
    /// enqueued with them has run.
    pub unsafe fn from_raw_parts(queue: &Queue, start: *const T, len: usize) -> Self {
        Self::new(Address::of(start), len, queue.owner())
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of the first item, on its device.
    pub fn as_ptr(&self) -> *const T {
        self.start.0.cast()
    }

    /// The items in `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => Some(start),
            Bound::Excluded(&before) => before.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.checked_add(1),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => Some(self.len),
        };
        match (start, end) {
            (Some(start), Some(end)) if start <= end && end <= self.len => {
                Ok(Self::new(self.start.offset(start * size_of::<T>()), end - start, self.owner))
            }
            _ => Err(Error::OutOfRange {
                start: start.unwrap_or(usize::MAX),
                end: end.unwrap_or(usize::MAX),
                len: self.len,
            }),
        }
    }

    /// The items before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((self.slice(..middle)?, self.slice(middle..)?))
    }

    /// The same bytes as items of another type, if they make whole, aligned ones.
    pub fn cast<U: Pod>(self) -> Result<Slice<'a, U>> {
        let (address, bytes) = (self.start.0.addr(), self.bytes());
        let (size, alignment) = (size_of::<U>(), align_of::<U>());
        if bytes == 0 {
            return Ok(Slice::new(Address::of(std::ptr::dangling::<U>()), 0, self.owner));
        }
        if !bytes.is_multiple_of(size) || !address.is_multiple_of(alignment) {
            let item = std::any::type_name::<U>();
            return Err(Error::BadCast { item, address, bytes, size, alignment });
        }
        Ok(Slice::new(self.start, bytes / size, self.owner))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// The caller answers for `items` being borrowed by nothing else.
    pub(crate) fn new(items: Slice<'a, T>) -> Self {
        Self { items, borrow: PhantomData }
    }

    /// Borrows another library's memory, for use on `queue`.
    ///
    /// # Safety
    /// As for [`Slice::from_raw_parts`], and others must not read the items either.
    pub unsafe fn from_raw_parts(queue: &Queue, start: *mut T, len: usize) -> Self {
        // SAFETY: the caller's contract.
        Self::new(unsafe { Slice::from_raw_parts(queue, start, len) })
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The address of the first item, on its device.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.items.start.0.cast()
    }

    /// All the items, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.items
    }

    /// All the items, for a shorter time, so that `self` can be used again afterwards.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.items)
    }

    /// The items in `range`, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.items.slice(range)
    }

    /// The items in `range`.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.items.slice(range).map(SliceMut::new)
    }

    /// The items before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        self.items.split_at(middle).map(|(first, rest)| (Self::new(first), Self::new(rest)))
    }

    /// The same bytes as items of another type, if they make whole, aligned ones.
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U>> {
        self.items.cast().map(SliceMut::new)
    }
}

impl<'a, T: Pod> From<SliceMut<'a, T>> for Slice<'a, T> {
    fn from(items: SliceMut<'a, T>) -> Self {
        items.items
    }
}

impl<'a, T: Pod> From<&'a [T]> for Slice<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self::new(Address::of(items.as_ptr()), items.len(), Owner::HOST)
    }
}

impl<'a, T: Pod> From<&'a mut [T]> for SliceMut<'a, T> {
    fn from(items: &'a mut [T]) -> Self {
        Self::new(Slice::new(Address::of(items.as_mut_ptr()), items.len(), Owner::HOST))
    }
}

impl<'a, T: Pod> From<&'a mut [T]> for Slice<'a, T> {
    fn from(items: &'a mut [T]) -> Self {
        Self::from(&*items)
    }
}

/// Lets references to whatever has `as_slice` and the given method stand for slices.
macro_rules! convert_from {
    ($([$($generics:tt)*] $type:ty: $as_mut:ident;)*) => {$(
        impl<'a, T: Pod, $($generics)*> From<&'a $type> for Slice<'a, T> {
            fn from(items: &'a $type) -> Self {
                items.as_slice().into()
            }
        }

        impl<'a, T: Pod, $($generics)*> From<&'a mut $type> for Slice<'a, T> {
            fn from(items: &'a mut $type) -> Self {
                Self::from(&*items)
            }
        }

        impl<'a, T: Pod, $($generics)*> From<&'a mut $type> for SliceMut<'a, T> {
            fn from(items: &'a mut $type) -> Self {
                items.$as_mut().into()
            }
        }
    )*};
}

convert_from! {
    [] Buffer<T>: as_slice_mut;
    [] SliceMut<'_, T>: as_slice_mut;
    [] Vec<T>: as_mut_slice;
    [const N: usize] [T; N]: as_mut_slice;
}
