//! Collectives over one block. Every thread must call them together.
//!
//! Each takes its workgroup memory from an [`Arena`](simt::Arena) in a `const fn new`. Using the
//! same storage again needs a barrier in between.

mod bin_table;
mod broadcast;
mod radix_rank;
mod reduce;
mod scan;
mod tile;

pub use bin_table::BinTable;
pub use broadcast::Broadcast;
pub use radix_rank::{Bucket, DIGIT_BITS, DIGITS, RadixRank};
pub use reduce::Reduce;
pub use scan::{Scan, Scanned};
pub use tile::Tile;

/// How many waves the block has.
#[inline(always)]
pub fn waves() -> usize {
    simt::block_threads().div_ceil(simt::wave::lanes())
}

/// The most waves that a block of `threads` has on any target.
#[inline(always)]
pub const fn max_waves(threads: usize) -> usize {
    threads.div_ceil(simt::wave::MIN_LANES)
}

/// Calls `visit` with this thread's share of `0..len`: neighbouring threads get neighbouring indices.
#[inline(always)]
pub fn for_each_index(len: usize, mut visit: impl FnMut(usize)) {
    let mut index = simt::thread_index();
    while index < len {
        visit(index);
        index += simt::block_threads();
    }
}
