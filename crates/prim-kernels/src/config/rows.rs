//! Shapes of reductions and scans along rows, long segments and other axes.

use super::{Items, ScanConfig, SweepConfig, config, tables};
use crate::device::axis::reduce::width;
use crate::operator::Operator;
use simt::{Arena, KernelInfo, target};

const fn items<Op: Operator>() -> Items {
    Items::of(size_of::<Op::Item>())
}

const SM_90: ScanConfig =
    ScanConfig { threads: 128, vectors: 17, min_blocks: 6, pause: 200, prefetch_tiles: 64 };

/// The shape of a reduction of equal rows by `Op`. Its variable is `PRIM_ROW_REDUCE`.
pub const fn row_reduce<Op: Operator>() -> ScanConfig {
    match (target::is("sm_90"), size_of::<Op::Item>()) {
        (true, ..=8) => ScanConfig { threads: 128, vectors: 17, ..ScanConfig::ANYWHERE },
        _ => ScanConfig::ANYWHERE,
    }
    .or_measured(tables::row_reduce::TABLE, items::<Op>())
    .with_overrides(option_env!("PRIM_ROW_REDUCE"))
    .fitted_to::<Op::Item>()
}

/// The shape of a scan of equal rows by `Op`. Its variable is `PRIM_ROW_SCAN`.
pub const fn row_scan<Op: Operator>() -> ScanConfig {
    let config = match (target::is("sm_90"), size_of::<Op::Item>()) {
        (true, ..=2) => ScanConfig { threads: 256, vectors: 9, min_blocks: 3, ..SM_90 },
        (true, ..=8) => SM_90,
        _ => ScanConfig::ANYWHERE,
    }
    .or_measured(tables::row_scan::TABLE, items::<Op>())
    .with_overrides(option_env!("PRIM_ROW_SCAN"));
    // Wide results need more registers.
    let is_wide = size_of::<Op::Output>() > size_of::<Op::Item>();
    let min_blocks = if is_wide { config.min_blocks * 2 / 3 } else { config.min_blocks };
    ScanConfig { min_blocks, ..config.fitted_to_scan::<Op::Item, Op::Output>() }
}

/// The shape of a reduction of long, ragged segments. Its variable is `PRIM_LONG_SEGMENTS`.
pub const fn long_segments<Op: Operator>() -> SweepConfig {
    let config = SweepConfig { threads: 256, vectors: 4, min_blocks: 3 }
        .or_measured(tables::long_segments::TABLE, items::<Op>())
        .with_overrides(option_env!("PRIM_LONG_SEGMENTS"));
    // A vector takes many registers if each byte has a position, or each half becomes an `f64`.
    let widening = size_of::<Op::Total>() / size_of::<Op::Item>();
    let is_crowded = widening > 8 || Op::FLOAT_ZERO.is_some() && widening > 2;
    if is_crowded { SweepConfig { min_blocks: 2, ..config } } else { config }
}

config! {
    /// The shape of a reduction or a scan along an axis.
    AxisConfig {
        /// Threads per block: a power of two, and at least 64.
        threads,
        /// Blocks that must fit a compute unit.
        min_blocks,
    }
}

impl AxisConfig {
    pub(crate) const fn info(self, arena: Arena, tile_items: usize) -> KernelInfo {
        KernelInfo::new(self.threads)
            .with_min_blocks(self.min_blocks)
            .with_shared(arena)
            .with_config([tile_items])
    }
}

/// The shape of a reduction along an axis by `Op`. Its variable is `PRIM_AXIS_REDUCE`.
pub const fn axis_reduce<Op: Operator>() -> AxisConfig {
    const MOST_SHARED_BYTES: usize = 32 << 10;
    // Left to itself, ptxas spills to fit a fifth block.
    let min_blocks = if target::is("sm_90") && size_of::<Op::Total>() <= 4 { 4 } else { 0 };
    let mut config = AxisConfig { threads: 256, min_blocks }
        .or_measured(tables::axis_reduce::TABLE, items::<Op>())
        .with_overrides(option_env!("PRIM_AXIS_REDUCE"));
    let thread_bytes = width::<Op>() * size_of::<Op::Total>();
    while config.threads > 64 && config.threads * thread_bytes > MOST_SHARED_BYTES {
        config.threads /= 2;
    }
    config
}

/// The shape of a scan along an axis by `Op`. Its variable is `PRIM_AXIS_SCAN`.
pub const fn axis_scan<Op: Operator>() -> AxisConfig {
    AxisConfig { threads: 128, min_blocks: 0 }
        .or_measured(tables::axis_scan::TABLE, items::<Op>())
        .with_overrides(option_env!("PRIM_AXIS_SCAN"))
}
