//! Shapes of the kernels that find ranks in rows.

use super::{Items, SearchConfig, config, tables};
use simt::{Arena, KernelInfo, target};

config! {
    /// The shape of a block that finds ranks in a row.
    RankConfig {
        /// Threads per block: a power of two, from 64.
        threads,
        /// Candidates that each thread can hold, at least 2.
        items,
        /// Vector loads that each thread has in flight.
        vectors,
        /// Blocks that must fit a compute unit.
        min_blocks,
    }
}

impl RankConfig {
    pub(crate) const fn info(self, arena: Arena) -> KernelInfo {
        KernelInfo::new(self.threads)
            .with_min_blocks(self.min_blocks)
            .with_shared(arena)
            .with_config([self.threads * self.items])
    }

    /// `threads`, or as many as have room for their candidates.
    const fn with_threads(mut threads: usize, key_bytes: usize) -> Self {
        let (items, entry_bytes) = if key_bytes < 8 { (8, 9) } else { (6, 13) };
        while threads * items * entry_bytes > target::SHARED_BYTES {
            threads /= 2;
        }
        // A vector of bytes takes many registers.
        let unit_threads = if key_bytes == 1 { 512 } else { 1024 };
        // Blocks wait at many barriers, and other blocks' loads must fill those gaps.
        let min_blocks = if target::is("sm_90") { unit_threads / threads } else { 0 };
        Self { threads, items, vectors: if key_bytes < 4 { key_bytes } else { 4 }, min_blocks }
    }
}

/// The shape in which each wave finds the first few ranks of a row. Its variable is `PRIM_FEW_RANKS`.
pub const fn few_ranks() -> SearchConfig {
    SearchConfig { threads: 128, items: 8 }.with_overrides(option_env!("PRIM_FEW_RANKS"))
}

/// The shape for many rows of middling length. Its variable is `PRIM_SMALL_RANK`.
pub const fn small_rank(key_bytes: usize) -> RankConfig {
    RankConfig::with_threads(128, key_bytes).with_overrides(option_env!("PRIM_SMALL_RANK"))
}

/// The shape for long rows. Its variable is `PRIM_RANK`.
pub const fn rank(key_bytes: usize) -> RankConfig {
    let threads = if target::is("sm_90") { 512 } else { 256 };
    RankConfig::with_threads(threads, key_bytes)
        .or_measured(tables::rank::TABLE, Items::of(key_bytes))
        .with_overrides(option_env!("PRIM_RANK"))
}

/// The shape for the parts of long rows. Its variable is `PRIM_SIEVE`.
pub const fn sieve(key_bytes: usize) -> RankConfig {
    let threads = if target::is("sm_90") { 512 } else { 256 };
    let config = RankConfig::with_threads(threads, key_bytes);
    RankConfig { vectors: if key_bytes == 8 { 3 } else { config.vectors }, ..config }
        .with_overrides(option_env!("PRIM_SIEVE"))
}

/// The shape for many ranks, and for rows that are too few to fill the device. Its variable is
/// `PRIM_LARGE_RANK`.
pub const fn large_rank(key_bytes: usize) -> RankConfig {
    let threads = if target::is("sm_90") && key_bytes > 1 { 1024 } else { 512 };
    RankConfig::with_threads(threads, key_bytes).with_overrides(option_env!("PRIM_LARGE_RANK"))
}
