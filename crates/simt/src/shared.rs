//! Workgroup memory: laid out at compile time, shared by the threads of a block.

use crate::arch::{self, Space};
use crate::{AnyBits, VECTOR_BYTES, transfer};
use core::marker::PhantomData;

/// Lays out workgroup memory.
///
/// Everything here is `const`, so the function that gives a kernel its storage also tells the
/// launch how much to provide.
///
/// ```
/// let mut arena = simt::Arena::new();
/// let _keys = arena.take::<u32>(1024);
/// let _flag = arena.take::<u8>(1);
/// assert_eq!(arena.bytes(), 4097);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Arena {
    bytes: usize,
}

impl Arena {
    /// An arena with nothing taken.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { bytes: 0 }
    }

    /// Sets aside `len` items, starting at a [vector](VECTOR_BYTES). They begin undefined.
    #[inline(always)]
    pub const fn take<T>(&mut self, len: usize) -> Shared<T> {
        const { assert!(align_of::<T>() <= VECTOR_BYTES, "workgroup memory aligns to 16 at most") };
        let offset = self.bytes.next_multiple_of(VECTOR_BYTES);
        self.bytes = offset + len * size_of::<T>();
        Shared { offset, len, item: PhantomData }
    }

    /// Grows to cover `other`, a copy of this arena whose storage is used in another phase.
    #[inline(always)]
    pub const fn overlay(&mut self, other: Self) {
        if other.bytes > self.bytes {
            self.bytes = other.bytes;
        }
    }

    /// How much has been taken.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        self.bytes
    }
}

/// A run of items in workgroup memory.
///
/// The simulator reports accesses that are out of bounds, race, or read what nothing wrote.
#[derive(Debug)]
pub struct Shared<T> {
    // An offset rather than a pointer, so that the compiler always sees the address space.
    offset: usize,
    len: usize,
    item: PhantomData<T>,
}

impl<T> Clone for Shared<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<T> {}

impl<T> Shared<T> {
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

    /// The `len` items from `start` on.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, start: usize, len: usize) -> Self {
        arch::check_bounds(Space::Shared, start, len, self.len);
        Self { offset: self.offset + start * size_of::<T>(), len, item: PhantomData }
    }

    /// The same bytes as whole items of another type, for which they must be aligned.
    #[inline(always)]
    pub const fn cast<U: AnyBits>(self) -> Shared<U>
    where
        T: AnyBits,
    {
        let len = self.len * size_of::<T>() / size_of::<U>();
        Shared { offset: self.offset, len, item: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn locate(self, index: usize, count: usize) -> *mut T {
        arch::check_bounds(Space::Shared, index, count, self.len);
        arch::workgroup_memory().wrapping_add(self.offset).cast::<T>().wrapping_add(index)
    }
}

impl<T: Copy> Shared<T> {
    /// Reads one item.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: usize) -> T {
        // SAFETY: the item is in bounds, and the launch vouches for the layout.
        unsafe { transfer::read(Space::Shared, self.locate(index, 1)) }
    }

    /// Writes one item.
    #[inline(always)]
    #[track_caller]
    pub fn write(self, index: usize, value: T) {
        // SAFETY: the item is in bounds, and the launch vouches for the layout.
        unsafe { transfer::write(Space::Shared, self.locate(index, 1), value) }
    }

    /// Reads `N` items from `index` on. If they fill whole [vectors](VECTOR_BYTES) they move as
    /// vectors, and the first must be aligned as one.
    #[inline(always)]
    #[track_caller]
    pub fn read_array<const N: usize>(self, index: usize) -> [T; N] {
        // SAFETY: the items are in bounds, and the launch vouches for the layout.
        unsafe { transfer::read_array(Space::Shared, self.locate(index, N)) }
    }

    /// Writes `N` items from `index` on, aligned as for [`read_array`](Self::read_array).
    #[inline(always)]
    #[track_caller]
    pub fn write_array<const N: usize>(self, index: usize, items: [T; N]) {
        // SAFETY: the items are in bounds, and the launch vouches for the layout.
        unsafe { transfer::write_array(Space::Shared, self.locate(index, N), items) }
    }
}
