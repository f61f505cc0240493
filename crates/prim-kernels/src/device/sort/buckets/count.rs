//! The second launch: one read of the keys, for the histograms of their buckets' two digits.
//!
//! If the sample came in order, it also learns whether all the keys do.

use super::map::{self, BucketMap, CELLS};
use super::{COUNT_TICKETS, Context};
use crate::bits::Bits;
use crate::block::{self, BinTable, Broadcast, DIGIT_BITS, DIGITS};
use crate::comparator::NumberOrder;
use crate::config::DigitCountConfig;
use crate::device::sort::count::clear;
use crate::device::sort::state::flags;
use crate::device::{Visitor, sweep};
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// The parameters of [`run`].
pub type Params<B> = Context<B>;

/// This kernel's shape. Its grid is that of a [histogram](crate::device::histogram::info).
pub const fn info<B>(config: DigitCountConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.sweep().info::<B>(arena)
}

struct Storage {
    table: Shared<u32>,
    bins: BinTable,
    excess: block::Reduce<[u64; 2]>,
    is_last: Broadcast<bool>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: DigitCountConfig) -> Self {
        let (ample, room) =
            (2 * DIGITS * BinTable::MAX_COPIES, config.counters.saturating_sub(CELLS));
        let counters = if room > ample {
            ample
        } else if room > 2 * DIGITS {
            room
        } else {
            2 * DIGITS
        };
        Self {
            table: arena.take(CELLS),
            bins: BinTable::new(arena, counters),
            excess: block::Reduce::new(arena, config.threads),
            is_last: Broadcast::new(arena),
        }
    }
}

struct Counter<B> {
    keys: Global<B>,
    order: NumberOrder<B>,
    map: BucketMap<B>,
    table: Shared<u32>,
    bins: BinTable,
    /// Until this thread has seen a descent.
    may_be_in_order: bool,
}

impl<B: Bits> Visitor<B> for Counter<B> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [B; N], first: usize) {
        let mut buckets = [0; N];
        for at in 0..N {
            buckets[at] = self.map.bucket(items[at], |cell| self.table.read(cell));
        }
        for at in 0..N {
            self.bins.count(buckets[at] % DIGITS as u32);
            self.bins.count(DIGITS as u32 + (buckets[at] >> DIGIT_BITS));
        }
        if self.may_be_in_order {
            let mut before = self.order.key(self.keys.read(first.saturating_sub(1)));
            for at in 0..N {
                let key = self.order.key(items[at]);
                (self.may_be_in_order, before) = (self.may_be_in_order & (before <= key), key);
            }
        }
    }
}

/// Counts this block's share of the keys, and if it is the last, judges the map.
#[inline(always)]
pub fn run<B: Bits, const LANES: usize, const VECTORS: usize>(
    context: &Params<B>,
    config: DigitCountConfig,
) {
    let (state, storage) = (context.state, Storage::new(&mut Arena::new(), config));
    let (keys, known, blocks) =
        (context.length.of(context.keys), state.changing_flags(), simt::grid_blocks());
    if known & flags::WHOLE != 0 {
        return;
    }
    clear(state.look_back);
    map::load_table(context.table(), storage.table);
    let bins = storage.bins.with_bins(2 * DIGITS, keys.len() >> blocks.ilog2() >> (DIGIT_BITS + 1));
    bins.clear();

    let may_be_in_order = known & flags::SAMPLE_IN_ORDER != 0;
    let mut counter = Counter {
        keys,
        order: context.order,
        map: context.map(),
        table: storage.table,
        bins,
        may_be_in_order,
    };
    sweep::<_, _, LANES, VECTORS>(keys, blocks, &mut counter);
    if may_be_in_order && wave::any(!counter.may_be_in_order) && wave::lane() == 0 {
        state.raise(flags::OUT_OF_ORDER);
    }
    bins.for_each_count(|bin, count| {
        context.histogram((bin / DIGITS) as u32).fetch_add(bin % DIGITS, count.into());
    });

    simt::publish_block();
    let is_last = storage.is_last.from_first_thread(|| {
        let ticket = state.draw_ticket(COUNT_TICKETS);
        simt::acquire_fence();
        ticket == blocks - 1
    });
    if !is_last {
        return;
    }

    // A sample can be misled. Keys that crowd into few buckets crowd into few digits too. The low one
    // has more leeway, since evenly spaced clusters use only every so many buckets.
    let (ample, mut excess) = ([16, 2].map(|times| times * (keys.len() / DIGITS) as u64), [0; 2]);
    let plus = |a: [u64; 2], b: [u64; 2]| [a[0] + b[0], a[1] + b[1]];
    block::for_each_index(DIGITS, |digit| {
        let beyond =
            |which| context.histogram(which).load(digit).saturating_sub(ample[which as usize]);
        excess = plus(excess, [beyond(0), beyond(1)]);
    });
    let [low, high] = storage.excess.reduce(excess, plus);
    block::for_each_index(1, |_| {
        // Exact buckets are done however full they are, but for the two that take what is out of range.
        let ends = context.histogram(1).load(0) + context.histogram(1).load(DIGITS - 1);
        let unsorted = if known & flags::EXACT != 0 { ends } else { low.max(high) };
        let is_uneven = known & flags::UNEVEN != 0 || unsorted > keys.len() as u64 / 4;
        if is_uneven && !flags::are_in_order(state.changing_flags()) {
            state.raise(flags::WHOLE);
        }
    });
}
