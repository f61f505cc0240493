//! A block's histogram in workgroup memory.

use super::for_each_index;
use simt::{Arena, Shared};

/// Counters for a number of bins, with as many copies of each as fit.
///
/// A bin's copies lie side by side, and each lane uses its own. With a copy for every memory bank,
/// lanes never wait for each other, whatever the samples are.
#[derive(Clone, Copy, Debug)]
pub struct BinTable {
    counters: Shared<u32>,
    bins: usize,
    copies: usize,
}

impl BinTable {
    /// More copies than there are banks gain nothing.
    pub const MAX_COPIES: usize = 32;

    /// Takes room for `counters` counters, a multiple of 4, and uses it for that many bins.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, counters: usize) -> Self {
        Self { counters: arena.take(counters), bins: counters, copies: 1 }
    }

    /// How many bins there are.
    #[inline(always)]
    pub const fn bins(self) -> usize {
        self.bins
    }

    /// The same storage as `bins` bins, at least one, with up to `max_copies` copies of each.
    #[inline(always)]
    pub fn with_bins(self, bins: usize, max_copies: usize) -> Self {
        let mut copies = 1;
        for _ in 0..Self::MAX_COPIES.ilog2() {
            if 2 * copies <= max_copies && 2 * copies * bins <= self.counters.len() {
                copies *= 2;
            }
        }
        Self { bins, copies, ..self }
    }

    /// Sets every count to zero. Ends with a barrier.
    #[inline(always)]
    pub fn clear(self) {
        let vectors = (self.bins * self.copies).div_ceil(4);
        for_each_index(vectors, |vector| self.counters.write_array(4 * vector, [0; 4]));
        simt::barrier();
    }

    /// Counts one sample. Any thread may call it alone; a block may count under 2^32 in a bin.
    #[inline(always)]
    pub fn count(self, bin: u32) {
        self.count_several(bin, 1);
    }

    /// [`count`](Self::count), for so many `samples` at once.
    #[inline(always)]
    pub fn count_several(self, bin: u32, samples: u32) {
        let copy = (simt::thread_index() & (self.copies - 1)) as u32;
        self.counters.fetch_add((bin * self.copies as u32 + copy) as usize, samples);
    }

    /// Calls `visit` with each bin that is not empty and its count, on one thread per bin. Begins
    /// with a barrier.
    #[inline(always)]
    pub fn for_each_count(self, visit: impl Fn(usize, u32)) {
        simt::barrier();
        for_each_index(self.bins, |bin| {
            let mut count = 0;
            for step in 0..self.copies {
                // Each lane starts at another copy, and so in another bank.
                count += self.counters.read(bin * self.copies + ((bin + step) & (self.copies - 1)));
            }
            if count != 0 {
                visit(bin, count);
            }
        });
    }
}
