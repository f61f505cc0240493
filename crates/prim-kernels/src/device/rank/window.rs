//! The wanted ranks of each row, and the kernel that copies them out of rows that were sorted whole.

use super::extent;
use crate::bits::Bits;
use crate::config::SearchConfig;
use crate::device::segmented::Segments;
use crate::device::{Indices, Length};
use simt::{Global, KernelInfo};

/// Consecutive ranks, and where those of each row go.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outputs<B> {
    /// The first rank, which past the end of a row means its last. Unless it is 0, `len` is 1.
    pub first: usize,
    /// How many ranks there are.
    pub len: usize,
    /// Gets `len` keys for each row.
    pub keys: Global<B>,
    /// Gets their positions in the row, unless it is empty.
    pub indices: Indices,
    /// Whether the places that a short row has no item for are marked, or left as they are.
    pub pads: bool,
}

impl<B: Bits> Outputs<B> {
    /// The first wanted rank of a row of `len` items, and how many of them it has.
    #[inline(always)]
    pub(in crate::device) fn ranks_of(self, len: usize) -> (usize, usize) {
        let first = self.first.min(len.saturating_sub(1));
        (first, self.len.min(len - first))
    }

    #[inline(always)]
    pub(in crate::device) fn write(self, row: usize, column: usize, key: B, position: usize) {
        self.keys.write(row * self.len + column, key);
        if !self.indices.is_empty() {
            self.indices.write(row * self.len + column, position);
        }
    }

    #[inline(always)]
    pub(in crate::device) fn pad(self, row: usize, column: usize) {
        if self.pads {
            self.write(row, column, B::ZERO, usize::MAX);
        }
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The keys, sorted row by row.
    pub sorted: Global<B>,
    /// The positions that they had in their rows.
    pub positions: Indices,
    /// How many of them count.
    pub length: Length,
    /// The rows.
    pub rows: Segments,
    /// What to copy.
    pub outputs: Outputs<B>,
}

/// This kernel's shape. Any grid works.
pub const fn info<B>(config: SearchConfig) -> KernelInfo {
    config.info()
}

/// Fills this thread's share of the outputs.
#[inline(always)]
pub fn run<B: Bits>(params: &Params<B>, config: SearchConfig) {
    let Params { sorted, positions, outputs, .. } = *params;
    let rows = params.rows.cut(params.length.resolve(sorted.len()));
    let mut at = simt::block_index() * config.threads + simt::thread_index();
    while at < outputs.keys.len() {
        let (row, column) = (at / outputs.len, at % outputs.len);
        let (start, len) = extent(rows, row);
        let (first, wanted) = outputs.ranks_of(len);
        if column < wanted {
            let from = start + first + column;
            outputs.write(row, column, sorted.read(from), positions.read(from));
        } else {
            outputs.pad(row, column);
        }
        at += simt::grid_blocks() * config.threads;
    }
}
