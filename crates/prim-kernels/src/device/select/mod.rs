//! Select, partition, unique and run-length encode: one pass with different ends.
//!
//! A [`Marker`] sorts a tile's items into *classes*: first mark, second mark, and no mark. The block
//! puts the tile in that order, learns by look-back how many of each came before, and
//! then writes whatever the caller wants of each class, in order.

mod census;
mod marker;
mod numbering;
mod staging;

pub use marker::{Heads, LongRunEnds, Marker, Passing, PassingEither, Tally};
pub use numbering::Numbering;

use super::{Board, Chunk, Indices, Length, LookBack, Rows, prefetch_tile, tile_of};
use crate::block::{self, Broadcast, for_each_index};
use crate::config::{ScanConfig, lanes};
use crate::operator::Operator;
use crate::source::{Source, read_from_tile};
use census::{Census, Class};
use core::marker::PhantomData;
use simt::{Arena, Global, KernelInfo, Shared, wave};
use staging::Staging;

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
pub struct Params<M: Marker, S = Global<<M as Marker>::Item>> {
    /// The items.
    pub input: S,
    /// How many of them count.
    pub length: Length,
    /// For the first mark, the second mark, and no mark. Only with [`Passing`] may the first one's
    /// items be the input.
    pub outputs: [Outputs<M::Item>; 3],
    /// For [`Heads`] alone. If it is wanted, it has an origin for each item.
    pub numbering: Numbering,
    /// One word or two, for how many items with each mark were written.
    pub counts: Global<u64>,
    /// Of [`board_words`] words.
    pub board: Board,
    /// What to mark.
    pub marker: M,
}

impl<M: Marker, S> Params<M, S> {
    #[inline(always)]
    fn wants(&self, is_wanted: impl Fn(&Outputs<M::Item>) -> bool) -> bool {
        is_wanted(&self.outputs[0]) || is_wanted(&self.outputs[1]) || is_wanted(&self.outputs[2])
    }

    /// A class's outputs and as much of it as they have room for, unless that is nothing.
    #[inline(always)]
    fn fit(&self, class: Class) -> Option<(&Outputs<M::Item>, Class)> {
        let outputs = &self.outputs[class.number];
        let count = class.count.min(outputs.room.saturating_sub(class.earlier));
        (count != 0).then_some((outputs, Class { count, ..class }))
    }
}

/// The words that the board needs.
pub const fn board_words<M: Marker>(tiles: usize) -> usize {
    LookBack::<Tallies<M>>::board_words(tiles)
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<M: Marker>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<M>::new(&mut arena, config);
    config.info(arena, storage.staging.items().len())
}

struct Storage<M: Marker> {
    staging: Staging<M::Item>,
    scan: block::Scan<u32>,
    ticket: Broadcast<u32>,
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
            staging: Staging::new(arena, len),
            scan: block::Scan::new(arena, config.threads),
            ticket: Broadcast::new(arena),
            earlier: Broadcast::new(arena),
        }
    }
}

/// Marks one tile, and writes its share of the outputs.
#[inline(always)]
pub fn run<M: Marker, const LANES: usize, const VECTORS: usize>(
    params: &Params<M>,
    config: ScanConfig,
) {
    run_with::<M, _, LANES, VECTORS>(params, config, None::<fn(usize, M::Item)>);
}

/// [`run`] for any source. If there is an `unzip`, it gets the items with the first mark and their
/// places in the output, to write each field to an array of its own.
#[inline(always)]
pub(crate) fn run_with<
    M: Marker,
    S: Source<Item = M::Item>,
    const LANES: usize,
    const VECTORS: usize,
>(
    params: &Params<M, S>,
    config: ScanConfig,
    unzip: Option<impl Fn(usize, M::Item)>,
) {
    let storage = Storage::<M>::new(&mut Arena::new(), config);
    let (staging, tile_items) = (storage.staging, storage.staging.items().len());
    let input = params.length.of(params.input);
    // A grid has under 2^32 blocks, and saying so saves registers.
    let tiles = input.len().div_ceil(tile_items).max(1) as u32 as usize;
    if simt::block_index() >= tiles {
        return;
    }

    // Load a tile and mark it.
    let tile = storage.ticket.from_first_thread(|| params.board.draw_ticket(tiles) as u32) as usize;
    let (source, tile_start) = (tile_of(input, tile, tile_items), tile * tile_items);
    prefetch_tile(input, tile, tile_items, config.prefetch_tiles);
    staging.load(source);
    let chunk = Chunk::<_, LANES> {
        tile: staging.items(),
        tile_len: source.len(),
        tile_start,
        vectors: config.vectors,
    };
    let marks = params.marker.mark(chunk, input);

    // Count the marks, and tell later tiles at once.
    let census =
        Census::<M, LANES>::take(storage.scan, chunk, marks, params.outputs[2].is_wanted());
    let (tally, tallies) = (Tally::pack(census.tally()), Tallies::<M>(PhantomData));
    let in_place = !S::IS_COMPUTED && params.outputs[0].items.as_ptr() == input.stored().as_ptr();
    let look_back =
        LookBack::new(tallies, params.board, tiles, config.pause as u32).ordering(in_place);
    if wave::index() == 0 {
        look_back.post(tile, tally);
    }

    // Put the items in order, and list their places if there is room.
    let wants_items = unzip.is_some() || params.wants(|outputs| !outputs.items.is_empty());
    let wants_places = M::HEADS && params.numbering.is_wanted()
        || params.wants(|outputs| !outputs.rows.is_none() || !outputs.numbers.is_empty());
    if wants_items {
        staging.arrange::<LANES, VECTORS>(census);
    }
    let lists_late = wants_items && !staging.fits_both(census.entries());
    if wants_places && !lists_late {
        staging.list(census);
    }

    // Learn how many came before.
    let earlier = storage
        .earlier
        .from_first_wave(|| look_back.await_prefix(tile, tally).unwrap_or(Tally::pack([0; 2])));
    let is_last = tile as u32 + 1 == tiles as u32;
    if is_last && simt::thread_index() == 0 {
        let through = tallies.combine(earlier, tally).unpack();
        // Of several outputs that are too short, the first is reported last, and so stays.
        let unmarked = input.len().saturating_sub(through[0] + through[1]);
        params.length.fit(unmarked, params.outputs[2].room);
        let second = params.length.fit(through[1], params.outputs[1].room);
        params.counts.write(0, params.length.fit(through[0], params.outputs[0].room) as u64);
        if params.counts.len() > 1 {
            params.counts.write(1, second as u64);
        }
    }

    // Write the items, and then what needs their places.
    let earlier = earlier.unpack();
    census.for_each_class(
        earlier,
        #[inline(always)]
        |class| {
            let Some((outputs, class)) = params.fit(class) else { return };
            if !outputs.items.is_empty() {
                staging.store(class.first_entry, outputs.items.slice(class.earlier, class.count));
            } else if let (Some(unzip), 0) = (&unzip, class.number) {
                let item = |at| read_from_tile(staging.items(), class.first_entry + at);
                for_each_index(class.count, |at| unzip(class.earlier + at, item(at)));
            }
        },
    );
    if wants_places {
        if lists_late {
            simt::barrier();
            staging.list(census);
            simt::barrier();
        }
        let end = is_last.then_some(input.len());
        write_by_place(params, census, staging.places(census.entries()), earlier, end);
    }
}

/// Writes the rows and the numbers. The last tile has the input's `end`.
#[inline(always)]
fn write_by_place<M: Marker, const LANES: usize>(
    params: &Params<M, impl Source>,
    census: Census<M, LANES>,
    places: Shared<u16>,
    earlier: [usize; 2],
    end: Option<usize>,
) {
    let position = |entry: usize| census.chunk.tile_start + usize::from(places.read(entry));
    census.for_each_class(
        earlier,
        #[inline(always)]
        |class| {
            let Some((outputs, class)) = params.fit(class) else { return };
            let Class { number, first_entry, count, earlier } = class;
            outputs.rows.copy(count, |at| Some((position(first_entry + at), earlier + at)));
            if !M::HEADS && !outputs.numbers.is_empty() {
                for_each_index(count, |at| {
                    outputs.numbers.write(earlier + at, position(first_entry + at) + number)
                });
            }
        },
    );
    if M::HEADS {
        // Each head ends the run before it, and the end of the input ends the last.
        let lengths = params.outputs[0].numbers;
        for_each_index(places.len() + usize::from(end.is_some()), |at| {
            let run = (earlier[0] + at).wrapping_sub(1);
            if run < lengths.len() {
                let start = if at == 0 { earlier[1] } else { position(at - 1) };
                let end = end.filter(|_| at == places.len()).unwrap_or_else(|| position(at));
                lengths.write(run, end - start);
            }
        });
        if params.numbering.is_wanted() {
            let Chunk { tile_start, tile, .. } = census.chunk;
            params.numbering.write(
                tile_start..end.unwrap_or(tile_start + tile.len()),
                places,
                earlier[0],
            );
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
