//! Select, partition, unique and run-length encode: one pass with different ends.
//!
//! A [`Marker`] sorts a tile's items into *classes*: first mark, second mark, and no mark. The block
//! lists each class's places in the tile, learns by look-back how many of each came before, and
//! then writes whatever the caller wants of each class, in order.

mod marker;

pub use marker::{Heads, LongRunEnds, Marker, Passing, PassingEither, Tally};

use super::{Board, Chunk, Indices, Length, LookBack, Rows, prefetch_tile, tile_of};
use crate::block::{self, Broadcast, Tile, for_each_index};
use crate::config::{ScanConfig, lanes};
use crate::operator::Operator;
use core::marker::PhantomData;
use simt::{Arena, Fault, Global, KernelInfo, Shared, wave};

/// What to write for each item of one class. Any of it may be empty.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outputs<T> {
    /// The item.
    pub items: Global<T>,
    /// The item at its position in another array.
    pub rows: Rows,
    /// For the first mark its position, and for the second the position after it; or, for [`Heads`],
    /// the length of its run.
    pub numbers: Indices,
    /// How many items all of those have room for. More are reported and dropped.
    pub room: usize,
}

impl<T> Outputs<T> {
    /// Nothing of this class.
    pub const UNWANTED: Self =
        Self { items: Global::EMPTY, rows: Rows::NONE, numbers: Indices::EMPTY, room: usize::MAX };

    #[inline(always)]
    fn is_wanted(&self) -> bool {
        self.room != usize::MAX
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<M: Marker> {
    /// The items.
    pub input: Global<M::Item>,
    /// How many of them count.
    pub length: Length,
    /// For the first mark, the second mark, and no mark. Only with [`Passing`] may the first one's
    /// items be the input.
    pub outputs: [Outputs<M::Item>; 3],
    /// One word or two, for how many items with each mark were written.
    pub counts: Global<u64>,
    /// Of [`board_words`] words.
    pub board: Board,
    /// What to mark.
    pub marker: M,
}

/// The words that the board needs.
pub const fn board_words<M: Marker>(tiles: usize) -> usize {
    LookBack::<Tallies<M>>::board_words(tiles)
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<M: Marker>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<M>::new(&mut arena, config);
    config.info(arena, storage.places.len())
}

struct Storage<M: Marker> {
    tile: Tile<M::Item>,
    /// The places of the tile's items, class after class.
    places: Shared<u16>,
    /// Both counts at once, in 16 bits each.
    scan: block::Scan<u32>,
    ticket: Broadcast<usize>,
    earlier: Broadcast<M::Tally>,
}

impl<M: Marker> Storage<M> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: ScanConfig) -> Self {
        let per_thread = config.vectors * lanes::<M::Item>();
        assert!(per_thread < 64, "a thread's marks must fit a word");
        let len = config.threads * per_thread;
        assert!(len < 1 << u16::BITS, "a tile's counts must fit 16 bits");
        Self {
            tile: Tile::new(arena, len),
            places: arena.take(len),
            scan: block::Scan::new(arena, config.threads),
            ticket: Broadcast::new(arena),
            earlier: Broadcast::new(arena),
        }
    }

    /// Lists the places of one thread's `marks`, from entry `next` on.
    #[inline(always)]
    fn list(&self, marks: u64, chunk_start: usize, mut next: usize) {
        let mut list_half = |mut marks: u32, start: u32| {
            while marks != 0 {
                self.places.write(next, (start + marks.trailing_zeros()) as u16);
                marks &= marks - 1;
                next += 1;
            }
        };
        list_half(marks as u32, chunk_start as u32);
        list_half((marks >> u32::BITS) as u32, chunk_start as u32 + u32::BITS);
    }
}

/// The kernel.
#[inline(always)]
pub fn run<M: Marker, const LANES: usize>(params: &Params<M>, config: ScanConfig) {
    let storage = Storage::<M>::new(&mut Arena::new(), config);
    let tile_items = storage.places.len();
    let input = params.length.of(params.input);
    let tiles = input.len().div_ceil(tile_items).max(1);
    if simt::block_index() >= tiles {
        return;
    }

    // Load a tile and mark it.
    let tile = storage.ticket.from_first_thread(|| params.board.draw_ticket(tiles));
    let (source, tile_start) = (tile_of(input, tile, tile_items), tile * tile_items);
    prefetch_tile(input, tile, tile_items, config.prefetch_tiles);
    storage.tile.load(source);
    let chunk = Chunk::<_, LANES> {
        tile: storage.tile.items,
        tile_len: source.len(),
        tile_start,
        vectors: config.vectors,
    };
    let marks = params.marker.mark(chunk, input);

    // Count the marks, and tell later tiles at once. Heads have no second mark, and in its place
    // find where the last one is.
    let second = match marks[0].checked_ilog2().filter(|_| M::HEADS) {
        Some(last) => chunk.start() as u32 + last,
        None => marks[1].count_ones(),
    };
    let scanned = storage.scan.scan(marks[0].count_ones() | second << 16, |a, b| match M::HEADS {
        true if b != 0 => (a & 0xffff) + b,
        _ => a + b,
    });
    let split = |both: u32| [(both & 0xffff) as usize, (both >> 16) as usize];
    let (before, counts) = (split(scanned.before.unwrap_or(0)), split(scanned.total));
    let tally = Tally::pack([
        counts[0],
        counts[1] + if M::HEADS && counts[0] != 0 { tile_start } else { 0 },
    ]);
    let tallies = Tallies::<M>(PhantomData);
    let in_place = params.outputs[0].items.as_ptr() == input.as_ptr();
    let look_back =
        LookBack::new(tallies, params.board, tiles, config.pause as u32).ordering(in_place);
    if wave::index() == 0 {
        look_back.post(tile, tally);
    }

    // List each class's places.
    let marked = counts[0] + counts[1];
    storage.list(marks[0], chunk.start(), before[0]);
    storage.list(marks[1], chunk.start(), counts[0] + before[1]);
    if !M::HEADS && params.outputs[2].is_wanted() {
        let present = (1 << chunk.present()) - 1;
        let next = marked + chunk.start() - before[0] - before[1];
        storage.list(present & !(marks[0] | marks[1]), chunk.start(), next);
    }

    // Learn how many came before.
    let position = |entry: usize| tile_start + usize::from(storage.places.read(entry));
    let earlier = storage
        .earlier
        .from_first_wave(|| look_back.await_prefix(tile, tally).unwrap_or(Tally::pack([0; 2])));
    let through = tallies.combine(earlier, tally).unpack();
    let earlier = earlier.unpack();

    // Write each class.
    let write = |class: usize, first_entry: usize, count: usize, earlier_items: usize| {
        let outputs = &params.outputs[class];
        let fitting = count.min(outputs.room.saturating_sub(earlier_items));
        if fitting < count && simt::thread_index() == 0 {
            params.length.report(Fault::OutputTooShort);
        }
        if !outputs.items.is_empty() && fitting != 0 {
            let target = outputs.items.slice(earlier_items, fitting);
            for_each_index(fitting, |at| {
                target.write(
                    at,
                    storage.tile.items.read(storage.places.read(first_entry + at).into()),
                );
            });
        }
        outputs.rows.copy(fitting, |at| Some((position(first_entry + at), earlier_items + at)));
        if !M::HEADS && !outputs.numbers.is_empty() {
            for_each_index(fitting, |at| {
                outputs.numbers.write(earlier_items + at, position(first_entry + at) + class)
            });
        }
    };
    write(0, 0, counts[0], earlier[0]);
    if !M::HEADS {
        if size_of::<M::Tally>() > size_of::<u64>() {
            write(1, counts[0], counts[1], earlier[1]);
        }
        if params.outputs[2].is_wanted() {
            write(2, marked, source.len() - marked, tile_start - earlier[0] - earlier[1]);
        }
    }

    let is_last = tile == tiles - 1;
    if M::HEADS {
        // Each head ends the run before it, and the end of the input ends the last.
        let lengths = params.outputs[0].numbers;
        for_each_index(counts[0] + usize::from(is_last), |at| {
            let run = (earlier[0] + at).wrapping_sub(1);
            if run < lengths.len() {
                let start = if at == 0 { earlier[1] } else { position(at - 1) };
                lengths
                    .write(run, if at == counts[0] { input.len() } else { position(at) } - start);
            }
        });
    }
    if is_last && simt::thread_index() == 0 {
        for mark in 0..2 {
            if mark < params.counts.len() {
                params.counts.write(mark, through[mark].min(params.outputs[mark].room) as u64);
            }
        }
    }
}

/// Adds up tiles' tallies.
#[derive(Clone, Copy)]
struct Tallies<M>(PhantomData<M>);

impl<M: Marker> crate::Combine for Tallies<M> {
    type Item = M::Tally;

    #[inline(always)]
    fn combine(self, earlier: M::Tally, later: M::Tally) -> M::Tally {
        let (a, b) = (earlier.unpack(), later.unpack());
        Tally::pack([a[0] + b[0], if M::HEADS { a[1].max(b[1]) } else { a[1] + b[1] }])
    }
}
