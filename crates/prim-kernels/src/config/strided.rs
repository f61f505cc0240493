//! Shapes of the strided copies, in which a vector is one item.

use super::SweepConfig;

/// The shape of a copy that needs no transposition. Its variable is `PRIM_STRIDED_DIRECT`.
pub const fn strided_direct() -> SweepConfig {
    SweepConfig { threads: 256, vectors: 4, min_blocks: 0 }
        .with_overrides(option_env!("PRIM_STRIDED_DIRECT"))
}

/// The shape of a transposition. Its variable is `PRIM_STRIDED_TRANSPOSING`.
pub const fn strided_transposing() -> SweepConfig {
    let config = SweepConfig { threads: 256, vectors: 8, min_blocks: 0 }
        .with_overrides(option_env!("PRIM_STRIDED_TRANSPOSING"));
    assert!((config.threads * config.vectors).is_power_of_two(), "a tile is a power of two");
    config
}
