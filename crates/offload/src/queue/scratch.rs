//! Temporary memory that a queue keeps between calls.
//!
//! A block goes back to its pool while kernels are still to use it. That is sound because its next
//! borrower's work is later in the same queue.

use super::cache::size_class;
use super::{Inner, Queue};
use crate::raw::Address;
use crate::{Result, Slice, SliceMut, lock};

#[derive(Clone, Copy, Debug)]
struct Block {
    address: Address,
    capacity: usize,
    /// How many times it has been lent since it was zeroed; always 0 for plain scratch.
    generation: u32,
}

/// Idle blocks, each list in order of capacity.
#[derive(Default)]
pub(super) struct Pools {
    plain: Vec<Block>,
    stamped: Vec<Block>,
}

impl Pools {
    fn list(&mut self, is_stamped: bool) -> &mut Vec<Block> {
        if is_stamped { &mut self.stamped } else { &mut self.plain }
    }
}

/// Temporary memory, aligned to [`ALIGNMENT`](crate::ALIGNMENT), which returns to its queue's pool when dropped.
#[derive(Debug)]
pub struct Scratch {
    queue: Queue,
    block: Block,
    bytes: usize,
}

impl Queue {
    /// Borrows `bytes` of memory, holding any values. Once the pool is warm it calls no driver.
    pub fn scratch(&self, bytes: usize) -> Result<Scratch> {
        let mut scratch = self.borrow(bytes, false)?;
        self.poison(scratch.as_slice_mut())?;
        Ok(scratch)
    }

    /// Borrows memory that holds only zeros and what earlier borrowers by this call left in it.
    ///
    /// Each lending has the next [generation](Scratch::generation), and at generation 1 the memory
    /// is all zero. A kernel that stamps each word with the generation can therefore tell its own
    /// words from stale ones, and needs no clearing pass.
    ///
    /// # Safety
    /// Later borrowers trust what is left. The caller must write nothing that one of them could
    /// take for a word of its own, later generation.
    pub unsafe fn stamped_scratch(&self, bytes: usize) -> Result<Scratch> {
        let mut scratch = self.borrow(bytes, true)?;
        let Block { address, capacity, generation } = &mut scratch.block;
        if let 0 | u32::MAX = *generation {
            self.0.stream.with(|driver, stream| {
                // SAFETY: the whole block is lent to us.
                unsafe { driver.fill(stream, *address, &[0], *capacity) }
            })?;
            *generation = 0;
        }
        *generation += 1;
        Ok(scratch)
    }

    fn borrow(&self, bytes: usize, is_stamped: bool) -> Result<Scratch> {
        self.0.refuse_in_capture("borrow pooled scratch (pass scratch of your own)")?;
        let best = {
            let mut pools = lock(&self.0.pools);
            let idle = pools.list(is_stamped);
            let place = idle.partition_point(|block| block.capacity < bytes);
            if place < idle.len() { Some(idle.remove(place)) } else { idle.pop() }
        };
        let block = match best {
            Some(block) if block.capacity >= bytes => block,
            outgrown => {
                // Replacing a block keeps the pool to as many as were ever lent at once.
                if let Some(block) = outgrown {
                    // SAFETY: it was idle, and has left the pool.
                    unsafe { self.release(block.address) };
                }
                let capacity = size_class(bytes);
                Block { address: self.allocate(capacity as u128)?, capacity, generation: 0 }
            }
        };
        Ok(Scratch { queue: self.clone(), block, bytes })
    }
}

impl Inner {
    pub(super) fn release_idle_scratch(&self) {
        let Pools { plain, stamped } = std::mem::take(&mut *lock(&self.pools));
        for block in plain.into_iter().chain(stamped) {
            // SAFETY: it was idle, and has left the pool.
            unsafe { self.release(block.address) };
        }
    }
}

impl Scratch {
    /// The bytes that were asked for.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, u8> {
        SliceMut::new(Slice::new(self.block.address, self.bytes, self.queue.owner()))
    }

    /// For [stamped scratch](Queue::stamped_scratch), which lending this is since the memory was
    /// zeroed, from 1. For plain scratch, 0.
    pub fn generation(&self) -> u32 {
        self.block.generation
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut pools = lock(&self.queue.0.pools);
        let idle = pools.list(self.block.generation != 0);
        idle.insert(idle.partition_point(|block| block.capacity < self.block.capacity), self.block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ALIGNMENT, Device};

    #[test]
    fn stamped_scratch_is_zeroed_before_its_generation_wraps() -> Result<()> {
        let queue = Device::open("cpu")?.queue()?;
        // SAFETY: no kernel uses this queue.
        let borrow = || unsafe { queue.stamped_scratch(4) };
        let mut first = borrow()?;
        queue.fill(first.as_slice_mut(), 9)?;
        first.block.generation = u32::MAX - 1;
        drop(first);
        for (generation, byte) in [(u32::MAX, 9), (1, 0)] {
            let mut scratch = borrow()?;
            assert_eq!(scratch.generation(), generation);
            assert_eq!(queue.download(scratch.as_slice_mut())?, [byte; 4]);
        }
        Ok(())
    }

    #[test]
    fn size_classes_waste_at_most_a_sixteenth() {
        for bytes in [4096, 4097, 1_000_000, (1 << 34) + 1, usize::MAX] {
            assert!((size_class(bytes) - bytes) <= bytes / 16, "{bytes}");
        }
        assert_eq!(size_class(0), ALIGNMENT);
    }
}
