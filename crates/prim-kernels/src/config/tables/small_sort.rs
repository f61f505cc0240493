//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SortConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SortConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 10.411 G items/s ± 0.04%, 1.106 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SortConfig {
            threads: 256,
            items: 8,
            min_blocks: 0,
            window: 16,
            prefetch_tiles: 0,
            atomic_ranks: 1,
            small_items: 4096,
        }),
    },
    // Based on u32_with_u32 on nvidia_h100_80gb_hbm3 (sm_90): 8.008 G items/s ± 0.04%, 1.035 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [4, 4],
        float: None,
        channels: None,
        config: Some(SortConfig {
            threads: 256,
            items: 8,
            min_blocks: 0,
            window: 16,
            prefetch_tiles: 0,
            atomic_ranks: 1,
            small_items: 4096,
        }),
    },
];
