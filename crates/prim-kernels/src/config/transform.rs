//! Shapes of elementwise kernels.

use super::{Items, SweepConfig, tables};

/// The shape for groups of `group` items, whose class is that of the narrowest. Its variable is
/// `PRIM_TRANSFORM`.
pub const fn transform(group: usize) -> SweepConfig {
    SweepConfig { threads: 256, vectors: if group > 4 { 1 } else { 2 }, min_blocks: 0 }
        .or_measured(tables::transform::TABLE, Items::of(simt::VECTOR_BYTES / group))
        .with_overrides(option_env!("PRIM_TRANSFORM"))
}

/// The shape of gather and scatter. Its variable is `PRIM_GATHER`.
pub const fn gather() -> SweepConfig {
    SweepConfig { threads: 256, vectors: 4, min_blocks: 0 }
        .with_overrides(option_env!("PRIM_GATHER"))
}
