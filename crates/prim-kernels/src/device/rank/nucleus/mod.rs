//! Top-p: a block finds the fewest of a row's greatest weights that have some share of its mass.
//!
//! It works up from the least weights, and drops as many as the rest of the mass allows. That way a
//! share of 1 drops only zeros, however small the other weights are.
//!
//! Where rows are few and long, a [`Team`] of blocks shares each read of a row.

pub mod count;
mod team;
mod weights;

pub use team::Team;
pub use weights::Weights;

use super::candidates::Candidates;
use super::narrow::{Cell, Narrower, Tally};
use super::{Row, checked_rows, extent, prefetch_start};
use crate::bits::Bits;
use crate::block::bucket_rank::for_each_item;
use crate::block::words::Extremes;
use crate::block::{self, Broadcast};
use crate::config::RankConfig;
use crate::device::segmented::Segments;
use crate::device::{Indices, Length};
use simt::{Arena, Global, KernelInfo, Shared};

/// A row of more items than this for each thread is quicker narrowed than ranked whole.
const RANKED_EACH: u32 = 4;

/// The mass that may be dropped from a `total`, if a `share` of it is to stay.
#[inline(always)]
pub fn allowance(total: f64, share: f64) -> f64 {
    let total = if total < f64::MAX { total } else { f64::MAX };
    total - share * total
}

/// The parameters of both kernels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The weights.
    pub items: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// Each of under 2^32 items.
    pub rows: Segments,
    /// The row of the grid's first block. Teams are few enough for one grid.
    pub first_block: usize,
    /// The blocks of each row. If there are several, [`count`] must have run.
    pub team: Team<B>,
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

impl<B: Bits> Params<B> {
    /// This block's row, and its number in that row's team.
    #[inline(always)]
    fn place(&self) -> (usize, u32) {
        let block = simt::opaque(simt::block_index() as u32);
        match simt::opaque(self.team.size) {
            1 => (self.first_block + block as usize, 0),
            size => ((block / size) as usize, block % size),
        }
    }
}

/// This kernel's shape. The grid needs a team for each row.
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
    word: Broadcast<u32>,
    // These three take turns in one memory.
    narrower: Narrower<B>,
    candidates: Candidates<B>,
    sorted: Shared<B>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: RankConfig) -> Self {
        let (progress, word) = (arena.take(1), Broadcast::new(arena));
        let (scan, choice) =
            (block::Scan::new(arena, config.threads), Extremes::new(arena, config.threads));
        let (mut first, mut third) = (*arena, *arena);
        let narrower = Narrower::new(&mut first, config.threads, true);
        let (candidates, sorted) =
            (Candidates::new(arena, config), third.take(config.threads * config.items));
        arena.overlay(first);
        Self { progress, scan, choice, word, narrower, candidates, sorted }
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

/// Finds and writes the cut of this block's row, or does its part in that.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: RankConfig,
) {
    let Params { weights, team, .. } = *params;
    let storage = Storage::<B>::new(&mut Arena::new(), config);
    let rows = checked_rows(params.rows, params.length, params.items.len());
    let (start, len) = extent(rows, params.place().0);
    let write = |count: u32, cutoff: B, position: usize| {
        let (row, _) = params.place();
        params.counts.write(row, count as usize);
        params.cutoffs.write(row, cutoff);
        params.positions.write(row, position);
    };
    if len == 0 {
        let writers = usize::from(params.place().1 == 0);
        return block::for_each_index(writers, |_| write(0, B::ZERO, usize::MAX));
    }
    let (items, mut is_shared) = (params.items.slice(start, len), team.size > 1);
    block::for_each_index(usize::from(!is_shared), |_| prefetch_start(items));
    let row = Row::<_, _, LANES, VECTORS> { items, keying: weights };

    // The first weight to be seen is the whole row's.
    let mut allowed = None;
    let mut limit = |weight: f64| *allowed.get_or_insert(allowance(weight, params.share));
    let (mut cell, capacity) = (Cell::whole(row.len(), !B::SIGN), storage.candidates.capacity());
    let mut most = capacity.min(RANKED_EACH * config.threads as u32);
    while cell.count > most {
        let keys = match is_shared {
            true => storage.narrower.take_bins(team.bins(params.place().0)),
            false => storage.narrower.count::<Weights<B>, _, _>(row, cell.bounds),
        };
        (cell, most) = (storage.narrower.choose(weights, cell, keys, &mut limit), capacity);
        // A team has counted only the first digit. One block does any others.
        is_shared &= cell.count <= capacity;
        if !is_shared && params.place().1 != 0 {
            return;
        }
    }
    block::for_each_index(1, |_| {
        storage.progress.write(0, Progress { items, before: cell.before, allowed })
    });

    let own = if is_shared { team.part(params.place().1, row.len()) } else { 0..row.len() };
    let mut count = storage.candidates.collect(row.part(own), cell.bounds);
    let len = storage.progress.read(0).items.len() as u32;
    if is_shared {
        let (row, member) = params.place();
        // Tie-breakers count from the end.
        let later_items = len - team.part(member, len).end;
        match team.gather(row, storage.candidates, count, later_items, storage.word) {
            Some(gathered) => count = gathered,
            None => return,
        }
    }
    let ranked = storage.candidates.rank::<ITEMS>(count, len);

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
