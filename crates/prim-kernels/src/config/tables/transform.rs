//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SweepConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SweepConfig>] = &[
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 254.200 G items/s ± 0.06%, 1.009 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &[],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 1024,
            vectors: 1,
            min_blocks: 0,
        }),
    },
    // Based on u32 on nvidia_h200 (sm_90): 433.266 G items/s ± 0.04%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 256,
            vectors: 2,
            min_blocks: 0,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 127.301 G items/s ± 0.04%, 1.012 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &[],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 1024,
            vectors: 1,
            min_blocks: 0,
        }),
    },
    // Based on u64 on nvidia_h200 (sm_90): 218.144 G items/s ± 0.06%, 1.017 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 256,
            vectors: 1,
            min_blocks: 0,
        }),
    },
];
