//! A thread's place in the launch, and the barrier.

use crate::arch;

/// This thread's position in its block.
#[inline(always)]
pub fn thread_index() -> usize {
    arch::thread_index() as usize
}

/// This block's position in the grid. It says nothing about when the block starts.
#[inline(always)]
pub fn block_index() -> usize {
    arch::block_index() as usize
}

/// How many threads each block has.
#[inline(always)]
pub fn block_threads() -> usize {
    arch::block_threads() as usize
}

/// How many blocks the grid has.
#[inline(always)]
pub fn grid_blocks() -> usize {
    arch::grid_blocks() as usize
}

/// Waits for every thread of the block, and makes their earlier writes visible to each other.
///
/// All threads must reach the same call.
#[inline(always)]
#[track_caller]
pub fn barrier() {
    arch::privileged();
    arch::barrier();
}

/// Aborts the launch. The host sees an error at its next synchronisation.
#[inline(always)]
#[track_caller]
pub fn trap() -> ! {
    arch::trap()
}
