//! The sort in three passes: two order the items by a 16-bit bucket number, and the third sorts
//! each bucket [in workgroup memory](super::local).
//!
//! 1. [`fit`] samples the keys, and fits to them a map that never decreases and
//!    fills the buckets evenly.
//! 2. [`count`] reads the keys for the histograms of the number's two digits.
//! 3. [`partition`] moves the items, once for each digit, stably.
//! 4. [`list`] finds where buckets start, and joins neighbours into tiles.
//!
//! Each step has a way back to the passes over bytes. The first two leave them the whole input, if its
//! keys are narrow or the map does not spread them. The last leaves them each bucket that no tile holds.

pub mod count;
pub mod fit;
pub mod list;
mod map;
pub mod partition;

use super::State;
use crate::bits::Bits;
use crate::block::DIGITS;
use crate::comparator::NumberOrder;
use crate::device::Length;
use map::{BucketMap, CELLS, Levels};
use simt::Global;

/// How many buckets there are.
pub const BUCKETS: usize = DIGITS * DIGITS;

/// Up to this many passes over bytes are quicker than the three passes.
pub const QUICK_PASSES: u32 = 4;

/// What every launch here is given.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Context<B> {
    /// The keys as they came.
    pub keys: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// With room for long spans, and for the look-back of this sort's tiles too.
    pub state: State,
    /// At least [`WORDS`] words, zero at the start.
    pub words: Global<u64>,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

// The words: the map's levels, both digits' histograms, the sample's count in each cell, the map's table.
const HISTOGRAMS: usize = 32;
const CELL_COUNTS: usize = HISTOGRAMS + 2 * DIGITS;
const TABLE: usize = CELL_COUNTS + CELLS / 2;
/// How many of [`Context::words`] are used.
pub const WORDS: usize = TABLE + CELLS / 2;

// Ticket counters, after those of the passes over bytes.
const PARTITION_TICKETS: u32 = 8;
const FIT_TICKETS: u32 = 10;
const COUNT_TICKETS: u32 = 11;

impl<B: Bits> Context<B> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.length.resolve(self.keys.len())
    }

    #[inline(always)]
    fn levels(&self) -> Global<Levels> {
        self.words.slice(0, HISTOGRAMS).cast()
    }

    /// How many keys have each value of the low digit, which is number 0, or of the high one.
    #[inline(always)]
    fn histogram(&self, digit: u32) -> Global<u64> {
        self.words.slice(HISTOGRAMS + digit as usize * DIGITS, DIGITS)
    }

    #[inline(always)]
    fn cell_counts(&self) -> Global<u32> {
        self.words.slice(CELL_COUNTS, CELLS / 2).cast()
    }

    #[inline(always)]
    fn table(&self) -> Global<u32> {
        self.words.slice(TABLE, CELLS / 2).cast()
    }

    /// The map that [`fit`] left.
    #[inline(always)]
    fn map(&self) -> BucketMap<B> {
        BucketMap::new(self.order, self.levels().read(0))
    }
}
