//! DO NOT EDIT: `cargo xtask tune generate --dnn` writes this file from the winners in `tuning/dnn/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::ProductConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<ProductConfig>] = &[
    // Based on f16 on nvidia_h200 (sm_90): 44.645 G items/s ± 0.07%, 1.161 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [2, 2],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ProductConfig {
            rows: 256,
            columns: 128,
            part_rows: 64,
            part_columns: 64,
            depth: 64,
            stages: 4,
            min_blocks: 1,
        }),
    },
    // Based on f32 on nvidia_h200 (sm_90): 5.607 G items/s ± 0.03%, 1.078 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(ProductConfig {
            rows: 256,
            columns: 128,
            part_rows: 16,
            part_columns: 8,
            depth: 16,
            stages: 3,
            min_blocks: 1,
        }),
    },
];
