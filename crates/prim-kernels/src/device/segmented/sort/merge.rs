//! The merge passes over the segments that cross from tile to tile.
//!
//! Before pass `p`, such a segment is sorted in stretches of `2^p` tiles, counted from its first.
//! Tickets say which pass a block joins, so it only ever waits for blocks that are already running.

pub use super::Params;

use super::column::{Origin, Side};
use super::{BAD_OFFSETS, Crossing, Entry, NOT_ALL_TINY, Tiling};
use crate::block::{Broadcast, MergeSort};
use crate::config::SegmentedSortConfig;
use simt::{Arena, KernelInfo, Shared, wave};

// The summary's words that count the blocks that have started, and those that have finished.
const TICKETS: usize = 1;
const FINISHED: usize = 2;

/// This kernel's shape. The grid needs `pass_blocks` blocks for each of the [most passes](super::most_passes).
pub const fn info<E: Entry>(config: SegmentedSortConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<E>::new(&mut arena, config);
    super::shape(config, arena)
}

#[derive(Clone, Copy)]
struct Storage<E> {
    entries: Shared<E>,
    /// How many items of the left stretch come before the tile's first item, and with its last.
    taken: Shared<usize>,
    ticket: Broadcast<u32>,
}

impl<E> Storage<E> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SegmentedSortConfig) -> Self {
        Self {
            entries: arena.take(config.threads * config.items),
            taken: arena.take(2),
            ticket: Broadcast::new(arena),
        }
    }
}

/// The kernel.
#[inline(always)]
pub fn run<E: Entry, const ITEMS: usize>(params: &Params<E>, config: SegmentedSortConfig) {
    let (summary, blocks) = (params.summary.read(0), params.pass_blocks);
    let passes = (summary & !NOT_ALL_TINY).count_ones();
    if summary & BAD_OFFSETS != 0 || simt::block_index() as u32 >= passes * blocks {
        return;
    }
    let storage = Storage::<E>::new(&mut Arena::new(), config);
    let tiling = Tiling::new(params, config);
    let ticket = storage.ticket.from_first_thread(|| {
        let ticket = params.summary.fetch_add(TICKETS, 1) as u32;
        while (params.summary.load(FINISHED) as u32) < ticket - ticket % blocks {
            simt::pause(100);
        }
        simt::acquire_fence();
        ticket
    });

    // A tile has two jobs: the segment that enters it, and another that leaves it.
    let (pass, mut job, tiles) = (ticket / blocks, ticket % blocks, tiling.tiles() as u32);
    while job < 2 * tiles {
        let leaves = job >= tiles;
        let tile = if leaves { job - tiles } else { job } as usize;
        let segment = tiling.crossing(params.edges.read(tile + usize::from(leaves)));
        if pass < segment.passes && leaves == (segment.first_tile == tile) {
            merge::<E, ITEMS>(params, storage, tiling, segment, tile, pass);
        }
        job += blocks;
    }

    simt::publish_block();
    if simt::thread_index() == 0 {
        params.summary.fetch_add(FINISHED, 1);
    }
}

/// Makes the part of `segment` that lies in `tile`. Has barriers.
#[inline(always)]
fn merge<E: Entry, const ITEMS: usize>(
    params: &Params<E>,
    Storage { entries, taken, .. }: Storage<E>,
    tiling: Tiling,
    segment: Crossing,
    tile: usize,
    pass: u32,
) {
    let edge = |tile| segment.part(tiling, tile);
    let stretch = 1 << pass;
    let first_tile = tile - ((tile - segment.first_tile) & (2 * stretch - 1));
    let (left, right) = (edge(first_tile), edge(first_tile + stretch));
    let (left_len, right_len) = (right - left, edge(first_tile + 2 * stretch) - right);
    let (first, end) = (edge(tile) - left, edge(tile + 1) - left);
    let side = if segment.is_in_spare(pass) { Side::Spare } else { Side::Target };

    // Find the items of each stretch that belong here.
    if wave::index() < 2 {
        let rank = if wave::index() == 0 { first } else { end };
        let count = crate::wave::merge_path(rank, left_len, right_len, |in_left, in_right| {
            let pair =
                Origin { side, bases: [left + in_left, right + in_right - 1], middle: 1, len: 2 };
            let [a, b] = params.keys.keys(pair, params.order, [0, 1]);
            b < a
        });
        if wave::lane() == 0 {
            taken.write(wave::index(), count);
        }
    }
    simt::barrier();
    let (before, len) = (taken.read(0), end - first);
    let middle = taken.read(1) - before;
    let bases = [left + before, right + first - before - middle];
    let origin = Origin { side, bases, middle: middle as u32, len: len as u32 };

    // Merge them.
    origin.load::<E, ITEMS>(params, entries);
    simt::barrier();
    let (sorter, mut own, no_values) =
        (MergeSort::over(entries), [E::LAST; ITEMS], &mut [(); ITEMS]);
    sorter.merge(&mut own, no_values, middle, len, |a, b| a < b);
    simt::barrier();
    sorter.stage(&own, no_values);
    simt::barrier();
    let in_target = if matches!(side, Side::Spare) { 0..len } else { 0..0 };
    origin.store::<E, ITEMS>(params, entries, left + first, in_target);
}
