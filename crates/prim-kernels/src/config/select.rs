//! Shapes of selections.

use super::measured::Entry;
use super::{Items, ScanConfig, tables};
use crate::device::select::Marker;
use simt::target;

/// Inputs with this many items for each compute unit take the shape of [`select`].
pub const LARGE_SELECTION: usize = 1 << 16;
/// The same for the shape of [`runs`].
pub const LARGE_RUNS: usize = 1 << 14;

/// The shape for selecting what `M` marks in a large input. Its variable is `PRIM_SELECT`.
pub const fn select<M: Marker>() -> ScanConfig {
    large::<M>(tables::select::TABLE)
}

/// The shape for finding runs in a large input, with the same variable.
pub const fn runs<M: Marker>() -> ScanConfig {
    large::<M>(tables::runs::TABLE)
}

/// The shape for either in any other input. The long tiles that win on large ones would leave
/// compute units idle, so it is the default, and has no table.
pub const fn small_select<M: Marker>() -> ScanConfig {
    fitted::<M>(default::<M>())
}

const fn default<M: Marker>() -> ScanConfig {
    match (target::is("sm_90"), size_of::<M::Item>()) {
        (true, ..=8) => {
            ScanConfig { threads: 256, vectors: 7, min_blocks: 3, pause: 200, prefetch_tiles: 64 }
        }
        _ => ScanConfig::ANYWHERE,
    }
}

const fn large<M: Marker>(table: &[Entry<ScanConfig>]) -> ScanConfig {
    let measured = default::<M>().or_measured(table, Items::of(size_of::<M::Item>()));
    fitted::<M>(measured.with_overrides(option_env!("PRIM_SELECT")))
}

const fn fitted<M: Marker>(mut config: ScanConfig) -> ScanConfig {
    if M::HAS_SECOND && config.vectors > 7 {
        // A thread holds its items in registers, and a second mark needs some of those.
        config.vectors -= 2;
    }
    // A thread's marks fit one word.
    config.at_most_vectors(63 / super::lanes::<M::Item>()).fitted_to::<M::Item>()
}
