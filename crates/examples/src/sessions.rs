//! A kernel made of block collectives. It finds where sessions start among sorted times: wherever an
//! event follows a long silence.

use prim_kernels::block::{Arrangement, Discontinuity, Reduce, Route, unindexed};
use simt::{Arena, Global, KernelInfo};

const THREADS: usize = 256;
const ITEMS: usize = 4;
/// The times that a block takes. The grid needs a block for each tile, whole or not, and no more.
pub const TILE: usize = THREADS * ITEMS;

/// The kernel's parameters.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sessions {
    /// The times of the events, in order.
    pub times: Global<u32>,
    /// For each event, 1 if it starts a session and else 0.
    pub starts: Global<u8>,
    /// One number, to which the kernel adds the number of sessions.
    pub count: Global<u64>,
    /// The longest silence within a session.
    pub timeout: u32,
}

/// The kernel and its launch both lay out workgroup memory with this, and so agree on it.
const fn storage(arena: &mut Arena) -> (Discontinuity<u32>, Reduce<u32>) {
    (Discontinuity::new(arena, THREADS, Route::CrossLane), Reduce::new(arena, THREADS))
}

const INFO: KernelInfo = {
    let mut arena = Arena::new();
    storage(&mut arena);
    KernelInfo::new(THREADS).with_shared(arena)
};

fn mark_tile(&Sessions { times, starts, count, timeout }: &Sessions) {
    let (discontinuity, reduce) = storage(&mut Arena::new());
    let first = simt::block_index() * TILE;
    let len = TILE.min(times.len() - first);

    let own: [u32; ITEMS] = Arrangement::BLOCKED.load(times.skip(first), 0);
    let predecessor = (first > 0 && simt::thread_index() == 0).then(|| times.read(first - 1));
    let is_silence = unindexed(|earlier: u32, later: u32| later.abs_diff(earlier) > timeout);
    let heads: [u8; ITEMS] = discontinuity.heads(&own, len, predecessor, is_silence);
    Arrangement::BLOCKED.store(starts.skip(first), heads);

    if let Some(sessions) = reduce.reduce_tile(&heads.map(u32::from), len, |a, b| a + b) {
        count.fetch_add(0, sessions.into());
    }
}

simt::kernels! {
    /// This module's kernels, for the simulators.
    pub static KERNELS;

    sessions(params: Sessions), INFO => { mark_tile(params) }
}

/// The crate's kernels, for GPUs.
pub static LIBRARY: simt::Library = simt::library!();
