//! Segments that are known by number: from their offsets, or because all have one size.
//!
//! Offsets are not trusted. Whatever they hold, the searches here end, stay in bounds, and give
//! different tiles different segments.

use crate::block::for_each_index;
use crate::device::Indices;
use core::ops::Range;

/// Consecutive segments, some of which may be empty.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Segments {
    /// Empty if there is a size.
    offsets: Indices,
    size: usize,
    count: usize,
    /// No segment reaches past this.
    pub(super) len: usize,
    is_local: bool,
}

impl Segments {
    /// The segments between neighbouring `offsets`, in `len` items. There is at least one offset.
    pub fn between(offsets: Indices, len: usize) -> Self {
        Self { offsets, size: 0, count: offsets.len() - 1, len, is_local: false }
    }

    /// `len` items in segments of `size`, which is not 0. The last may be shorter.
    pub fn of_size(size: usize, len: usize) -> Self {
        let (size, count) = (size.min(len.max(1)), len.div_ceil(size));
        Self { offsets: Indices::EMPTY, size, count, len, is_local: false }
    }

    /// The same segments, whose results count positions from their own starts if `is_local`.
    pub fn with_local_positions(self, is_local: bool) -> Self {
        Self { is_local, ..self }
    }

    /// Whether results count positions from the start of each segment.
    #[inline(always)]
    pub fn is_local(self) -> bool {
        self.is_local
    }

    /// What positions in the results of `segment` are counted from.
    #[inline(always)]
    pub fn origin(self, segment: usize) -> usize {
        if self.is_local { self.offset(segment) } else { 0 }
    }

    /// How many offsets there are to check.
    pub fn offset_count(self) -> usize {
        self.offsets.len()
    }

    /// The size that they share, or 0.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.size
    }

    /// No segment has more items than this.
    #[inline(always)]
    pub fn longest(self) -> usize {
        if self.size == 0 { self.len } else { self.size }
    }

    /// How many segments there are.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.count
    }

    /// The same segments, cut off after `len` items.
    #[inline(always)]
    pub fn cut(self, len: usize) -> Self {
        Self { len, ..self }
    }

    /// Where `segment` starts, and the one before it ends.
    #[inline(always)]
    pub fn offset(self, segment: usize) -> usize {
        self.given(segment).min(self.len)
    }

    #[inline(always)]
    fn given(self, segment: usize) -> usize {
        if self.size == 0 { self.offsets.read(segment) } else { segment * self.size }
    }

    /// The items that are in some segment.
    #[inline(always)]
    pub fn span(self) -> Range<usize> {
        let end = self.offset(self.count);
        self.offset(0).min(end)..end
    }

    /// Checks this thread's share of the offsets, and says whether those are in order and in bounds.
    /// `visit` gets each segment, and how many of the first `len` items it has; but it may miss
    /// segments of one size that have all their items.
    #[inline(always)]
    pub fn check(self, len: usize, mut visit: impl FnMut(usize, usize)) -> bool {
        if self.size != 0 && len == self.len {
            return true;
        }
        // A block's share is often about its own tile's, which then finds them in the cache.
        let share = (self.count + 1).div_ceil(simt::grid_blocks());
        let first = (simt::block_index() * share).min(self.count + 1);
        let share = first..(first + share).min(self.count + 1);
        self.prefetch(share.clone());
        let mut is_sound = true;
        for_each_index(share.len(), |at| {
            let segment = first + at;
            let (start, end) = (self.given(segment), self.given(self.count.min(segment + 1)));
            is_sound &= self.size != 0 || start <= end && end <= self.len;
            if segment < self.count {
                visit(segment, end.min(len).wrapping_sub(start.min(len)));
            }
        });
        is_sound
    }

    #[inline(always)]
    fn prefetch(self, offsets: Range<usize>) {
        /// More might leave the cache before they are read.
        const MOST: usize = 1 << 14;
        if self.size == 0 && simt::thread_index() == 0 {
            self.offsets.prefetch(offsets.start, offsets.len().min(MOST));
        }
    }

    /// The segment that has the item at `position`, which is in the [span](Self::span).
    #[inline(always)]
    pub fn containing(self, position: usize) -> usize {
        partition_point(1..self.count, |at| self.offset(at) <= position) - 1
    }

    /// How many segments end at or before `position`. A whole wave must call it.
    #[inline(always)]
    pub fn ended_by(self, position: usize) -> usize {
        match position.checked_div(self.size) {
            Some(_) if position == self.len => position.div_ceil(self.size),
            Some(ended) => ended,
            None => {
                crate::wave::partition_point(0..self.count, |at| self.offset(at + 1) <= position)
            }
        }
    }

    /// Deals out to the block those of `segments` that end in the tile `items` and are not empty.
    /// `visit` gets a segment's number, and its last item's place in the tile.
    #[inline(always)]
    pub fn for_each_end(
        self,
        segments: Range<usize>,
        items: Range<usize>,
        visit: impl Fn(usize, usize),
    ) {
        // Where nearly all are empty, it is quicker for each item to look for its own.
        let is_crowded = segments.len() / 8 > items.len();
        if !is_crowded && !segments.is_empty() {
            self.prefetch(segments.clone());
        }
        for_each_index(if is_crowded { items.len() } else { segments.len() }, |at| {
            let segment = if is_crowded {
                let has_ended = |segment| self.offset(segment + 1) <= items.start + at;
                partition_point(segments.start..segments.end - 1, has_ended)
            } else {
                segments.start + at
            };
            let (start, end) = (self.offset(segment), self.offset(segment + 1));
            let last = end.wrapping_sub(items.start + 1);
            if start < end && last < items.len() && (!is_crowded || last == at) {
                visit(segment, last);
            }
        });
    }
}

/// The first of `range` that is not `before`, or its end.
#[inline(always)]
pub fn partition_point(range: Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    let Range { mut start, mut end } = range;
    while start < end {
        let middle = start + (end - start) / 2;
        if before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}
