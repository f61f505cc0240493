//! Where a tile's items came from. Values follow their keys by it, and it shows whether the tile was
//! ranked stably: then places increase within each digit's run.

use crate::block::Bucket;
use simt::{Arena, Shared};

/// The places that one read takes.
const VECTOR: usize = 8;

/// For each rank, the place in the tile that its item came from.
#[derive(Clone, Copy)]
pub(super) struct Origins(Shared<u16>);

impl Origins {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, tile_items: usize) -> Self {
        assert!(tile_items <= 1 << u16::BITS, "a place in a tile must fit 16 bits");
        Self(arena.take(tile_items))
    }

    #[inline(always)]
    pub(super) fn record(self, rank: usize, place: usize) {
        self.0.write(rank, place as u16);
    }

    /// Whether none are kept.
    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub(super) fn place(self, rank: usize) -> usize {
        self.0.read(rank).into()
    }

    /// This thread's share of how often places decrease within a run. Shares wrap, and add up to 0
    /// for a stable tile. `bucket` is the run of the thread's digit, or empty.
    ///
    /// Counting every decrease, and taking off those at the start of a run, needs no digits.
    #[inline(always)]
    pub(super) fn inversions<const ITEMS: usize>(self, bucket: Bucket) -> u32 {
        let before = |rank: usize| self.0.read(rank.saturating_sub(1));
        let mut decreases = 0u32;
        for step in 0..ITEMS.div_ceil(VECTOR) {
            let rank = (step * simt::block_threads() + simt::thread_index()) * VECTOR;
            if rank < self.0.len() {
                let (mut last, places) = (before(rank), self.0.read_array::<VECTOR>(rank));
                for at in 0..VECTOR {
                    decreases += u32::from(places[at] < last);
                    last = places[at];
                }
            }
        }
        let start = bucket.start as usize;
        decreases.wrapping_sub((bucket.count > 0 && self.0.read(start) < before(start)).into())
    }
}
