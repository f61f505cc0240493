//! Where a histogram is counted.

use super::table;
use crate::config::HistogramConfig;
use simt::{Arena, KernelInfo};

/// Where blocks count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// In workgroup memory, which they then add to the output.
    Shared,
    /// In [tables of their own](super::private) in global memory, which they then add to the output.
    Private,
    /// In the output.
    Direct,
}

/// What a kernel's config tells its host.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most blocks worth launching.
    pub max_blocks: usize,
    pub(super) shared_bins: usize,
    private_bins: usize,
}

impl Limits {
    /// From this many bins on, no config makes a histogram take scratch.
    const NEVER_PRIVATE: usize = 1 << 20;

    #[inline(always)]
    pub(super) const fn of<T>(config: HistogramConfig) -> Self {
        const NO_LIMIT: usize = u32::MAX as usize;
        let fitting =
            if config.shared_bins < config.counters { config.shared_bins } else { config.counters };
        Self {
            max_blocks: if config.max_blocks == 0 { NO_LIMIT } else { config.max_blocks },
            // Bytes are counted by value, whatever their bins.
            shared_bins: if size_of::<T>() == 1 { NO_LIMIT } else { fitting },
            private_bins: config.private_bins,
        }
    }

    pub(super) const fn info<T>(config: HistogramConfig, channels: usize) -> KernelInfo {
        assert!(config.threads.is_multiple_of(64), "a histogram's blocks must be whole waves");
        assert!(config.counters >= 1024, "a histogram needs 1024 counters for four byte channels");
        let (mut arena, sweep) = (Arena::new(), config.sweep());
        table::<T>(&mut arena, config, channels);
        let Self { max_blocks, shared_bins, private_bins } = Self::of::<T>(config);
        let words = [sweep.tile_items::<T>(), max_blocks, shared_bins, private_bins];
        sweep.info::<T>(arena).with_config(words)
    }

    /// The limits of a loaded kernel.
    pub fn from_info(info: &KernelInfo) -> Self {
        let [_, max_blocks, shared_bins, private_bins, ..] = info.config.map(|word| word as usize);
        Self { max_blocks, shared_bins, private_bins }
    }

    /// The strategy for `bins` in all channels. Private tables must repay their clearing and
    /// merging, which takes more `samples` for each of the `compute_units` than there are bins.
    pub fn strategy(self, bins: usize, samples: usize, compute_units: usize) -> Strategy {
        let private_bins = self.private_bins.min(samples / compute_units / 2);
        if bins <= self.shared_bins {
            Strategy::Shared
        } else if bins <= private_bins && bins < Self::NEVER_PRIVATE {
            Strategy::Private
        } else {
            Strategy::Direct
        }
    }
}
