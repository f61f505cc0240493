//! Shapes of selections.

use super::measured::Entry;
use super::{Items, ScanConfig, Tuned, lookup, tables};

const TUNED: &[Tuned<ScanConfig>] = &[Tuned {
    target: "sm_90",
    max_bytes: 8,
    config: ScanConfig { threads: 256, vectors: 7, min_blocks: 3, pause: 200, prefetch_tiles: 64 },
}];

/// The shape for selecting among items of type `T`. Its variable is `PRIM_SELECT`.
pub const fn select<T>() -> ScanConfig {
    marking::<T>(tables::select::TABLE)
}

/// The shape for finding their runs, with the same variable.
pub const fn runs<T>() -> ScanConfig {
    marking::<T>(tables::runs::TABLE)
}

const fn marking<T>(table: &[Entry<ScanConfig>]) -> ScanConfig {
    let default =
        ScanConfig { threads: 256, vectors: 5, min_blocks: 0, pause: 0, prefetch_tiles: 0 };
    let config = lookup(TUNED, size_of::<T>(), default)
        .or_measured(table, Items::of(size_of::<T>()))
        .with_overrides(option_env!("PRIM_SELECT"));
    // A thread's marks fit one word.
    config.at_most_vectors(63 / super::lanes::<T>()).fitted_to::<T>()
}
