//! Histograms: each block counts in workgroup memory and adds its counts to the output. Bins that
//! do not fit there are counted in the output directly.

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
}

/// The shape of both kernels. Any grid works that respects [`MAX_BLOCK_SAMPLES`].
pub const fn info<B: Binning>(config: HistogramConfig) -> KernelInfo {
    let mut arena = Arena::new();
    table::<B::Sample>(&mut arena, config);
    config.sweep().info::<B::Sample>(arena)
}

/// Bytes are counted by value, and so need room for just 256 bins.
#[inline(always)]
const fn table<T>(arena: &mut Arena, config: HistogramConfig) -> BinTable {
    let useful = 256 * BinTable::MAX_COPIES;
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
    let table = BinTable::new(&mut Arena::new(), config.counters);

    if counts.len() > table.bins().min(config.shared_bins) {
        let mut direct = Direct { counts, bin: 0, run: 0 };
        for_each_bin::<_, LANES, 1>(samples, binning, |bin| direct.count(bin));
        direct.flush();
        return;
    }

    let copies = worthwhile_copies(samples.len(), counts.len()).min(config.copies);
    let table = table.with_bins(counts.len(), copies);
    table.clear();
    for_each_bin::<_, LANES, VECTORS>(samples, binning, |bin| table.count(bin));
    table.for_each_count(|bin, count| {
        counts.fetch_add(bin, count.into());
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
    let table = table::<u8>(&mut Arena::new(), config).with_bins(256, config.copies);
    table.clear();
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

/// Counts in global memory, with one atomic for a thread's run of samples in the same bin.
struct Direct {
    counts: Global<u64>,
    bin: u32,
    run: u32,
}

impl Direct {
    #[inline(always)]
    fn count(&mut self, bin: u32) {
        if bin != self.bin {
            self.flush();
            (self.bin, self.run) = (bin, 0);
        }
        self.run += 1;
    }

    #[inline(always)]
    fn flush(&mut self) {
        if self.run != 0 {
            self.counts.fetch_add(self.bin as usize, self.run.into());
        }
    }
}
