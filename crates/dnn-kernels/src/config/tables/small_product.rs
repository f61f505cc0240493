//! DO NOT EDIT: `cargo xtask tune generate --dnn` writes this file from the winners in `tuning/dnn/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::ProductConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<ProductConfig>] = &[
    // Based on f16 on nvidia_h200 (sm_90): 14.057 G items/s ± 0.09%, 1.253 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ProductConfig {
            rows: 32,
            columns: 64,
            part_rows: 16,
            part_columns: 32,
            depth: 64,
            stages: 4,
            min_blocks: 2,
        }),
    },
    // Based on f32 on nvidia_h200 (sm_90): 4.682 G items/s ± 0.14%, 1.448 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ProductConfig {
            rows: 32,
            columns: 64,
            part_rows: 4,
            part_columns: 4,
            depth: 64,
            stages: 3,
            min_blocks: 2,
        }),
    },
];
