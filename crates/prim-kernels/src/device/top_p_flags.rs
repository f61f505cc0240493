//! Flags for the weights that a top-p cut keeps.

use super::rank::nucleus::Weights;
use crate::bits::Bits;
use crate::config::SweepConfig;
use core::ops::Range;
use simt::{Global, KernelInfo};

/// Whether the weight at `place` in its row is kept by a cut whose last weight is `cutoff`, at `last`.
#[inline(always)]
pub fn is_kept<B: Bits>(format: Weights<B>, weight: B, place: usize, cutoff: B, last: u64) -> bool {
    let (weight, cutoff) = (format.key(weight), format.key(cutoff));
    (weight > cutoff) | (weight == cutoff) & (place as u64 <= last)
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// Whole rows.
    pub weights: Global<B>,
    /// Each row's least kept weight.
    pub cutoffs: Global<B>,
    /// The last place in each row at which that weight is kept.
    pub lasts: Global<u64>,
    /// One for each weight.
    pub flags: Global<u8>,
    /// From 1 to `u32::MAX`.
    pub row_len: usize,
    /// The format of the weights.
    pub format: Weights<B>,
}

/// This kernel's shape, in which a vector is one item. The grid needs a block for each tile.
pub const fn info<B>(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads * config.vectors])
}

/// Flags one tile, `ITEMS` weights a thread.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SweepConfig) {
    let (tile_items, row_len) = (config.threads * ITEMS, params.row_len as u32);
    let start = simt::block_index() * tile_items;
    let tile = start..params.weights.len().min(start + tile_items);
    let (row, skipped) = (start / params.row_len, (start % params.row_len) as u32);
    let left = row_len - skipped;
    if tile.len() <= left as usize {
        return flag::<B, ITEMS>(params, tile, |at| (row, skipped + at));
    }
    flag::<B, ITEMS>(params, tile, |at| match at.checked_sub(left) {
        None => (row, skipped + at),
        Some(past) => (row + 1 + (past / row_len) as usize, past % row_len),
    });
}

/// `locate` gives the row of a place in the tile, and the place in that row.
#[inline(always)]
fn flag<B: Bits, const ITEMS: usize>(
    params: &Params<B>,
    tile: Range<usize>,
    locate: impl Fn(u32) -> (usize, u32),
) {
    let Params { cutoffs, lasts, format, .. } = *params;
    let (weights, len) = (params.weights.skip(tile.start), tile.len() as u32);
    let own = |item: usize| (simt::thread_index() + item * simt::block_threads()) as u32;
    let mut kept = [false; ITEMS];
    for item in 0..ITEMS {
        let at = own(item).min(len - 1);
        let ((row, place), weight) = (locate(at), weights.read(at as usize));
        kept[item] = is_kept(format, weight, place as usize, cutoffs.read(row), lasts.read(row));
    }
    for item in 0..ITEMS {
        if own(item) < len {
            params.flags.write(tile.start + own(item) as usize, kept[item].into());
        }
    }
}
