//! The radix sort's first launch: one read of the keys that prepares every pass.

use super::state::flags;
use super::{Job, Span, State, TileSpan};
use crate::bits::Bits;
use crate::block::{self, BinTable, DIGIT_BITS, DIGITS};
use crate::config::DigitCountConfig;
use crate::device::histogram::Each;
use crate::device::{Length, sweep_share};
use crate::order::KeyOrder;
use core::ops::Range;
use simt::{Arena, Global, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<O: KeyOrder> {
    /// The keys.
    pub keys: Global<O::Bits>,
    /// Where they are if the [buckets](super::buckets) have moved them.
    pub partitioned: Global<O::Bits>,
    /// How many of them count.
    pub length: Length,
    /// What the passes will need.
    pub state: State,
    /// The bits to order by.
    pub job: Job,
    /// The keys' order.
    pub order: O,
}

/// This kernel's shape. Its grid is that of a [histogram](crate::device::histogram::info).
pub const fn info<O: KeyOrder>(config: DigitCountConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.sweep().info::<O::Bits>(arena)
}

struct Storage {
    table: BinTable,
    varying: block::Reduce<u64>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: DigitCountConfig) -> Self {
        Self {
            table: BinTable::new(arena, config.counters),
            varying: block::Reduce::new(arena, config.threads),
        }
    }
}

/// Counts this block's share of the whole input, or of the long spans' tiles, which it also lists.
#[inline(always)]
pub fn run<O: KeyOrder, const LANES: usize, const VECTORS: usize>(
    params: &Params<O>,
    config: DigitCountConfig,
) {
    let Params { state, job, order, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let is_partitioned = state.flags() & flags::PARTITIONED != 0;
    let keys = params.length.of(if is_partitioned { params.partitioned } else { params.keys });
    let scope = state.scope(keys.len());
    let (block, blocks, tiles) = (simt::block_index(), simt::grid_blocks(), scope.tiles as usize);
    clear(state.look_back.slice(0, tiles * DIGITS));

    let share = tiles.div_ceil(blocks);
    let (mut tile, end) =
        if scope.is_whole() { (0, tiles) } else { (block * share, tiles.min((block + 1) * share)) };
    if tile >= end {
        return;
    }
    let (mut owner, mut varying) = (scope.owner(tile), O::Bits::ZERO);
    while tile < end {
        let (mut whole, mut part, mut team) = (keys, keys, (block, blocks));
        if scope.is_whole() {
            tile = end;
        } else {
            let (span, listed) = list_tiles(state, owner, tile..end);
            (whole, part, team) =
                (state.long_spans.read(owner).span.of(keys), span.of(keys), (0, 1));
            tile += listed;
        }

        let digits = O::Bits::BITS / DIGIT_BITS;
        let bins = digits as usize * DIGITS;
        // More copies of the bins are only worth clearing and adding up for more keys.
        let table = storage.table.with_bins(bins, part.len() >> team.1.ilog2() >> bins.ilog2());
        table.clear();
        let reference = order.key(whole.read(0));
        let counted = O::Bits::truncate(job.counted_bits(u64::MAX));
        let mut count = Each(|item| {
            let key = order.key(item);
            varying = varying | (key ^ reference);
            let key = key >> (job.begin_bit % O::Bits::BITS) & counted;
            for pass in 0..digits {
                let digit = (key >> (pass * DIGIT_BITS)).into() as u8;
                table.count(pass * DIGITS as u32 + u32::from(digit));
            }
        });
        sweep_share::<_, _, LANES, VECTORS>(part, team.0, team.1, &mut count);

        let histograms = scope.histograms(owner);
        table.for_each_count(|bin, count| {
            if bin < histograms.len() {
                histograms.fetch_add(bin, count.into());
            }
        });
        simt::barrier();
        owner += 1;
    }
    let varying = storage.varying.reduce(varying.into(), |a, b| a | b);
    if simt::thread_index() == 0 {
        state.add_varying(varying);
    }
}

/// Lists those of `tiles`, from the first on, that belong to the long span `owner`. Returns their
/// items and their number.
#[inline(always)]
fn list_tiles(state: State, owner: usize, tiles: Range<usize>) -> (Span, usize) {
    let (long, tile_items) = (state.long_spans.read(owner), state.tile_items as usize);
    let skipped = (tiles.start - long.first_tile) * tile_items;
    let (start, len) =
        (long.span.start + skipped, (long.span.len - skipped).min(tiles.len() * tile_items));
    let count = len.div_ceil(tile_items);
    block::for_each_index(count, |at| {
        let span =
            Span { start: start + at * tile_items, len: tile_items.min(len - at * tile_items) };
        state.tile_spans.write(tiles.start + at, TileSpan { span, origin: long.span.start, owner });
    });
    (Span { start, len }, count)
}

/// Zeroes whole vectors of words, with every thread of the grid.
#[inline(always)]
pub(super) fn clear(words: Global<u64>) {
    let mut at = 2 * (simt::block_index() * simt::block_threads() + simt::thread_index());
    while at < words.len() {
        words.write_array(at, [0; 2]);
        at += 2 * simt::grid_blocks() * simt::block_threads();
    }
}
