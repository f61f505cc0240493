//! How many of a tile's items each class has, and where each thread's go among them.

use super::Marker;
use crate::block;
use crate::device::Chunk;

/// Each wanted item of the tile has an *entry*: first come those with the first mark, then those with
/// the second, and then any with none.
#[derive(Clone, Copy)]
pub(super) struct Census<M: Marker, const LANES: usize> {
    pub(super) chunk: Chunk<M::Item, LANES>,
    marks: [u64; 2],
    /// Two numbers in 16 bits each, for the earlier threads and for all. They count the marks; but
    /// heads have no second mark, and in its place find where the last one is.
    before: u32,
    total: u32,
    wants_unmarked: bool,
}

/// Consecutive entries of one class.
#[derive(Clone, Copy)]
pub(super) struct Class {
    pub(super) number: usize,
    pub(super) first_entry: usize,
    pub(super) count: usize,
    /// How many the earlier tiles have.
    pub(super) earlier: usize,
}

#[inline(always)]
fn split(both: u32) -> [usize; 2] {
    [(both & 0xffff) as usize, (both >> 16) as usize]
}

impl<M: Marker, const LANES: usize> Census<M, LANES> {
    /// Has a barrier.
    #[inline(always)]
    pub(super) fn take(
        scan: block::Scan<u32>,
        chunk: Chunk<M::Item, LANES>,
        marks: [u64; 2],
        wants_unmarked: bool,
    ) -> Self {
        let second = match marks[0].checked_ilog2().filter(|_| M::HEADS) {
            Some(last) => chunk.start() as u32 + last,
            None => marks[1].count_ones(),
        };
        let scanned = scan.scan(marks[0].count_ones() | second << 16, |a, b| match M::HEADS {
            true if b != 0 => (a & 0xffff) + b,
            _ => a + b,
        });
        let (before, total) = (scanned.before.unwrap_or(0), scanned.total);
        Self { chunk, marks, before, total, wants_unmarked: wants_unmarked && !M::HEADS }
    }

    /// What later tiles need to know.
    #[inline(always)]
    pub(super) fn tally(self) -> [usize; 2] {
        let [first, second] = split(self.total);
        match first {
            1.. if M::HEADS => [first, self.chunk.tile_start + second],
            _ if M::HEADS || M::HAS_SECOND => [first, second],
            _ => [first, 0],
        }
    }

    #[inline(always)]
    fn marked(both: u32) -> usize {
        split(both)[0] + usize::from(M::HAS_SECOND) * split(both)[1]
    }

    #[inline(always)]
    pub(super) fn entries(self) -> usize {
        if self.wants_unmarked { self.chunk.tile_len } else { Self::marked(self.total) }
    }

    /// Gives `visit` this thread's items of each class, as bits, and the entry of the first of them.
    #[inline(always)]
    pub(super) fn for_each_share(self, visit: impl Fn(u64, usize)) {
        let Self { chunk, marks, before, total, .. } = self;
        let (start, per_thread) = (chunk.start() as u32, (chunk.vectors * LANES) as u32);
        visit(marks[0], split(before)[0]);
        if M::HAS_SECOND {
            visit(marks[1], split(total)[0] + split(before)[1]);
        }
        if self.wants_unmarked && start < chunk.tile_len as u32 {
            let present = (chunk.tile_len as u32 - start).min(per_thread);
            let unmarked = ((1 << present) - 1) & !(marks[0] | marks[1]);
            let entry = Self::marked(total) as u32 + start - Self::marked(before) as u32;
            visit(unmarked, entry as usize);
        }
    }

    /// Gives `visit` each class, given the [`tally`](Self::tally) of the `earlier` tiles.
    #[inline(always)]
    pub(super) fn for_each_class(self, earlier: [usize; 2], visit: impl Fn(Class)) {
        let ([first, second], marked) = (split(self.total), Self::marked(self.total));
        visit(Class { number: 0, first_entry: 0, count: first, earlier: earlier[0] });
        if M::HAS_SECOND {
            visit(Class { number: 1, first_entry: first, count: second, earlier: earlier[1] });
        }
        if self.wants_unmarked {
            let Chunk { tile_len, tile_start, .. } = self.chunk;
            let earlier = tile_start - earlier[0] - earlier[1];
            visit(Class { number: 2, first_entry: marked, count: tile_len - marked, earlier });
        }
    }
}
