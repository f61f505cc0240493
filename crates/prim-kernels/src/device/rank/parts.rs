//! Long rows, cut into parts so that every compute unit has one.
//!
//! A first launch finds the first ranks of each part. Part after part, those make a short row with the
//! same first ranks as the long one, and with equal keys still in the order of their positions.

use super::extent;
use crate::device::segmented::Segments;
use core::ops::Range;
use simt::Global;

/// The parts of all rows, and what the first launch found in them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parts<B> {
    /// For each part, its first keys in order.
    pub keys: Global<B>,
    /// Their positions in the row.
    pub positions: Global<u32>,
    /// How many parts each equal row has; 0 for ragged rows.
    pub per_row: usize,
    /// A ragged row has a part for each multiple of this among its items' positions.
    pub spacing: usize,
}

impl<B> Parts<B> {
    /// No row is cut.
    pub const NONE: Self =
        Self { keys: Global::EMPTY, positions: Global::EMPTY, per_row: 0, spacing: 0 };

    /// The numbers of a row's parts, each with at least `wanted` items; none, if it is not cut.
    #[inline(always)]
    pub(super) fn of(self, row: usize, (start, len): (usize, usize), wanted: u32) -> Range<usize> {
        let parts = match (self.per_row, self.spacing) {
            (0, 0) => 0..0,
            (0, spacing) if len < 2 * spacing => 0..0,
            (0, spacing) => start.div_ceil(spacing)..(start + len).div_ceil(spacing),
            (per_row, _) => row * per_row..(row + 1) * per_row,
        };
        if parts.len() > 1 && parts.len() * wanted as usize <= len { parts } else { 0..0 }
    }

    /// Where a part's row starts, and the part's positions in that row. `None` if it has no row.
    #[inline(always)]
    pub(super) fn locate(
        self,
        rows: Segments,
        part: usize,
        wanted: u32,
    ) -> Option<(usize, Range<usize>)> {
        let row =
            part.checked_div(self.per_row).unwrap_or_else(|| rows.containing(part * self.spacing));
        let (start, len) = extent(rows, row);
        let parts = self.of(row, (start, len), wanted);
        let edge = |part: usize| (part - parts.start) * len / parts.len();
        parts.contains(&part).then(|| (start, edge(part)..edge(part + 1)))
    }
}
