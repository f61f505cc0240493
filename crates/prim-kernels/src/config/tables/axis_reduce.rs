//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::AxisConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<AxisConfig>] = &[
    // Based on f16 on nvidia_h200 (sm_90): 1742.725 G items/s ± 0.10%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: None,
    },
    // Based on f32 on nvidia_h200 (sm_90): 991.381 G items/s ± 0.10%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: None,
    },
    // Based on f64 on nvidia_h200 (sm_90): 527.680 G items/s ± 0.03%, 1.005 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(AxisConfig {
            threads: 256,
            min_blocks: 2,
        }),
    },
];
