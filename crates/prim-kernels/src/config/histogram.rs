//! Shapes of histograms, the sort's own included.

use super::{Items, SweepConfig, Tuned, config, lookup, tables};

config! {
    /// The shape of a histogram, and where it changes strategy. Bins are summed over the channels.
    /// Seven fields have a counterpart in rocPRIM, which is named in brackets.
    HistogramConfig {
        /// Threads per block (`bs`).
        threads,
        /// Vector loads that each thread has in flight (`ipt`).
        vectors,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// The most blocks in a grid; 0 for as many as run at once (`max_grid_size`).
        max_blocks,
        /// Counters in workgroup memory, which all copies of all bins share. At least 1024.
        counters,
        /// The most bins to count in workgroup memory, if `counters` has room
        /// (`shared_impl_max_bins`).
        shared_bins,
        /// The most copies of each bin there, up to 32 (`shared_impl_histograms`).
        copies,
        /// The most bins for which each block gets a table of its own in global memory. More are
        /// counted in the output directly.
        private_bins,
        /// Threads per block with such tables (`global_hist_bs`).
        private_threads,
        /// Samples of up to four bytes that each such thread has in flight (`global_hist_ipt`).
        private_items,
    }
}

config! {
    /// The shape of the launch that counts a sort's digits.
    DigitCountConfig {
        /// Threads per block.
        threads,
        /// Vector loads that each thread has in flight.
        vectors,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// Counters in workgroup memory, which all copies of all bins share.
        counters,
    }
}

impl HistogramConfig {
    /// How it reads its samples.
    pub const fn sweep(self) -> SweepConfig {
        SweepConfig { threads: self.threads, vectors: self.vectors, min_blocks: self.min_blocks }
    }
}

impl DigitCountConfig {
    /// How it reads its keys.
    pub const fn sweep(self) -> SweepConfig {
        SweepConfig { threads: self.threads, vectors: self.vectors, min_blocks: self.min_blocks }
    }
}

const DEFAULT: HistogramConfig = HistogramConfig {
    threads: 256,
    vectors: 2,
    min_blocks: 0,
    max_blocks: 0,
    counters: 8192,
    shared_bins: 8192,
    copies: 32,
    private_bins: 1 << 16,
    private_threads: 1024,
    private_items: 4,
};

const TUNED: &[Tuned<HistogramConfig>] = &[Tuned {
    target: "sm_90",
    max_bytes: 8,
    config: HistogramConfig {
        threads: 1024,
        vectors: 4,
        min_blocks: 1,
        counters: 49152,
        shared_bins: 49152,
        private_bins: 0,
        ..DEFAULT
    },
}];

/// The shape for samples of `bytes` in any channels. Its variable is `PRIM_HISTOGRAM`.
pub const fn histogram(bytes: usize) -> HistogramConfig {
    for_samples(Items::of(bytes))
}

/// The same for the kernels that count one channel.
pub const fn one_channel_histogram(bytes: usize) -> HistogramConfig {
    for_samples(Items { channels: Some([1, 1]), ..Items::of(bytes) })
}

const fn for_samples(samples: Items) -> HistogramConfig {
    lookup(TUNED, samples.bytes, DEFAULT)
        .or_measured(tables::histogram::TABLE, samples)
        .with_overrides(option_env!("PRIM_HISTOGRAM"))
}

const TUNED_DIGIT_COUNTS: &[Tuned<DigitCountConfig>] = &[
    Tuned {
        target: "sm_90",
        max_bytes: 1,
        config: DigitCountConfig { threads: 1024, vectors: 4, min_blocks: 1, counters: 8192 },
    },
    Tuned {
        target: "sm_90",
        max_bytes: 8,
        config: DigitCountConfig { threads: 1024, vectors: 4, min_blocks: 1, counters: 49152 },
    },
];

/// The shape of the sort's counting launch, for keys of `bytes`. Its variable is `PRIM_DIGIT_COUNT`.
pub const fn digit_count(bytes: usize) -> DigitCountConfig {
    let default = DigitCountConfig { threads: 256, vectors: 2, min_blocks: 0, counters: 8192 };
    lookup(TUNED_DIGIT_COUNTS, bytes, default)
        .or_measured(tables::digit_count::TABLE, Items::of(bytes))
        .with_overrides(option_env!("PRIM_DIGIT_COUNT"))
}
