//! Where each item of a tile goes when the tile is ordered by one digit.

use super::{Scan, for_each_index, max_waves, waves};
use simt::{Arena, Shared, wave};

/// The width of a digit.
pub const DIGIT_BITS: u32 = 8;
/// How many digits there are.
pub const DIGITS: usize = 1 << DIGIT_BITS;

/// The items of a tile that have one digit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Bucket {
    /// The rank of the first.
    pub start: u32,
    /// How many there are.
    pub count: u32,
}

/// Ranks a tile by digit, in four steps: [`clear`](Self::clear), [`count`](Self::count) every item,
/// [`make_buckets`](Self::make_buckets), and [`rank`](Self::rank) every item.
///
/// Counting first means that other blocks can have this tile's counts while it is still ranking.
/// Ranks follow wave, then call, then lane. The block needs whole waves, and [`DIGITS`] threads or more.
#[derive(Clone, Copy, Debug)]
pub struct RadixRank {
    /// For each wave and digit a count, and later the next free rank.
    counters: Shared<u32>,
    scan: Scan<u32>,
}

impl RadixRank {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        assert!(threads >= DIGITS, "ranking needs a thread for each digit");
        Self { counters: arena.take(max_waves(threads) * DIGITS), scan: Scan::new(arena, DIGITS) }
    }

    #[inline(always)]
    fn wave_counters(self) -> Shared<u32> {
        self.counters.slice(wave::index() * DIGITS, DIGITS)
    }

    /// Forgets all counts. A barrier must follow.
    #[inline(always)]
    pub fn clear(self) {
        for_each_index(waves() * DIGITS / 4, |at| self.counters.write_array(4 * at, [0; 4]));
    }

    /// Counts one item.
    #[inline(always)]
    pub fn count(self, digit: u32) {
        self.wave_counters().fetch_add(digit as usize, 1);
    }

    /// Returns digit `d`'s bucket on thread `d`, which also calls `counted` with the count as early
    /// as it can. Begins and ends with a barrier.
    #[inline(always)]
    pub fn make_buckets(self, counted: impl FnOnce(u32)) -> Bucket {
        let digit = simt::thread_index();
        let mut count = 0;
        simt::barrier();
        let sum_waves = || {
            for wave in 0..waves() {
                count += self.counters.read(wave * DIGITS + digit);
            }
            counted(count);
            count
        };
        let scanned = self.scan.scan_waves(DIGITS / wave::lanes(), sum_waves, |a, b| a + b);
        let start = scanned.before.unwrap_or(0);
        if digit < DIGITS {
            let mut next = start;
            for wave in 0..waves() {
                let in_wave = self.counters.read(wave * DIGITS + digit);
                self.counters.write(wave * DIGITS + digit, next);
                next += in_wave;
            }
        }
        simt::barrier();
        Bucket { start, count }
    }

    /// The rank of one item per lane. The whole wave must call it.
    #[inline(always)]
    pub fn rank(self, digit: u32) -> usize {
        let peers = wave::peers::<DIGIT_BITS>(digit);
        let next = self.wave_counters().read(digit as usize);
        let rank = next + (peers & wave::lanes_below()).count_ones();
        wave::sync();
        if peers & wave::lanes_above() == 0 {
            self.wave_counters().write(digit as usize, rank + 1);
        }
        wave::sync();
        rank as usize
    }

    /// [`rank`](Self::rank) for a fraction of the instructions, except that lanes with equal digits
    /// are ranked in whatever order the hardware serves them.
    #[inline(always)]
    pub(crate) fn rank_unordered(self, digit: u32) -> usize {
        self.wave_counters().fetch_add(digit as usize, 1) as usize
    }
}
