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

// What a `Counter` has to find out, beside its counts. Each step adds about a sixth to its time.
/// Nothing: every pass must run.
const NOTHING: u8 = 0;
/// Which bits of whole keys vary.
const BITS: u8 = 1;
/// Also whether the bits that count ever descend.
const ORDER: u8 = 2;

/// Counts one thread's keys, and notes as much of their [`Variety`] as `NOTES` says.
struct Counter<O: KeyOrder, const NOTES: u8> {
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

impl<O: KeyOrder, const NOTES: u8> Visitor<O::Bits> for Counter<O, NOTES> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [O::Bits; N], first: usize) {
        let Self { order, shift, counted, .. } = *self;
        let rank = |item| {
            if NOTES == ORDER { order.key(item) >> shift & counted } else { order.key(item) }
        };
        let mut before = O::Bits::ZERO;
        if NOTES == ORDER && !self.descends {
            before = rank(self.keys.read(first.saturating_sub(1)));
        }
        for at in 0..N {
            if NOTES == ORDER {
                (self.descends, before) =
                    (self.descends | (rank(items[at]) < before), rank(items[at]));
            }
            if NOTES != NOTHING {
                let difference = order.key(items[at]) ^ self.reference;
                self.varying = self.varying | difference;
                // A key of one digit has no other to skip.
                let ties = if O::Bits::BITS > DIGIT_BITS { difference >> 1 } else { O::Bits::ZERO };
                self.untied = self.untied | (difference ^ ties);
            }
            for pass in 0..O::Bits::BITS / DIGIT_BITS {
                let digit = (rank(items[at]) >> (pass * DIGIT_BITS)).into() as u8;
                self.table.count(pass * DIGITS as u32 + u32::from(digit));
            }
        }
    }
}

/// This block's part of the keys of one span.
struct Share<B> {
    /// The whole span.
    keys: Global<B>,
    /// What it sweeps, as number `block` of so many `blocks`.
    part: Global<B>,
    block: usize,
    blocks: usize,
    table: BinTable,
}

impl<B: Bits> Share<B> {
    /// What is left to find out after this wave's glance at a few keys.
    #[inline(always)]
    fn glance(&self, job: Job, order: impl KeyOrder<Bits = B>) -> u8 {
        if B::BITS == DIGIT_BITS || job.end_bit - job.begin_bit != B::BITS {
            return ORDER;
        }
        let key = |at: usize| order.key(self.keys.read(at.min(self.keys.len() - 1)));
        let (earlier, later) = (key(simt::thread_index()), key(simt::thread_index() + 1));
        let (deciding, mut needs_all) = ((earlier ^ later) & !((earlier ^ later) >> 1), true);
        for pass in 0..B::BITS / DIGIT_BITS {
            needs_all &= wave::any((deciding >> (pass * DIGIT_BITS)).into() as u8 != 0);
        }
        match wave::any(later < earlier) {
            true if needs_all => NOTHING,
            // Other widths have no registers for a third sweep.
            true if B::BITS == u32::BITS => BITS,
            _ => ORDER,
        }
    }

    /// Counts the keys, and adds what it `NOTES` to their `variety` so far. Of the rest it assumes the worst.
    #[inline(always)]
    fn count<const NOTES: u8, const LANES: usize, const VECTORS: usize>(
        &self,
        job: Job,
        order: impl KeyOrder<Bits = B>,
        variety: Variety,
    ) -> Variety {
        let known = |bits| if NOTES == NOTHING { B::MAX } else { B::truncate(bits) };
        let mut counter = Counter::<_, NOTES> {
            keys: self.keys,
            order,
            table: self.table,
            shift: job.begin_bit % B::BITS,
            counted: B::truncate(job.counted_bits(u64::MAX)),
            reference: order.key(self.keys.read(0)),
            varying: known(variety.varying),
            untied: known(variety.untied),
            descends: variety.descends || NOTES != ORDER,
        };
        sweep_share::<_, _, LANES, VECTORS>(self.part, self.block, self.blocks, &mut counter);
        let Counter { varying, untied, descends, .. } = counter;
        Variety { varying: varying.into(), untied: untied.into(), descends }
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
        let share = Share { keys: whole, part, block: team.0, blocks: team.1, table };
        variety = match share.glance(job, order) {
            NOTHING => share.count::<NOTHING, LANES, VECTORS>(job, order, variety),
            BITS => share.count::<BITS, LANES, VECTORS>(job, order, variety),
            _ => share.count::<ORDER, LANES, VECTORS>(job, order, variety),
        };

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
