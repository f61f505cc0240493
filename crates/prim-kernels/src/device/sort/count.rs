//! The radix sort's first launch: one read of the keys that prepares every pass.

use super::plan::Variety;
use super::state::flags;
use super::{Job, Span, State, TileSpan};
use crate::bits::Bits;
use crate::block::{self, BinTable, DIGIT_BITS, DIGITS};
use crate::config::DigitCountConfig;
use crate::device::{Length, Visitor, sweep_share};
use crate::order::KeyOrder;
use core::ops::Range;
use simt::{Arena, Global, KernelInfo, wave};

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
    variety: block::Reduce<Variety>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: DigitCountConfig) -> Self {
        Self {
            table: BinTable::new(arena, config.counters),
            variety: block::Reduce::new(arena, config.threads),
        }
    }
}

/// Counts one thread's keys, and notes their [`Variety`].
struct Counter<O: KeyOrder> {
    keys: Global<O::Bits>,
    order: O,
    table: BinTable,
    /// These two leave the bits that count.
    shift: u32,
    counted: O::Bits,
    reference: O::Bits,
    varying: O::Bits,
    untied: O::Bits,
    descends: bool,
}

impl<O: KeyOrder> Visitor<O::Bits> for Counter<O> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [O::Bits; N], first: usize) {
        let Self { order, shift, counted, .. } = *self;
        let rank = |item| order.key(item) >> shift & counted;
        let mut before = O::Bits::ZERO;
        if !self.descends {
            before = rank(self.keys.read(first.saturating_sub(1)));
        }
        for at in 0..N {
            let difference = order.key(items[at]) ^ self.reference;
            (self.descends, before) = (self.descends | (rank(items[at]) < before), rank(items[at]));
            self.varying = self.varying | difference;
            // A key of one digit has no other to skip.
            let ties = if O::Bits::BITS > DIGIT_BITS { difference >> 1 } else { O::Bits::ZERO };
            self.untied = self.untied | (difference ^ ties);
            count_digits(self.table, rank(items[at]));
        }
    }
}

/// Counts whole keys, and notes nothing.
struct PlainCounter<O>(O, BinTable);

impl<O: KeyOrder> Visitor<O::Bits> for PlainCounter<O> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [O::Bits; N], _: usize) {
        for at in 0..N {
            count_digits(self.1, self.0.key(items[at]));
        }
    }
}

#[inline(always)]
fn count_digits<B: Bits>(table: BinTable, rank: B) {
    for pass in 0..B::BITS / DIGIT_BITS {
        let digit = (rank >> (pass * DIGIT_BITS)).into() as u8;
        table.count(pass * DIGITS as u32 + u32::from(digit));
    }
}

/// Whether a glance at a few `keys` shows this wave that every pass must run. Their variety then says
/// nothing more, and noting it would take a sixth of the time.
#[inline(always)]
fn need_every_pass<O: KeyOrder>(keys: Global<O::Bits>, order: O) -> bool {
    let key = |at: usize| order.key(keys.read(at.min(keys.len() - 1)));
    let (earlier, later) = (key(simt::thread_index()), key(simt::thread_index() + 1));
    let difference = earlier ^ later;
    let (deciding, mut are_needed) = (difference & !(difference >> 1), wave::any(later < earlier));
    for pass in 0..O::Bits::BITS / DIGIT_BITS {
        are_needed &= wave::any((deciding >> (pass * DIGIT_BITS)).into() as u8 != 0);
    }
    are_needed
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
    // Only the whole input, as it came, is checked for being in order.
    let descends = !scope.is_whole() || is_partitioned;
    let (mut owner, mut variety) = (scope.owner(tile), Variety { varying: 0, untied: 0, descends });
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

        let bins = (O::Bits::BITS / DIGIT_BITS) as usize * DIGITS;
        // More copies of the bins are only worth clearing and adding up for more keys.
        let table = storage.table.with_bins(bins, part.len() >> team.1.ilog2() >> bins.ilog2());
        table.clear();
        let is_plain = O::Bits::BITS > DIGIT_BITS && job.end_bit - job.begin_bit == O::Bits::BITS;
        if is_plain && need_every_pass(whole, order) {
            sweep_share::<_, _, LANES, VECTORS>(
                part,
                team.0,
                team.1,
                &mut PlainCounter(order, table),
            );
            let all = O::Bits::MAX.into();
            variety = Variety { varying: all, untied: all, descends: true };
        } else {
            let mut counter = Counter {
                keys,
                order,
                table,
                shift: job.begin_bit % O::Bits::BITS,
                counted: O::Bits::truncate(job.counted_bits(u64::MAX)),
                reference: order.key(whole.read(0)),
                varying: O::Bits::truncate(variety.varying),
                untied: O::Bits::truncate(variety.untied),
                descends: variety.descends,
            };
            sweep_share::<_, _, LANES, VECTORS>(part, team.0, team.1, &mut counter);
            let Counter { varying, untied, descends, .. } = counter;
            variety = Variety { varying: varying.into(), untied: untied.into(), descends };
        }

        let histograms = scope.histograms(owner);
        table.for_each_count(|bin, count| {
            if bin < histograms.len() {
                histograms.fetch_add(bin, count.into());
            }
        });
        simt::barrier();
        owner += 1;
    }
    let variety = storage.variety.reduce(variety, Variety::join);
    if simt::thread_index() == 0 {
        state.add_variety(variety);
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
