//! The second launch: each block sorts the parts of segments that lie in one tile.

pub use super::Params;

use super::column::{Origin, Side, striped};
use super::tiny::{self, TINY};
use super::{BAD_OFFSETS, Entry, NOT_ALL_TINY, Tiling};
use crate::block::{self, MergeSort};
use crate::config::SegmentedSortConfig;
use crate::device::segmented::heads::HeadBits;
use simt::wave::{self, Fold};
use simt::{Arena, KernelInfo, Shared};

/// A tile is sorted by counting if no segment in it is longer than this.
const SHORT: usize = 32;
/// The entries that counting reads at a time.
const STEP: usize = 4;

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<E: Entry>(config: SegmentedSortConfig) -> KernelInfo {
    let (mut arena, mut instead) = (Arena::new(), Arena::new());
    Storage::<E>::new(&mut arena, config);
    tiny_room::<E::Key>(&mut instead, config);
    arena.overlay(instead);
    super::shape(config, arena)
}

#[inline(always)]
const fn tiny_room<K>(arena: &mut Arena, config: SegmentedSortConfig) -> Shared<K> {
    arena.take(config.threads * TINY)
}

struct Storage<E> {
    /// The tile's, and then [`SHORT`] more for counting to run into.
    entries: Shared<E>,
    /// One word, whose top bit is how many [`STEP`]s the longest segment has after its first.
    reach: Shared<u32>,
    heads: HeadBits,
    scan: block::Scan<u32>,
}

impl<E> Storage<E> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SegmentedSortConfig) -> Self {
        let len = config.threads * config.items;
        assert!(config.threads.is_power_of_two(), "threads merge in pairs");
        assert!(config.items <= HeadBits::MAX_ITEMS, "a thread's heads must fit one word");
        assert!(len < u16::MAX as usize, "a place in a tile must fit 16 bits");
        Self {
            entries: arena.take(len + SHORT),
            reach: arena.take(1),
            heads: HeadBits::new(arena, len),
            scan: block::Scan::new(arena, config.threads),
        }
    }
}

/// The kernel.
#[inline(always)]
pub fn run<E: Entry, const ITEMS: usize>(params: &Params<E>, config: SegmentedSortConfig) {
    let storage = Storage::<E>::new(&mut Arena::new(), config);
    let (tiling, tile, entries) =
        (Tiling::new(params, config), simt::block_index(), storage.entries);
    let summary = params.summary.read(0);
    if summary & (BAD_OFFSETS | NOT_ALL_TINY) == 0 && tiny::suits(params) {
        return tiny::sort(params, tiling.segments, tiny_room(&mut Arena::new(), config));
    }
    if tile >= tiling.tiles() || summary & BAD_OFFSETS != 0 {
        return;
    }
    let edges = [params.edges.read(tile), params.edges.read(tile + 1)];
    let (start, end) = (tiling.position(tile, edges[0]), tiling.position(tile + 1, edges[1]));
    let (len, capacity) = (end - start, config.threads * ITEMS);
    if len == 0 {
        return;
    }

    // Load the tile's keys, and find its segments.
    storage.heads.clear();
    block::for_each_index(SHORT, |at| entries.write(capacity + at, E::LAST));
    block::for_each_index(1, |at| storage.reach.write(at, 1));
    simt::barrier();
    let origin = Origin { side: Side::Source, bases: [start; 2], middle: 0, len: len as u32 };
    origin.load::<E, ITEMS>(params, entries);
    let ending = edges[0].segment..tiling.segments.count().min(edges[1].segment + 1);
    storage.heads.mark_ends(tiling.segments, ending, start..end);
    simt::barrier();
    let sorter = MergeSort::<E, ITEMS>::over(entries.slice(0, capacity));
    let own = storage.label(origin.len);
    sorter.stage(&own, &[(); ITEMS]);
    simt::barrier();

    match storage.reach.read(0).ilog2() as usize + 1 {
        steps if steps * STEP <= SHORT => sort_by_counting::<E, ITEMS>(entries, origin.len, steps),
        _ => sort_by_merging(own, sorter, len),
    }

    // Leave the crossing segments where their first merge pass will look.
    let (leading, trailing) = (tiling.crossing(edges[0]), tiling.crossing(edges[1]));
    let from = if leading.is_in_spare(0) { leading.end.min(end) - start } else { 0 };
    let to = if trailing.is_in_spare(0) { trailing.start.max(start) - start } else { len };
    origin.store::<E, ITEMS>(params, entries, start, from..to);
}

impl<E: Entry> Storage<E> {
    /// This thread's consecutive entries, each in its segment. Sets the reach. Has a barrier.
    #[inline(always)]
    fn label<const ITEMS: usize>(&self, len: u32) -> [E; ITEMS] {
        let first = (simt::thread_index() * ITEMS) as u32;
        let heads = self.heads.of_thread(ITEMS) & !(1 << ITEMS);
        let last_head = heads.checked_ilog2().map_or(0, |item| first + item);
        let mut segment = self.scan.scan(last_head, u32::max).before.unwrap_or(0);
        let (mut own, mut farthest) = ([E::LAST; ITEMS], 0);
        for item in 0..ITEMS {
            let place = first + item as u32;
            segment = if heads >> item & 1 == 1 { place } else { segment };
            farthest = if place < len { farthest.max(place - segment) } else { farthest };
            own[item] = self.entries.read(place as usize).in_segment(segment);
        }
        let steps = wave::fold(Fold::Max, farthest) / STEP as u32;
        if wave::lane() == 0 {
            self.reach.fetch_or(0, 1 << steps.min(u32::BITS - 1));
        }
        own
    }
}

/// Sorts `len` entries whose segments take at most `steps` steps: each counts the lesser ones from
/// its segment's start on. Those of later segments are greater. Ends with a barrier.
#[inline(always)]
fn sort_by_counting<E: Entry, const ITEMS: usize>(entries: Shared<E>, len: u32, steps: usize) {
    let (mut own, mut ranks) = ([E::LAST; ITEMS], [0; ITEMS]);
    let segment = |entry: E| len.min(entry.segment().into());
    for item in 0..ITEMS {
        own[item] = entries.read(striped(item) as usize);
        ranks[item] = segment(own[item]);
    }
    for step in 0..steps {
        for item in 0..ITEMS {
            let others = entries.slice(segment(own[item]) as usize + step * STEP, STEP);
            for at in 0..STEP {
                ranks[item] += u32::from(others.read(at) < own[item]);
            }
        }
    }
    simt::barrier();
    for item in 0..ITEMS {
        if striped(item) < len {
            entries.write(ranks[item] as usize, own[item]);
        }
    }
    simt::barrier();
}

/// Sorts the threads' `own` entries, whose segments are in order, into the sorter's storage. Ends with
/// a barrier.
#[inline(always)]
fn sort_by_merging<E: Entry, const ITEMS: usize>(
    mut own: [E; ITEMS],
    sorter: MergeSort<E, ITEMS>,
    len: usize,
) {
    let (less, no_values) = (|a: E, b: E| a < b, &mut [(); ITEMS]);
    block::sort_in_thread(&mut own, no_values, ITEMS, less);
    sorter.stage(&own, no_values);
    simt::barrier();

    // Of two sorted halves, only the segment that has items in both is out of order.
    let segments = own[0].segment()..=own[ITEMS - 1].segment();
    for round in 0..super::passes(len.div_ceil(ITEMS)) {
        let half = ITEMS << round;
        let middle = (simt::thread_index() >> round | 1) * half;
        let (left, right) = (sorter.keys.read(middle - 1), sorter.keys.read(middle));
        let moves = right < left && segments.contains(&left.segment());
        if moves {
            let runs = [middle - half, middle, middle + half].map(|at| at as u32);
            sorter.merge_runs(runs, &mut own, no_values, less);
        }
        simt::barrier();
        if moves {
            sorter.stage(&own, no_values);
        }
        simt::barrier();
    }
}
