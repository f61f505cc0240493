//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::ScanConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<ScanConfig>] = &[
    // Based on f32 on nvidia_h100_80gb_hbm3 (sm_90): 359.240 G items/s ± 0.11%, 1.066 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(true),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 17,
            min_blocks: 3,
            pause: 0,
            prefetch_tiles: 32,
        }),
    },
    // Based on f64 on nvidia_h100_80gb_hbm3 (sm_90): 175.847 G items/s ± 0.13%, 1.078 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: Some(true),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 17,
            min_blocks: 3,
            pause: 200,
            prefetch_tiles: 64,
        }),
    },
    // Based on u16 on nvidia_h100_80gb_hbm3 (sm_90): 708.049 G items/s ± 0.11%, 1.129 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 13,
            min_blocks: 4,
            pause: 200,
            prefetch_tiles: 64,
        }),
    },
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 359.810 G items/s ± 0.10%, 1.068 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 17,
            min_blocks: 3,
            pause: 200,
            prefetch_tiles: 32,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 175.354 G items/s ± 0.09%, 1.075 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 17,
            min_blocks: 3,
            pause: 0,
            prefetch_tiles: 32,
        }),
    },
    // Based on u8 on nvidia_h100_80gb_hbm3 (sm_90): 1311.198 G items/s ± 0.15%, 1.314 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [1, 1],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ScanConfig {
            threads: 128,
            vectors: 13,
            min_blocks: 3,
            pause: 200,
            prefetch_tiles: 64,
        }),
    },
];
