//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SortConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SortConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 31.255 G items/s ± 0.07%, 1.028 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(SortConfig {
            threads: 512,
            items: 32,
            min_blocks: 2,
            window: 4,
            prefetch_tiles: 0,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
];
