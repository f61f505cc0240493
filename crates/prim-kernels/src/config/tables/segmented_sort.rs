//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SegmentedSortConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SegmentedSortConfig>] = &[
    // Based on u32 on nvidia_h200 (sm_90): 92.681 G items/s ± 0.08%, 1.054 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [1, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SegmentedSortConfig {
            threads: 256,
            items: 12,
            min_blocks: 4,
        }),
    },
];
