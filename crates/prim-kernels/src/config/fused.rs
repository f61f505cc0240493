//! Shapes of the kernels that read through a closure.
//!
//! A closure needs registers that no table can foresee, so these ask for no least number of blocks.

use super::{HistogramConfig, ScanConfig, SweepConfig, lanes};
use crate::device::select::Marker;
use crate::source::WIDE_BATCH;

/// The shape for reducing items of type `T`, whole or in long segments. Its variable is `PRIM_FUSED_REDUCE`.
pub const fn fused_reduce<T>() -> SweepConfig {
    SweepConfig { threads: 256, vectors: WIDE_BATCH.div_ceil(lanes::<T>()), min_blocks: 0 }
        .with_overrides(option_env!("PRIM_FUSED_REDUCE"))
}

/// The shape for selecting what `M` marks. Its variable is `PRIM_FUSED_SELECT`.
pub const fn fused_select<M: Marker>() -> ScanConfig {
    let config = ScanConfig { min_blocks: 0, ..super::small_select::<M>() };
    config.with_overrides(option_env!("PRIM_FUSED_SELECT"))
}

/// The shape for a scan or for segments, given that for stored items. Its variable is `PRIM_FUSED_TILES`.
pub const fn fused_tiles(stored: ScanConfig) -> ScanConfig {
    ScanConfig { min_blocks: 0, ..stored }.with_overrides(option_env!("PRIM_FUSED_TILES"))
}

/// The shape for counting samples of type `T`. Its variable is `PRIM_FUSED_HISTOGRAM`.
pub const fn fused_histogram<T>() -> HistogramConfig {
    HistogramConfig {
        vectors: WIDE_BATCH.div_ceil(lanes::<T>()),
        ..super::histogram::WITH_ALL_MEMORY
    }
    .with_overrides(option_env!("PRIM_FUSED_HISTOGRAM"))
}
