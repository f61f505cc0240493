//! Radix select: finds the key of one rank, highest digit first, and splits the items around it.
//!
//! One [`count`] per digit reads the keys and narrows down the [`Pivot`]. One [`split`] then writes
//! the lesser, the equal and the greater items, each kind in its original order. A [`Batch`] of
//! equal rows shares those launches.

pub mod count;
pub mod split;

use crate::bits::Bits;
use crate::comparator::NumberOrder;
use crate::device::Length;
use core::mem::offset_of;
use simt::Global;

/// The width of a digit.
pub const DIGIT_BITS: u32 = 11;
/// How many values a digit has.
pub const DIGITS: usize = 1 << DIGIT_BITS;

/// How many launches of [`count`] it takes to find a key of type `B`.
pub const fn passes<B: Bits>() -> usize {
    B::BITS.div_ceil(DIGIT_BITS) as usize
}

crate::plain! {
    /// What is known of the key that is sought.
    #[derive(Debug, Default)]
    pub struct Pivot {
        /// Its digits so far, and zeros below them.
        pub key: u64,
        /// How many keys are less in those digits.
        pub less: u64,
        /// How many keys have the same.
        pub equal: u64,
        /// Among some keys that include those, the bits that any has set. Only 64-bit keys have this.
        pub ones: u64,
        /// Likewise, the bits that any has clear.
        pub zeros: u64,
    }
}

impl Pivot {
    /// Which words are [`ones`](Self::ones) and [`zeros`](Self::zeros).
    const BIT_WORDS: [usize; 2] = [offset_of!(Self, ones) / 8, offset_of!(Self, zeros) / 8];
}

/// Equal rows, each with blocks and scratch of its own. Parameters name the first row's scratch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Batch<B> {
    /// The keys.
    pub keys: Global<B>,
    /// How many of them count. The last rows may be short, or empty.
    pub length: Length,
    /// The items in a row.
    pub row_len: usize,
    /// How many of the grid's blocks each row has.
    pub row_blocks: u32,
    /// The words from one row's scratch to the next's.
    pub row_words: usize,
}

impl<B: Bits> Batch<B> {
    /// This block's row, its number among that row's blocks, and the row's keys.
    #[inline(always)]
    fn share(self) -> (usize, usize, Global<B>) {
        self.share_of(simt::block_index() as u32)
    }

    #[inline(always)]
    fn share_of(self, block: u32) -> (usize, usize, Global<B>) {
        let (row, keys) = ((block / self.row_blocks) as usize, self.length.of(self.keys));
        let start = keys.len().min(row * self.row_len);
        let own = keys.slice(start, self.row_len.min(keys.len() - start));
        (row, (block % self.row_blocks) as usize, own)
    }
}

/// The digit that one pass counts.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sieve<B> {
    order: NumberOrder<B>,
    known: B,
    shift: u32,
}

impl<B: Bits> Sieve<B> {
    /// The digit of `pass`.
    pub fn new(order: NumberOrder<B>, pass: usize) -> Self {
        let known_bits = pass as u32 * DIGIT_BITS;
        let shift = B::BITS.saturating_sub(known_bits + DIGIT_BITS);
        Self { order, known: !(B::MAX >> known_bits), shift }
    }

    /// The item's digit, if its higher digits are the pivot's.
    #[inline(always)]
    pub fn digit(self, pivot: Pivot, item: B) -> Option<u32> {
        let rest = self.order.key(item) ^ B::truncate(pivot.key);
        (rest & self.known == B::ZERO).then_some((rest >> self.shift).into() as u32)
    }

    /// The digit, if all the keys that are left are known to have the same.
    #[inline(always)]
    fn common_digit(self, pivot: Pivot) -> Option<usize> {
        let digit = |bits: u64| (B::truncate(bits) & !self.known).into() >> self.shift;
        let (ones, zeros) = (digit(pivot.ones), digit(pivot.zeros));
        (ones | zeros != 0 && ones & zeros == 0).then_some(ones as usize)
    }

    /// The pivot with one more digit, which `equal` keys have. `less` keys come before those.
    #[inline(always)]
    pub fn narrow(self, pivot: Pivot, digit: usize, less: u64, equal: u64) -> Pivot {
        Pivot { key: pivot.key | (digit as u64) << self.shift, less, equal, ..pivot }
    }
}
