//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::ScanConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<ScanConfig>] = &[
    // Based on f16 on nvidia_h200 (sm_90): 969.458 G items/s ± 0.05%, 1.215 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ScanConfig {
            threads: 128,
            vectors: 17,
            min_blocks: 6,
            pause: 200,
            prefetch_tiles: 64,
        }),
    },
    // Based on f32 on nvidia_h200 (sm_90): 508.935 G items/s ± 0.06%, 1.024 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ScanConfig {
            threads: 256,
            vectors: 13,
            min_blocks: 3,
            pause: 200,
            prefetch_tiles: 64,
        }),
    },
    // Based on f64 on nvidia_h200 (sm_90): 249.524 G items/s ± 0.07%, 1.044 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ScanConfig {
            threads: 128,
            vectors: 25,
            min_blocks: 6,
            pause: 200,
            prefetch_tiles: 64,
        }),
    },
];
