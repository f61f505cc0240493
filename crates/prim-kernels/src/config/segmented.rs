//! Shapes of the algorithms over segments.

use super::{Items, ScanConfig, SweepConfig, Tuned, config, lanes, lookup, tables};
use crate::operator::Operator;

const SM_90: ScanConfig =
    ScanConfig { threads: 128, vectors: 15, min_blocks: 4, pause: 200, prefetch_tiles: 0 };

const TUNED: &[Tuned<ScanConfig>] = &[
    Tuned {
        target: "sm_90",
        max_bytes: 2,
        config: ScanConfig { threads: 256, min_blocks: 2, ..SM_90 },
    },
    Tuned { target: "sm_90", max_bytes: 8, config: SM_90 },
];

/// The shape of a segmented scan or reduction by `Op`. Its variable is `PRIM_SEGMENTED`.
pub const fn segmented<Op: Operator>() -> ScanConfig {
    let (input_bytes, output_bytes) = (size_of::<Op::Item>(), size_of::<Op::Output>());
    let default =
        ScanConfig { threads: 256, vectors: 5, min_blocks: 0, pause: 0, prefetch_tiles: 0 };
    let mut config = lookup(TUNED, input_bytes, default)
        .or_measured(
            tables::segmented::TABLE,
            Items { float: Op::ROUNDS, ..Items::of(input_bytes) },
        )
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

config! {
    /// The shape of a segmented sort.
    SegmentedSortConfig {
        /// Threads per block: a power of two, and at least 128.
        threads,
        /// Items per thread. Odd numbers avoid bank conflicts.
        items,
        /// Blocks that must fit a compute unit.
        min_blocks,
    }
}

/// The shape for entries of `entry_bytes`, half of which are the key. Its variable is `PRIM_SEGMENTED_SORT`.
pub const fn segmented_sort(entry_bytes: usize) -> SegmentedSortConfig {
    SegmentedSortConfig { threads: 256, items: if entry_bytes <= 8 { 9 } else { 7 }, min_blocks: 3 }
        .or_measured(tables::segmented_sort::TABLE, Items::of(entry_bytes / 2))
        .with_overrides(option_env!("PRIM_SEGMENTED_SORT"))
}

/// The shape of a batched copy.
pub const fn batched_copy() -> SweepConfig {
    SweepConfig { threads: 256, vectors: 4, min_blocks: 2 }
}
