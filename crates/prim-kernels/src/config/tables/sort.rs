//! DO NOT EDIT: `cargo xtask tune generate` writes this file from the winners in `tuning/`.
//!
//! A target that no entry lists is unmeasured, and keeps the default.

use crate::config::SortConfig;
use crate::config::measured::Entry;

pub(in crate::config) const TABLE: &[Entry<SortConfig>] = &[
    // Based on f32 on nvidia_h100_80gb_hbm3 (sm_90): 53.431 G items/s ± 0.05%, 1.214 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &[],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(true),
        channels: None,
        config: Some(SortConfig {
            threads: 384,
            items: 42,
            min_blocks: 2,
            window: 2,
            prefetch_tiles: 32,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
    // Based on f32 on nvidia_h200 (sm_90): 57.191 G items/s ± 0.02%, 1.262 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h200"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(true),
        channels: None,
        config: Some(SortConfig {
            threads: 256,
            items: 40,
            min_blocks: 3,
            window: 2,
            prefetch_tiles: 32,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
    // Based on u32 on nvidia_h100_80gb_hbm3 (sm_90): 79.461 G items/s ± 0.07%, 1.000 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [4, 4],
        value_bytes: [0, 0],
        float: Some(false),
        channels: None,
        config: Some(SortConfig {
            threads: 512,
            items: 34,
            min_blocks: 2,
            window: 2,
            prefetch_tiles: 32,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
    // Based on u64_with_u32 on nvidia_h100_80gb_hbm3 (sm_90): 11.758 G items/s ± 0.04%, 1.216 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [4, 4],
        float: Some(false),
        channels: None,
        config: Some(SortConfig {
            threads: 512,
            items: 32,
            min_blocks: 1,
            window: 4,
            prefetch_tiles: 24,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
    // Based on u64 on nvidia_h100_80gb_hbm3 (sm_90): 31.927 G items/s ± 0.17%, 1.033 times the default
    Entry {
        gpu: ["sm_90", "nvidia_h100_80gb_hbm3"],
        targets: &["sm_90", "sm_100", "sm_103", "sm_110"],
        bytes: [8, 8],
        value_bytes: [0, 0],
        float: None,
        channels: None,
        config: Some(SortConfig {
            threads: 1024,
            items: 16,
            min_blocks: 1,
            window: 4,
            prefetch_tiles: 24,
            atomic_ranks: 1,
            small_items: 0,
        }),
    },
];
