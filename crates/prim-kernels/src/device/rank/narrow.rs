//! Radix select within a block: each read of the row narrows down, by one digit, the range of entries
//! in which their running weight first passes a limit.

use super::keying::Keying;
use super::{Bounds, Entry, Row};
use crate::bits::Bits;
use crate::block::words::Extremes;
use crate::block::{self, for_each_index};
use simt::{Arena, Shared};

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
        assert!(BINS.is_multiple_of(threads), "threads share the bins evenly");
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
    /// or else its last entry. `limit` gets the cell's weight. Begins with a barrier.
    #[inline(always)]
    pub(super) fn narrow<S: Scale<B>, const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        scale: S,
        cell: Cell<B>,
        limit: impl FnOnce(f64) -> f64,
    ) -> Cell<B> {
        let digit = Digit::of(cell.bounds);
        let (least, greatest) = self.count::<S, LANES, VECTORS>(row, cell.bounds, digit);

        let share = BINS / simt::block_threads();
        let tally =
            |at: u32| self.tally(scale, digit, simt::thread_index() * share + at as usize, least);
        let (mut own, mut at) = (Tally::NONE, 0);
        while at < share as u32 {
            (own, at) = (own.plus(tally(at)), simt::rolled(at + 1));
        }
        let scanned = self.scan.scan(own, Tally::plus);
        let limit = limit(scanned.total.weight);

        // Each thread offers its first bin that passes the limit, or else its last that has entries.
        let mut running = cell.before.plus(scanned.before.unwrap_or(Tally::NONE));
        let (mut offer, mut bin, mut passes, mut at) = ((running, 0), 0, false, 0);
        while at < share as u32 && !passes {
            let next = tally(at);
            if next.count != 0 {
                (offer, bin) = ((running, next.count), (simt::thread_index() * share) as u32 + at);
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

    /// Fills the bins, and returns the least and the greatest key. Begins and ends with a barrier.
    #[inline(always)]
    fn count<S: Scale<B>, const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        bounds: Bounds<B>,
        digit: Digit,
    ) -> (B, B) {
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

    #[inline(always)]
    fn tally<S: Scale<B>>(self, scale: S, digit: Digit, bin: usize, least: B) -> Tally {
        let count = self.counts.read(bin);
        if S::COUNTS || count == 0 {
            return Tally { count, weight: count.into() };
        }
        let key = if digit.is_of_ties { least } else { B::truncate(digit.start(bin)) };
        let base = scale.weight(key);
        let step = scale.weight(key | B::truncate(1 << digit.dropped_bits())) - base;
        let offsets =
            u64::from(self.offsets.read(BINS + bin)) << 32 | u64::from(self.offsets.read(bin));
        Tally { count, weight: f64::from(count) * base + offsets as f64 * step }
    }
}
