//! The histogram of contiguous samples into any kind and number of bins. It has all the workgroup
//! memory there is, and what does not fit even there goes through a cache.

use super::cache::BinCache;
use super::{Clearing, Counting, EachBin, Inspection, Limits, by_value, in_table};
use crate::binning::{AnyBins, Binning};
use crate::bits::Bits;
use crate::config::HistogramConfig;
use crate::device::sweep;
use crate::source::Source;
use simt::{Global, KernelInfo};

/// The parameters of [`run`].
pub type Params<B, S = Global<B>> = Counting<S, AnyBins<B, Global<u64>>>;

/// This kernel's shape. Its grid is as for the [plain one](super::info).
pub const fn info<B>(config: HistogramConfig) -> KernelInfo {
    Limits::info::<B>(config, 1)
}

/// Counts the samples.
#[inline(always)]
pub fn run<B: Bits, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: HistogramConfig,
) {
    let len = params.length.resolve(params.samples.len());
    // AMD has too few scalar registers for every kind of bins. An offset that the compiler cannot
    // see through puts them in the lanes' own.
    let offset = if cfg!(target_arch = "amdgpu") { simt::opaque(0) } else { 0 };
    // SAFETY: the offset is zero.
    let bins = unsafe { &*(&raw const params.binning).add(offset as usize) };
    let binning = Inspection::new(config.threads).prepare(bins, len, params.length);
    if !Limits::of::<B>(config).fits(params.counts.len()) {
        return through_cache::<B, LANES>(params, binning, config);
    }
    // Once for all the loops, so that no path leads from one's counting to another's signal.
    params.clearing.ensure(1, |_| params.counts);
    let params = &Counting { clearing: Clearing::Done, ..*params };
    // A loop for each kind of bins, so that no sample has to ask which it is.
    macro_rules! by_kind {
        ($($kind:pat),*) => {
            match binning.bins {
                $($kind => in_table::<_, _, LANES, VECTORS>(params, binning, config),)*
            }
        };
    }
    by_kind!(AnyBins::Integer(_), AnyBins::Real(..), AnyBins::Between(_) | AnyBins::Unreachable);
}

/// [`run`] for samples that are computed, and bins that [fit](Limits::fits).
#[inline(always)]
pub fn run_computed<B: Bits>(params: &Params<B, impl Source<Item = B>>, config: HistogramConfig) {
    let len = params.length.resolve(params.samples.len());
    let binning = Inspection::new(config.threads).prepare(&params.binning, len, params.length);
    if const { B::BITS == 8 } {
        by_value::<_, _, 1, 1>(params, binning, config);
    } else {
        in_table::<_, _, 1, 1>(params, binning, config);
    }
}

/// Atomics on global memory set the pace, so one load in flight is enough.
#[inline(always)]
fn through_cache<B: Bits, const LANES: usize>(
    params: &Params<B>,
    binning: impl Binning<Sample = B>,
    config: HistogramConfig,
) {
    let (samples, counts) = (params.length.of(params.samples), params.counts);
    let cache = BinCache::new(config.counters, samples.len(), |bin, count| {
        counts.fetch_add(bin, count);
    });
    let mut count = EachBin(
        binning,
        #[inline(always)]
        |bin: u32| {
            if (bin as usize) < counts.len() {
                cache.count(bin);
            }
        },
    );
    sweep::<_, _, LANES, 1>(samples, simt::grid_blocks(), &mut count);
    cache.flush();
}
