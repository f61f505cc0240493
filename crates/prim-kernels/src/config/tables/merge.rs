//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::MergeConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<MergeConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 21.313 G items/s ± 0.10%, 1.023 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(MergeConfig {
            threads: 128,
            items: 35,
            min_blocks: 8,
            sorted_tiles: 4,
            has_values: 0,
        }),
    },
];
