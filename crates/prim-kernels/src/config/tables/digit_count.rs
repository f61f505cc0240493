//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::DigitCountConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<DigitCountConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 105.116 G items/s ± 0.08%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(DigitCountConfig {
            threads: 1024,
            vectors: 4,
            min_blocks: 1,
            counters: 49152,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 38.259 G items/s ± 0.09%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(DigitCountConfig {
            threads: 1024,
            vectors: 4,
            min_blocks: 1,
            counters: 49152,
        }),
    },
];
