//! A histogram in which each block has a table of its own in global memory. It serves bins that
//! outgrow workgroup memory, where all blocks would otherwise queue for the popular ones.

use super::{Runs, channels};
use crate::bits::Bits;
use crate::block::for_each_index;
use crate::config::HistogramConfig;
use simt::{Global, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// What to count. The counts must be zero already.
    pub histogram: channels::Params<B>,
    /// A word of any value for each bin of each block.
    pub tables: Global<u32>,
}

/// This kernel's shape. Its grid is as for [`channels::info`].
pub const fn info<B>(config: HistogramConfig) -> KernelInfo {
    KernelInfo::new(config.private_threads)
        .with_config([config.private_threads * config.private_items])
}

/// The kernel.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, _: HistogramConfig) {
    let histogram = &params.histogram;
    let samples = histogram.length.of(histogram.samples);
    histogram.check_edges();

    let table = params.tables.slice(simt::block_index() * histogram.bins, histogram.bins);
    for_each_index(table.len(), |bin| table.write(bin, 0));
    simt::barrier();

    let own = table.skip(histogram.channel(histogram.rows.own_channel()).first_bin);
    let mut runs = Runs::new(|bin, count| {
        own.fetch_add(bin, count);
    });
    histogram.for_each_bin::<ITEMS>(samples, |bin| runs.count(bin));
    runs.flush();
    simt::barrier();

    for_each_index(table.len(), |bin| match table.load(bin) {
        0 => {}
        count => histogram.add(bin, count),
    });
}
