//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SortConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SortConfig>] = &[
    // Based on u64 on nvidia_h200 (sm_90): 34.814 G items/s ± 0.04%, 1.018 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SortConfig {
            threads: 256,
            items: 20,
            min_blocks: 2,
            window: 4,
            prefetch_tiles: 64,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
    // Based on u64_with_u32 on nvidia_h200 (sm_90): 27.377 G items/s ± 0.07%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [4, 4],
        float: None,
        channels: None,
        config: None,
    },
];
