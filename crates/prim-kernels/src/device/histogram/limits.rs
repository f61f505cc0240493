//! What a histogram's config tells its host.

use super::table;
use crate::config::HistogramConfig;
use simt::{Arena, KernelInfo};

/// The limits of a kernel that counts.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most blocks worth launching.
    pub max_blocks: usize,
    shared_bins: usize,
}

impl Limits {
    #[inline(always)]
    pub(super) const fn of<T>(config: HistogramConfig) -> Self {
        const NO_LIMIT: usize = u32::MAX as usize;
        // One counter is for dropped samples.
        let room = config.counters - 1;
        let fitting = if config.shared_bins < room { config.shared_bins } else { room };
        Self {
            max_blocks: if config.max_blocks == 0 { NO_LIMIT } else { config.max_blocks },
            // Bytes are counted by value, whatever their bins.
            shared_bins: if size_of::<T>() == 1 { NO_LIMIT } else { fitting },
        }
    }

    pub(super) const fn info<T>(config: HistogramConfig, channels: usize) -> KernelInfo {
        assert!(config.threads.is_multiple_of(64), "a histogram's blocks must be whole waves");
        assert!(config.counters >= 1024, "a histogram needs 1024 counters for four byte channels");
        let (mut arena, sweep) = (Arena::new(), config.sweep());
        table::<T>(&mut arena, config, channels);
        let Self { max_blocks, shared_bins } = Self::of::<T>(config);
        sweep.info::<T>(arena).with_config([sweep.tile_items::<T>(), max_blocks, shared_bins])
    }

    /// The limits of a loaded kernel.
    pub fn from_info(info: &KernelInfo) -> Self {
        let [_, max_blocks, shared_bins, ..] = info.config.map(|word| word as usize);
        Self { max_blocks, shared_bins }
    }

    /// Whether workgroup memory has a counter for each of so many bins, in all channels.
    #[inline(always)]
    pub fn fits(self, bins: usize) -> bool {
        bins <= self.shared_bins
    }
}
