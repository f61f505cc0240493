//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::WindowsConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<WindowsConfig>] = &[
    // Based on i32 on nvidia_h200 (sm_90): 283.834 G items/s ± 0.10%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(WindowsConfig {
            threads: 512,
            items: 16,
            min_blocks: 2,
            prefetch: 1,
            window_bits: 15,
            count_threads: 1024,
            count_vectors: 4,
        }),
    },
    // Based on i64 on nvidia_h200 (sm_90): 226.279 G items/s ± 0.08%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(WindowsConfig {
            threads: 512,
            items: 8,
            min_blocks: 2,
            prefetch: 1,
            window_bits: 15,
            count_threads: 1024,
            count_vectors: 4,
        }),
    },
];
