//! Owned device memory.

use crate::raw::Address;
use crate::{ALIGNMENT, Queue, Result, Slice, SliceMut};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Items in device memory, which belong to one [`Queue`].
///
/// Dropping it does not wait: the memory is reused only after the work enqueued so far.
///
/// Slices borrow a buffer as Rust's own do:
///
/// ```compile_fail,E0502
/// let queue = offload::Device::best()?.queue()?;
/// let mut items = queue.alloc::<u32>(8)?;
/// queue.copy(items.slice(..4)?, items.slice_mut(2..6)?)?; // they overlap
/// # Ok::<(), offload::Error>(())
/// ```
#[derive(Debug)]
pub struct Buffer<T> {
    pub(crate) queue: Queue,
    /// `None` when the items take no bytes.
    allocation: Option<Address>,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Items of any value on a GPU, and zeros elsewhere.
    pub(crate) fn new(queue: &Queue, len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALIGNMENT, "items may be aligned to 256 bytes at most") };
        let allocation = match len as u128 * size_of::<T>() as u128 {
            0 => None,
            bytes => Some(queue.allocate(bytes)?),
        };
        Ok(Self { queue: queue.clone(), allocation, len, items: PhantomData })
    }

    /// The queue that it belongs to.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// All the items, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        let dangling = Address(std::ptr::without_provenance_mut(ALIGNMENT));
        Slice::new(self.allocation.unwrap_or(dangling), self.len, self.queue.owner())
    }

    /// All the items, to write.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.as_slice())
    }

    /// The items in `range`, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// The items in `range`, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.slice(range).map(SliceMut::new)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(address) = self.allocation {
            // SAFETY: the buffer owned the allocation, and all its uses are on this queue.
            unsafe { self.queue.release(address) };
        }
    }
}
