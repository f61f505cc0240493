//! Repeating each item as often as its count says.
//!
//! Blocks take equal shares of the output and of the counts together, so neither one huge count nor
//! a long stretch of zeros holds anything up.

use super::{Indices, Length, Rows};
use crate::block::{Scan, for_each_index};
use crate::config::SearchConfig;
use crate::wave::partition_point;
use simt::{Arena, Fault, Global, KernelInfo, Shared};

/// One launch of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Phase {
    /// A block for each tile sums its counts.
    Sum,
    /// One block turns those sums into the tiles' ends in the output.
    Scan,
    /// Any grid writes the output.
    Write,
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// How often each item is repeated.
    pub counts: Indices,
    /// How many of them count.
    pub length: Length,
    /// Any count above this is negative.
    pub greatest_count: u64,
    /// Scratch: a word for each tile of counts.
    pub ends: Global<u64>,
    /// The items and their copies, if they are wanted.
    pub rows: Rows,
    /// Otherwise, for each copy, the position of its item, and how many copies of that came before.
    pub numbers: [Indices; 2],
    /// How many copies the outputs have room for.
    pub room: usize,
    /// One word, for how many were written.
    pub total: Global<u64>,
    /// Which launch this is.
    pub phase: Phase,
}

/// This kernel's shape.
pub const fn info(config: SearchConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let starts = Storage::new(&mut arena, config).starts;
    assert!(starts.len().is_power_of_two(), "a tile of counts is searched by halves");
    config.info().with_shared(arena)
}

#[derive(Clone, Copy)]
struct Storage {
    /// Where the copies of each item of a tile start.
    starts: Shared<u64>,
    scan: Scan<u64>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SearchConfig) -> Self {
        let starts = arena.take(config.threads * config.items);
        Self { starts, scan: Scan::new(arena, config.threads) }
    }
}

/// Runs one phase.
#[inline(always)]
pub fn run<const ITEMS: usize>(params: &Params, config: SearchConfig) {
    let storage = Storage::new(&mut Arena::new(), config);
    let len = params.length.resolve(params.counts.len());
    let (ends, tile) =
        (params.ends.slice(0, len.div_ceil(storage.starts.len())), simt::block_index());
    match params.phase {
        Phase::Sum if tile < ends.len() => {
            let mut counts = load::<ITEMS>(params, len, tile);
            let sum =
                storage.scan.exclusive(&mut counts, storage.starts.len(), 0, u64::saturating_add);
            if simt::thread_index() == 0 {
                ends.write(tile, sum);
            }
        }
        Phase::Sum => {}
        Phase::Scan => scan_ends::<ITEMS>(params, ends, storage),
        Phase::Write => write::<ITEMS>(params, len, ends, storage),
    }
}

/// This thread's consecutive counts of a tile. Negative ones are reported, and count as zero.
#[inline(always)]
fn load<const ITEMS: usize>(params: &Params, len: usize, tile: usize) -> [u64; ITEMS] {
    let first = (tile * simt::block_threads() + simt::thread_index()) * ITEMS;
    let (mut counts, mut any_negative) = ([0; ITEMS], false);
    for item in 0..ITEMS {
        let count = params.counts.read((first + item).min(len - 1)) as u64;
        any_negative |= count > params.greatest_count;
        counts[item] = if first + item < len && count <= params.greatest_count { count } else { 0 };
    }
    if any_negative {
        params.length.report(Fault::NegativeCount);
    }
    counts
}

/// Ends past the outputs' room are cut back to it.
#[inline(always)]
fn scan_ends<const ITEMS: usize>(params: &Params, ends: Global<u64>, storage: Storage) {
    let (tile_items, mut start, mut total) = (storage.starts.len(), 0, 0);
    while start < ends.len() {
        let place = |item: usize| start + simt::thread_index() * ITEMS + item;
        let mut sums: [_; ITEMS] =
            core::array::from_fn(
                |item| if place(item) < ends.len() { ends.read(place(item)) } else { 0 },
            );
        let carry = storage.scan.inclusive(&mut sums, tile_items, Some(total), u64::saturating_add);
        for item in 0..ITEMS {
            if place(item) < ends.len() {
                ends.write(place(item), sums[item].min(params.room as u64));
            }
        }
        (start, total) = (start + tile_items, carry.unwrap_or(total));
        simt::barrier();
    }
    if simt::thread_index() == 0 {
        params.total.write(0, params.length.fit(total as usize, params.room) as u64);
    }
}

#[inline(always)]
fn write<const ITEMS: usize>(params: &Params, len: usize, ends: Global<u64>, storage: Storage) {
    // Reading a tile of counts is taken to cost as much as writing this many copies.
    let tile_cost = storage.starts.len() / 2;
    let start_of = |tile: usize| if tile == 0 { 0 } else { ends.read(tile - 1) as usize };
    let cost_before = |tile: usize| start_of(tile) + tile * tile_cost;
    let share = cost_before(ends.len()).div_ceil(simt::grid_blocks()).max(tile_cost);
    let (begin, end) = (simt::block_index() * share, (simt::block_index() + 1) * share);

    let mut tile = partition_point(0..ends.len(), |tile| cost_before(tile + 1) <= begin);
    while tile < ends.len() && cost_before(tile) < end {
        let mut first = begin.saturating_sub(tile * tile_cost).max(start_of(tile));
        let last = (end - tile * tile_cost).min(start_of(tile + 1));
        if first < last {
            let (mut starts, base) = (load::<ITEMS>(params, len, tile), start_of(tile) as u64);
            storage.scan.exclusive(&mut starts, storage.starts.len(), base, u64::saturating_add);
            storage.starts.write_array(simt::thread_index() * ITEMS, starts);
            simt::barrier();
        }
        while first < last {
            let count = (last - first).min(Rows::MAX_COPIES);
            write_copies(params, storage.starts, tile, first, count);
            first += count;
        }
        tile += 1;
    }
}

/// Writes the `count` copies from `first` on, whose items are all in this `tile`.
#[inline(always)]
fn write_copies(params: &Params, starts: Shared<u64>, tile: usize, first: usize, count: usize) {
    // The last item that starts at or before a copy is the one with a count.
    let owner = |copy: usize| {
        let mut item = 0u32;
        for level in (0..starts.len().ilog2()).rev() {
            let later = item + (1 << level);
            item = if starts.read(later as usize) <= copy as u64 { later } else { item };
        }
        item as usize
    };
    let ([sources, ranks], earlier) = (params.numbers, tile * starts.len());
    if sources.is_empty() {
        return params.rows.copy(count, |at| Some((earlier + owner(first + at), first + at)));
    }
    for_each_index(count, |at| {
        let item = owner(first + at);
        sources.write(first + at, earlier + item);
        ranks.write(first + at, first + at - starts.read(item) as usize);
    });
}
