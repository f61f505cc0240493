//! The number of each item's run, which of sorted keys is the inverse of their distinct values.

use crate::bits::Bits;
use crate::device::Indices;
use core::array::from_fn;
use core::ops::Range;
use simt::Shared;

/// Loads and searches that a thread has in flight.
const BATCH: usize = 4;

/// Where to write the number of each item's run.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Numbering {
    /// For each item, its place in `numbers`. One past their end is skipped.
    pub origins: Indices,
    /// The output.
    pub numbers: Indices,
}

impl Numbering {
    /// No numbers are wanted.
    pub const NONE: Self = Self { origins: Indices::EMPTY, numbers: Indices::EMPTY };

    #[inline(always)]
    pub(super) fn is_wanted(self) -> bool {
        !self.numbers.is_empty()
    }

    /// Numbers the items of a `tile`, given where its `heads` are in it, and how many came `earlier`.
    #[inline(always)]
    pub(super) fn write(self, tile: Range<usize>, heads: Shared<u16>, earlier: usize) {
        let (len, count, threads) = (tile.len() as u32, heads.len() as u32, simt::block_threads());
        // The hint saves the rest of the kernel a register.
        let mut first = simt::opaque(simt::thread_index() as u32);
        while first < len {
            let place = |step: usize| first + (step * threads) as u32;
            let origins: [_; BATCH] =
                from_fn(|step| self.origins.read(tile.start + place(step).min(len - 1) as usize));

            // Count the heads up to each place, by halves.
            let (mut passed, mut stride) = ([0; BATCH], 1 << count.bit_len() >> 1);
            while stride != 0 {
                for step in 0..BATCH {
                    let more = count.min(passed[step] + stride);
                    if u32::from(heads.read(more as usize - 1)) <= place(step) {
                        passed[step] = more;
                    }
                }
                stride = simt::rolled(stride / 2);
            }

            for step in 0..BATCH {
                if place(step) < len && origins[step] < self.numbers.len() {
                    self.numbers.write(origins[step], earlier + passed[step] as usize - 1);
                }
            }
            first = simt::rolled(place(BATCH));
        }
    }
}
