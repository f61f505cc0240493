//! Shapes of the algorithms over segments.

use super::{Items, ScanConfig, SweepConfig, lanes, tables};
use crate::operator::Operator;
use simt::target;

const SM_90: ScanConfig =
    ScanConfig { threads: 128, vectors: 15, min_blocks: 4, pause: 200, prefetch_tiles: 0 };

/// The shape of a segmented scan or reduction by `Op`. Its variable is `PRIM_SEGMENTED`.
pub const fn segmented<Op: Operator>() -> ScanConfig {
    let (input_bytes, output_bytes) = (size_of::<Op::Item>(), size_of::<Op::Output>());
    let mut config = match (target::is("sm_90"), input_bytes) {
        (true, ..=2) => ScanConfig { threads: 256, min_blocks: 2, ..SM_90 },
        (true, ..=8) => SM_90,
        _ => ScanConfig::ANYWHERE,
    }
    .or_measured(tables::segmented::TABLE, Items { float: Op::ROUNDS, ..Items::of(input_bytes) })
    .with_overrides(option_env!("PRIM_SEGMENTED"));
    if output_bytes != input_bytes {
        // The results need room of their own.
        config.vectors = (config.vectors * input_bytes / (input_bytes + output_bytes)) | 1;
    }
    if size_of::<Op::Total>() != input_bytes {
        // Wide totals need more registers.
        config.min_blocks = config.min_blocks * 2 / 3;
    }
    // A thread's heads are the bits of one word.
    config.fitted_to::<Op::Item>().at_most_vectors((u64::BITS as usize - 1) / lanes::<Op::Item>())
}

/// The shape of a batched copy.
pub const fn batched_copy() -> SweepConfig {
    SweepConfig { threads: 256, vectors: 4, min_blocks: 2 }
}
