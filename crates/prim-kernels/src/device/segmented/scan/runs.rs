//! The end of a reduction by key, where runs are numbered by counting heads.

use crate::device::{Length, Rows};
use simt::{Arena, Fault, Global, Shared};

/// The outputs of a reduction by key, besides its totals.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Runs {
    /// From all the keys to each run's first, with as much room as the totals have.
    pub keys: Rows,
    /// One word, for the number of runs that were kept.
    pub count: Global<u64>,
}

impl Runs {
    /// For every other job.
    pub const NONE: Self = Self { keys: Rows::NONE, count: Global::EMPTY };

    #[inline(always)]
    pub(super) fn finish(self, runs: usize, room: usize, length: Length) {
        self.count.write(0, runs.min(room) as u64);
        if runs > room {
            length.report(Fault::OutputTooShort);
        }
    }
}

/// Deals a tile's heads out again, so that neighbouring threads write neighbouring runs.
#[derive(Clone, Copy)]
pub(super) struct RunWriter {
    /// Room for every head would cost more than the rounds that dense heads take.
    places: Shared<u16>,
}

impl RunWriter {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, threads: usize, tile_items: usize) -> Self {
        assert!(tile_items <= 1 << u16::BITS, "a place in a tile must fit 16 bits");
        Self { places: arena.take(8 * threads) }
    }

    /// Lists the tile's `count` heads in rounds, and gives `visit` each round's first rank and its
    /// places. This thread's `heads` are bits from `first_place` on, and start at `rank`. Has barriers.
    #[inline(always)]
    pub(super) fn for_each_round(
        self,
        mut heads: u64,
        first_place: usize,
        mut rank: u32,
        count: usize,
        visit: impl Fn(usize, Shared<u16>),
    ) {
        let mut done = 0;
        while done < count {
            let round = self.places.len().min(count - done);
            while heads != 0 && rank < (done + round) as u32 {
                let place = first_place + heads.trailing_zeros() as usize;
                self.places.write(rank as usize - done, place as u16);
                (heads, rank) = (heads & (heads - 1), rank + 1);
            }
            simt::barrier();
            visit(done, self.places.slice(0, round));
            simt::barrier();
            done += round;
        }
    }
}
