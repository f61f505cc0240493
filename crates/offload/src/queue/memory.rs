//! Allocating, moving and viewing a queue's memory.

use super::Queue;
use super::cache::size_class;
use crate::raw::{Address, Direction, Memory};
use crate::slice::Owner;
use crate::{Backend, Buffer, Error, Result, Slice, SliceMut, lock};
use bytemuck::Pod;
use simt::Global;

/// What a simulator's uncleared memory holds, so that code which counts on zeros fails there.
const POISON: u8 = 0xa5;

fn check_lengths(from: usize, to: usize) -> Result<()> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { from, to }) }
}

impl Queue {
    /// A buffer of `len` items whose bytes are all zero.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self, len)?;
        if self.raw_stream().is_some() {
            self.zero(&mut buffer)?;
        }
        Ok(buffer)
    }

    /// A buffer of `len` items of any value, for a call that is about to fill it.
    ///
    /// It saves [`alloc`](Self::alloc)'s pass over the memory. Reading it first is harmless, and
    /// may show what this process kept there before.
    pub fn alloc_uncleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self, len)?;
        self.poison(buffer.as_slice_mut().cast()?)?;
        Ok(buffer)
    }

    pub(super) fn poison(&self, bytes: SliceMut<'_, u8>) -> Result<()> {
        if self.device().backend() == Backend::Sim { self.fill(bytes, POISON) } else { Ok(()) }
    }

    /// A buffer that holds a copy of `items`. Waits for the queue.
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self, items.len())?;
        self.write(&mut buffer, items)?;
        Ok(buffer)
    }

    /// Copies `from` out of the host. Waits for the queue.
    pub fn write<'a, T: Pod>(&self, to: impl Into<SliceMut<'a, T>>, from: &[T]) -> Result<()> {
        let to = self.check(to.into())?;
        check_lengths(from.len(), to.len())?;
        self.0.refuse_in_capture("copy from the host")?;
        // SAFETY: both are borrowed, of one size, and the wait below ends the use of `from`.
        unsafe {
            self.transfer(Direction::ToDevice, Address::of(from.as_ptr()), to.start, to.bytes())
        }?;
        self.0.drain()
    }

    /// The items, on the host. [Synchronises](Self::synchronize).
    pub fn download<'a, T: Pod>(&self, from: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let from = self.check(from)?;
        let mut items = bytemuck::try_zeroed_vec(from.len())
            .map_err(|()| Backend::Cpu.devices()[0].out_of_memory(from.bytes() as u128))?;
        self.read(from, &mut items)?;
        Ok(items)
    }

    /// Copies `from` to the host. [Synchronises](Self::synchronize).
    pub fn read<'a, T: Pod>(&self, from: impl Into<Slice<'a, T>>, to: &mut [T]) -> Result<()> {
        let from = self.check(from)?;
        check_lengths(from.len(), to.len())?;
        self.0.refuse_in_capture("copy to the host")?;
        let to = Address::of(to.as_mut_ptr());
        // SAFETY: both are borrowed, of one size, and the wait below ends the use of `to`.
        unsafe { self.transfer(Direction::ToHost, from.start, to, from.bytes()) }?;
        self.synchronize()
    }

    /// Copies between slices of one length.
    pub fn copy<'a, 'b, T: Pod>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'b, T>>,
    ) -> Result<()> {
        let (from, to) = (self.check(from)?, self.check(to.into())?);
        check_lengths(from.len(), to.len())?;
        // SAFETY: both are this queue's and of one size, and `to` is borrowed by nothing else.
        unsafe { self.transfer(Direction::OnDevice, from.start, to.start, from.bytes()) }
    }

    /// Sets every item to `value`.
    pub fn fill<'a, T: Pod>(&self, items: impl Into<SliceMut<'a, T>>, value: T) -> Result<()> {
        let items = self.check(items.into())?;
        if items.bytes() == 0 {
            return Ok(());
        }
        let pattern = bytemuck::bytes_of(&value);
        // SAFETY: the items are this queue's, and borrowed by nothing else.
        self.0.stream.with(|driver, stream| unsafe {
            driver.fill(stream, items.start, pattern, items.len())
        })
    }

    /// Sets every byte to zero.
    pub fn zero<'a, T: Pod>(&self, items: impl Into<SliceMut<'a, T>>) -> Result<()> {
        self.fill(items.into().cast::<u8>()?, 0)
    }

    /// Takes over a buffer from another queue of this device, after that queue's work so far.
    pub fn adopt<T: Pod>(&self, buffer: &mut Buffer<T>) -> Result<()> {
        self.device().check_owns("buffer", buffer.queue.device())?;
        if buffer.queue != *self {
            self.wait(&buffer.queue.record()?)?;
            buffer.queue = self.clone();
        }
        Ok(())
    }

    /// A kernel's view of items that it will only read.
    #[inline]
    pub fn global<'a, T: Pod>(&self, items: impl Into<Slice<'a, T>>) -> Result<Global<T>> {
        let items = self.check(items)?;
        // SAFETY: the slice is live and aligned now, and a launch vouches that it still is.
        Ok(unsafe { Global::from_raw_parts(items.start.0.cast(), items.len()) })
    }

    /// A kernel's view of items that it may write.
    #[inline]
    pub fn global_mut<'a, T: Pod>(&self, items: impl Into<SliceMut<'a, T>>) -> Result<Global<T>> {
        self.global(items.into())
    }

    /// The items themselves, on the CPU.
    pub fn host<'a, T: Pod>(&self, items: impl Into<Slice<'a, T>>) -> Result<&'a [T]> {
        let items = self.check_on_cpu(items.into())?;
        // SAFETY: the CPU's memory is initialised host memory with no work pending, and is borrowed.
        Ok(unsafe { std::slice::from_raw_parts(items.as_ptr(), items.len()) })
    }

    /// The items themselves, on the CPU, to write.
    pub fn host_mut<'a, T: Pod>(&self, items: impl Into<SliceMut<'a, T>>) -> Result<&'a mut [T]> {
        let items = self.check_on_cpu(items.into().into())?;
        // SAFETY: as in `host`, and the borrow was exclusive.
        Ok(unsafe { std::slice::from_raw_parts_mut(items.start.0.cast(), items.len()) })
    }

    /// Gives back the memory that this device's queues and allocator keep for reuse.
    ///
    /// It waits for those queues, and leaves out others that are on borrowed streams. An allocation
    /// does the same before it reports no memory.
    pub fn trim(&self) -> Result<()> {
        let unlisted = self.0.stream.is_borrowed().then_some(&self.0);
        self.device()
            .family()
            .queues()
            .iter()
            .chain(unlisted)
            .try_for_each(|queue| queue.trim())?;
        self.empty_cache()?;
        self.driver().trim()
    }

    fn empty_cache(&self) -> Result<()> {
        let idle = self.0.cache().map(|cache| lock(cache).take_idle()).unwrap_or_default();
        // SAFETY: each block was released, and the driver waits for the work that still uses it.
        idle.into_iter().try_for_each(|block| unsafe { self.driver().free(Memory::Device, block) })
    }

    pub(crate) fn allocate(&self, bytes: u128) -> Result<Address> {
        self.0.refuse_in_capture("allocate")?;
        let out_of_memory = || self.device().out_of_memory(bytes);
        let bytes = usize::try_from(bytes).map_err(|_| out_of_memory())?;
        if let Some(address) = self.try_allocate(bytes, size_class(bytes))? {
            return Ok(address);
        }
        self.trim()?;
        self.try_allocate(bytes, bytes)?.ok_or_else(out_of_memory)
    }

    /// If it comes to a new block for the cache, that has `capacity`.
    fn try_allocate(&self, bytes: usize, capacity: usize) -> Result<Option<Address>> {
        let Some(cache) = self.0.cache() else {
            // SAFETY: the stream outlives the queue.
            return self
                .0
                .stream
                .with(|driver, stream| unsafe { driver.allocate_on(stream, bytes) });
        };
        if let Some(address) = lock(cache).reuse(self.owner(), capacity) {
            return Ok(Some(address));
        }
        if lock(cache).is_wasteful(self.device().properties().memory_bytes) {
            self.empty_cache()?;
        }
        let address = self.driver().allocate(Memory::Device, capacity)?;
        Ok(address.inspect(|&address| lock(cache).lend(address, capacity)))
    }

    /// # Safety
    /// `address` must come from [`allocate`](Self::allocate) on this device, and have no use after
    /// this queue's work so far.
    pub(crate) unsafe fn release(&self, address: Address) {
        // SAFETY: the caller's contract.
        unsafe { self.0.release(address) }
    }

    /// The items, if this queue may use them.
    #[inline]
    fn check<'a, T: Pod>(&self, items: impl Into<Slice<'a, T>>) -> Result<Slice<'a, T>> {
        let items = items.into();
        match items.owner {
            owner if owner == self.owner() => Ok(items),
            Owner::HOST if self.device().backend() == Backend::Cpu => Ok(items),
            Owner::HOST => Err(Error::HostMemory { device: self.device().to_string() }),
            _ => Err(Error::ForeignBuffer),
        }
    }

    fn check_on_cpu<'a, T: Pod>(&self, items: Slice<'a, T>) -> Result<Slice<'a, T>> {
        match self.device().backend() {
            Backend::Cpu => self.check(items),
            backend => {
                Err(Error::Unsupported { backend, operation: "lend its memory to the host" })
            }
        }
    }

    /// # Safety
    /// As for [`Driver::copy`](crate::raw::Driver::copy).
    unsafe fn transfer(
        &self,
        way: Direction,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's contract.
        self.0.stream.with(|driver, stream| unsafe { driver.copy(stream, way, from, to, bytes) })
    }
}
