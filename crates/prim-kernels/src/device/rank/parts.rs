//! Long rows, cut into parts so that every compute unit has one.

use super::extent;
use super::sample::Plan;
use crate::device::segmented::Segments;
use core::ops::Range;
use simt::Global;

/// The parts of all rows, and what the [sieve](super::sieve) kept of them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parts<B> {
    /// The items that were kept, in the order that they had, as far as there was room.
    pub keys: Global<B>,
    /// Their positions in their rows.
    pub positions: Global<u32>,
    /// For each part, how many items it and all earlier ones had to keep.
    pub ends: Global<u64>,
    /// How many parts each equal row has; 0 for ragged rows.
    pub per_row: usize,
    /// How many of those come first and have no items, so that their blocks can share the sample: none,
    /// or [`SAMPLERS`](super::sieve::SAMPLERS).
    pub samplers: usize,
    /// A ragged row has a part for each multiple of this among its items' positions. So no part is
    /// longer than twice this.
    pub spacing: usize,
}

impl<B: Copy> Parts<B> {
    /// No row is cut.
    pub const NONE: Self = Self {
        keys: Global::EMPTY,
        positions: Global::EMPTY,
        ends: Global::EMPTY,
        per_row: 0,
        samplers: 0,
        spacing: 0,
    };

    /// The numbers of a row's parts; none, if it is not cut.
    #[inline(always)]
    fn of(self, row: usize, (start, len): (usize, usize), wanted: usize) -> Range<usize> {
        match (self.per_row, self.spacing) {
            _ if len < Plan::least_len(wanted) => 0..0,
            (0, 0) => 0..0,
            (0, spacing) if len < 2 * spacing => 0..0,
            (0, spacing) => start.div_ceil(spacing)..(start + len).div_ceil(spacing),
            (per_row, _) => row * per_row..(row + 1) * per_row,
        }
    }

    /// A part's place in its row. `None` if it has no row.
    #[inline(always)]
    pub(super) fn locate(self, rows: Segments, part: usize, wanted: usize) -> Option<Part> {
        let row =
            part.checked_div(self.per_row).unwrap_or_else(|| rows.containing(part * self.spacing));
        let (row_start, row_len) = extent(rows, row);
        let parts = self.of(row, (row_start, row_len), wanted);
        parts.contains(&part).then(|| {
            let (skipped, readers) = (parts.start + self.samplers, parts.len() - self.samplers);
            let edge = |part: usize| (part.saturating_sub(skipped) * row_len / readers) as u32;
            let (start, end) = (edge(part), edge(part + 1));
            Part { row_start, row_len: row_len as u32, first: parts.start, start, len: end - start }
        })
    }

    /// The number of the part whose block finds the bound of this one's row.
    #[inline(always)]
    pub(super) fn leader(self, part: Part) -> usize {
        part.first + self.samplers.saturating_sub(1)
    }

    /// Where the items are that were kept of a row, if its first `wanted` are sure to be among them.
    #[inline(always)]
    pub(super) fn kept(
        self,
        row: usize,
        extent: (usize, usize),
        wanted: usize,
    ) -> Option<Range<usize>> {
        let parts = self.of(row, extent, wanted);
        if parts.is_empty() {
            return None;
        }
        let before = |part: usize| if part == 0 { 0 } else { self.ends.read(part - 1) as usize };
        let kept = before(parts.start)..before(parts.end);
        self.suffice(kept.clone(), wanted).then_some(kept)
    }

    /// Whether these items of one row were all stored, and are enough.
    #[inline(always)]
    pub(super) fn suffice(self, kept: Range<usize>, wanted: usize) -> bool {
        kept.len() >= wanted && kept.end <= self.keys.len()
    }
}

/// Some consecutive items of a row.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) row_start: usize,
    pub(super) row_len: u32,
    /// The number of the row's first part.
    pub(super) first: usize,
    /// Within the row.
    pub(super) start: u32,
    pub(super) len: u32,
}
