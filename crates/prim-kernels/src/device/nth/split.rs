//! The last launch of a radix select: a stable partition into lesser, equal and greater keys. The
//! pivot tells where each kind starts, so all three go straight to their places.

use super::{Batch, Pivot};
use crate::Combine;
use crate::bits::Bits;
use crate::block::{self, Broadcast, for_each_index};
use crate::comparator::NumberOrder;
use crate::config::SearchConfig;
use crate::device::rank::window::Outputs;
use crate::device::{Board, LookBack, prefetch_tile, tile_of};
use simt::{Arena, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The rows.
    pub batch: Batch<B>,
    /// The pivot, with all its digits.
    pub pivot: Global<u64>,
    /// Which of each row's partitioned keys to write, and where.
    pub outputs: Outputs<B>,
    /// One word, which gets how many keys all rows have among their first `wanted`, unless that is none.
    pub taken: Global<u64>,
    /// At most a whole row.
    pub wanted: usize,
    /// Of [`board_words`] words.
    pub board: Board,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

/// The items that a thread writes at a time.
const BATCH: usize = 4;

/// Adds up counts of lesser and of equal keys.
#[derive(Clone, Copy)]
struct Tally;

impl Combine for Tally {
    type Item = [u64; 2];

    #[inline(always)]
    fn combine(self, a: [u64; 2], b: [u64; 2]) -> [u64; 2] {
        [a[0] + b[0], a[1] + b[1]]
    }
}

/// The words that the board needs for `tiles` tiles.
pub const fn board_words(tiles: usize) -> usize {
    LookBack::<Tally>::board_words(tiles)
}

/// This kernel's shape. Any number of blocks for each row works.
pub const fn info<B>(config: SearchConfig) -> KernelInfo {
    assert!(config.threads * config.items < 1 << 16, "a tile's counts have 16 bits");
    assert!(config.items.is_multiple_of(BATCH), "a thread's items are whole batches");
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.info().with_shared(arena).with_min_blocks(2)
}

struct Storage {
    ticket: Broadcast<usize>,
    scan: block::Scan<u32>,
    prefix: Broadcast<[u64; 2]>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SearchConfig) -> Self {
        Self {
            ticket: Broadcast::new(arena),
            scan: block::Scan::new(arena, config.threads),
            prefix: Broadcast::new(arena),
        }
    }
}

/// Splits one tile after another of this block's row, until none is left.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SearchConfig) {
    let Params { batch, outputs, wanted, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let (row, block, keys) = batch.share();
    if block == 0 {
        let (_, present) = outputs.ranks_of(keys.len());
        let padding = if outputs.pads { outputs.len - present } else { 0 };
        for_each_index(padding, |at| outputs.pad(row, present + at));
    }
    let tiles = keys.len().div_ceil(config.threads * ITEMS);
    if block >= tiles {
        return;
    }
    if simt::block_index() == 0 && simt::thread_index() == 0 {
        let len = batch.length.resolve(batch.keys.len());
        let taken = len / batch.row_len * wanted + wanted.min(len % batch.row_len);
        params.taken.write(0, taken as u64);
    }

    // Each block ends by drawing a ticket past the tiles.
    let board = params.board.skip(row * batch.row_words);
    let tickets = tiles + tiles.min(batch.row_blocks as usize);
    loop {
        let tile = storage.ticket.from_first_thread(|| board.draw_ticket(tickets));
        if tile >= tiles {
            return;
        }
        // What follows from the row would otherwise hold registers between tiles.
        let (row, _, keys) = batch.share_of(simt::opaque(simt::block_index() as u32));
        split_tile::<B, ITEMS>(params, &storage, row, keys, tile);
    }
}

/// Has barriers.
#[inline(always)]
fn split_tile<B: Bits, const ITEMS: usize>(
    params: &Params<B>,
    storage: &Storage,
    row: usize,
    keys: Global<B>,
    tile: usize,
) {
    const PAUSE: u32 = 100;
    const TILES_AHEAD: usize = 64;
    let Params { batch, outputs, order, .. } = *params;
    let board = params.board.skip(row * batch.row_words);
    let pivot = params.pivot.skip(row * batch.row_words).cast::<Pivot>().read(0);
    let (tile_items, (skipped, width)) =
        (simt::block_threads() * ITEMS, outputs.ranks_of(keys.len()));
    let tiles = keys.len().div_ceil(tile_items);
    prefetch_tile(keys, tile, tile_items, TILES_AHEAD);

    // Each wave takes a run of the tile, and reads it a lane per item.
    let source = tile_of(keys, tile, tile_items);
    // What follows from the thread's index would otherwise hold registers between tiles.
    let (thread, lanes) = (simt::opaque(simt::thread_index() as u32) as usize, wave::lanes());
    let (run, len) = (thread / lanes * lanes * ITEMS, source.len() as u32);
    let index = |item| (run + thread % lanes) as u32 + (item * lanes) as u32;
    let read = |item| source.read(index(item).min(len - 1) as usize);
    let items: [B; ITEMS] = core::array::from_fn(read);
    let (mut lesser, mut equal) = (0u32, 0u32);
    for item in 0..ITEMS {
        let (key, exists) = (order.key(items[item]), index(item) < len);
        lesser |= u32::from(exists && key < B::truncate(pivot.key)) << item;
        equal |= u32::from(exists && key == B::truncate(pivot.key)) << item;
    }

    // One rank, whose key has no equal, needs no count of what came before it.
    if (width, pivot.equal, pivot.less) == (1, 1, skipped as u64) {
        if equal != 0 {
            let at = index(equal.trailing_zeros() as usize) as usize;
            outputs.write(row, 0, source.read(at), tile * tile_items + at);
        }
        // Every thread must have read this ticket before the next is drawn.
        return simt::barrier();
    }

    let unpack = |counts: u32| [u64::from(counts >> 16), u64::from(counts & 0xffff)];
    let scanned = storage.scan.scan(lesser.count_ones() << 16 | equal.count_ones(), |a, b| a + b);
    let earlier_tiles = storage.prefix.from_first_wave(|| {
        let look_back = LookBack::new(Tally, board, tiles, PAUSE);
        look_back.prefix(tile, unpack(scanned.total)).unwrap_or([0; 2])
    });
    let earlier_waves = unpack(wave::shuffle(scanned.before.unwrap_or(0), 0));
    let [less_before, equal_before] = Tally.combine(earlier_tiles, earlier_waves);

    // Most waves of a top-k have nothing to write, however many keys equal the last.
    let end = (skipped + width) as u64;
    let written = lesser | if pivot.less + equal_before < end { equal } else { 0 };
    if pivot.less + pivot.equal >= end && !wave::any(written != 0) {
        return;
    }
    let first = tile * tile_items + run;
    let greater_before = first as u64 - less_before - equal_before;
    let starts =
        [less_before, pivot.less + equal_before, pivot.less + pivot.equal + greater_before];

    // A few items at a time, read again from the cache, take far fewer registers than all of them.
    let (mut counts, mut next) = ([0; 2], 0);
    while next < ITEMS as u32 {
        let item = |step: usize| next as usize + step;
        let batch: [B; BATCH] = core::array::from_fn(|step| read(item(step)));
        for step in 0..BATCH {
            let is = [lesser >> item(step) & 1 != 0, equal >> item(step) & 1 != 0];
            let lanes = [wave::ballot(is[0]), wave::ballot(is[1])];
            let rank =
                |kind: usize| counts[kind] + (lanes[kind] & wave::lanes_below()).count_ones();
            let (ranks, offset) = ([rank(0), rank(1)], index(item(step)) - run as u32);
            let (start, rank) = match is {
                [true, _] => (starts[0], ranks[0]),
                [_, true] => (starts[1], ranks[1]),
                _ => (starts[2], offset - ranks[0] - ranks[1]),
            };
            let column = (start as usize + rank as usize).wrapping_sub(skipped);
            if index(item(step)) < len && column < width {
                outputs.write(row, column, batch[step], first + offset as usize);
            }
            counts = [counts[0] + lanes[0].count_ones(), counts[1] + lanes[1].count_ones()];
        }
        next = simt::rolled(next + BATCH as u32);
    }
}
