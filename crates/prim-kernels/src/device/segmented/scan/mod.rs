//! Every scan and reduction of segments, in one launch that reads each item once.
//!
//! A reduction is a scan that keeps only each segment's last result. Where the heads come from and
//! what is kept are chosen at run time, so an operator needs just this one kernel.

mod carry;
mod runs;

pub use runs::Runs;

use super::Heads;
use super::heads::HeadBits;
use crate::block::{self, Broadcast, Tile};
use crate::config::ScanConfig;
use crate::device::{Board, Chunk, Length, LookBack, Visitor, prefetch_tile, tile_of};
use crate::operator::Operator;
use carry::{Carry, Restarting, Stretch};
use runs::RunWriter;
use simt::{Arena, Fault, Global, KernelInfo, Shared};

/// What goes to the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Keep {
    /// For each item, the total of its segment up to and with it.
    Inclusive,
    /// For each item, the total of `initial` and its segment's earlier items.
    Exclusive,
    /// For each segment that has items, their total.
    Totals,
    /// The same, and `empty` for the other segments.
    TotalsOrEmpty,
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator> {
    /// The items.
    pub input: Global<Op::Item>,
    /// How many of them count.
    pub length: Length,
    /// Made for the whole input. Flags cannot keep totals.
    pub heads: Heads,
    /// A place for each item or each segment; for each run of keys, as far as it goes.
    pub output: Global<Op::Output>,
    /// What else the totals of keys give.
    pub runs: Runs,
    /// Of [`board_words`] words.
    pub board: Board,
    /// See [`Keep::Exclusive`].
    pub initial: Op::Total,
    /// See [`Keep::TotalsOrEmpty`].
    pub empty: Op::Output,
    /// What goes to the output.
    pub keep: Keep,
    /// It need not commute.
    pub operator: Op,
}

/// The words that the board needs for `tiles` tiles.
pub const fn board_words<Op: Operator>(tiles: usize) -> usize {
    LookBack::<Restarting<Op>>::board_words(tiles)
}

/// This kernel's shape. The grid needs a block for each tile; any more help to check offsets.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<Op>::new(&mut arena, config);
    config.info(arena, storage.input.items.len())
}

struct Storage<Op: Operator> {
    input: Tile<Op::Item>,
    results: Tile<Op::Output>,
    heads: HeadBits,
    runs: RunWriter,
    scan: block::Scan<Stretch<u32, Op::Total>>,
    ticket: Broadcast<u32>,
    prefix: Broadcast<Stretch<u64, Op::Total>>,
}

impl<Op: Operator> Storage<Op> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: ScanConfig) -> Self {
        let per_thread = config.vectors * crate::config::lanes::<Op::Item>();
        assert!(per_thread <= HeadBits::MAX_ITEMS, "a thread's heads must fit one word");
        let len = config.threads * per_thread;
        let input = Tile::<Op::Item>::new(arena, len);
        let in_place = size_of::<Op::Item>() == size_of::<Op::Output>();
        Self {
            input,
            results: if in_place {
                Tile { items: input.items.cast() }
            } else {
                Tile::new(arena, len)
            },
            heads: HeadBits::new(arena, len),
            runs: RunWriter::new(arena, config.threads, len),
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
    let (operator, output, thread) = (params.operator, params.output, simt::thread_index());
    let (tile_items, per_thread) = (storage.input.items.len(), config.vectors * LANES);
    let keeps_totals = matches!(params.keep, Keep::Totals | Keep::TotalsOrEmpty);
    let len = params.length.resolve(params.input.len());
    let span = prepare(params, len);
    // A grid has under 2^32 blocks, and saying so saves registers.
    let tiles = span.len().div_ceil(tile_items) as u32 as usize;
    if simt::block_index() >= tiles {
        return;
    }

    // Load a tile, and find its heads while it is on its way.
    storage.heads.clear();
    let tile = storage.ticket.from_first_thread(|| params.board.draw_ticket(tiles) as u32) as usize;
    let input = params.input.slice(span.start, span.len());
    let source = tile_of(input, tile, tile_items);
    let tile_start = span.start + tile * tile_items;
    let items = tile_start..tile_start + source.len();
    prefetch_tile(input, tile, tile_items, config.prefetch_tiles);
    let ahead = config.prefetch_tiles * tile_items;
    storage.input.load_while(
        source,
        #[inline(always)]
        || storage.heads.mark(&params.heads, len, items.clone(), ahead),
    );
    let with_next = storage.heads.of_thread(per_thread) | u64::from(tile == 0 && thread == 0);
    let chunk = Chunk::<_, LANES> {
        tile: storage.input.items,
        tile_len: source.len(),
        tile_start,
        vectors: config.vectors,
    };
    let heads = with_next & ((1 << chunk.present()) - 1);

    // Total it, thread by thread and then across the block.
    let initial = (params.keep == Keep::Exclusive).then_some(params.initial);
    let mut walk = Walk { operator, heads, initial, running: None };
    chunk.visit(&mut walk);
    let own = Stretch { heads: heads.count_ones(), total: walk.running };
    let scanned = storage.scan.scan(own, |a, b| a.then(b, operator));
    let before = scanned.before.unwrap_or(Stretch { heads: 0, total: None });

    // Learn what came before it.
    let look_back = LookBack::new(Restarting(operator), params.board, tiles, config.pause as u32);
    let prefix = storage.prefix.from_first_wave(|| {
        let Stretch { heads, total } = scanned.total;
        let carry =
            total.and_then(|total| look_back.prefix(tile, Carry { heads: heads.into(), total }));
        Stretch {
            heads: carry.map_or(0, |carry| carry.heads),
            total: carry.map(|carry| carry.total),
        }
    });

    // Scan it. Totals need only the threads in which a segment may end.
    let results = storage.results.items;
    if !keeps_totals || with_next >> 1 != 0 || (thread + 1) * per_thread >= source.len() {
        let running = before.total_after(prefix.total, operator);
        let rescan = |initial| Rescan {
            walk: Walk { operator, heads, initial, running },
            results,
            tile_start,
        };
        // Two loops that each know their kind are shorter than one that asks at every item.
        match initial {
            Some(initial) => chunk.visit(&mut rescan(Some(initial))),
            None => chunk.visit(&mut rescan(None)),
        }
    }

    // Store what is kept.
    if !keeps_totals {
        return storage.results.store(output.slice(tile_start, source.len()));
    }
    simt::barrier();
    match params.heads {
        Heads::Segments(segments) => {
            let keep = |segment, last| output.write(segment, results.read(last));
            segments.cut(len).for_each_end(storage.heads.ending(), items, keep);
        }
        Heads::Keys(_) => {
            // A head brings its own run's key, and ends the run before.
            let keep = |run: usize, total| {
                if run < output.len() {
                    output.write(run, total);
                }
            };
            let (first, count) = (prefix.heads as usize, scanned.total.heads as usize);
            storage.runs.for_each_round(
                heads,
                chunk.start(),
                before.heads,
                count,
                |rank, places| {
                    let (first, place) = (first + rank, |at| usize::from(places.read(at)));
                    let fitting = places.len().min(output.len().saturating_sub(first));
                    params.runs.keys.copy(fitting, |at| Some((tile_start + place(at), first + at)));
                    block::for_each_index(places.len(), |at| {
                        if place(at) > 0 {
                            keep(first + at - 1, results.read(place(at) - 1));
                        } else if let Some(total) = prefix.total {
                            keep(first - 1, operator.finish(total));
                        }
                    });
                },
            );
            if tile == tiles - 1 && thread == 0 {
                keep(first + count - 1, results.read(source.len() - 1));
                params.runs.finish(first + count, output.len(), params.length);
            }
        }
        Heads::Flags(_) => {}
    }
}

/// Does what belongs to no tile, and returns the items that are in segments.
#[inline(always)]
fn prepare<Op: Operator>(params: &Params<Op>, len: usize) -> core::ops::Range<usize> {
    let Heads::Segments(segments) = params.heads else {
        let is_first = simt::block_index() == 0 && simt::thread_index() == 0;
        if len == 0 && is_first && !params.runs.count.is_empty() {
            params.runs.finish(0, 0, params.length);
        }
        return 0..len;
    };
    let is_sound = segments.check(len, |segment, items| {
        if items == 0 && params.keep == Keep::TotalsOrEmpty {
            params.output.write(segment, params.empty);
        }
    });
    if !is_sound {
        params.length.report(Fault::BadOffsets);
    }
    segments.cut(len).span()
}

/// One thread's way through its items.
#[derive(Clone, Copy)]
struct Walk<Op: Operator> {
    operator: Op,
    /// The next item's bit is the lowest.
    heads: u64,
    initial: Option<Op::Total>,
    running: Option<Op::Total>,
}

impl<Op: Operator> Walk<Op> {
    /// Takes the next item, and returns its result.
    #[inline(always)]
    fn step(&mut self, item: Op::Item, index: usize) -> Op::Total {
        let before = if self.heads & 1 == 1 { self.initial } else { self.running };
        let through = self.operator.extend(before, self.operator.lift(item, index));
        (self.heads, self.running) = (self.heads >> 1, Some(through));
        self.initial.and(before).unwrap_or(through)
    }
}

impl<Op: Operator> Visitor<Op::Item> for Walk<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        for at in 0..N {
            self.step(items[at], first + at);
        }
    }
}

/// Writes each item's result into the tile of results.
struct Rescan<Op: Operator> {
    walk: Walk<Op>,
    results: Shared<Op::Output>,
    tile_start: usize,
}

impl<Op: Operator> Visitor<Op::Item> for Rescan<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.walk.operator;
        let results: [_; N] =
            core::array::from_fn(|at| operator.finish(self.walk.step(items[at], first + at)));
        self.results.write_array(first - self.tile_start, results);
    }
}
