//! Which items of a tile start a segment.

use super::keys::{Samples, mark_flags};
use super::{Keys, Segments, Words};
use crate::block::for_each_index;
use core::ops::Range;
use simt::{Arena, Global, Shared, wave};

/// What says where segments start.
#[derive(Clone, Copy, Debug)]
#[repr(C, u32)]
pub enum Heads {
    /// Their offsets, or their size.
    Segments(Segments),
    /// A byte for each item, which is not 0 at a head.
    Flags(Global<u8>),
    /// A key for each item: a head's differs from the one before.
    Keys(Keys),
}

/// A bit for each item of a tile and for the one after it, set at heads.
///
/// The block needs two whole waves or more. It calls [`clear`](Self::clear), then marks, and then
/// reads, with barriers in between.
#[derive(Clone, Copy)]
pub(super) struct HeadBits {
    words: Shared<u32>,
    /// How many segments end before the tile's first item, and with its last.
    ended: Shared<usize>,
}

impl HeadBits {
    /// The most items that one thread can have.
    pub(super) const MAX_ITEMS: usize = 63;

    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, tile_items: usize) -> Self {
        // A thread reads three words, wherever its items start.
        Self { words: arena.take((tile_items / 32 + 3).next_multiple_of(4)), ended: arena.take(2) }
    }

    #[inline(always)]
    pub(super) fn clear(self) {
        for_each_index(self.words.len() / 4, |at| self.words.write_array(4 * at, [0; 4]));
    }

    /// Marks the heads among `items`, of `len` in all. The very first item may go unmarked. Flags and
    /// keys are prefetched `ahead` items further on.
    #[inline(always)]
    pub(super) fn mark(
        self,
        heads: &Heads,
        len: usize,
        items: Range<usize>,
        ahead: usize,
        samples: Samples,
    ) {
        match *heads {
            Heads::Segments(segments) => self.mark_segments(segments.cut(len), items),
            Heads::Flags(flags) => {
                Words::new(flags).prefetch(items.clone(), ahead);
                mark_flags(self, flags, items);
            }
            Heads::Keys(keys) => {
                keys.bits.prefetch(items.clone(), ahead);
                keys.mark(self, samples, items);
            }
        }
    }

    /// Has a barrier.
    #[inline(always)]
    fn mark_segments(self, segments: Segments, items: Range<usize>) {
        if wave::index() < 2 {
            let ended = segments.ended_by(if wave::index() == 0 { items.start } else { items.end });
            if wave::lane() == 0 {
                self.ended.write(wave::index(), ended);
            }
        }
        simt::barrier();
        if simt::thread_index() == 0 && segments.offset(self.ending().start) == items.start {
            self.set(0);
        }
        self.mark_ends(segments, self.ending(), items);
    }

    /// Marks what follows each segment that ends among `items`. Those are all in `ending`.
    #[inline(always)]
    pub(super) fn mark_ends(self, segments: Segments, ending: Range<usize>, items: Range<usize>) {
        segments.for_each_end(ending, items, |_, last| self.set(last as u32 + 1));
    }

    /// The segments that end in the tile, once [`mark`](Self::mark) has found them.
    #[inline(always)]
    pub(super) fn ending(self) -> Range<usize> {
        self.ended.read(0)..self.ended.read(1)
    }

    #[inline(always)]
    pub(super) fn set(self, place: u32) {
        self.words.fetch_or(place as usize / 32, 1 << (place % 32));
    }

    /// Gives the 32 items from `place` on their `bits`. No other thread may mark them.
    #[inline(always)]
    pub(super) fn set_word(self, place: u32, bits: u32) {
        self.words.write(place as usize / 32, bits);
    }

    /// The bits from `place` to the end of its word.
    #[inline(always)]
    pub(super) fn onward(self, place: u32) -> u32 {
        self.words.read(place as usize / 32) >> (place % 32)
    }

    /// The bits of this thread's `items` consecutive items, and above them that of the next.
    #[inline(always)]
    pub(super) fn of_thread(self, items: usize) -> u64 {
        let first = simt::thread_index() * items;
        let word = |at| u64::from(self.words.read(first / 32 + at));
        let bits = (word(0) | word(1) << 32) >> (first % 32) | word(2) << 32 << (32 - first % 32);
        bits & u64::MAX >> (Self::MAX_ITEMS - items)
    }
}
