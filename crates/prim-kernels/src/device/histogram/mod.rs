//! Histograms.
//!
//! | Kernel | Samples | Bins |
//! |---|---|---|
//! | [`run`], [`run_bytes`] | contiguous | equal, and up to some thousands |
//! | [`any`] | contiguous | any |
//! | [`partition`] | contiguous, and many | any, up to millions |
//! | [`channels`] | pixels, in rows with padding | any |
//!
//! Global memory takes atomics on one word one by one, so no kernel lets a popular bin reach it for
//! each sample.

pub mod any;
mod cache;
pub mod channels;
mod clear;
mod edges;
mod limits;
pub mod partition;
mod rows;

pub use clear::Clearing;
pub(super) use edges::{Inspection, check_edges};
pub use limits::Limits;
pub use rows::Rows;

use super::{Length, Visitor};
use crate::binning::Binning;
use crate::bits::Bits;
use crate::block::BinTable;
use crate::config::HistogramConfig;
use crate::source::{Source, recast, sweep};
use simt::{Arena, Global, KernelInfo};

/// The most samples that one block may be given, so that its 32-bit counters cannot overflow.
pub const MAX_BLOCK_SAMPLES: usize = 1 << 31;

/// The parameters of [`run`] and [`run_bytes`].
pub type Params<B> = Counting<Global<<B as Binning>::Sample>, B>;

/// A histogram of contiguous samples.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Counting<Samples, Bins> {
    /// The samples.
    pub samples: Samples,
    /// How many of them count.
    pub length: Length,
    /// One count per bin, which the kernel adds to.
    pub counts: Global<u64>,
    /// Which bin a sample falls in.
    pub binning: Bins,
    /// Who zeroes the counts. The kernel can only if the bins [fit](Limits::fits).
    pub clearing: Clearing,
}

/// The shape of both kernels, with their [`Limits`], which the bins must fit. Any grid works that
/// respects [`MAX_BLOCK_SAMPLES`].
pub const fn info<B: Binning>(config: HistogramConfig) -> KernelInfo {
    Limits::info::<B::Sample>(config, 1)
}

/// Bytes are counted by value, and so need room for just 256 bins in each channel.
#[inline(always)]
const fn table<T>(arena: &mut Arena, config: HistogramConfig, channels: usize) -> BinTable {
    let useful = 256 * channels * BinTable::MAX_COPIES;
    let has_excess = size_of::<T>() == 1 && config.counters > useful;
    BinTable::new(arena, if has_excess { useful } else { config.counters })
}

/// About how many of the `samples` this block gets.
#[inline(always)]
pub(super) fn block_share(samples: usize) -> usize {
    samples >> simt::grid_blocks().ilog2()
}

/// How many copies of `bins` counters repay the clearing and summing, given this block's samples.
#[inline(always)]
pub(super) fn worthwhile_copies(samples: usize, bins: usize) -> usize {
    block_share(samples) >> bins.ilog2()
}

/// Counts in workgroup memory, and then adds the block's counts to the output.
#[inline(always)]
pub fn run<B: Binning, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: HistogramConfig,
) {
    in_table::<B, _, LANES, VECTORS>(params, params.binning, config);
}

/// `binning` stands for that of the `params`.
#[inline(always)]
fn in_table<B: Binning, Bins, const LANES: usize, const VECTORS: usize>(
    params: &Counting<impl Source<Item = B::Sample>, Bins>,
    binning: B,
    config: HistogramConfig,
) {
    let counts = params.counts;
    let (samples, bins) = (params.length.of(params.samples), counts.len());
    let copies = worthwhile_copies(samples.len(), bins).min(config.copies);
    // Dropped samples go to a spare bin. With no branch, the arithmetic of several samples overlaps.
    let table = table::<B::Sample>(&mut Arena::new(), config, 1).with_bins(bins + 1, copies);
    table.clear();
    params.clearing.ensure(1, |_| counts);
    let mut count = EachBin(binning, |bin: u32| table.count(bin.min(bins as u32)));
    sweep::<_, _, LANES, VECTORS>(samples, simt::grid_blocks(), &mut count);
    table.for_each_count(|bin, count| {
        if bin < bins {
            counts.fetch_add(bin, count.into());
        }
    });
}

/// The kernel for one-byte samples. It counts each value, and bins only the 256 counts.
#[inline(always)]
pub fn run_bytes<B: Binning<Sample = u8>, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: HistogramConfig,
) {
    by_value::<B, _, LANES, VECTORS>(params, params.binning, config);
}

/// As [`in_table`], for samples of one byte.
#[inline(always)]
fn by_value<B: Binning<Sample: Bits>, Bins, const LANES: usize, const VECTORS: usize>(
    params: &Counting<impl Source<Item = B::Sample>, Bins>,
    binning: B,
    config: HistogramConfig,
) {
    let samples = params.length.of(params.samples);
    let table = table::<u8>(&mut Arena::new(), config, 1).with_bins(256, config.copies);
    table.clear();
    params.clearing.ensure(1, |_| params.counts);
    sweep::<_, _, LANES, VECTORS>(samples, simt::grid_blocks(), &mut Bytes(table));
    table.for_each_count(|byte, count| {
        let bin = binning.bin(Bits::truncate(byte as u64)) as usize;
        if bin < params.counts.len() {
            params.counts.fetch_add(bin, count.into());
        }
    });
}

/// Counts bytes by value. Atomics on one word take turns, so a vector of equal bytes is counted at once.
struct Bytes(BinTable);

impl<T: Bits> Visitor<T> for Bytes {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, bytes: [T; N], first: usize) {
        if const { size_of::<[T; N]>() == size_of::<[u32; 4]>() } {
            let [a, b, c, d]: [u32; 4] = recast(bytes);
            if (a ^ a.rotate_left(8)) | (a ^ b) | (a ^ c) | (a ^ d) == 0 {
                return self.0.count_several(a & 0xff, N as u32);
            }
        }
        Each(|byte: T| self.0.count(byte.into() as u32)).visit(bytes, first);
    }
}

/// Visits items one by one.
pub(super) struct Each<F>(pub(super) F);

impl<T: Copy, F: FnMut(T)> Visitor<T> for Each<F> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [T; N], _: usize) {
        for at in 0..N {
            self.0(items[at]);
        }
    }
}

/// Visits the samples' bins one by one, those of dropped samples too.
struct EachBin<B, F>(B, F);

impl<B: Binning, F: FnMut(u32)> Visitor<B::Sample> for EachBin<B, F> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, samples: [B::Sample; N], first: usize) {
        if const { N != 8 } {
            return Each(&mut self.1).visit(self.0.bins(samples), first);
        }
        // Eight at once take more of AMD's scalar registers than there are.
        let half = |start: usize| core::array::from_fn::<_, 4, _>(|at| samples[(start + at) % N]);
        Each(&mut self.1).visit(self.0.bins(half(0)), first);
        Each(&mut self.1).visit(self.0.bins(half(4)), first + 4);
    }
}
