//! Collectives over one wave. Every lane must call them together.
//!
//! `combine` must be associative. Its first argument always comes from earlier lanes.

mod reduce;
mod scan;

pub use reduce::reduce;
pub use scan::{exclusive_from_inclusive, inclusive_scan};

/// How many lanes this wave has: all of them, unless it is a block's short last wave.
#[inline(always)]
pub fn present_lanes() -> usize {
    let (lanes, threads) = (simt::wave::lanes(), simt::block_threads());
    if threads.is_multiple_of(lanes) {
        lanes
    } else {
        lanes.min(threads - simt::wave::index() * lanes)
    }
}
