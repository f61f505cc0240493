//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::StagedSearchConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<StagedSearchConfig>] = &[
    // Based on i32 on nvidia_h200 (sm_90): 227.023 G items/s ± 0.10%, 1.047 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(StagedSearchConfig {
            threads: 256,
            items: 12,
            min_blocks: 4,
            nodes: 4096,
        }),
    },
    // Based on i64 on nvidia_h200 (sm_90): 154.016 G items/s ± 0.06%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(StagedSearchConfig {
            threads: 256,
            items: 8,
            min_blocks: 4,
            nodes: 4096,
        }),
    },
];
