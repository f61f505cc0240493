//! Binary searches that begin in workgroup memory.
//!
//! A block keeps a search tree there: of all of a small table, and of every so many items of a large
//! one. A tile of needles that lie between their first and their last, as sorted ones do, gets a tree
//! of just that part of the table.

use super::Bound;
pub use super::Params;
use crate::block::{self, max_waves};
use crate::config::StagedSearchConfig;
use crate::source::each;
use crate::wave::partition_point;
use crate::{Comparator, Plain};
use core::ops::Range;
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// This kernel's shape. Any grid works, and tables of up to [`SHORT_TABLE`](super::SHORT_TABLE).
pub const fn info<C: Comparator>(config: StagedSearchConfig) -> KernelInfo {
    assert!(config.nodes.is_power_of_two() && config.nodes >= 2, "a tree needs whole levels");
    assert!(config.threads >= 128, "two waves narrow the table");
    let mut arena = Arena::new();
    Storage::<C::Item>::new(&mut arena, config);
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([config.threads * config.items, config.nodes])
}

/// The room in a loaded kernel's tree.
pub const fn nodes(info: &KernelInfo) -> usize {
    info.config[1] as usize
}

#[derive(Clone, Copy)]
struct Storage<T> {
    nodes: Shared<T>,
    /// A word for each wave. There are two sets, which tiles take in turn to save a barrier.
    reports: Shared<u32>,
}

impl<T> Storage<T> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: StagedSearchConfig) -> Self {
        Self { nodes: arena.take(config.nodes), reports: arena.take(2 * max_waves(config.threads)) }
    }
}

/// Answers for this block's run of tiles.
#[inline(always)]
pub fn run<C: Comparator, const ITEMS: usize>(params: &Params<C>, config: StagedSearchConfig) {
    let params = &params.resolved();
    let Params { bound, comparator, row_len, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let (needles, tile_items) = (params.length.of(params.needles), config.threads * ITEMS);
    let row_tiles = row_len.div_ceil(tile_items);
    let tiles =
        needles.len() / row_len * row_tiles + (needles.len() % row_len).div_ceil(tile_items);
    let share = tiles.div_ceil(simt::grid_blocks());
    let first_tile = simt::block_index() * share;

    let (mut row, mut column) = (first_tile / row_tiles, first_tile % row_tiles * tile_items);
    let (mut tree, mut earlier) = (Tree::none(storage.nodes), (0, 0));
    for tile in first_tile..tiles.min(first_tile + share) {
        let start = row * row_len + column;
        let own = needles.slice(start, tile_items.min(row_len - column).min(needles.len() - start));
        // Past the end, threads repeat the last needle.
        let count = (own.len() as u32).saturating_sub(simt::thread_index() as u32);
        let needle = |place: usize| own.read((place as u32).min(own.len() as u32 - 1) as usize);
        let mut keys: [_; ITEMS] =
            each(|item| needle(item * config.threads + simt::thread_index()));
        let ends = [needle(0), needle(tile_items)];
        // Otherwise ptxas moves each load down to its use, and they wait for each other.
        wave::sync();
        comparator.encode_all(&mut keys);

        let (table, mut skipped, mut end) = (params.table(row), 0, params.table_len as u32);
        if table.len() >= config.nodes {
            let reports = storage.reports.slice(tile % 2 * block::waves(), block::waves());
            let ends = [comparator.encode(ends[0]), comparator.encode(ends[1])];
            earlier = narrow(params, (table, earlier), ends, &keys, reports);
            (skipped, end) = earlier;
        }
        let part = table.slice(skipped as usize, (end - skipped) as usize);
        let mut room = config.nodes;
        if part.len() < table.len() && part.len() < config.nodes {
            // The next tile's part is likely to follow this one.
            let next = table.skip(end as usize);
            if simt::thread_index() == 0 {
                next.slice(0, next.len().min(2 * part.len())).prefetch();
            }
        } else if part.len() < table.len() {
            // Sparse needles would not repay a large tree, which only this tile uses.
            room = room.min(1 << config.threads.ilog2());
        }
        tree = tree.restaged(comparator, part, room as u32);
        // Asked for any sooner, the next tile's needles would leave the cache before their turn.
        if simt::thread_index() == 0 {
            let later = needles.skip(start + own.len());
            later.slice(0, later.len().min(tile_items)).prefetch();
        }
        let found = tree.search(bound, comparator, keys);
        let first = start + simt::thread_index();
        params.write((first, count), &keys, |item| (table, (skipped + found[item]) as usize));
        (row, column) =
            if column + tile_items < row_len { (row, column + tile_items) } else { (row + 1, 0) };
    }
}

/// The ends of the part of `table` in which all of a tile's needles belong, given its first and its
/// last, this thread's `keys`, and the ends of the `earlier` tile's part. Has a barrier.
#[inline(always)]
fn narrow<C: Comparator, const ITEMS: usize>(
    params: &Params<C>,
    (table, earlier): (Global<C::Item>, (u32, u32)),
    [first, last]: [C::Item; 2],
    keys: &[C::Item; ITEMS],
    reports: Shared<u32>,
) -> (u32, u32) {
    const STRAYS: u32 = u32::MAX;
    let Params { bound, comparator, .. } = *params;
    let (low, high) =
        if comparator.less_encoded(last, first) { (last, first) } else { (first, last) };
    let mut strays = false;
    for item in 0..ITEMS {
        strays |=
            comparator.less_encoded(keys[item], low) | comparator.less_encoded(high, keys[item]);
    }

    let report = if wave::any(strays) {
        STRAYS
    } else if wave::index() < 2 {
        let key = if wave::index() == 0 { low } else { high };
        let is_before = |at| bound.passes(comparator, comparator.encode(table.read(at)), key);
        partition_point(bracket(table.len(), earlier, is_before), is_before) as u32
    } else {
        0
    };
    if wave::lane() == 0 {
        reports.write(wave::index(), report);
    }
    simt::barrier();
    match wave::any(reports.read(wave::lane() % reports.len()) == STRAYS) {
        true => (0, table.len() as u32),
        false => (reports.read(0), reports.read(1).max(reports.read(0))),
    }
}

/// A range of `0..len` that has the first position that is not `before`. It is short if that lies soon
/// after the part from `start` to `end`. The whole wave must call it.
#[inline(always)]
fn bracket(len: usize, (start, end): (u32, u32), before: impl Fn(usize) -> bool) -> Range<usize> {
    let position = |lane: usize| end as usize + lane * ((end - start) as usize / 16 + 1);
    let own = position(wave::lane());
    match wave::ballot(own == 0 || own <= len && before(own - 1)).trailing_ones() as usize {
        0 => 0..end as usize,
        passed if passed == wave::lanes() => position(passed - 1)..len,
        passed => position(passed - 1)..len.min(position(passed) - 1),
    }
}

/// Every `stride`th item of some `part` of a table, encoded, in breadth-first order from node 1. In
/// that order the first levels have no bank conflicts, and a step takes no addition.
#[derive(Clone, Copy)]
struct Tree<T> {
    nodes: Shared<T>,
    part: Global<T>,
    stride: u32,
    levels: u32,
}

impl<T: Plain> Tree<T> {
    #[inline(always)]
    fn none(nodes: Shared<T>) -> Self {
        Self { nodes, part: Global::EMPTY, stride: 1, levels: 0 }
    }

    /// A tree of `part`, which this may already be. Otherwise it has under `room` nodes, a power of
    /// two. Every thread must call it.
    #[inline(always)]
    fn restaged(self, comparator: impl Comparator<Item = T>, part: Global<T>, room: u32) -> Self {
        /// Loads that a thread has in flight.
        const BATCH: usize = 4;
        if part.as_ptr() == self.part.as_ptr() && part.len() == self.part.len() {
            return self;
        }
        let len = part.len() as u32;
        let (stride, levels) = (len / room + 1, u32::BITS - len.min(room - 1).leading_zeros());
        let (leaves, threads) = (1 << levels, simt::block_threads() as u32);
        let batch = if size_of::<T>() <= 8 { BATCH } else { 1 };

        simt::barrier();
        let mut first = simt::thread_index() as u32 + 1;
        while first < leaves {
            // The last item stands in for those that a full tree lacks.
            let rank = |step: usize| first + step as u32 * threads;
            let load = |step| part.read((rank(step).min(leaves) * stride).min(len) as usize - 1);
            let mut items = [load(0); BATCH];
            for step in 1..batch {
                items[step] = load(step);
            }
            for step in 0..batch {
                if rank(step) < leaves {
                    let node = (leaves | rank(step)) >> (rank(step).trailing_zeros() + 1);
                    self.nodes.write(node as usize, comparator.encode(items[step]));
                }
            }
            first += batch as u32 * threads;
        }
        simt::barrier();
        Self { part, stride, levels, ..self }
    }

    /// The positions of encoded `needles` in the part.
    #[inline(always)]
    fn search<const N: usize>(
        self,
        bound: Bound,
        comparator: impl Comparator<Item = T>,
        needles: [T; N],
    ) -> [u32; N] {
        /// Up to this stride, a table is small enough to stay in the nearest cache.
        const CACHED_STRIDE: u32 = 4;
        let Self { part, stride, .. } = self;
        // A loop for each bound, so that no step has to ask which it is.
        let mut first = match bound {
            Bound::Upper => self.descend(Bound::Upper, comparator, needles),
            _ => self.descend(Bound::Lower, comparator, needles),
        };
        let len = part.len() as u32;
        let item = |_, at: u32| comparator.encode(part.read(at.min(len - 1) as usize));
        if stride <= CACHED_STRIDE || !N.is_multiple_of(2) {
            first = bound.search(comparator, needles, (first, stride), item);
        } else {
            // With more searches under way, their lines leave the cache before their last steps.
            for at in (0..N / 2).map(|pair| 2 * pair) {
                let (pair, starts) = ([needles[at], needles[at + 1]], [first[at], first[at + 1]]);
                [first[at], first[at + 1]] = bound.search(comparator, pair, (starts, stride), item);
            }
        }
        for at in 0..N {
            first[at] = first[at].min(len);
        }
        first
    }

    /// The first of the `stride` positions that each needle may have.
    #[inline(always)]
    fn descend<const N: usize>(
        self,
        bound: Bound,
        comparator: impl Comparator<Item = T>,
        needles: [T; N],
    ) -> [u32; N] {
        // Counting nodes in bytes spares each step an instruction.
        let size = size_of::<T>() as u32;
        let (mut nodes, mut first) = ([size; N], [0; N]);
        for _ in 0..self.levels {
            for at in 0..N {
                let node = self.nodes.cast::<u8>().slice(nodes[at] as usize, size as usize);
                let is_passed = bound.passes(comparator, node.cast().read(0), needles[at]);
                nodes[at] = 2 * nodes[at] + if is_passed { size } else { 0 };
            }
        }
        for at in 0..N {
            first[at] = (nodes[at] / size - (1 << self.levels)) * self.stride;
        }
        first
    }
}
