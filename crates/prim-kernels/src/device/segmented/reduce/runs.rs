//! The end of a reduction by key, where runs are numbered by counting heads.

use crate::bits::Bits;
use crate::device::Length;
use crate::device::segmented::heads::HeadBits;
use crate::device::segmented::keys::Samples;
use crate::device::segmented::launch::Tile;
use crate::device::segmented::words::with_width;
use crate::device::segmented::{Keys, Words};
use core::ops::Range;
use simt::{Arena, Global, Shared};

/// The outputs of a reduction by key, besides its totals.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Runs {
    pub(super) keys: Words,
    pub(super) count: Global<u64>,
}

impl Runs {
    /// For a reduction of segments.
    pub const NONE: Self = Self { keys: Words::EMPTY, count: Global::EMPTY };

    /// Each run's first key goes to `keys`, which have the input keys' type and as much room as the
    /// totals. The one word of `count` gets the number of runs that were kept.
    pub fn new<K: simt::AnyBits>(keys: Global<K>, count: Global<u64>) -> Self {
        Self { keys: Words::of_width(keys.cast(), size_of::<K>()), count }
    }

    #[inline(always)]
    pub(super) fn finish(self, runs: usize, room: usize, length: Length) {
        self.count.write(0, length.fit(runs, room) as u64);
    }
}

/// Deals a tile's heads out again in rounds, so that neighbouring threads write neighbouring runs.
pub(super) struct Rounds {
    places: Shared<u16>,
    /// This thread's unlisted heads, as bits from `first_place` on, and the rank of the first.
    heads: u64,
    first_place: u32,
    rank: u32,
    /// How many heads the tile has.
    count: u32,
    /// The ranks of this round's heads.
    ranks: Range<u32>,
}

/// Where a tile's runs come from, and where they go.
#[derive(Clone, Copy)]
pub(super) struct Route<T> {
    pub(super) keys: Keys,
    pub(super) tile_start: usize,
    pub(super) tile_len: usize,
    pub(super) heads: HeadBits,
    pub(super) samples: Samples,
    pub(super) results: Shared<T>,
    pub(super) earlier_runs: usize,
    pub(super) runs: Runs,
    pub(super) totals: Global<T>,
}

impl Rounds {
    /// Room for every head would cost more than the rounds that dense heads take.
    #[inline(always)]
    pub(super) const fn room(arena: &mut Arena, threads: usize, tile_items: usize) -> Shared<u16> {
        assert!(tile_items <= 1 << u16::BITS, "a place in a tile must fit 16 bits");
        arena.take(8 * threads)
    }

    /// Of the tile's `count` heads, this thread's start at `rank`.
    #[inline(always)]
    pub(super) fn new<T: Copy, const LANES: usize>(
        places: Shared<u16>,
        Tile { chunk, heads, .. }: Tile<T, LANES>,
        rank: u32,
        count: u32,
    ) -> Self {
        Self { places, heads, first_place: chunk.start() as u32, rank, count, ranks: 0..0 }
    }

    #[inline(always)]
    pub(super) fn is_last(&self) -> bool {
        self.ranks.end == self.count
    }

    /// Lists the next heads. A barrier must follow.
    #[inline(always)]
    pub(super) fn advance(&mut self) {
        self.ranks = self.ranks.end..self.count.min(self.ranks.end + self.places.len() as u32);
        while self.heads != 0 && self.rank < self.ranks.end {
            let place = self.first_place + self.heads.trailing_zeros();
            self.places.write((self.rank - self.ranks.start) as usize, place as u16);
            (self.heads, self.rank) = (self.heads & (self.heads - 1), self.rank + 1);
        }
    }

    /// Writes the key of each head of this round and the total of the run before it, as far as there is
    /// room; but not the total that the tile's first head ends.
    #[inline(always)]
    pub(super) fn write<T: Copy>(&self, route: Route<T>) {
        with_width!(route.keys.bits, B => self.write_as::<B, T>(route));
    }

    #[inline(always)]
    fn write_as<B: Bits, T: Copy>(&self, route: Route<T>) {
        /// Loads that a thread may have in flight.
        const BATCH: usize = 4;
        let Route { keys, heads, samples, results, totals, .. } = route;
        let (source, equality) =
            (keys.bits.typed::<B>().slice(route.tile_start, route.tile_len), keys.equality());
        let first_run = route.earlier_runs + self.ranks.start as usize;
        // The first head that has no room still ends the last run that has.
        let Some(room) = totals.len().checked_sub(first_run) else { return };
        let room = room.min(self.places.len()) as u32;
        let len = (self.ranks.end - self.ranks.start).min(room + 1);

        let (mut first, threads) = (simt::thread_index() as u32, simt::block_threads() as u32);
        while first < len {
            // Past the end it repeats its first, so that no branch keeps the loads apart.
            let at = |step| first + step as u32 * threads;
            let batch: [_; BATCH] = core::array::from_fn(|step| {
                let place =
                    self.places.read(if at(step) < len { at(step) } else { first } as usize);
                (place, samples.key_of_head(heads, source, equality, place.into()))
            });
            for step in 0..BATCH {
                let ((place, key), run) = (batch[step], first_run + at(step) as usize);
                if at(step) < len.min(room) {
                    route.runs.keys.typed().write(run, key);
                }
                if at(step) < len && (step != 0 || self.ranks.start + first != 0) {
                    totals.write(run - 1, results.read(usize::from(place) - 1));
                }
            }
            first += BATCH as u32 * threads;
        }
    }
}
