//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::RankConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<RankConfig>] = &[
    // Based on f32 on nvidia_h200 (sm_90): 708.657 G items/s ± 0.07%, 1.019 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(RankConfig {
            threads: 512,
            items: 4,
            vectors: 4,
            min_blocks: 2,
        }),
    },
];
