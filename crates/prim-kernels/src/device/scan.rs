//! Scan in one launch, which reads and writes each item once.
//!
//! A tile waits for its prefix in workgroup memory rather than in registers, so that a compute unit
//! holds as many tiles as possible and memory stays busy meanwhile.

use super::fold::Fold;
use super::prefix::{Rescan, TileScan};
use super::segmented::Stretch;
use super::tiling::{Tiling, short_vectors};
use super::{Board, Chunk, Length, LookBack, prefetch_tile, tile_of};
use crate::block::{Broadcast, Tile};
use crate::config::ScanConfig;
use crate::operator::Operator;
use crate::plain::zeroed;
use crate::source::Source;
use simt::{Arena, Global, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items.
    pub input: S,
    /// How many of them count.
    pub length: Length,
    /// As long as the input, and either the same memory or apart from it.
    pub output: Global<Op::Output>,
    /// Of [`LookBack::board_words`] words.
    pub board: Board,
    /// From [`Tiling::short_len`].
    pub short_len: usize,
    /// What comes before the first item, if `exclusive`.
    pub initial: Op::Total,
    /// Whether an item's result leaves the item itself out.
    pub exclusive: bool,
    /// It need not commute.
    pub operator: Op,
}

/// This kernel's shape, from which [`Tiling`] gives its grid.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<Op>::new(&mut arena, config);
    Tiling::info(config, arena, storage.input.items.len())
}

struct Storage<Op: Operator> {
    input: Tile<Op::Item>,
    output: Tile<Op::Output>,
    scan: TileScan<Op>,
    ticket: Broadcast<usize>,
}

impl<Op: Operator> Storage<Op> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: ScanConfig) -> Self {
        let len = config.threads * config.vectors * crate::config::lanes::<Op::Item>();
        let input = Tile::<Op::Item>::new(arena, len);
        let in_place = size_of::<Op::Item>() == size_of::<Op::Output>();
        Self {
            input,
            output: if in_place {
                Tile { items: input.items.cast() }
            } else {
                Tile::new(arena, len)
            },
            scan: TileScan::new(arena, config.threads),
            ticket: Broadcast::new(arena),
        }
    }
}

/// Scans the next tile.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: ScanConfig,
) {
    // With a copy of the code for each size of tile, neither pays for the choice.
    let input = params.length.of(params.input);
    if input.len() <= params.short_len {
        let vectors = short_vectors(config);
        let short = ScanConfig { vectors, pause: 0, prefetch_tiles: 0, ..config };
        scan_tile::<Op, _, LANES>(params, input, short);
    } else {
        scan_tile::<Op, _, LANES>(params, input, config);
    }
}

#[inline(always)]
fn scan_tile<Op: Operator, S: Source<Item = Op::Item>, const LANES: usize>(
    params: &Params<Op, S>,
    input: S,
    config: ScanConfig,
) {
    let storage = Storage::<Op>::new(&mut Arena::new(), config);
    let operator = params.operator;
    let tile_items = storage.input.items.len();
    let tiles = input.len().div_ceil(tile_items);
    if simt::block_index() >= tiles {
        return;
    }

    // Load a tile.
    let tile = storage.ticket.from_first_thread(|| params.board.draw_ticket(tiles));
    let source = tile_of(input, tile, tile_items);
    prefetch_tile(input, tile, tile_items, config.prefetch_tiles);
    storage.input.load(source);
    let chunk = Chunk::<_, LANES> {
        tile: storage.input.items,
        tile_len: source.len(),
        tile_start: tile * tile_items,
        vectors: config.vectors,
    };

    // Total it, thread by thread and then across the block.
    let is_first = tile == 0 && simt::thread_index() == 0;
    let initial = (params.exclusive && is_first).then_some(params.initial);
    let mut fold = Fold { operator, total: initial };
    chunk.visit(&mut fold);
    let own = Stretch { heads: 0, total: fold.total.unwrap_or_else(zeroed) };
    let threads = (source.len() as u32).div_ceil((config.vectors * LANES) as u32);
    let in_tile = storage.scan.scan(own, threads as usize, operator);

    // Learn what came before it.
    let look_back = LookBack::new(operator, params.board, tiles, config.pause as u32);
    let earlier = storage.scan.look_back(look_back, tile, in_tile.total.total, operator);

    // Scan it and store it.
    let (prefix, results) = (in_tile.after(earlier, operator), storage.output.items);
    chunk.visit(&mut Rescan::new(prefix, initial, params.exclusive, results, chunk.tile_start));
    storage.output.store(params.output.slice(chunk.tile_start, source.len()));
}
