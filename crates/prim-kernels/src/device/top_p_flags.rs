//! Flags for the weights that a top-p cut keeps.

use super::rank::nucleus::Weights;
use crate::bits::Bits;
use crate::config::SweepConfig;
use simt::{Global, KernelInfo};

/// Whether the weight at `place` in its row is kept by a cut whose last weight is `cutoff`, at `last`.
#[inline(always)]
pub fn is_kept<B: Bits>(format: Weights<B>, weight: B, place: usize, cutoff: B, last: u64) -> bool {
    let (weight, cutoff) = (format.key(weight), format.key(cutoff));
    weight > cutoff || weight == cutoff && place as u64 <= last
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
    /// Not 0.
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
    let Params { weights, cutoffs, lasts, flags, row_len, format } = *params;
    let first = simt::block_index() * config.threads * ITEMS + simt::thread_index();
    let mut kept = [false; ITEMS];
    for item in 0..ITEMS {
        let index = (first + item * config.threads).min(weights.len() - 1);
        let row = index / row_len;
        kept[item] = is_kept(
            format,
            weights.read(index),
            index - row * row_len,
            cutoffs.read(row),
            lasts.read(row),
        );
    }
    for item in 0..ITEMS {
        if first + item * config.threads < weights.len() {
            flags.write(first + item * config.threads, kept[item].into());
        }
    }
}
