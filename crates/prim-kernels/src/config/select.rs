//! Shapes of selections.

use super::measured::Entry;
use super::{Items, ScanConfig, Tuned, lookup, tables};
use crate::device::select::Marker;

const TUNED: &[Tuned<ScanConfig>] = &[Tuned {
    target: "sm_90",
    max_bytes: 8,
    config: ScanConfig { threads: 256, vectors: 7, min_blocks: 3, pause: 200, prefetch_tiles: 64 },
}];

/// The shape for selecting what `M` marks. Its variable is `PRIM_SELECT`.
pub const fn select<M: Marker>() -> ScanConfig {
    marking::<M>(tables::select::TABLE)
}

/// The shape for finding runs, with the same variable.
pub const fn runs<M: Marker>() -> ScanConfig {
    marking::<M>(tables::runs::TABLE)
}

const fn marking<M: Marker>(table: &[Entry<ScanConfig>]) -> ScanConfig {
    let bytes = size_of::<M::Item>();
    let default =
        ScanConfig { threads: 256, vectors: 5, min_blocks: 0, pause: 0, prefetch_tiles: 0 };
    let mut config = lookup(TUNED, bytes, default)
        .or_measured(table, Items::of(bytes))
        .with_overrides(option_env!("PRIM_SELECT"));
    if M::HAS_SECOND && config.vectors > 7 {
        // A thread holds its items in registers, and a second mark needs some of those.
        config.vectors -= 2;
    }
    // A thread's marks fit one word.
    config.at_most_vectors(63 / super::lanes::<M::Item>()).fitted_to::<M::Item>()
}
