//! Shapes of the kernels that follow a selection by rank.

use super::SweepConfig;

/// The shape of the read that finds a selected key's successor.
pub const fn successor() -> SweepConfig {
    SweepConfig { threads: 256, vectors: 4, min_blocks: 0 }
}

/// The shape that flags a top-p cut, in which a vector is one item.
pub const fn top_p_flags() -> SweepConfig {
    SweepConfig { threads: 256, vectors: 8, min_blocks: 0 }
}
