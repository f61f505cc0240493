//! What scans and reductions of segments share: tiles with their heads, and the totals before them.

use super::Heads;
use super::carry::{Carry, Restarting, Stretch};
use super::heads::HeadBits;
use super::keys::Samples;
use crate::block::{self, Broadcast};
use crate::config::{ScanConfig, lanes};
use crate::device::tiling::{Tiling, short_vectors};
use crate::device::{Board, Chunk, Length, LookBack, Visitor, prefetch_tile, tile_of};
use crate::operator::Operator;
use crate::plain::zeroed;
use crate::source::Source;
use core::ops::Range;
use simt::{Arena, Fault, Global, KernelInfo};

/// The parameters that both kernels have.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Input<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items.
    pub items: S,
    /// How many of them count.
    pub length: Length,
    /// Made for all the items.
    pub heads: Heads,
    /// Of [`board_words`] words.
    pub board: Board,
    /// From [`Tiling::short_len`].
    pub short_len: usize,
    /// It need not commute.
    pub operator: Op,
}

/// The words that the board needs for `tiles` tiles.
pub const fn board_words<Op: Operator>(tiles: usize) -> usize {
    LookBack::<Restarting<Op>>::board_words(tiles)
}

pub(super) struct Storage<Op: Operator> {
    items: block::Tile<Op::Item>,
    pub(super) results: block::Tile<Op::Output>,
    pub(super) heads: HeadBits,
    ticket: Broadcast<u32>,
}

impl<Op: Operator> Storage<Op> {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, config: ScanConfig) -> Self {
        let per_thread = config.vectors * lanes::<Op::Item>();
        assert!(per_thread <= HeadBits::MAX_ITEMS, "a thread's heads must fit one word");
        assert!(config.threads.is_multiple_of(64), "blocks must be whole waves");
        let len = config.threads * per_thread;
        let items = block::Tile::<Op::Item>::new(arena, len);
        let in_place = size_of::<Op::Item>() == size_of::<Op::Output>();
        Self {
            items,
            results: if in_place {
                block::Tile { items: items.items.cast() }
            } else {
                block::Tile::new(arena, len)
            },
            heads: HeadBits::new(arena, len),
            ticket: Broadcast::new(arena),
        }
    }

    /// The shape of a kernel with this storage and whatever else is in `arena`.
    pub(super) const fn info(&self, arena: Arena, config: ScanConfig) -> KernelInfo {
        Tiling::info(config, arena, self.items.items.len())
    }
}

/// What a launch covers, and in how many tiles.
pub(super) struct Launch<'a, Op: Operator, S> {
    pub(super) input: &'a Input<Op, S>,
    pub(super) storage: Storage<Op>,
    config: ScanConfig,
    /// The items that are in segments.
    pub(super) span: Range<usize>,
    is_short: bool,
    pub(super) tiles: u32,
}

/// One block's items, as one of its threads sees them.
#[derive(Clone, Copy)]
pub(super) struct Tile<T, const LANES: usize> {
    pub(super) index: u32,
    pub(super) chunk: Chunk<T, LANES>,
    /// One bit for each item of the chunk. The very first item is a head.
    pub(super) heads: u64,
}

impl<'a, Op: Operator, S: Source<Item = Op::Item>> Launch<'a, Op, S> {
    /// Also checks any offsets, and gives `empty` the segments that have no items.
    #[inline(always)]
    pub(super) fn new(
        input: &'a Input<Op, S>,
        storage: Storage<Op>,
        config: ScanConfig,
        empty: impl Fn(usize),
    ) -> Self {
        let len = input.length.resolve(input.items.len());
        let mut span = 0..len;
        if let Heads::Segments(segments) = input.heads {
            let visit = |segment, items| {
                if items == 0 {
                    empty(segment);
                }
            };
            span = segments.cut(len).span();
            if !segments.check(len, visit) {
                input.length.report(Fault::BadOffsets);
            }
        }
        let is_short = span.len() <= input.short_len;
        let tiles = |vectors| span.len().div_ceil(config.threads * vectors * lanes::<Op::Item>());
        let tiles = if is_short { tiles(short_vectors(config)) } else { tiles(config.vectors) };
        Self { input, storage, config, span, is_short, tiles: tiles as u32 }
    }

    /// Whether this block gets no tile.
    #[inline(always)]
    pub(super) fn spares_block(&self) -> bool {
        simt::block_index() as u32 >= self.tiles
    }

    /// Loads the next tile. Ends with a barrier.
    #[inline(always)]
    pub(super) fn load<const LANES: usize>(&self, samples: Samples) -> Tile<Op::Item, LANES> {
        let Self { input, storage, config, span, .. } = self;
        storage.heads.clear();
        let index = storage
            .ticket
            .from_first_thread(|| input.board.draw_ticket(self.tiles as usize) as u32);
        let vectors = if self.is_short { short_vectors(*config) } else { config.vectors };
        let (tile, tile_items) = (index as usize, config.threads * vectors * LANES);
        let items = input.items.slice(span.start, span.len());
        let (source, tile_start) =
            (tile_of(items, tile, tile_items), span.start + tile * tile_items);
        // Segments that have offsets are slower with it.
        let prefetches = !self.is_short && !matches!(input.heads, Heads::Segments(_));
        let ahead = if prefetches { config.prefetch_tiles } else { 0 };
        prefetch_tile(items, tile, tile_items, ahead);
        storage.items.load_while(
            source,
            #[inline(always)]
            || {
                let positions = tile_start..tile_start + source.len();
                storage.heads.mark(&input.heads, span.end, positions, ahead * tile_items, samples);
            },
        );

        let chunk =
            Chunk { tile: storage.items.items, tile_len: source.len(), tile_start, vectors };
        let is_first = index == 0 && simt::thread_index() == 0;
        let heads = storage.heads.of_thread(vectors * LANES) | u64::from(is_first);
        Tile { index, chunk, heads: heads & ((1 << chunk.present()) - 1) }
    }

    #[inline(always)]
    pub(super) fn visit<const LANES: usize>(
        &self,
        tile: Tile<Op::Item, LANES>,
        visitor: &mut impl Visitor<Op::Item>,
    ) {
        tile.chunk.visit_expecting(self.config.vectors, visitor);
    }

    #[inline(always)]
    pub(super) fn look_back(&self) -> LookBack<Restarting<Op>> {
        let Input { operator, board, .. } = *self.input;
        let pause = if self.is_short { 0 } else { self.config.pause as u32 };
        LookBack::new(Restarting(operator), board, self.tiles as usize, pause)
    }

    /// What the tile before hands on, if that has a head and so is all that `tile` needs: unless runs
    /// are being numbered. Only a tile whose `own` has a head thinks it likely enough to ask.
    #[inline(always)]
    pub(super) fn cut_off_by_neighbour(
        &self,
        tile: usize,
        own: Carry<Op::Total>,
    ) -> Option<Carry<Op::Total>> {
        let neighbour = if own.heads == 0 { None } else { self.look_back().await_neighbour(tile) };
        neighbour.filter(|neighbour| neighbour.heads != 0)
    }

    /// What this thread hands on, given the total that is `running` at the end of its chunk, and how
    /// many threads have items.
    #[inline(always)]
    pub(super) fn stretch<const LANES: usize>(
        &self,
        Tile { chunk, heads, .. }: Tile<Op::Item, LANES>,
        running: Option<Op::Total>,
    ) -> (Stretch<Op::Total>, usize) {
        let own = Stretch { heads: heads.count_ones(), total: running.unwrap_or_else(zeroed) };
        let (len, config) = (chunk.tile_len as u32, self.config);
        let threads = |vectors| len.div_ceil((vectors * LANES) as u32) as usize;
        (own, if self.is_short { threads(short_vectors(config)) } else { threads(config.vectors) })
    }
}
