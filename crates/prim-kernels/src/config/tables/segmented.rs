//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::ScanConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<ScanConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 330.506 G items/s ± 0.26%, 1.207 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &[],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 15,
            min_blocks: 3,
            pause: 200,
            prefetch_tiles: 0,
        }),
    },
    // Based on u32 on nvidia_h200 (sm_90): 390.398 G items/s ± 0.07%, 1.195 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 15,
            min_blocks: 3,
            pause: 200,
            prefetch_tiles: 0,
        }),
    },
    // Based on u64 on nvidia_h200 (sm_90): 141.151 G items/s ± 0.11%, 1.023 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(ScanConfig {
            threads: 128,
            vectors: 11,
            min_blocks: 5,
            pause: 500,
            prefetch_tiles: 0,
        }),
    },
];
