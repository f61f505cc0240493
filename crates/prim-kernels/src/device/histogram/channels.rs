//! The general histogram: up to four channels, rows with padding, and any kind of bins. All of that
//! is chosen at run time, so there is one kernel for each width of sample.

use super::cache::BinCache;
use super::{Clearing, Limits, Rows, check_edges, table, worthwhile_copies};
use crate::binning::{AnyBins, Binning};
use crate::bits::Bits;
use crate::config::HistogramConfig;
use crate::device::Length;
use simt::{Arena, Global, KernelInfo};

/// The most samples in a pixel.
pub const MAX_CHANNELS: usize = 4;

/// One channel's histogram.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Channel<B> {
    /// One count per bin, which the kernel adds to.
    pub counts: Global<u64>,
    /// The bins of the channels before this one.
    pub first_bin: usize,
    /// Which bin a sample falls in.
    pub bins: AnyBins<B, Global<u64>>,
}

/// The parameters of [`run`] and [`run_bytes`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The samples, padding included.
    pub samples: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// Where the pixels are.
    pub rows: Rows,
    /// Who zeroes the counts.
    pub clearing: Clearing,
    /// The bins of all channels: under 2^32.
    pub bins: usize,
    /// How many channels are counted. The others have no counts and unreachable bins.
    pub active: usize,
    /// Each channel of a pixel.
    pub channels: [Channel<B>; MAX_CHANNELS],
}

impl<B: Bits> Params<B> {
    #[inline(always)]
    fn check_edges(&self) {
        for channel in 0..self.active {
            check_edges(&self.channel(channel).bins, self.length);
        }
    }

    #[inline(always)]
    fn channel(&self, channel: usize) -> &Channel<B> {
        &self.channels[channel % MAX_CHANNELS]
    }

    /// Calls `visit` with the bin of each of this thread's samples, which are all of its own channel.
    #[inline(always)]
    fn for_each_bin<const ITEMS: usize>(&self, samples: Global<B>, mut visit: impl FnMut(u32)) {
        let Channel { counts, bins, .. } = self.channel(self.rows.own_channel());
        let bin_count = counts.len();
        // A loop for each kind of bins, so that no sample has to ask which it is.
        macro_rules! by_kind {
            ($($kind:pat),*) => {
                match bins {
                    AnyBins::Unreachable => {}
                    $($kind => self.rows.for_each_sample::<_, ITEMS>(samples, |sample| {
                        let bin = bins.unsurveyed().bin(sample);
                        if (bin as usize) < bin_count {
                            visit(bin);
                        }
                    }),)*
                }
            };
        }
        by_kind!(AnyBins::Integer(_), AnyBins::Real(..), AnyBins::Between(..));
    }

    /// Adds to the count of `bin`, numbered across all channels.
    #[inline(always)]
    fn add(&self, bin: usize, count: u64) {
        let mut channel = 0;
        for next in 1..MAX_CHANNELS {
            channel += usize::from(self.channels[next].first_bin <= bin);
        }
        let Channel { counts, first_bin, .. } = *self.channel(channel);
        counts.fetch_add(bin - first_bin, count);
    }
}

/// The shape of both kernels, with their [`Limits`]. Any grid of under 2^32 - 1 threads works that
/// respects [`MAX_BLOCK_SAMPLES`](super::MAX_BLOCK_SAMPLES).
pub const fn info<B>(config: HistogramConfig) -> KernelInfo {
    Limits::info::<B>(config, MAX_CHANNELS)
}

/// The kernel for any samples. It counts in workgroup memory if the bins fit, and else through a cache.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: HistogramConfig) {
    let samples = params.length.of(params.samples);
    let first_bin = params.channel(params.rows.own_channel()).first_bin as u32;
    params.check_edges();

    if !Limits::of::<B>(config).fits(params.bins) {
        let cache =
            BinCache::new(config.counters, samples.len(), |bin, count| params.add(bin, count));
        params.for_each_bin::<1>(samples, |bin| cache.count(first_bin + bin));
        return cache.flush();
    }

    let copies = worthwhile_copies(samples.len(), params.bins).min(config.copies);
    let table = table::<B>(&mut Arena::new(), config, MAX_CHANNELS).with_bins(params.bins, copies);
    table.clear();
    params.clearing.ensure(params.active, |channel| params.channel(channel).counts);
    params.for_each_bin::<ITEMS>(samples, |bin| table.count(first_bin + bin));
    table.for_each_count(|bin, count| params.add(bin, count.into()));
}

/// The kernel for one-byte samples. It counts each value of each channel, and bins only those counts.
#[inline(always)]
pub fn run_bytes<B: Bits, const VECTORS: usize>(params: &Params<B>, config: HistogramConfig) {
    let samples = params.length.of(params.samples).cast();
    params.check_edges();

    let values = 256 * params.rows.channels as usize;
    let copies = worthwhile_copies(samples.len(), values).min(config.copies);
    let table = table::<B>(&mut Arena::new(), config, MAX_CHANNELS).with_bins(values, copies);
    table.clear();
    params.clearing.ensure(params.active, |channel| params.channel(channel).counts);
    params.rows.for_each_byte::<VECTORS>(samples, |channel, byte| {
        table.count(channel << 8 | u32::from(byte));
    });
    table.for_each_count(|value, count| {
        let Channel { counts, bins, .. } = params.channel(value >> 8);
        let bin = bins.unsurveyed().bin(B::truncate(value as u64)) as usize;
        if bin < counts.len() {
            counts.fetch_add(bin, count.into());
        }
    });
}
