//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::AxisConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<AxisConfig>] = &[
    // Based on f16 on nvidia_h200 (sm_90): 673.868 G items/s ± 0.10%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(AxisConfig {
            threads: 128,
            min_blocks: 0,
        }),
    },
    // Based on f32 on nvidia_h200 (sm_90): 475.994 G items/s ± 0.09%, 1.013 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(AxisConfig {
            threads: 64,
            min_blocks: 0,
        }),
    },
    // Based on f64 on nvidia_h200 (sm_90): 241.070 G items/s ± 0.13%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(AxisConfig {
            threads: 128,
            min_blocks: 0,
        }),
    },
];
