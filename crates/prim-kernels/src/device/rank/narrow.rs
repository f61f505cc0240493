//! Radix select within a block: each read of the row narrows down, by one digit, the range of entries
//! in which their running weight first passes a limit.

use super::keying::Keying;
use super::{Bounds, Entry, Row};
use crate::bits::Bits;
use crate::block::words::Extremes;
use crate::block::{self, for_each_index};
use simt::{Arena, Global, Shared};

const DIGIT_BITS: u32 = 11;
const BINS: usize = 1 << DIGIT_BITS;

/// What an entry weighs. Between neighbouring multiples of 2^-11 of the range of all keys, the weight
/// is linear in the key.
pub(super) trait Scale<B>: Copy {
    /// Whether every entry weighs 1, so that weights are ranks.
    const COUNTS: bool;

    fn weight(self, key: B) -> f64;
}

/// Every entry weighs 1.
#[derive(Clone, Copy)]
pub(super) struct Count;

impl<B> Scale<B> for Count {
    const COUNTS: bool = true;

    #[inline(always)]
    fn weight(self, _: B) -> f64 {
        1.0
    }
}

/// Some entries, counted and weighed.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub(super) count: u32,
    pub(super) weight: f64,
}

impl Tally {
    const NONE: Self = Self { count: 0, weight: 0.0 };

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { count: self.count + other.count, weight: self.weight + other.weight }
    }
}

/// A range that has the entry that is sought.
#[derive(Clone, Copy)]
pub(super) struct Cell<B> {
    pub(super) bounds: Bounds<B>,
    /// The entries before it.
    pub(super) before: Tally,
    /// How many it has.
    pub(super) count: u32,
}

impl<B: Bits> Cell<B> {
    /// A whole row of `len` items, with keys up to `greatest`.
    #[inline(always)]
    pub(super) fn whole(len: u32, greatest: B) -> Self {
        let bounds = Bounds { first: Entry::FIRST, last: Entry { key: greatest, tie: len - 1 } };
        Self { bounds, before: Tally::NONE, count: len }
    }
}

/// How a cell is cut into bins: by key, or if it has only one, by tie-breaker.
#[derive(Clone, Copy)]
struct Digit {
    is_of_ties: bool,
    first: u64,
    last: u64,
    shift: u32,
}

impl Digit {
    #[inline(always)]
    fn of<B: Bits>(Bounds { first, last }: Bounds<B>) -> Self {
        let is_of_ties = first.key == last.key;
        let (first, last): (u64, u64) = if is_of_ties {
            (first.tie.into(), last.tie.into())
        } else {
            (first.key.into(), last.key.into())
        };
        let shift = (last - first).bit_len().saturating_sub(DIGIT_BITS);
        let shift = shift + u32::from((last >> shift) - (first >> shift) >= BINS as u64);
        Self { is_of_ties, first, last, shift }
    }

    #[inline(always)]
    fn bin<B: Bits>(self, entry: Entry<B>) -> usize {
        let number = match self.is_of_ties {
            true => entry.tie >> (self.shift % 32),
            false => (entry.key >> (self.shift % B::BITS)).into() as u32,
        };
        number.wrapping_sub((self.first >> self.shift) as u32) as usize
    }

    /// The least number of a bin, which may lie before the cell.
    #[inline(always)]
    fn start(self, bin: usize) -> u64 {
        ((self.first >> self.shift) + bin as u64) << self.shift
    }

    /// The low bits of a key that are too many for a word.
    #[inline(always)]
    fn dropped_bits(self) -> u32 {
        self.shift.saturating_sub(32)
    }

    /// How far into its bin a key lies.
    #[inline(always)]
    fn offset<B: Bits>(self, key: B) -> u32 {
        let below = if self.is_of_ties { 0 } else { (1u64 << self.shift) - 1 };
        ((key.into() & below) >> if B::BITS > 32 { self.dropped_bits() } else { 0 }) as u32
    }
}

/// The sums of several blocks' bins: the counts, the offsets, and then the inverse of the least key and
/// the greatest key. All start as zero.
#[derive(Clone, Copy)]
pub(super) struct PooledBins(pub(super) Global<u64>);

impl PooledBins {
    pub(super) const WORDS: usize = 2 * BINS + 2;
    const LEAST: usize = 2 * BINS;
    const GREATEST: usize = 2 * BINS + 1;
}

#[derive(Clone, Copy)]
pub(super) struct Narrower<B> {
    counts: Shared<u32>,
    /// For each bin, the sum of its keys' offsets: the low words, and then the high ones. Integers
    /// add up to the same in any order.
    offsets: Shared<u32>,
    keys: Extremes<B>,
    scan: block::Scan<Tally>,
    choice: Extremes<u32>,
    chosen: Shared<(Tally, u32)>,
}

impl<B: Bits> Narrower<B> {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, threads: usize, weighs: bool) -> Self {
        Self {
            counts: arena.take(BINS),
            offsets: arena.take(if weighs { 2 * BINS } else { 0 }),
            keys: Extremes::new(arena, threads),
            scan: block::Scan::new(arena, threads),
            choice: Extremes::new(arena, threads),
            chosen: arena.take(1),
        }
    }

    /// The part of `cell` that has the first entry at which the row's running weight passes a limit,
    /// or else its last entry. The bins are the cell's, with keys from `least` to `greatest`. `limit`
    /// gets the cell's weight. Has barriers.
    #[inline(always)]
    pub(super) fn choose(
        self,
        scale: impl Scale<B>,
        cell: Cell<B>,
        (least, greatest): (B, B),
        limit: impl FnOnce(f64) -> f64,
    ) -> Cell<B> {
        // Threads share only the bins that can have entries: a few, for most floats.
        let digit = Digit::of(cell.bounds);
        let lowest = digit.bin(Entry { key: least, ..cell.bounds.first }) as u32;
        let end = digit.bin(Entry { key: greatest, ..cell.bounds.last }) as u32 + 1;
        let each = (end - lowest).div_ceil(simt::block_threads() as u32);
        let first_bin = lowest + simt::thread_index() as u32 * each;
        let share = end.saturating_sub(first_bin).min(each);
        let tally = |at: u32| self.tally(scale, digit, (first_bin + at) as usize, least);
        let (mut own, mut at) = (Tally::NONE, 0);
        while at < share {
            (own, at) = (own.plus(tally(at)), simt::rolled(at + 1));
        }
        let scanned = self.scan.scan(own, Tally::plus);
        let limit = limit(scanned.total.weight);

        // Each thread offers its first bin that passes the limit, or else its last that has entries.
        let mut running = cell.before.plus(scanned.before.unwrap_or(Tally::NONE));
        let (mut offer, mut bin, mut passes, mut at) = ((running, 0), 0, false, 0);
        while at < share && !passes {
            let next = tally(at);
            if next.count != 0 {
                (offer, bin) = ((running, next.count), first_bin + at);
                running = running.plus(next);
                passes = running.weight > limit;
            }
            at = simt::rolled(at + 1);
        }
        let (first_passing, last) = self.choice.of(if passes { bin } else { u32::MAX }, bin);
        let chosen = first_passing.min(last);
        if bin == chosen && offer.1 != 0 {
            self.chosen.write(0, offer);
        }
        simt::barrier();
        let (before, count) = self.chosen.read(0);

        let start = digit.start(chosen as usize);
        let (first, last) =
            (start.max(digit.first), (start | ((1 << digit.shift) - 1)).min(digit.last));
        let mut bounds = cell.bounds;
        if digit.is_of_ties {
            (bounds.first.tie, bounds.last.tie) = (first as u32, last as u32);
        } else {
            // Clipping to the keys that are there skips the digits that all of them share.
            bounds.first.key = B::truncate(first).max(least);
            bounds.last.key = B::truncate(last).min(greatest);
        }
        Cell { bounds, before, count }
    }

    /// Fills the bins of a cell with these `bounds`, and returns the least and the greatest key. Begins
    /// and ends with a barrier.
    #[inline(always)]
    pub(super) fn count<S: Scale<B>, const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        bounds: Bounds<B>,
    ) -> (B, B) {
        let digit = Digit::of(bounds);
        simt::barrier();
        for_each_index(BINS / 4, |at| self.counts.write_array(4 * at, [0; 4]));
        for_each_index(self.offsets.len() / 4, |at| self.offsets.write_array(4 * at, [0; 4]));
        simt::barrier();
        let (mut least, mut greatest) = (B::MAX, B::ZERO);
        row.for_each_within::<false>(bounds, |entry| {
            (least, greatest) = (least.min(entry.key), greatest.max(entry.key));
            let (bin, offset) = (digit.bin(entry), digit.offset(entry.key));
            self.counts.fetch_add(bin, 1);
            if !S::COUNTS && offset != 0 && self.offsets.fetch_add(bin, offset) > !offset {
                self.offsets.fetch_add(BINS + bin, 1);
            }
        });
        self.keys.of(least, greatest)
    }

    /// Adds the bins, which weigh, to a `pool`, with what [`count`](Self::count) returned.
    #[inline(always)]
    pub(super) fn give_bins(self, (least, greatest): (B, B), PooledBins(pool): PooledBins) {
        for_each_index(BINS, |bin| {
            if let count @ 1.. = self.counts.read(bin) {
                pool.fetch_add(bin, count.into());
                pool.fetch_add(BINS + bin, self.offset_sum(bin));
            }
        });
        for_each_index(1, |_| {
            pool.fetch_max(PooledBins::LEAST, (!least).into());
            pool.fetch_max(PooledBins::GREATEST, greatest.into());
        });
    }

    /// Stands in for [`count`](Self::count), with a `pool` that an earlier launch filled. Ends with a
    /// barrier.
    #[inline(always)]
    pub(super) fn take_bins(self, PooledBins(pool): PooledBins) -> (B, B) {
        let key = |word| B::truncate(pool.read(word));
        let keys = (!key(PooledBins::LEAST), key(PooledBins::GREATEST));
        for_each_index(BINS, |bin| {
            let (count, offsets) = (pool.read(bin), pool.read(BINS + bin));
            self.counts.write(bin, count as u32);
            self.offsets.write(bin, offsets as u32);
            self.offsets.write(BINS + bin, (offsets >> 32) as u32);
        });
        simt::barrier();
        keys
    }

    #[inline(always)]
    fn offset_sum(self, bin: usize) -> u64 {
        u64::from(self.offsets.read(BINS + bin)) << 32 | u64::from(self.offsets.read(bin))
    }

    #[inline(always)]
    fn tally<S: Scale<B>>(self, scale: S, digit: Digit, bin: usize, least: B) -> Tally {
        let count = self.counts.read(bin);
        if S::COUNTS || count == 0 {
            return Tally { count, weight: count.into() };
        }
        let key = if digit.is_of_ties { least } else { B::truncate(digit.start(bin)) };
        let base = scale.weight(key);
        let step = scale.weight(key | B::truncate(1 << digit.dropped_bits())) - base;
        Tally { count, weight: f64::from(count) * base + self.offset_sum(bin) as f64 * step }
    }
}
