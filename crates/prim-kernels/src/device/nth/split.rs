//! The last launch of a radix select: a stable partition into lesser, equal and greater keys. The
//! pivot tells where each kind starts, so all three go straight to their places.

use super::{Batch, Pivot};
use crate::Combine;
use crate::bits::Bits;
use crate::block::{self, Broadcast};
use crate::comparator::NumberOrder;
use crate::config::SearchConfig;
use crate::device::{Board, Indices, LookBack, tile_of};
use simt::{Arena, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The rows.
    pub batch: Batch<B>,
    /// The pivot, with all its digits.
    pub pivot: Global<u64>,
    /// How many of a row's partitioned keys are left out, and how many after those are written.
    pub window: [usize; 2],
    /// Gets them, row after row.
    pub target: Global<B>,
    /// If there are any, they get the positions that those came from.
    pub origins: Indices,
    /// One word, which gets the lesser of `wanted` and the number of keys. It starts at zero.
    pub taken: Global<u64>,
    /// See `taken`.
    pub wanted: usize,
    /// Of [`board_words`] words.
    pub board: Board,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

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

/// This kernel's shape. The grid needs a block for each tile of each row.
pub const fn info<B>(config: SearchConfig) -> KernelInfo {
    assert!(config.threads * config.items < 1 << 16, "a tile's counts have 16 bits");
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.info().with_shared(arena)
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

/// Splits one tile of this block's row.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SearchConfig) {
    const PAUSE: u32 = 100;
    let Params { batch, window: [skipped, width], target, origins, order, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let (row, block, keys) = batch.share();
    let board = params.board.skip(row * batch.row_words);
    let pivot = params.pivot.skip(row * batch.row_words).cast::<Pivot>().read(0);
    let tile_items = config.threads * ITEMS;
    let tiles = keys.len().div_ceil(tile_items);
    if block >= tiles {
        return;
    }
    let tile = storage.ticket.from_first_thread(|| board.draw_ticket(tiles));
    if row == 0 && tile == 0 && simt::thread_index() == 0 {
        params.taken.write(0, params.wanted.min(keys.len()) as u64);
    }

    // Each wave takes a run of the tile, and reads it a lane per item.
    let source = tile_of(keys, tile, tile_items);
    let (run, len) = (wave::index() * wave::lanes() * ITEMS, source.len() as u32);
    let index = |item| (run + wave::lane()) as u32 + (item * wave::lanes()) as u32;
    let items: [B; ITEMS] = core::array::from_fn(|at| source.read(index(at).min(len - 1) as usize));
    let (mut lesser, mut equal) = (0u32, 0u32);
    for item in 0..ITEMS {
        let (key, exists) = (order.key(items[item]), index(item) < len);
        lesser |= u32::from(exists && key < B::truncate(pivot.key)) << item;
        equal |= u32::from(exists && key == B::truncate(pivot.key)) << item;
    }

    let unpack = |counts: u32| [u64::from(counts >> 16), u64::from(counts & 0xffff)];
    let scanned = storage.scan.scan(lesser.count_ones() << 16 | equal.count_ones(), |a, b| a + b);
    let earlier_tiles = storage.prefix.from_first_wave(|| {
        let look_back = LookBack::new(Tally, board, tiles, PAUSE);
        look_back.prefix(tile, unpack(scanned.total)).unwrap_or([0; 2])
    });
    let earlier_waves = unpack(wave::shuffle(scanned.before.unwrap_or(0), 0));
    let [less_before, equal_before] = Tally.combine(earlier_tiles, earlier_waves);

    // Most waves of a top-k have nothing to write.
    if pivot.less + pivot.equal >= (skipped + width) as u64 && !wave::any(lesser | equal != 0) {
        return;
    }
    let first = tile * tile_items + run;
    let greater_before = first as u64 - less_before - equal_before;
    let starts =
        [less_before, pivot.less + equal_before, pivot.less + pivot.equal + greater_before];
    let mut counts = [0; 2];
    for item in 0..ITEMS {
        let is = [lesser >> item & 1 != 0, equal >> item & 1 != 0];
        let lanes = [wave::ballot(is[0]), wave::ballot(is[1])];
        let rank = |kind: usize| counts[kind] + (lanes[kind] & wave::lanes_below()).count_ones();
        let (ranks, offset) = ([rank(0), rank(1)], index(item) - run as u32);
        let (start, rank) = match is {
            [true, _] => (starts[0], ranks[0]),
            [_, true] => (starts[1], ranks[1]),
            _ => (starts[2], offset - ranks[0] - ranks[1]),
        };
        let column = (start as usize + rank as usize).wrapping_sub(skipped);
        if index(item) < len && column < width {
            let place = row * width + column;
            target.write(place, items[item]);
            if !origins.is_empty() {
                origins.write(place, first + offset as usize);
            }
        }
        counts = [counts[0] + lanes[0].count_ones(), counts[1] + lanes[1].count_ones()];
    }
}
