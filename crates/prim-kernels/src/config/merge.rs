//! Shapes of merges and merge sorts.

use super::{Items, config, tables};

config! {
    /// The shape of a merge, and of the sort of the tiles that are merged.
    MergeConfig {
        /// Threads per block of a merge.
        threads,
        /// Items per thread. An odd number keeps threads out of each other's memory banks.
        items,
        /// Blocks of a merge that must fit a compute unit.
        min_blocks,
        /// How many of a merge's tiles one block sorts, with as many times the threads.
        sorted_tiles,
        /// 1 if values move with the keys. It is not a matter of tuning.
        has_values,
    }
}

impl MergeConfig {
    /// The items that one block merges. Two merges share its threads, so one thread must be spare;
    /// sparing eight keeps tiles aligned.
    pub const fn tile_items(self) -> usize {
        (self.threads - 8) * self.items
    }
}

/// The shape for keys of `bytes`, with or without values. Its variable is `PRIM_MERGE`.
///
/// On sm_90, the default's tiles are as large as 64 registers a thread allow.
pub const fn merge(bytes: usize, has_values: bool) -> MergeConfig {
    let has_values = has_values as usize;
    let registers = bytes.div_ceil(4) + has_values;
    let config = if simt::target::is("sm_90") && bytes <= 16 {
        let budget = if has_values == 1 { 26 } else { 35 };
        MergeConfig {
            threads: 256,
            items: (budget / registers) | 1,
            min_blocks: 4,
            sorted_tiles: 2,
            has_values,
        }
    } else {
        let (threads, sorted_tiles) = match bytes {
            ..=16 => (256, 2),
            17..=128 => (256, 1),
            _ => (64, 1),
        };
        MergeConfig {
            threads,
            items: (18 / (registers + 1)) | 1,
            min_blocks: 0,
            sorted_tiles,
            has_values,
        }
    };
    // Values of any size are moved afterwards, by their two-byte origins.
    let items = Items { value_bytes: has_values * size_of::<u16>(), ..Items::of(bytes) };
    let config = config.or_measured(tables::merge::TABLE, items);
    MergeConfig { has_values, ..config.with_overrides(option_env!("PRIM_MERGE")) }
}
