//! Plain reads and writes, by item and by vector.

use crate::arch::{self, Access, Space, Vector};
use core::mem::MaybeUninit;

/// The most that one thread moves in one instruction, and the alignment that this needs.
pub const VECTOR_BYTES: usize = 16;

/// # Safety
/// `item` must be valid for reads in `space`.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn read<T>(space: Space, item: *mut T) -> T {
    arch::observe(Access::Read, space, item.cast(), size_of::<T>(), align_of::<T>());
    // SAFETY: the caller's contract.
    unsafe { item.read() }
}

/// # Safety
/// `item` must be valid for writes in `space`.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn write<T>(space: Space, item: *mut T, value: T) {
    arch::observe(Access::Write, space, item.cast(), size_of::<T>(), align_of::<T>());
    // SAFETY: the caller's contract.
    unsafe { item.write(value) }
}

/// # Safety
/// `N` items from `first` must be valid for reads in `space`.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn read_array<T, const N: usize>(space: Space, first: *mut T) -> [T; N] {
    // SAFETY: the caller's contract, which covers each vector.
    unsafe { read_vectors(space, first, |vector| vector.read()) }
}

/// # Safety
/// `N` items from `first` must be valid for reads in global memory.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn stream_array<T, const N: usize>(first: *mut T, pass_bytes: usize) -> [T; N] {
    // SAFETY: the caller's contract, which covers each vector.
    unsafe { read_vectors(Space::Global, first, |vector| arch::stream(vector, pass_bytes)) }
}

/// Reads `N` items, with `load` if they fill whole vectors.
///
/// # Safety
/// `N` items from `first` must be valid for reads in `space`.
#[inline(always)]
#[track_caller]
unsafe fn read_vectors<T, const N: usize>(
    space: Space,
    first: *mut T,
    load: impl Fn(*const Vector) -> Vector,
) -> [T; N] {
    let bytes = size_of::<[T; N]>();
    if !bytes.is_multiple_of(VECTOR_BYTES) {
        // SAFETY: the caller's contract.
        return unsafe { read(space, first.cast()) };
    }
    arch::observe(Access::Read, space, first.cast(), bytes, VECTOR_BYTES);
    let mut items = MaybeUninit::<[T; N]>::uninit();
    let (from, to) = (first.cast::<Vector>(), items.as_mut_ptr().cast::<Vector>());
    for vector in 0..bytes / VECTOR_BYTES {
        // SAFETY: both sides span `bytes`, and the launch vouches for the alignment of `from`.
        unsafe { to.add(vector).write_unaligned(load(from.add(vector))) };
    }
    // SAFETY: the loop copied every byte.
    unsafe { items.assume_init() }
}

/// # Safety
/// `N` items from `first` must be valid for writes in `space`.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn write_array<T, const N: usize>(space: Space, first: *mut T, items: [T; N]) {
    let bytes = size_of::<[T; N]>();
    if !bytes.is_multiple_of(VECTOR_BYTES) {
        // SAFETY: the caller's contract.
        return unsafe { write(space, first.cast(), items) };
    }
    arch::observe(Access::Write, space, first.cast(), bytes, VECTOR_BYTES);
    let (from, to) = (items.as_ptr().cast::<Vector>(), first.cast::<Vector>());
    for vector in 0..bytes / VECTOR_BYTES {
        // SAFETY: both sides span `bytes`, and the launch vouches for the alignment of `to`.
        unsafe { to.add(vector).write(from.add(vector).read_unaligned()) };
    }
}
