//! A block finds consecutive ranks of one row, in order.

use super::candidates::Candidates;
use super::keying::Keying;
use super::narrow::{Cell, Count, Narrower};
use super::sample::{Plan, Sampler};
use super::window::Outputs;
use super::{Bounds, Entry, Parts, Row, checked_rows, extent, prefetch_start};
use crate::bits::Bits;
use crate::block::bucket_rank::for_each_item;
use crate::block::for_each_index;
use crate::comparator::NumberOrder;
use crate::config::RankConfig;
use crate::device::Length;
use crate::device::segmented::Segments;
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The keys.
    pub keys: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// At least one, each of under 2^32 items.
    pub rows: Segments,
    /// The row of the grid's first block.
    pub first_block: usize,
    /// Which ranks are wanted, at most [`most_ranks`], and where they go.
    pub outputs: Outputs<B>,
    /// As the [sieve](super::sieve) left them, or none.
    pub parts: Parts<B>,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

/// This kernel's shape. The grid needs a block for each row.
pub const fn info<B: Bits>(config: RankConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<B>::new(&mut arena, config);
    config.info(arena)
}

/// The most ranks that a loaded kernel can find.
pub const fn most_ranks(info: &KernelInfo) -> usize {
    crate::device::tile_items(info) / 4 * 3
}

#[derive(Clone, Copy)]
struct Storage<B> {
    task: Shared<Task<B>>,
    // These three take turns in one memory.
    sampler: Sampler<B>,
    narrower: Narrower<B>,
    candidates: Candidates<B>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: RankConfig) -> Self {
        let task = arena.take(1);
        let (mut first, mut second) = (*arena, *arena);
        let sampler = Sampler::new(&mut first, config.threads);
        let narrower = Narrower::new(&mut second, config.threads, false);
        let candidates = Candidates::new(arena, config);
        arena.overlay(first);
        arena.overlay(second);
        Self { task, sampler, narrower, candidates }
    }

    /// Collects candidates among which are the `wanted` entries from rank `first` on. Returns how
    /// many there are, and how many of the row's entries come before them.
    #[inline(always)]
    fn find<const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        first: u32,
        wanted: u32,
    ) -> (u32, u32) {
        let (len, capacity) = (row.len(), self.candidates.capacity());
        let mut guess = None;
        if len <= capacity && (first != 0 || len <= 2 * wanted.max(simt::block_threads() as u32)) {
            guess = Some(Bounds::ALL);
        } else if let Some(plan) = Plan::new(len, wanted, capacity).filter(|_| first == 0) {
            guess = Some(Bounds { first: Entry::FIRST, last: self.sampler.bound(row, plan) });
        }

        // The second turn, after a guess that was wrong, cannot fail.
        loop {
            let (bounds, skipped) =
                guess.take().map_or_else(|| self.narrow(row, first, wanted), |it| (it, 0));
            let count = self.candidates.collect(row, bounds);
            if count >= wanted && count <= capacity {
                return (count, skipped);
            }
        }
    }

    #[inline(always)]
    fn narrow<const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        first: u32,
        wanted: u32,
    ) -> (Bounds<B>, u32) {
        let mut cell = Cell::whole(row.len(), B::MAX);
        loop {
            let keys = self.narrower.count::<Count, _, _>(row, cell.bounds);
            cell = self.narrower.choose(Count, cell, keys, |_| (first + wanted - 1).into());
            let skipped = if first == 0 { 0 } else { cell.before.count };
            if cell.before.count + cell.count - skipped <= self.candidates.capacity() {
                let least = if first == 0 { Entry::FIRST } else { cell.bounds.first };
                return (Bounds { first: least, ..cell.bounds }, skipped);
            }
        }
    }
}

/// What one block reads. It stays in workgroup memory, to spare registers.
#[derive(Clone, Copy)]
struct Task<B> {
    items: Global<B>,
    /// The items' positions in their row, unless they are the whole row.
    positions: Global<u32>,
}

impl<B: Bits> Task<B> {
    #[inline(always)]
    fn new(Params { keys, parts, outputs, .. }: &Params<B>, rows: Segments, row: usize) -> Self {
        let (start, len) = extent(rows, row);
        match parts.kept(row, (start, len), outputs.len) {
            Some(kept) => Self {
                items: parts.keys.slice(kept.start, kept.len()),
                positions: parts.positions.slice(kept.start, kept.len()),
            },
            None => Self { items: keys.slice(start, len), positions: Global::EMPTY },
        }
    }
}

/// Finds and writes the ranks of this block's row.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: RankConfig,
) {
    let (order, outputs, block) =
        (params.order, &params.outputs, params.first_block + simt::block_index());
    let storage = Storage::<B>::new(&mut Arena::new(), config);
    let rows = checked_rows(params.rows, params.length, params.keys.len());
    if simt::thread_index() == 0 {
        let task = Task::new(params, rows, block);
        prefetch_start(task.items);
        storage.task.write(0, task);
    }
    simt::barrier();
    let items = storage.task.read(0).items;
    let row = Row::<_, _, LANES, VECTORS> { items, keying: order };
    let (first, wanted) = outputs.ranks_of(items.len());
    for_each_index(outputs.len - wanted, |at| outputs.pad(block, wanted + at));
    if wanted == 0 {
        return;
    }

    let (count, skipped) = storage.find(row, first as u32, wanted as u32);
    let ranked = storage.candidates.rank::<ITEMS>(count, storage.task.read(0).items.len() as u32);
    let Task { items, positions } = storage.task.read(0);
    let block = params.first_block + simt::opaque(simt::block_index() as u32) as usize;
    let (first, wanted) = outputs.ranks_of(items.len());
    for_each_item!(item in count => {
        let column = (skipped + ranked.ranks[item]).wrapping_sub(first as u32);
        if column < wanted as u32 {
            let at = simt::rolled(ranked.ties[item]) as usize;
            let bits = order.item(ranked.keys[item]).unwrap_or_else(|| items.read(at));
            let position = if positions.is_empty() { at } else { positions.read(at) as usize };
            outputs.write(block, column as usize, bits, position);
        }
    });
}
