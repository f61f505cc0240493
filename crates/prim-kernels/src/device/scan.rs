//! Scan in one launch, which reads and writes each item once.
//!
//! A tile waits for its prefix in workgroup memory rather than in registers, so that a compute unit
//! holds as many tiles as possible and memory stays busy meanwhile.

use super::reduce::Fold;
use super::{Board, Chunk, Length, LookBack, Visitor, prefetch_tile, tile_of};
use crate::block::{self, Broadcast, Tile};
use crate::config::ScanConfig;
use crate::operator::Operator;
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator> {
    /// The items.
    pub input: Global<Op::Item>,
    /// How many of them count.
    pub length: Length,
    /// As long as the input, and either the same memory or apart from it.
    pub output: Global<Op::Output>,
    /// Of [`LookBack::board_words`] words.
    pub board: Board,
    /// What comes before the first item, if `exclusive`.
    pub initial: Op::Total,
    /// Whether an item's result leaves the item itself out.
    pub exclusive: bool,
    /// It need not commute.
    pub operator: Op,
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<Op>::new(&mut arena, config);
    config.info(arena, storage.input.items.len())
}

struct Storage<Op: Operator> {
    input: Tile<Op::Item>,
    output: Tile<Op::Output>,
    scan: block::Scan<Option<Op::Total>>,
    ticket: Broadcast<usize>,
    prefix: Broadcast<Option<Op::Total>>,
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
            scan: block::Scan::new(arena, config.threads),
            ticket: Broadcast::new(arena),
            prefix: Broadcast::new(arena),
        }
    }
}

/// The kernel.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(params: &Params<Op>, config: ScanConfig) {
    let storage = Storage::<Op>::new(&mut Arena::new(), config);
    let operator = params.operator;
    let tile_items = storage.input.items.len();
    let input = params.length.of(params.input);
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
    let mut fold = Fold { operator, total: None };
    chunk.visit(&mut fold);
    let scanned = storage.scan.scan(fold.total, |a, b| operator.merge(a, b));

    // Learn what came before it.
    let look_back = LookBack::new(operator, params.board, tiles, config.pause as u32);
    let prefix = storage.prefix.from_first_wave(|| {
        let earlier = look_back.prefix(tile, scanned.total?);
        operator.merge(params.exclusive.then_some(params.initial), earlier)
    });

    // Scan it and store it.
    chunk.visit(&mut Rescan {
        operator,
        running: operator.merge(prefix, scanned.before.flatten()),
        exclusive: params.exclusive,
        output: storage.output.items,
        tile_start: chunk.tile_start,
    });
    storage.output.store(params.output.slice(chunk.tile_start, source.len()));
}

/// Writes each item's result into the output tile.
struct Rescan<Op: Operator> {
    operator: Op,
    running: Option<Op::Total>,
    exclusive: bool,
    output: Shared<Op::Output>,
    tile_start: usize,
}

impl<Op: Operator> Visitor<Op::Item> for Rescan<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.operator;
        let results: [_; N] = core::array::from_fn(|at| {
            let through = operator.extend(self.running, operator.lift(items[at], first + at));
            let before = self.running.replace(through);
            operator.finish(before.filter(|_| self.exclusive).unwrap_or(through))
        });
        self.output.write_array(first - self.tile_start, results);
    }
}
