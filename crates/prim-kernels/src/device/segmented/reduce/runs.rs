//! The end of a reduction by key, where runs are numbered by counting heads.

use crate::bits::Bits;
use crate::device::Length;
use crate::device::segmented::heads::HeadBits;
use crate::device::segmented::keys::Samples;
use crate::device::segmented::launch::Tile;
use crate::device::segmented::words::with_width;
use crate::device::segmented::{Keys, Words};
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

/// The memory of a [`HeadIndex`], and after it that of the [`Samples`]. A long list runs on over those,
/// since few of its heads would have the last key of a span.
#[derive(Clone, Copy)]
pub(super) struct Room {
    words: Shared<u16>,
    before_samples: usize,
}

impl Room {
    /// A list is the quicker way. Beside a tile of wide `T`s, room for all its heads costs little.
    #[inline(always)]
    pub(super) const fn new<T>(arena: &mut Arena, threads: usize, tile_items: usize) -> Self {
        assert!(tile_items < 1 << u16::BITS, "a place in a tile must fit 16 bits");
        let before_samples = if size_of::<T>() >= 8 { tile_items } else { 8 * threads };
        Self { words: arena.take(before_samples + Samples::bytes(tile_items) / 2), before_samples }
    }

    #[inline(always)]
    pub(super) fn samples(self) -> Samples {
        let start = self.before_samples;
        Samples::new(self.words.slice(start, self.words.len() - start).cast())
    }
}

/// Where a tile's heads are, so that neighbouring threads can write neighbouring runs.
///
/// If there is room, it lists their places, and threads take a head each. Otherwise it has the number
/// of heads before every 32 items, and threads take an item each.
#[derive(Clone, Copy)]
pub(super) struct HeadIndex {
    room: Room,
    count: u32,
}

/// Where a tile's runs come from, and where they go.
#[derive(Clone, Copy)]
pub(super) struct Route<T> {
    pub(super) keys: Keys,
    pub(super) tile_start: usize,
    pub(super) tile_len: usize,
    pub(super) heads: HeadBits,
    pub(super) results: Shared<T>,
    pub(super) earlier_runs: usize,
    pub(super) runs: Runs,
    pub(super) totals: Global<T>,
}

impl HeadIndex {
    /// For a tile with `count` heads.
    #[inline(always)]
    pub(super) fn new(room: Room, count: u32) -> Self {
        Self { room, count }
    }

    #[inline(always)]
    fn is_list(self) -> bool {
        self.count <= self.room.words.len() as u32
    }

    /// Notes this thread's heads, before which the tile has `rank`. A barrier must follow.
    #[inline(always)]
    pub(super) fn note<T: Copy, const LANES: usize>(
        self,
        Tile { chunk, mut heads, .. }: Tile<T, LANES>,
        mut rank: u32,
    ) {
        let first = chunk.start() as u32;
        while self.is_list() && heads != 0 {
            self.room.words.write(rank as usize, (first + heads.trailing_zeros()) as u16);
            (heads, rank) = (heads & (heads - 1), rank + 1);
        }
        let mut at = first.wrapping_neg() % u32::BITS;
        while !self.is_list() && at < chunk.present() as u32 {
            let before = rank + (heads & ((1 << at) - 1)).count_ones();
            self.room.words.write(((first + at) / u32::BITS) as usize, before as u16);
            at += u32::BITS;
        }
    }

    /// Writes the key of each head and the total of the run before it, as far as there is room; but not
    /// the total that the tile's first head ends.
    #[inline(always)]
    pub(super) fn write_runs<T: Copy>(self, route: Route<T>) {
        // The first head that has no room still ends the last run that has.
        let Some(room) = route.totals.len().checked_sub(route.earlier_runs) else { return };
        let room = room.min(self.count as usize) as u32;
        with_width!(route.keys.bits, B => {
            let keys = route.keys.bits.typed::<B>().slice(route.tile_start, route.tile_len);
            if self.is_list() {
                self.write_by_head(route, keys, room);
            } else {
                self.write_by_item(route, keys, room);
            }
        });
    }

    #[inline(always)]
    fn write_by_head<B: Bits, T: Copy>(self, route: Route<T>, keys: Global<B>, room: u32) {
        /// Loads that a thread may have in flight.
        const BATCH: usize = 4;
        let (mut first, threads) = (late_thread_index(), simt::block_threads() as u32);
        let has_samples = self.count <= self.room.before_samples as u32;
        while first < self.count {
            // Past the end it repeats its first, so that no branch keeps the loads apart.
            let rank = |step| first + step as u32 * threads;
            let batch: [_; BATCH] = core::array::from_fn(|step| {
                let listed = if rank(step) < self.count { rank(step) } else { first };
                let place = self.room.words.read(listed as usize).into();
                let sampled = || {
                    self.room.samples().key_of_head(
                        route.heads,
                        keys.len(),
                        route.keys.equality(),
                        place,
                    )
                };
                let key = has_samples.then(sampled).flatten();
                (place, key.unwrap_or_else(|| keys.read(place as usize)))
            });
            for step in 0..BATCH {
                if rank(step) < self.count {
                    route.write(batch[step].0, rank(step), batch[step].1, room);
                }
            }
            first += BATCH as u32 * threads;
        }
    }

    #[inline(always)]
    fn write_by_item<B: Bits, T: Copy>(self, route: Route<T>, keys: Global<B>, room: u32) {
        const BATCH: usize = 12;
        let (mut first, threads) = (late_thread_index(), simt::block_threads() as u32);
        let (len, bit) = (keys.len() as u32, first % u32::BITS);
        while first < len {
            let place = |step| first + step as u32 * threads;
            let batch: [_; BATCH] =
                core::array::from_fn(|step| keys.read(place(step).min(len - 1) as usize));
            for step in 0..BATCH {
                if place(step) < len {
                    // The very first item goes unmarked.
                    let starts_input = route.tile_start == 0 && place(step) < u32::BITS;
                    let heads = route.heads.onward(place(step) - bit) | u32::from(starts_input);
                    let before = self.room.words.read((place(step) / u32::BITS) as usize);
                    let rank = u32::from(before) + (heads & ((1 << bit) - 1)).count_ones();
                    if heads >> bit & 1 == 1 {
                        route.write(place(step), rank, batch[step], room);
                    }
                }
            }
            first = simt::rolled(first + BATCH as u32 * threads);
        }
    }
}

/// The thread's index, such that what follows from it holds no register earlier in the kernel.
#[inline(always)]
fn late_thread_index() -> u32 {
    simt::opaque(simt::thread_index() as u32)
}

impl<T: Copy> Route<T> {
    /// Writes what the tile's head number `rank` gives, of which so many have `room`.
    #[inline(always)]
    fn write<B: Bits>(self, place: u32, rank: u32, key: B, room: u32) {
        if rank < room {
            self.runs.keys.typed().skip(self.earlier_runs).write(rank as usize, key);
        }
        if rank != 0 && rank <= room {
            let total = self.results.read(place as usize - 1);
            self.totals.skip(self.earlier_runs).write(rank as usize - 1, total);
        }
    }
}
