//! Shapes of scans.

use super::{Tuned, config, lookup};

config! {
    /// The shape of a scan.
    ScanConfig {
        /// Threads per block.
        threads,
        /// Vectors of input per thread. Odd numbers avoid bank conflicts.
        vectors,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// Nanoseconds to wait before each poll of the look-back.
        pause,
        /// How many tiles ahead to prefetch; 0 for no prefetching.
        prefetch_tiles,
    }
}

const SM_90: ScanConfig =
    ScanConfig { threads: 128, vectors: 17, min_blocks: 6, pause: 200, prefetch_tiles: 0 };

const TUNED: &[Tuned<ScanConfig>] = &[
    Tuned {
        target: "sm_90",
        max_bytes: 1,
        config: ScanConfig { threads: 256, vectors: 5, min_blocks: 3, ..SM_90 },
    },
    Tuned {
        target: "sm_90",
        max_bytes: 2,
        config: ScanConfig { threads: 256, vectors: 9, min_blocks: 4, ..SM_90 },
    },
    Tuned { target: "sm_90", max_bytes: 8, config: SM_90 },
];

/// The shape for items of `input_bytes` and results of `output_bytes`. Its variable is `PRIM_SCAN`.
pub const fn scan(input_bytes: usize, output_bytes: usize) -> ScanConfig {
    let default =
        ScanConfig { threads: 256, vectors: 5, min_blocks: 0, pause: 0, prefetch_tiles: 0 };
    let mut config = lookup(TUNED, input_bytes, default).with_overrides(option_env!("PRIM_SCAN"));
    if output_bytes != input_bytes {
        // The results need room of their own.
        config.min_blocks = 0;
        config.vectors = (config.vectors * input_bytes / (input_bytes + output_bytes)) | 1;
    }
    config
}
