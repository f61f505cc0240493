//! Stable radix sort, lowest digit first.
//!
//! [`count`] reads the keys once, for every digit's histogram and for the bits in which keys differ.
//! One [`scatter`] per digit then reads and writes each item once. The host launches them all; each
//! decides on the device whether it has anything to do.

pub mod count;
mod digit_look_back;
mod origins;
mod plan;
pub mod scatter;
mod tile;

pub use plan::{Buffers, Job};

use crate::block::DIGITS;
use simt::Global;

/// What the launches of one sort share.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct State {
    /// [`summary_words`](Self::summary_words) words, zero at the start.
    pub summary: Global<u64>,
    /// [`DIGITS`] words for each tile, which [`count`] clears.
    pub tiles: Global<u64>,
}

impl State {
    /// A ticket counter and the varying bits, each in a cache line of its own.
    const HEADER_WORDS: usize = 32;
    const VARYING: usize = 16;

    /// The length of [`summary`](Self::summary).
    pub const fn summary_words(passes: u32) -> usize {
        Self::HEADER_WORDS + passes as usize * DIGITS
    }

    /// How many keys have each digit, pass after pass.
    #[inline(always)]
    fn histograms(self) -> Global<u64> {
        self.summary.skip(Self::HEADER_WORDS)
    }
}
