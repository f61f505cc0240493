//! Top-p: a block finds the fewest of a row's greatest weights that have some share of its mass.
//!
//! It works up from the least weights, and drops as many as the rest of the mass allows. That way a
//! share of 1 drops only zeros, however small the other weights are.

use super::candidates::Candidates;
use super::keying::{Interval, Keying};
use super::narrow::{Cell, Narrower, Scale, Tally};
use super::{Row, checked_rows, extent, prefetch_start};
use crate::bits::Bits;
use crate::block;
use crate::block::bucket_rank::for_each_item;
use crate::block::words::Extremes;
use crate::config::RankConfig;
use crate::device::segmented::Segments;
use crate::device::{Indices, Length};
use simt::{Arena, Global, KernelInfo, Shared};

/// The floats of one format, as weights.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Weights<B> {
    infinity: B,
}

impl<B: Bits> Weights<B> {
    /// For the format in which these are the bits of infinity.
    pub fn new(infinity: B) -> Self {
        Self { infinity }
    }

    /// A number that orders items by weight. Negative items and NaN weigh nothing.
    #[inline(always)]
    pub fn key(self, item: B) -> B {
        if item > self.infinity { B::ZERO } else { item }
    }

    /// The weight of a key, times a power of two that depends on the format alone.
    #[inline(always)]
    pub fn weight(self, key: B) -> f64 {
        let (key, infinity): (u64, u64) = (key.into(), self.infinity.into());
        let bits = key.min(infinity - 1) << (f64::MANTISSA_DIGITS - 1 - infinity.trailing_zeros());
        // Exact, and lifts the narrow formats clear of the subnormal numbers.
        f64::from_bits(bits) * if B::BITS < 64 { f64::from_bits(1923 << 52) } else { 1.0 }
    }
}

impl<B: Bits> Keying<B> for Weights<B> {
    const IS_REVERSED: bool = true;

    #[inline(always)]
    fn key(self, item: B) -> B {
        Self::key(self, item)
    }

    #[inline(always)]
    fn preimage(self, first: B, last: B) -> [Interval<B>; 2] {
        let weightless = self.infinity.wrapping_add(B::truncate(1));
        let (first, last) =
            if first == B::ZERO { (weightless, last.min(self.infinity)) } else { (first, last) };
        [Interval::new(first, last); 2]
    }
}

impl<B: Bits> Scale<B> for Weights<B> {
    const COUNTS: bool = false;

    #[inline(always)]
    fn weight(self, key: B) -> f64 {
        Self::weight(self, key)
    }
}

/// The mass that may be dropped from a `total`, if a `share` of it is to stay.
#[inline(always)]
pub fn allowance(total: f64, share: f64) -> f64 {
    let total = if total < f64::MAX { total } else { f64::MAX };
    total - share * total
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The weights.
    pub items: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// Each of under 2^32 items.
    pub rows: Segments,
    /// The row of the grid's first block.
    pub first_block: usize,
    /// The share of each row's mass to keep, from 0 to 1.
    pub share: f64,
    /// Gets how many items of each row are kept.
    pub counts: Indices,
    /// Gets the last item that is kept.
    pub cutoffs: Global<B>,
    /// Gets its position in the row.
    pub positions: Indices,
    /// The weights' format.
    pub weights: Weights<B>,
}

/// This kernel's shape. The grid needs a block for each row.
pub const fn info<B: Bits>(config: RankConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<B>::new(&mut arena, config);
    config.info(arena)
}

/// What narrowing has found. It waits in workgroup memory, to spare registers.
#[derive(Clone, Copy)]
struct Progress<B> {
    items: Global<B>,
    before: Tally,
    allowed: Option<f64>,
}

#[derive(Clone, Copy)]
struct Storage<B> {
    progress: Shared<Progress<B>>,
    scan: block::Scan<f64>,
    choice: Extremes<u32>,
    // These three take turns in one memory.
    narrower: Narrower<B>,
    candidates: Candidates<B>,
    sorted: Shared<B>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: RankConfig) -> Self {
        let progress = arena.take(1);
        let (scan, choice) =
            (block::Scan::new(arena, config.threads), Extremes::new(arena, config.threads));
        let (mut first, mut third) = (*arena, *arena);
        let narrower = Narrower::new(&mut first, config.threads, true);
        let (candidates, sorted) =
            (Candidates::new(arena, config), third.take(config.threads * config.items));
        arena.overlay(first);
        Self { progress, scan, choice, narrower, candidates, sorted }
    }

    /// The rank of the first of `count` sorted keys at which the running weight, from `before` on,
    /// passes the limit; or else of the last. `limit` gets their weight. Has barriers.
    #[inline(always)]
    fn cut<const ITEMS: usize>(
        self,
        weights: Weights<B>,
        count: u32,
        before: f64,
        limit: impl FnOnce(f64) -> f64,
    ) -> u32 {
        let first = (simt::thread_index() * ITEMS) as u32;
        let own = first..count.min(first + ITEMS as u32);
        let weight = |rank: u32| weights.weight(self.sorted.read(rank as usize));
        let scanned =
            self.scan.scan(own.clone().fold(0.0, |sum, rank| sum + weight(rank)), |a, b| a + b);
        let (limit, mut running) = (limit(scanned.total), before + scanned.before.unwrap_or(0.0));
        let mut cut = count - 1;
        for rank in own {
            running += weight(rank);
            cut = if running > limit { cut.min(rank) } else { cut };
        }
        self.choice.of(cut, 0).0
    }
}

/// Finds and writes the cut of this block's row.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: RankConfig,
) {
    let (weights, block) = (params.weights, params.first_block + simt::block_index());
    let storage = Storage::<B>::new(&mut Arena::new(), config);
    let (start, len) = extent(checked_rows(params.rows, params.length, params.items.len()), block);
    let write = |count: u32, cutoff: B, position: usize| {
        params.counts.write(block, count as usize);
        params.cutoffs.write(block, cutoff);
        params.positions.write(block, position);
    };
    if len == 0 {
        return block::for_each_index(1, |_| write(0, B::ZERO, usize::MAX));
    }
    let items = params.items.slice(start, len);
    block::for_each_index(1, |_| prefetch_start(items));
    let row = Row::<_, _, LANES, VECTORS> { items, keying: weights };

    // The first weight to be seen is the whole row's.
    let mut allowed = None;
    let mut limit = |weight: f64| *allowed.get_or_insert(allowance(weight, params.share));
    let mut cell = Cell::whole(row.len(), !B::SIGN);
    while cell.count > storage.candidates.capacity() {
        cell = storage.narrower.narrow(row, weights, cell, &mut limit);
    }
    block::for_each_index(1, |_| {
        storage.progress.write(0, Progress { items, before: cell.before, allowed })
    });
    let count = storage.candidates.collect(row, cell.bounds);
    let ranked = storage.candidates.rank::<ITEMS>(count, row.len());

    simt::barrier();
    for_each_item!(item in count => {
        storage.sorted.write(ranked.ranks[item] as usize, ranked.keys[item]);
    });
    simt::barrier();
    let Progress { items, before, allowed } = storage.progress.read(0);
    let limit = |weight: f64| allowed.unwrap_or(allowance(weight, params.share));
    let (cut, len) =
        (storage.cut::<ITEMS>(weights, count, before.weight, limit), items.len() as u32);
    for_each_item!(item in count => {
        if ranked.ranks[item] == cut {
            let position = (len - 1 - ranked.ties[item]) as usize;
            write(len - before.count - cut, items.read(position), position);
        }
    });
}
