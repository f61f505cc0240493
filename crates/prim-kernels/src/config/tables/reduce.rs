//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SweepConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SweepConfig>] = &[
    // Based on u8 on nvidia_h100_80gb_hbm3 (sm_90): 2974.051 G items/s ± 0.04%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [1, 1],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 512,
            vectors: 4,
            min_blocks: 2,
        }),
    },
    // Based on u16 on nvidia_h100_80gb_hbm3 (sm_90): 1528.369 G items/s ± 0.02%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 512,
            vectors: 4,
            min_blocks: 2,
        }),
    },
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 773.286 G items/s ± 0.08%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 512,
            vectors: 4,
            min_blocks: 2,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 386.483 G items/s ± 0.05%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 512,
            vectors: 4,
            min_blocks: 2,
        }),
    },
];
