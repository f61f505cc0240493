//! The one place where a call learns which kind of device it runs on.
//!
//! An algorithm checks its arguments, and then matches on its [`Route`].

use crate::call::HeldLength;
use crate::scratch::{Layout, Lease, Part, Supply};
use crate::{Call, Error, Result};
use bytemuck::Pod;
use offload::{Backend, Queue, Slice, SliceMut};

pub(crate) enum Route<'a> {
    /// A GPU or a simulator. Its launches lay out their own scratch, or only measure it.
    Gpu(Call<'a>),
    Cpu(Host<'a>),
    /// The caller asked only how much scratch the CPU needs, and has its answer.
    Measured,
}

impl<'a> Call<'a> {
    /// The route of a call on at most `capacity` items, for which the CPU needs no scratch.
    #[inline(always)]
    pub(crate) fn route(self, capacity: usize) -> Result<Route<'a>> {
        // The CPU adds a thousand items in the time that it takes to pass a `Call` around.
        if let Self { queue, len: None, second_len: None, scratch: Supply::Pool } = self
            && queue.device().backend() == Backend::Cpu
        {
            return Ok(Route::Cpu(Host { queue, len: capacity, scratch: None }));
        }
        self.route_with_scratch(capacity, || 0)
    }

    /// The route of a call on at most `capacity` items, for which the CPU needs `bytes` of scratch.
    pub(crate) fn route_with_scratch(
        self,
        capacity: usize,
        bytes: impl FnOnce() -> usize,
    ) -> Result<Route<'a>> {
        let queue = self.queue;
        if self.second_len.is_some() {
            return Err(Error::NoSecondInput);
        }
        if queue.device().backend() != Backend::Cpu {
            return Ok(Route::Gpu(self));
        }
        let (held, bytes, mut layout) = (self.held_len()?, bytes(), Layout::default());
        let part = layout.add(bytes);
        let scratch = match self.scratch {
            Supply::Pool if bytes == 0 => None,
            supply => match layout.lease(queue, supply)? {
                Some(lease) => Some((lease, part)),
                None => return Ok(Route::Measured),
            },
        };
        Ok(Route::Cpu(Host { queue, len: resolve(queue, held, capacity)?, scratch }))
    }

    /// The items of `slice` that the call covers, on the `cpu` device.
    pub(crate) fn host_items<'s, T: Pod>(&self, slice: Slice<'s, T>) -> Result<&'s [T]> {
        Ok(&self.queue.host(slice)?[..resolve(self.queue, self.held_len()?, slice.len())?])
    }
}

fn resolve(queue: &Queue, held: Option<HeldLength<'_>>, capacity: usize) -> Result<usize> {
    match held.map_or(Ok(capacity as u64), |held| held.host(queue))? {
        len if len > capacity as u64 => Err(Error::LengthExceedsCapacity { len, capacity }),
        len => Ok(len as usize),
    }
}

/// A call that is running on the CPU.
pub(crate) struct Host<'a> {
    pub(crate) queue: &'a Queue,
    /// How many items the call covers.
    pub(crate) len: usize,
    scratch: Option<(Lease<'a>, Part<u8>)>,
}

impl Host<'_> {
    /// The items that the call covers, of a slice that has its capacity.
    #[inline]
    pub(crate) fn items<'s, T: Pod>(&self, slice: Slice<'s, T>) -> Result<&'s [T]> {
        Ok(&self.queue.host(slice)?[..self.len])
    }

    /// [`Self::items`], to write.
    pub(crate) fn items_mut<'s, T: Pod>(&self, slice: SliceMut<'s, T>) -> Result<&'s mut [T]> {
        Ok(&mut self.queue.host_mut(slice)?[..self.len])
    }

    /// Returns the fault of a closure that has run, as a GPU does at its next synchronisation.
    pub(crate) fn finish(self) -> Result<()> {
        Ok(self.queue.synchronize()?)
    }

    /// The scratch that was asked for, aligned to 256 bytes.
    pub(crate) fn scratch(&mut self) -> Result<&mut [u8]> {
        self.scratch.as_mut().map_or(Ok(&mut []), |(lease, part)| lease.host(*part))
    }
}
