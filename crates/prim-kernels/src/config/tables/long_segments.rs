//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SweepConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SweepConfig>] = &[
    // Based on f16 on nvidia_h200 (sm_90): 1456.166 G items/s ± 0.08%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 256,
            vectors: 4,
            min_blocks: 3,
        }),
    },
    // Based on f32 on nvidia_h200 (sm_90): 919.031 G items/s ± 0.03%, 1.005 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 128,
            vectors: 4,
            min_blocks: 3,
        }),
    },
    // Based on f64 on nvidia_h200 (sm_90): 493.835 G items/s ± 0.07%, 1.039 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SweepConfig {
            threads: 128,
            vectors: 4,
            min_blocks: 3,
        }),
    },
];
