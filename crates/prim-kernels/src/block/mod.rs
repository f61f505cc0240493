//! Collectives over one block. Every thread must call them together.
//!
//! Each takes its workgroup memory from an [`Arena`](simt::Arena) in a `const fn new`. Using the
//! same storage again needs a barrier in between.
//!
//! A tile has `N` items per thread, [blocked](Arrangement::BLOCKED) unless said otherwise. Its first
//! `len` are real, and operators see no others. `len` is the same on every thread, and at most the
//! tile's size.

mod arrangement;
mod bin_table;
mod broadcast;
pub(crate) mod bucket_rank;
mod difference;
mod discontinuity;
mod exchange;
mod merge_path;
mod merge_sort;
mod neighbours;
mod radix_rank;
mod radix_sort;
mod reduce;
mod run_length;
mod scan;
mod shuffle;
mod team;
mod tile;
pub(crate) mod words;

pub use arrangement::Arrangement;
pub use bin_table::BinTable;
pub use broadcast::Broadcast;
pub use difference::AdjacentDifference;
pub use discontinuity::Discontinuity;
pub use exchange::Exchange;
#[doc(hidden)]
pub use merge_path::merge_path;
pub(crate) use merge_path::merge_steps;
pub use merge_sort::MergeSort;
pub use neighbours::{Route, unindexed};
pub use radix_rank::{Bucket, DIGIT_BITS, DIGITS, RadixRank};
pub use radix_sort::RadixSort;
pub use reduce::Reduce;
pub use run_length::{RunLengthDecode, Runs};
pub use scan::{Scan, Scanned};
pub use shuffle::Shuffle;
pub use tile::Tile;

/// How many waves the block has.
#[doc(hidden)]
#[inline(always)]
pub fn waves() -> usize {
    simt::block_threads().div_ceil(simt::wave::lanes())
}

/// The most waves that a block of `threads` has on any target.
#[inline(always)]
pub(crate) const fn max_waves(threads: usize) -> usize {
    threads.div_ceil(simt::wave::MIN_LANES)
}

/// Calls `visit` with this thread's share of `0..len`: neighbouring threads get neighbouring indices.
#[inline(always)]
pub(crate) fn for_each_index(len: usize, mut visit: impl FnMut(usize)) {
    let mut index = simt::thread_index();
    while index < len {
        visit(index);
        index += simt::block_threads();
    }
}

/// The combination of the first `present` items; the first item, if there are none.
#[inline(always)]
fn fold<T: Copy, const N: usize>(items: &[T; N], present: usize, combine: impl Fn(T, T) -> T) -> T {
    let mut total = items[0];
    arrangement::for_each_present::<N>(present, |item| {
        if item > 0 {
            total = combine(total, items[item]);
        }
    });
    total
}
