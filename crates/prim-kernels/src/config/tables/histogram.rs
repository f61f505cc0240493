//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::HistogramConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<HistogramConfig>] = &[
    // Based on u8 on nvidia_h100_80gb_hbm3 (sm_90): 2970.365 G items/s ± 0.04%, 1.012 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [1, 1],
        value_bytes: [0, 0],
        float: None,
        channels: Some([1, 1]),
        config: Some(HistogramConfig {
            threads: 512,
            vectors: 4,
            min_blocks: 2,
            max_blocks: 0,
            counters: 16384,
            shared_bins: 49152,
            copies: 32,
        }),
    },
    // Based on u16 on nvidia_h100_80gb_hbm3 (sm_90): 1046.286 G items/s ± 0.03%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: Some([1, 1]),
        config: Some(HistogramConfig {
            threads: 1024,
            vectors: 4,
            min_blocks: 1,
            max_blocks: 0,
            counters: 49152,
            shared_bins: 49152,
            copies: 32,
        }),
    },
    // Based on i32 on nvidia_h100_80gb_hbm3 (sm_90): 637.655 G items/s ± 0.04%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: Some([1, 1]),
        config: Some(HistogramConfig {
            threads: 1024,
            vectors: 4,
            min_blocks: 1,
            max_blocks: 0,
            counters: 49152,
            shared_bins: 49152,
            copies: 32,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 349.856 G items/s ± 0.05%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: Some([1, 1]),
        config: Some(HistogramConfig {
            threads: 1024,
            vectors: 4,
            min_blocks: 1,
            max_blocks: 0,
            counters: 49152,
            shared_bins: 49152,
            copies: 32,
        }),
    },
];
