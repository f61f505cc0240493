//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::HistogramConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<HistogramConfig>] = &[
    // Based on i32 on nvidia_h200 (sm_90): 656.106 G items/s ± 0.05%, 1.010 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(HistogramConfig {
            threads: 1024,
            vectors: 3,
            min_blocks: 0,
            max_blocks: 0,
            counters: 58112,
            shared_bins: 58112,
            copies: 32,
        }),
    },
    // Based on i64 on nvidia_h200 (sm_90): 404.161 G items/s ± 0.05%, 1.015 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(HistogramConfig {
            threads: 1024,
            vectors: 3,
            min_blocks: 0,
            max_blocks: 0,
            counters: 58112,
            shared_bins: 58112,
            copies: 32,
        }),
    },
];
