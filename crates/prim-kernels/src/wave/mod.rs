//! Collectives over one wave, or over each [`Group`] of it, with no workgroup memory.
//! Every lane must call them together.
//!
//! `combine` must be associative. Its first argument always comes from earlier lanes.

mod group;
mod merge_path;
mod reduce;
mod scan;
mod sort;

pub use group::Group;
#[doc(hidden)]
pub use merge_path::merge_path;
pub(crate) use merge_path::partition_point;
pub use scan::Scanned;

/// How many lanes this wave has: all of them, unless it is a block's short last wave.
#[inline(always)]
pub(crate) fn present_lanes() -> usize {
    Group::WAVE.present_lanes()
}
