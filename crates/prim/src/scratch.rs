//! One call's temporary memory: laid out first, then taken from the pool or from the caller.

use crate::{Error, Result};
use bytemuck::Pod;
use offload::{Queue, SliceMut};
use simt::Global;
use std::cell::Cell;
use std::marker::PhantomData;

/// Parts start on a multiple of this, so that they share no cache line.
pub(crate) const ALIGNMENT: usize = 256;

/// Where scratch comes from.
#[derive(Debug)]
pub(crate) enum Supply<'a> {
    Pool,
    Caller(SliceMut<'a, u8>),
    /// Nowhere: the call only says how much it needs.
    Measure(&'a Cell<usize>),
}

#[derive(Default)]
pub(crate) struct Layout {
    bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Part<T> {
    offset: usize,
    len: usize,
    item: PhantomData<T>,
}

impl Layout {
    pub(crate) fn add<T>(&mut self, len: usize) -> Part<T> {
        let offset = self.bytes;
        self.bytes += (len * size_of::<T>()).next_multiple_of(ALIGNMENT);
        Part { offset, len, item: PhantomData }
    }

    /// What a caller's scratch must hold, which may have any alignment.
    pub(crate) fn needed(&self) -> usize {
        if self.bytes == 0 { 0 } else { self.bytes + ALIGNMENT - 1 }
    }

    /// The memory, or `None` if the call is only being measured.
    pub(crate) fn lease<'a>(
        self,
        queue: &'a Queue,
        supply: Supply<'a>,
    ) -> Result<Option<Lease<'a>>> {
        let needed = self.needed();
        let mut memory = match supply {
            Supply::Measure(bytes) => {
                // A call of several steps needs what its greediest does.
                bytes.set(needed.max(bytes.get()));
                return Ok(None);
            }
            Supply::Caller(slice) if slice.len() < needed => {
                return Err(Error::ScratchTooSmall { bytes: slice.len(), needed });
            }
            Supply::Caller(slice) => Memory::Caller(slice),
            Supply::Pool => Memory::Pool(queue.scratch(self.bytes)?),
        };
        let whole = queue.global_mut(memory.as_slice_mut())?;
        let skipped = (whole.as_ptr().addr().wrapping_neg() % ALIGNMENT).min(whole.len());
        Ok(Some(Lease { queue, memory, skipped, aligned: whole.slice(skipped, self.bytes) }))
    }
}

enum Memory<'a> {
    Pool(offload::Scratch),
    Caller(SliceMut<'a, u8>),
}

impl Memory<'_> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, u8> {
        match self {
            Self::Pool(scratch) => scratch.as_slice_mut(),
            Self::Caller(slice) => slice.into(),
        }
    }
}

/// Scratch that is this call's until it has enqueued its last launch.
pub(crate) struct Lease<'a> {
    pub(crate) queue: &'a Queue,
    memory: Memory<'a>,
    skipped: usize,
    aligned: Global<u8>,
}

impl Lease<'_> {
    pub(crate) fn global<T>(&self, part: Part<T>) -> Global<T> {
        let bytes = self.aligned.slice(part.offset, part.len * size_of::<T>());
        // SAFETY: these are leased bytes, which the layout aligned for `T`.
        unsafe { Global::from_raw_parts(bytes.as_ptr().cast(), part.len) }
    }

    pub(crate) fn bytes<T>(&mut self, part: Part<T>) -> Result<SliceMut<'_, u8>> {
        let start = self.skipped + part.offset;
        let (_, from_start) = self.memory.as_slice_mut().split_at(start)?;
        Ok(from_start.split_at(part.len * size_of::<T>())?.0)
    }

    /// A part on the `cpu` device.
    pub(crate) fn host<T: Pod>(&mut self, part: Part<T>) -> Result<&mut [T]> {
        // Where no scratch is needed, the caller's may have any alignment.
        if part.len == 0 {
            return Ok(&mut []);
        }
        let queue = self.queue;
        Ok(queue.host_mut(self.bytes(part)?.cast()?)?)
    }

    pub(crate) fn zero<T>(&mut self, part: Part<T>) -> Result<()> {
        let queue = self.queue;
        Ok(queue.zero(self.bytes(part)?)?)
    }
}
