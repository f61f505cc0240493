//! From an item to its bucket: a function that is linear within each of many cells.
//!
//! The cells divide one range of *levels*. An integer's level is its key. A float's is its magnitude,
//! and each sign has half of the cells, so none is spent on the tiny numbers between the two.

use crate::bits::Bits;
use crate::block::for_each_index;
use crate::comparator::NumberOrder;
use core::ops::RangeInclusive;
use simt::{Global, Shared};

const CELL_BITS: u32 = 11;
pub(super) const CELLS: usize = 1 << CELL_BITS;

crate::plain! {
    /// The levels that the cells divide. Any other counts as the nearer end.
    pub(super) struct Levels {
        /// The least.
        start: u64,
        /// The bits that they span.
        bits: u64,
    }
}

impl Levels {
    /// Around those of a sample, and half as far again each way: that is where the rest are likely to be.
    #[inline(always)]
    pub(super) fn around(sampled: RangeInclusive<u64>) -> Self {
        let (least, greatest) = sampled.into_inner();
        let margin = (greatest - least) / 2;
        let start = least.saturating_sub(margin);
        Self { start, bits: (greatest.saturating_add(margin) - start).bit_len().max(1).into() }
    }

    /// As many as there are buckets, around `middle`.
    #[inline(always)]
    pub(super) fn one_for_each_bucket(middle: u64) -> Self {
        Self {
            start: middle.saturating_sub(super::BUCKETS as u64 / 2),
            bits: super::BUCKETS.ilog2().into(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct BucketMap<B> {
    /// These two turn an item into its level.
    flip: B,
    mask: B,
    start: B,
    /// How far the last level is past the start.
    reach: B,
    /// Moves an offset from the start to the top of a word; for floats, to below the sign.
    shift: u32,
    /// The top bit for floats, or zero.
    sign: u32,
    /// Turns a signed position into an unsigned one, in the order's direction.
    direction: u32,
    /// Levels past this are NaN.
    infinity: B,
}

impl<B: Bits> BucketMap<B> {
    #[inline(always)]
    pub(super) fn new(order: NumberOrder<B>, Levels { start, bits }: Levels) -> Self {
        let (zero_key, counted) = (order.key(B::ZERO), order.counted());
        let Some(infinity) = order.infinity() else {
            let (start, shift) = (B::truncate(start), B::BITS.saturating_sub(bits as u32));
            let (reach, infinity) = ((B::MAX >> shift).min(!start), B::MAX);
            return Self {
                flip: zero_key,
                mask: counted,
                start,
                reach,
                shift,
                sign: 0,
                direction: 0,
                infinity,
            };
        };
        // Both zeros are out of range, and so fall in one bucket.
        let (start, shift) = (B::truncate(start.max(1)), (B::BITS - 1).saturating_sub(bits as u32));
        let reach = (!B::SIGN >> shift).min(infinity.wrapping_sub(start));
        let (sign, direction) = (1 << 31, zero_key.leading_word());
        Self { flip: B::ZERO, mask: !B::SIGN, start, reach, shift, sign, direction, infinity }
    }

    /// An item's cell, and how far into it the item lies, as a fraction.
    #[inline(always)]
    pub(super) fn locate(self, item: B) -> (usize, u32) {
        let level = (item ^ self.flip) & self.mask;
        let offset = level.wrapping_sub(self.start);
        let mut position = (offset << (self.shift % B::BITS)).leading_word();
        let mut negation = (item.leading_word() & self.sign).spread_sign();
        if offset > self.reach {
            // The hint keeps this rare case a branch.
            let is_below = (B::truncate(simt::rolled(0).into()) | level) < self.start;
            position = if is_below { 0 } else { !self.sign };
            negation = if is_below || level > self.infinity { 0 } else { negation };
        }
        let position = position ^ negation ^ self.direction;
        ((position >> (32 - CELL_BITS)) as usize, position << CELL_BITS)
    }

    /// An item's bucket. `table` gives a cell's [`entry`].
    #[inline(always)]
    pub(super) fn bucket(self, item: B, table: impl Fn(usize) -> u32) -> u32 {
        let (cell, fraction) = self.locate(item);
        let entry = table(cell);
        (entry >> 16) + simt::mul_high(fraction, entry & 0xffff)
    }
}

/// A cell's place in the table: its first bucket, and how many it has.
#[inline(always)]
pub(super) fn entry(first: u32, buckets: u32) -> u32 {
    first << 16 | buckets
}

/// Copies the table to workgroup memory. A barrier must follow.
#[inline(always)]
pub(super) fn load_table(from: Global<u32>, to: Shared<u32>) {
    for_each_index(CELLS / 4, |at| to.write_array(4 * at, from.read_array::<4>(4 * at)));
}
