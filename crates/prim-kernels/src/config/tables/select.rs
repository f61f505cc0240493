//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::ScanConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<ScanConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 369.069 G items/s ± 0.12%, 1.106 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ScanConfig {
            threads: 384,
            vectors: 13,
            min_blocks: 2,
            pause: 200,
            prefetch_tiles: 32,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 189.460 G items/s ± 0.10%, 1.115 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ScanConfig {
            threads: 384,
            vectors: 13,
            min_blocks: 2,
            pause: 200,
            prefetch_tiles: 32,
        }),
    },
];
