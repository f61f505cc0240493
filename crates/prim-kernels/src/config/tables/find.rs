//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SearchConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SearchConfig>] = &[
    // Based on i32 on nvidia_h200 (sm_90): 835.745 G items/s ± 0.06%, 1.075 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SearchConfig {
            threads: 512,
            items: 32,
        }),
    },
    // Based on i64 on nvidia_h200 (sm_90): 489.743 G items/s ± 0.07%, 1.113 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SearchConfig {
            threads: 256,
            items: 32,
        }),
    },
];
