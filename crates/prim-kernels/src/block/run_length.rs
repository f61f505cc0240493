//! Expanding runs into their items.

use super::Scan;
use simt::{Arena, Shared};

/// Expands `RUNS` runs per thread, each a value and a length.
#[derive(Clone, Copy, Debug)]
pub struct RunLengthDecode<T, const RUNS: usize> {
    values: Shared<T>,
    ends: Shared<u32>,
    scan: Scan<u32>,
}

impl<T: Copy, const RUNS: usize> RunLengthDecode<T, RUNS> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        let (values, ends) = (arena.take(threads * RUNS), arena.take(threads * RUNS));
        Self { values, ends, scan: Scan::new(arena, threads) }
    }

    /// Gives every thread the block's runs. Any of them may be empty, which is how a tile is left
    /// partial. The lengths must add up to less than 2^32. Has barriers.
    #[inline(always)]
    pub fn load(self, values: &[T; RUNS], lengths: &[u32; RUNS]) -> Runs<T> {
        let own = super::fold(lengths, RUNS, u32::wrapping_add);
        let scanned = self.scan.scan(own, u32::wrapping_add);
        let mut end = scanned.before.unwrap_or(0);
        for run in 0..RUNS {
            end = end.wrapping_add(lengths[run]);
            self.values.write(simt::thread_index() * RUNS + run, values[run]);
            self.ends.write(simt::thread_index() * RUNS + run, end);
        }
        simt::barrier();
        let ends = self.ends.slice(0, simt::block_threads() * RUNS);
        Runs { values: self.values, ends, items: scanned.total }
    }
}

/// A block's runs, in workgroup memory. Any thread may decode alone, as often as it likes.
#[derive(Clone, Copy, Debug)]
pub struct Runs<T> {
    values: Shared<T>,
    ends: Shared<u32>,
    items: u32,
}

impl<T: Copy> Runs<T> {
    /// How many items the runs expand to.
    #[inline(always)]
    pub fn items(self) -> usize {
        self.items as usize
    }

    /// This thread's blocked share of the tile of items from `start` on, and how far into its run
    /// each is. Past the last run they are `padding` and 0.
    #[inline(always)]
    pub fn decode<const N: usize>(self, start: usize, padding: T) -> ([T; N], [u32; N]) {
        let first = start + simt::thread_index() * N;
        let present = self.items().saturating_sub(first).min(N);
        let (mut items, mut offsets) = ([padding; N], [0; N]);
        let (mut value, mut run_start, mut run_end, mut next_run) = (padding, 0, 0, 0);
        for item in 0..N {
            let position = (first + item) as u32;
            if item < present {
                if position >= run_end {
                    let run = self.run_of(position, next_run);
                    run_start = if run == 0 { 0 } else { self.ends.read(run - 1) };
                    (value, run_end, next_run) =
                        (self.values.read(run), self.ends.read(run), run + 1);
                }
                (items[item], offsets[item]) = (value, position - run_start);
            }
        }
        (items, offsets)
    }

    /// The first run from `likely` on that ends after `position`.
    #[inline(always)]
    fn run_of(self, position: u32, likely: usize) -> usize {
        let (mut low, mut high) = (likely as u32, self.ends.len() as u32 - 1);
        let mut probe = low;
        while low < high {
            if self.ends.read(probe as usize) > position {
                high = probe;
            } else {
                low = probe + 1;
            }
            probe = (low + high) / 2;
        }
        low as usize
    }
}
