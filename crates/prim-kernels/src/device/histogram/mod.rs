//! Histograms. The kernels here take one channel of contiguous samples into equal bins, at the speed
//! of memory; [`channels`] and [`private`] take everything else. [`Limits`] picks the [`Strategy`].

pub mod channels;
mod clear;
pub mod private;
mod rows;
mod strategy;

pub use clear::Clearing;
pub use rows::Rows;
pub use strategy::{Limits, Strategy};

use super::{Length, Visitor, sweep};
use crate::binning::Binning;
use crate::block::BinTable;
use crate::config::HistogramConfig;
use simt::{Arena, Global, KernelInfo};

/// The most samples that one block may be given, so that its 32-bit counters cannot overflow.
pub const MAX_BLOCK_SAMPLES: usize = 1 << 31;

/// The parameters of [`run`] and [`run_bytes`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B: Binning> {
    /// The samples.
    pub samples: Global<B::Sample>,
    /// How many of them count.
    pub length: Length,
    /// One count per bin, which the kernel adds to.
    pub counts: Global<u64>,
    /// Which bin a sample falls in.
    pub binning: B,
    /// Who zeroes the counts. Only the shared strategy can.
    pub clearing: Clearing,
}

/// The shape of both kernels, with their [`Limits`]. Any grid works that respects
/// [`MAX_BLOCK_SAMPLES`].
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

/// How many copies of `bins` counters repay the clearing and summing, given this block's samples.
#[inline(always)]
pub(super) fn worthwhile_copies(samples: usize, bins: usize) -> usize {
    let per_block = samples >> simt::grid_blocks().ilog2();
    per_block >> bins.ilog2()
}

/// The kernel for any samples.
#[inline(always)]
pub fn run<B: Binning, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: HistogramConfig,
) {
    let Params { counts, binning, .. } = *params;
    let samples = params.length.of(params.samples);

    if counts.len() > Limits::of::<B::Sample>(config).shared_bins {
        let mut runs = Runs::new(|bin, count| {
            counts.fetch_add(bin, count.into());
        });
        for_each_bin::<_, LANES, 1>(samples, binning, |bin| runs.count(bin));
        return runs.flush();
    }

    // Dropped samples go to a spare bin. With no branch, the arithmetic of several samples overlaps.
    let (bins, storage) = (counts.len(), table::<B::Sample>(&mut Arena::new(), config, 1));
    let has_spare = bins < storage.bins();
    let copies = worthwhile_copies(samples.len(), bins).min(config.copies);
    let table = storage.with_bins(bins + usize::from(has_spare), copies);
    table.clear();
    params.clearing.ensure(1, |_| counts);
    if has_spare && !binning.is_laborious() {
        let mut count = Each(|sample| table.count(binning.bin(sample).unwrap_or(bins as u32)));
        sweep::<_, _, LANES, VECTORS>(samples, simt::grid_blocks(), &mut count);
    } else {
        for_each_bin::<_, LANES, 2>(samples, binning, |bin| table.count(bin));
    }
    table.for_each_count(|bin, count| {
        if bin < bins {
            counts.fetch_add(bin, count.into());
        }
    });
}

#[inline(always)]
fn for_each_bin<B: Binning, const LANES: usize, const VECTORS: usize>(
    samples: Global<B::Sample>,
    binning: B,
    mut visit: impl FnMut(u32),
) {
    let mut each = Each(|sample| {
        if let Some(bin) = binning.bin(sample) {
            visit(bin);
        }
    });
    sweep::<_, _, LANES, VECTORS>(samples, simt::grid_blocks(), &mut each);
}

/// The kernel for one-byte samples. It counts each value, and bins only the 256 counts.
#[inline(always)]
pub fn run_bytes<B: Binning<Sample = u8>, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: HistogramConfig,
) {
    let samples = params.length.of(params.samples);
    let table = table::<u8>(&mut Arena::new(), config, 1).with_bins(256, config.copies);
    table.clear();
    params.clearing.ensure(1, |_| params.counts);
    let mut count = Each(|byte: u8| table.count(byte.into()));
    sweep::<_, _, LANES, VECTORS>(samples, simt::grid_blocks(), &mut count);
    table.for_each_count(|byte, count| {
        if let Some(bin) = params.binning.bin(byte as u8) {
            params.counts.fetch_add(bin as usize, count.into());
        }
    });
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

/// Saves atomics on global memory: `add` gets a thread's run of samples in one bin at once.
struct Runs<F> {
    add: F,
    bin: u32,
    run: u32,
}

impl<F: Fn(usize, u32)> Runs<F> {
    #[inline(always)]
    fn new(add: F) -> Self {
        Self { add, bin: 0, run: 0 }
    }

    #[inline(always)]
    fn count(&mut self, bin: u32) {
        if bin != self.bin {
            self.flush();
            (self.bin, self.run) = (bin, 0);
        }
        self.run += 1;
    }

    #[inline(always)]
    fn flush(&self) {
        if self.run != 0 {
            (self.add)(self.bin as usize, self.run);
        }
    }
}
