//! Shapes of histograms, the sort's own included.

use super::{SweepConfig, Tuned, config, lookup};

config! {
    /// The shape of a histogram.
    HistogramConfig {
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

const DEFAULT: HistogramConfig =
    HistogramConfig { threads: 256, vectors: 2, min_blocks: 0, counters: 8192 };

const TUNED: &[Tuned<HistogramConfig>] = &[
    Tuned {
        target: "sm_90",
        max_bytes: 1,
        config: HistogramConfig { threads: 1024, vectors: 4, min_blocks: 1, counters: 8192 },
    },
    Tuned {
        target: "sm_90",
        max_bytes: 8,
        config: HistogramConfig { threads: 1024, vectors: 4, min_blocks: 1, counters: 49152 },
    },
];

/// The shape for samples of `bytes`. Its variable is `PRIM_HISTOGRAM`.
pub const fn histogram(bytes: usize) -> HistogramConfig {
    lookup(TUNED, bytes, DEFAULT).with_overrides(option_env!("PRIM_HISTOGRAM"))
}

/// The shape of the sort's counting launch, for keys of `bytes`. Its variable is `PRIM_DIGIT_COUNT`.
pub const fn digit_count(bytes: usize) -> HistogramConfig {
    lookup(TUNED, bytes, DEFAULT).with_overrides(option_env!("PRIM_DIGIT_COUNT"))
}
