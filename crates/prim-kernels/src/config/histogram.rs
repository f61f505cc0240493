//! Shapes of histograms, the sort's own included.

use super::{Items, SweepConfig, config, tables};
use simt::target;

config! {
    /// The shape of a histogram, and how much of it is in workgroup memory. Bins are summed over the channels.
    /// Five fields have a counterpart in rocPRIM, which is named in brackets.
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
    }
}

config! {
    /// The shape of a histogram that first divides its samples among windows of bins.
    WindowsConfig {
        /// Threads per block while dividing. There are fewer windows than this.
        threads,
        /// Samples per thread: 8, 16, 24 or 32.
        items,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// How many of its own tiles ahead a block asks the cache for one; 0 for none.
        prefetch,
        /// A window has 2 to this many bins.
        window_bits,
        /// Threads per block while counting.
        count_threads,
        /// Vector loads that each of those has in flight.
        count_vectors,
    }
}

config! {
    /// The shape of a weighted histogram, or of a scatter that combines.
    AccumulateConfig {
        /// Threads per block.
        threads,
        /// Values that each thread has in flight.
        items,
        /// Results in workgroup memory, of 16 bytes each. At least 256.
        entries,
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
};

const SM_90: HistogramConfig = HistogramConfig {
    threads: 1024,
    vectors: 4,
    min_blocks: 1,
    counters: 49152,
    shared_bins: 49152,
    ..DEFAULT
};

/// The shape for samples of `bytes` in any channels. Its variable is `PRIM_HISTOGRAM`.
pub const fn histogram(bytes: usize) -> HistogramConfig {
    for_samples(Items::of(bytes))
}

/// The same for the kernels that count one channel.
pub const fn one_channel_histogram(bytes: usize) -> HistogramConfig {
    for_samples(Items { channels: Some([1, 1]), ..Items::of(bytes) })
}

/// A block that has a compute unit's workgroup memory to itself must fill that unit alone. The
/// simulator is quicker with fewer threads.
const LONE_BLOCK_THREADS: usize = if target::is("sim") { 256 } else { 1024 };

pub(super) const WITH_ALL_MEMORY: HistogramConfig = HistogramConfig {
    threads: LONE_BLOCK_THREADS,
    counters: target::SHARED_BYTES / size_of::<u32>(),
    shared_bins: target::SHARED_BYTES / size_of::<u32>(),
    ..DEFAULT
};

/// The shape for any bins over samples of `bytes`. Its variable is `PRIM_LARGE_HISTOGRAM`.
pub const fn large_histogram(bytes: usize) -> HistogramConfig {
    WITH_ALL_MEMORY
        .or_measured(tables::large_histogram::TABLE, Items::of(bytes))
        .with_overrides(option_env!("PRIM_LARGE_HISTOGRAM"))
}

/// The shape of a histogram by windows of samples of `bytes`. The launch that counts serves all
/// samples, with the shape for four bytes. Its variable is `PRIM_WINDOWS`.
pub const fn windows(bytes: usize) -> WindowsConfig {
    let fitting_bits = WITH_ALL_MEMORY.counters.ilog2() as usize;
    WindowsConfig {
        threads: LONE_BLOCK_THREADS / 2,
        items: if bytes == 8 { 8 } else { 16 },
        min_blocks: 2,
        prefetch: 1,
        window_bits: if fitting_bits < 16 { fitting_bits } else { 16 },
        count_threads: LONE_BLOCK_THREADS,
        count_vectors: 4,
    }
    .or_measured(tables::windows::TABLE, Items::of(bytes))
    .with_overrides(option_env!("PRIM_WINDOWS"))
}

/// The shape of a fold by bin, for samples of `bytes`. Its variable is `PRIM_ACCUMULATE`.
pub const fn accumulate(bytes: usize) -> AccumulateConfig {
    let entries = target::SHARED_BYTES / 16;
    AccumulateConfig { threads: LONE_BLOCK_THREADS, items: if bytes == 1 { 3 } else { 4 }, entries }
        .with_overrides(option_env!("PRIM_ACCUMULATE"))
}

/// The same for a lone tile, whose one kernel needs more registers.
pub const fn single_accumulate() -> AccumulateConfig {
    AccumulateConfig { threads: 512, items: 4, entries: 2048 }
}

const fn for_samples(samples: Items) -> HistogramConfig {
    if target::is("sm_90") && samples.bytes <= 8 { SM_90 } else { DEFAULT }
        .or_measured(tables::histogram::TABLE, samples)
        .with_overrides(option_env!("PRIM_HISTOGRAM"))
}

/// The shape of a launch that counts digits, for keys of `bytes`. Its variable is `PRIM_DIGIT_COUNT`.
pub const fn digit_count(bytes: usize) -> DigitCountConfig {
    let wide = DigitCountConfig { threads: 1024, vectors: 4, min_blocks: 1, counters: 49152 };
    match (target::is("sm_90"), bytes) {
        (true, 1) => DigitCountConfig { counters: 8192, ..wide },
        (true, _) => wide,
        _ => DigitCountConfig { threads: 256, vectors: 2, min_blocks: 0, counters: 8192 },
    }
    .or_measured(tables::digit_count::TABLE, Items::of(bytes))
    .with_overrides(option_env!("PRIM_DIGIT_COUNT"))
}

/// [`digit_count`] for the launch that counts all of a key's digits, which takes more registers
/// unless the key is an integer of one word.
pub const fn sort_count(bytes: usize, is_integer: bool) -> DigitCountConfig {
    let config = digit_count(bytes);
    let vectors = if bytes == 4 && is_integer || config.vectors < 2 { config.vectors } else { 2 };
    let threads = if bytes == 1 && config.threads > 768 { 768 } else { config.threads };
    DigitCountConfig { threads, vectors, ..config }
}
