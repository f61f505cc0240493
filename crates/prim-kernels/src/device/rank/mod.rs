//! The items of given ranks in each row, without sorting the row.
//!
//! A block first bounds a range of entries that has the wanted ones and few others: from a
//! sample, which takes a small fraction of a read, or else by narrowing it a digit at
//! a time. One read then collects those entries in workgroup memory, where they are sorted.
//!
//! Rows that are too long and too few for a block each go through the [`sieve`] first.
//!
//! An entry is a key and a number that breaks ties, so equal keys are no special case.

mod candidates;
pub mod few;
mod keying;
mod marks;
mod narrow;
pub mod nucleus;
mod parts;
mod sample;
pub mod sieve;
pub mod top;
pub mod window;

pub use parts::Parts;

use crate::bits::Bits;
use crate::device::segmented::Segments;
use crate::device::sweep::{Sweeper, sweep_range};
use crate::device::{Length, Visitor, sweep_share};
use core::ops::Range;
use keying::{Interval, Keying};
use simt::{Fault, Global};

/// Ordered by key, and then by tie-breaker.
#[derive(Clone, Copy)]
struct Entry<B> {
    key: B,
    tie: u32,
}

impl<B: Bits> Entry<B> {
    const FIRST: Self = Self { key: B::ZERO, tie: 0 };
    const LAST: Self = Self { key: B::MAX, tie: u32::MAX };

    #[inline(always)]
    fn is_before(self, other: Self) -> bool {
        (self.key < other.key) | (self.key == other.key) & (self.tie < other.tie)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if other.is_before(self) { other } else { self }
    }
}

/// The entries from `first` to `last`, both included.
#[derive(Clone, Copy)]
struct Bounds<B> {
    first: Entry<B>,
    last: Entry<B>,
}

impl<B: Bits> Bounds<B> {
    const ALL: Self = Self { first: Entry::FIRST, last: Entry::LAST };
}

/// A row of under 2^32 items, as entries. Threads read `LANES` items to a vector, `VECTORS` at a time.
#[derive(Clone, Copy)]
struct Row<B, Key, const LANES: usize, const VECTORS: usize> {
    items: Global<B>,
    keying: Key,
}

impl<B: Bits, Key: Keying<B>, const LANES: usize, const VECTORS: usize>
    Row<B, Key, LANES, VECTORS>
{
    #[inline(always)]
    fn len(self) -> u32 {
        self.items.len() as u32
    }

    /// Some of the items, as a row of their own.
    #[inline(always)]
    fn part(self, Range { start, end }: Range<u32>) -> Self {
        Self { items: self.items.slice(start as usize, (end - start) as usize), ..self }
    }

    /// Shares out the entries within `bounds` among the block's threads. If they are `FEW`, this is the
    /// row's last read, and items are first tested by their own bits.
    #[inline(always)]
    fn for_each_within<const FEW: bool>(self, bounds: Bounds<B>, visit: impl FnMut(Entry<B>)) {
        let (keying, len) = (self.keying, self.len());
        let intervals = keying.preimage(bounds.first.key, bounds.last.key);
        let mut filter = Filter::<_, _, _, FEW> { keying, len, bounds, intervals, visit };
        // Where every item is worked on, more loads in flight gain nothing for their registers.
        match (FEW, LANES) {
            (true, _) => self.screen(&mut filter),
            (false, ..=4) => sweep_share::<_, _, LANES, 2>(self.items, 0, 1, &mut filter),
            (false, _) => sweep_share::<_, _, LANES, 1>(self.items, 0, 1, &mut filter),
        }
    }

    /// Past the last entry's position its key is out of bounds, and is screened out with the rest.
    /// That matters where many items have it.
    #[inline(always)]
    fn screen<const FEW: bool>(self, filter: &mut Filter<B, Key, impl FnMut(Entry<B>), FEW>) {
        let (thread, threads, len) = (simt::thread_index(), simt::block_threads(), self.len());
        let Bounds { first, last } = filter.bounds;
        let batch = (threads * LANES * VECTORS) as u32;
        let has_split = !Key::IS_REVERSED && first.key != last.key;
        let split = (last.tie / batch + 1).saturating_mul(batch);
        let (mut start, mut end) = (0, if has_split { split.min(len) } else { len });
        loop {
            let thread = simt::opaque(thread as u32) as usize;
            let (range, sweeper) =
                (start as usize..end as usize, Sweeper { thread, threads, team: 0, teams: 1 });
            sweep_range::<_, _, LANES, VECTORS>(self.items, range, sweeper, filter);
            if end == len {
                return;
            }
            // Worked out here, the new intervals take no registers during the first sweep.
            let zero = B::truncate(simt::opaque(0).into());
            let lesser = last.key.wrapping_sub(B::truncate(1));
            filter.intervals = self.keying.preimage(first.key ^ zero, lesser ^ zero);
            (start, end) = (end, simt::rolled(len));
        }
    }
}

struct Filter<B, Key, V, const FEW: bool> {
    keying: Key,
    len: u32,
    bounds: Bounds<B>,
    intervals: [Interval<B>; 2],
    visit: V,
}

impl<B: Bits, Key: Keying<B>, V: FnMut(Entry<B>), const FEW: bool> Visitor<B>
    for Filter<B, Key, V, FEW>
{
    const IS_LAST_READER: bool = FEW;

    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [B; N], first: usize) {
        let [one, other] = self.intervals;
        if FEW && !(one.has_any(&items) | other.has_any(&items)) {
            return;
        }
        for at in 0..N {
            if !FEW || one.has_any(&[items[at]]) | other.has_any(&[items[at]]) {
                // The hint keeps this a branch, which most waves skip.
                let position =
                    if FEW { simt::rolled(first as u32) } else { first as u32 } + at as u32;
                let entry = self.keying.entry(items[at], position, self.len);
                if !entry.is_before(self.bounds.first) & !self.bounds.last.is_before(entry) {
                    (self.visit)(entry);
                }
            }
        }
    }
}

/// The rows that a call covers, in `capacity` items. With the rest of the grid, checks their offsets.
#[inline(always)]
fn checked_rows(rows: Segments, length: Length, capacity: usize) -> Segments {
    if rows.size() == 0 && !rows.check(capacity, |_, _| ()) {
        length.report(Fault::BadOffsets);
    }
    rows.cut(length.resolve(capacity))
}

/// Where a row starts, and its length. Bad offsets give some range of the items.
#[inline(always)]
fn extent(rows: Segments, row: usize) -> (usize, usize) {
    let start = rows.offset(row);
    (start, rows.offset(row + 1).saturating_sub(start))
}

/// Asks the cache for as much of a block's items as it can hold for every block of the grid, so that
/// memory works while the block samples.
#[inline(always)]
fn prefetch_start<B>(items: Global<B>) {
    const GRID_BYTES: u32 = 1 << 24;
    let share =
        (GRID_BYTES >> (simt::grid_blocks() as u32).ilog2().min(9)) as usize / size_of::<B>();
    items.slice(0, items.len().min(share)).prefetch();
}
