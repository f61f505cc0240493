//! Which items of a tile start a segment.

use super::words::with_width;
use super::{Segments, Words};
use crate::bits::{Bits, Encoding};
use crate::block::for_each_index;
use crate::predicate::{Equality, SameNumber};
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

/// Keys of any built-in type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Keys {
    bits: Words,
    /// 0 for integers.
    infinity: u64,
}

impl Keys {
    /// Keys of this encoding and of `width` bytes each.
    pub fn new(bytes: Global<u8>, width: usize, encoding: Encoding) -> Self {
        let infinity = if let Encoding::Float { infinity } = encoding { infinity } else { 0 };
        Self { bits: Words::of_width(bytes, width), infinity }
    }

    #[inline(always)]
    fn equality<B: Bits>(self) -> SameNumber<B> {
        SameNumber::new(match self.infinity {
            0 => Encoding::Unsigned,
            infinity => Encoding::Float { infinity },
        })
    }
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
        Self { words: arena.take(tile_items / 32 + 3), ended: arena.take(2) }
    }

    #[inline(always)]
    pub(super) fn clear(self) {
        for_each_index(self.words.len(), |at| self.words.write(at, 0));
    }

    /// Marks the heads among `items`, of `len` in all. The very first item may go unmarked. Flags and
    /// keys are prefetched `ahead` items further on.
    #[inline(always)]
    pub(super) fn mark(self, heads: &Heads, len: usize, items: Range<usize>, ahead: usize) {
        match *heads {
            Heads::Segments(segments) => self.mark_segments(segments.cut(len), items),
            Heads::Flags(flags) => {
                Words::new(flags).prefetch(items.clone(), ahead);
                self.mark_where::<_, 4>(flags, items, |_, flag| flag != 0);
            }
            Heads::Keys(keys) => {
                keys.bits.prefetch(items.clone(), ahead);
                with_width!(keys.bits, B => {
                    let equality = keys.equality::<B>();
                    self.mark_where::<B, { if size_of::<B>() < 8 { 4 } else { 2 } }>(keys.bits.typed(), items, |a, b| !equality.equal(a, b));
                });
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
        segments.for_each_end(ending, items, |_, last| self.set(last + 1));
    }

    /// The segments that end in the tile, once [`mark`](Self::mark) has found them.
    #[inline(always)]
    pub(super) fn ending(self) -> Range<usize> {
        self.ended.read(0)..self.ended.read(1)
    }

    /// Marks the items for which `is_head` holds of their predecessor and themselves. A thread has
    /// `BATCH` loads in flight.
    #[inline(always)]
    fn mark_where<T: Copy, const BATCH: usize>(
        self,
        source: Global<T>,
        items: Range<usize>,
        is_head: impl Fn(T, T) -> bool,
    ) {
        let tile = source.slice(items.start, items.len());
        let previous = |place: usize| source.read((items.start + place).saturating_sub(1));

        // A thread takes eight at a time, and so has a byte to itself.
        let in_vectors = if tile.is_vector_aligned() { tile.len() / 32 * 32 } else { 0 };
        let (bytes, threads) = (in_vectors / 8, simt::block_threads());
        let mut first = simt::thread_index();
        while first < bytes {
            // Past the end it repeats its first, so that no branch keeps the loads apart.
            let byte =
                |step| Some(first + step * threads).filter(|&at| at < bytes).unwrap_or(first);
            let batch: [_; BATCH] = core::array::from_fn(|step| {
                (previous(8 * byte(step)), tile.read_array::<8>(8 * byte(step)))
            });
            for step in 0..BATCH {
                let (mut before, eight) = batch[step];
                let mut bits = 0;
                for at in 0..8 {
                    bits |= u32::from(is_head(before, eight[at])) << at;
                    before = eight[at];
                }
                self.words.cast::<u8>().write(byte(step), bits as u8);
            }
            first += BATCH * threads;
        }
        for_each_index(tile.len() - in_vectors, |at| {
            let place = in_vectors + at;
            if is_head(previous(place), tile.read(place)) {
                self.set(place);
            }
        });
    }

    #[inline(always)]
    fn set(self, place: usize) {
        self.words.fetch_or(place / 32, 1 << (place % 32));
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
