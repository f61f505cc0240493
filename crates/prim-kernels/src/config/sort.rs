//! Shapes of the sort's passes.

use super::{Items, SearchConfig, SweepConfig, config, tables};
use simt::target;

config! {
    /// The shape of a pass of the radix sort.
    SortConfig {
        /// Threads per block: whole waves, and at least 256.
        threads,
        /// Items per thread.
        items,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// Earlier tiles that the look-back reads at a time.
        window,
        /// How many tiles ahead to prefetch; 0 for no prefetching.
        prefetch_tiles,
        /// 1 to rank by atomics and check the result, which takes two more bytes for each float
        /// key. It pays only where the hardware serves lanes in order.
        atomic_ranks,
        /// Inputs with fewer items than this for each compute unit take the small shape. Only that
        /// shape's value counts, up to [`LARGE_ITEMS`](Self::LARGE_ITEMS).
        small_items,
    }
}

impl SortConfig {
    /// Inputs with this many items for each compute unit take the [large shape](sort).
    pub const LARGE_ITEMS: usize = 1 << 16;
}

const SM_90: SortConfig = SortConfig {
    threads: 512,
    items: 32,
    min_blocks: 2,
    window: 4,
    prefetch_tiles: 0,
    atomic_ranks: 1,
    small_items: 0,
};

/// The medium and large shape where no table has a winner.
const fn unmeasured(key_bytes: usize, value_bytes: usize) -> SortConfig {
    // In a pair, a narrow key still takes a whole register.
    let bytes =
        if value_bytes == 0 { key_bytes } else { key_bytes.next_multiple_of(4) + value_bytes };
    let default = SortConfig {
        threads: 256,
        items: match (key_bytes, value_bytes) {
            // Half floats in longer tiles overflow gfx942's scalar registers.
            (2, 4) => 12,
            _ if bytes <= 8 => 16,
            _ => 8,
        },
        min_blocks: 0,
        window: 4,
        prefetch_tiles: 0,
        // The simulator serves lanes in any order, and so exercises the way back.
        atomic_ranks: target::is("sim") as usize,
        small_items: 0,
    };
    match (target::is("sm_90"), bytes) {
        (true, 3..=4) => SortConfig { items: 34, window: 2, prefetch_tiles: 32, ..SM_90 },
        (true, ..=8) => SortConfig { items: 16, ..SM_90 },
        (true, ..=12) => SortConfig { items: 11, ..SM_90 },
        (true, ..=16) => SortConfig { items: 7, ..SM_90 },
        _ => default,
    }
}

/// The shape for many keys and values of these sizes. Its variable is `PRIM_SORT`.
pub const fn sort(key_bytes: usize, float: bool, value_bytes: usize) -> SortConfig {
    match (target::is("sm_90"), key_bytes, value_bytes) {
        // One block with tiles twice as long is no quicker at 10^8 pairs, and a fifth slower at 10^7.
        (true, 4, 4) => SortConfig { items: 24, window: 2, prefetch_tiles: 32, ..SM_90 },
        // Narrow integers would spill in such tiles.
        (true, 2, 0 | 4) if float => {
            let items = if value_bytes == 0 { 34 } else { 24 };
            SortConfig { items, window: 2, prefetch_tiles: 32, ..SM_90 }
        }
        _ => unmeasured(key_bytes, value_bytes),
    }
    .or_measured(tables::sort::TABLE, Items { float, value_bytes, ..Items::of(key_bytes) })
    .with_overrides(option_env!("PRIM_SORT"))
}

/// The shape for inputs that are neither small nor large, which the longest tiles would divide unevenly
/// among the compute units. Its variable is `PRIM_MEDIUM_SORT`.
pub const fn medium_sort(key_bytes: usize, float: bool, value_bytes: usize) -> SortConfig {
    let items = Items { float, value_bytes, ..Items::of(key_bytes) };
    // A float's place is staged beside it, as a pair's is.
    unmeasured(key_bytes, if float && key_bytes == 4 && value_bytes == 0 { 4 } else { value_bytes })
        .or_measured(tables::medium_sort::TABLE, items)
        .with_overrides(option_env!("PRIM_MEDIUM_SORT"))
}

/// The shape for inputs that would leave compute units idle. Its variable is `PRIM_SMALL_SORT`.
pub const fn small_sort(key_bytes: usize, value_bytes: usize) -> SortConfig {
    let medium = unmeasured(key_bytes, value_bytes);
    let half_a_tile = medium.threads * medium.items / 2;
    let config = SortConfig {
        threads: 256,
        items: 6,
        min_blocks: 0,
        window: 16,
        prefetch_tiles: 0,
        atomic_ranks: 0,
        // No measured winner keeps the small shape for longer.
        small_items: if half_a_tile < 4096 { half_a_tile } else { 4096 },
    }
    .or_measured(tables::small_sort::TABLE, Items { value_bytes, ..Items::of(key_bytes) })
    .with_overrides(option_env!("PRIM_SMALL_SORT"));
    // A compute unit gets two of these tiles at most, so no more blocks are worth a spill.
    SortConfig { min_blocks: if config.min_blocks == 0 { 2 } else { config.min_blocks }, ..config }
}

/// The shape of a pass by a digit of the bucket number. Here `small_items` is how many items each
/// compute unit needs for the sort in three passes to pay. Its variable is `PRIM_BUCKET_PASS`.
pub const fn bucket_pass(value_bytes: usize) -> SortConfig {
    // With fewer, keys that must go back to the passes over bytes would lose over a tenth by the attempt.
    let small_items = match value_bytes {
        // The simulator takes this way for inputs that tests can afford.
        _ if target::is("sim") => 1 << 12,
        0 => 1 << 16,
        _ => 3 << 14,
    };
    let config = if target::is("sm_90") {
        SortConfig { threads: 256, items: 24, prefetch_tiles: 64, ..SM_90 }
    } else {
        SortConfig { items: 8, ..unmeasured(8, value_bytes) }
    }
    .or_measured(tables::bucket_pass::TABLE, Items { value_bytes, ..Items::of(8) })
    .with_overrides(option_env!("PRIM_BUCKET_PASS"));
    // Tuning times long inputs alone, and leaves this at 0.
    SortConfig {
        small_items: if config.small_items == 0 { small_items } else { config.small_items },
        ..config
    }
}

/// The shape of the launch that fits the buckets to the keys. A block merge sorts a sample of up to one tile,
/// for which odd items are quickest.
pub const fn fit() -> SearchConfig {
    SearchConfig { threads: if target::is("sm_90") { 512 } else { 256 }, items: 9 }
}

/// The shape of the launch that gathers distinct keys. Its sample has a key for each thread.
pub const fn distinct() -> SweepConfig {
    SweepConfig { threads: 512, vectors: 4, min_blocks: 0 }
}
