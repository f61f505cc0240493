//! Shapes of the sorts in workgroup memory.

use super::{Items, config, tables};
use simt::target;

config! {
    /// The shape of a sort in workgroup memory.
    SegmentedSortConfig {
        /// Threads per block: whole waves.
        threads,
        /// Items per thread. Multiples of 4 are the fastest.
        items,
        /// Blocks that must fit a compute unit.
        min_blocks,
    }
}

const fn shape(threads: usize, items: usize, min_blocks: usize) -> SegmentedSortConfig {
    SegmentedSortConfig { threads, items, min_blocks }
}

/// Whether a block has room for 2^14 keys of any width.
const IS_ROOMY: bool = target::SHARED_BYTES >= 164 << 10;

/// The shape for tiles of several segments. Its variable is `PRIM_SEGMENTED_SORT`.
pub const fn segmented_sort(key_bytes: usize) -> SegmentedSortConfig {
    shape(256, 8, if target::is("sm_90") { 4 } else { 0 })
        .or_measured(tables::segmented_sort::TABLE, Items::of(key_bytes))
        .with_overrides(option_env!("PRIM_SEGMENTED_SORT"))
}

/// The least shape for a span that has a block to itself. Its variable is `PRIM_SPAN_SORT`.
pub const fn span_sort(key_bytes: usize) -> SegmentedSortConfig {
    match (IS_ROOMY, key_bytes) {
        (true, 8) => shape(256, 18, 3),
        (true, _) => shape(384, 12, 3),
        (false, _) => shape(256, 8, 0),
    }
    .or_measured(tables::span_sort::TABLE, Items::of(key_bytes))
    .with_overrides(option_env!("PRIM_SPAN_SORT"))
}

/// The next larger one. Its variable is `PRIM_MEDIUM_SPAN_SORT`.
pub const fn medium_span_sort(key_bytes: usize) -> SegmentedSortConfig {
    match (IS_ROOMY, key_bytes) {
        (true, 4) => shape(512, 16, 2),
        (true, _) => shape(768, 12, 1),
        (false, _) => shape(256, 12, 0),
    }
    .with_overrides(option_env!("PRIM_MEDIUM_SPAN_SORT"))
}

/// The largest. Its variable is `PRIM_LARGE_SPAN_SORT`.
pub const fn large_span_sort(key_bytes: usize) -> SegmentedSortConfig {
    match (IS_ROOMY, key_bytes) {
        (true, 1) => shape(768, 12, 1),
        (true, 2) => shape(512, 28, 1),
        (true, 4) => shape(1024, 16, 1),
        (true, _) => shape(512, 32, 1),
        (false, _) => shape(384, 12, 0),
    }
    .with_overrides(option_env!("PRIM_LARGE_SPAN_SORT"))
}
