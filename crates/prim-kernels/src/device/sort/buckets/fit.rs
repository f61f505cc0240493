//! The first launch: fits the map to the keys, and decides whether to use it.
//!
//! Every block sorts the same small sample, and so finds the same levels. Together they count a large
//! sample in the cells, and the last to finish shares out the buckets.

use super::map::{self, BucketMap, CELLS, Levels};
use super::{BUCKETS, Context, FIT_TICKETS, QUICK_PASSES};
use crate::bits::Bits;
use crate::block::words::{Extremes, WordScan};
use crate::block::{self, Broadcast, DIGIT_BITS, MergeSort, for_each_index};
use crate::config::SearchConfig;
use crate::device::sort::state::flags;
use core::array::from_fn;
use core::ops::RangeInclusive;
use simt::{Arena, KernelInfo, Shared, wave};

/// The large sample has one key in this many, up to [`MOST_SAMPLES`].
const SPARSITY: usize = 32;
const MOST_SAMPLES: usize = 1 << 22;
/// Loads that a thread has in flight.
const BATCH: usize = 4;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The sort.
    pub context: Context<B>,
    /// The most items in a bucket that is still sorted quickly.
    pub bucket_items: usize,
    /// The share of the keys, in thousandths, that may be in fuller ones.
    pub crowded_permille: u32,
}

/// This kernel's shape. Any grid works.
pub const fn info<B: Bits>(config: SearchConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<B>::new(&mut arena, config);
    SampleSort::<B, 1>::new(&mut arena, config.threads * config.items);
    KernelInfo::new(config.threads)
        .with_shared(arena)
        .with_config([config.threads * BATCH * SPARSITY])
}

#[derive(Clone, Copy)]
struct Storage<B> {
    /// For each cell a count, and in the end its entry of the table.
    cells: Shared<u32>,
    gaps: Extremes<B>,
    places: Extremes<u32>,
    varying: block::Scan<u64>,
    scan: WordScan,
    is_last: Broadcast<bool>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, SearchConfig { threads, .. }: SearchConfig) -> Self {
        assert!(CELLS.is_multiple_of(threads), "threads share the cells evenly");
        let (cells, gaps, places) =
            (arena.take(CELLS), Extremes::new(arena, threads), Extremes::new(arena, threads));
        let (varying, scan) = (block::Scan::new(arena, threads), WordScan::new(arena, threads));
        let is_last = Broadcast::new(arena);
        Self { cells, gaps, places, varying, scan, is_last }
    }
}

/// Sorts the small sample's keys, with their items. Unlike a bucket sort it is no slower on skewed keys,
/// for which all this launch's time is lost.
type SampleSort<B, const ITEMS: usize> = MergeSort<B, ITEMS, B>;

/// Where sample number `index` is: anywhere in its own share of the items, so that no period of
/// theirs lines up with the sample.
#[inline(always)]
pub fn sampled(index: usize, share: usize) -> usize {
    let scramble = (index as u32 ^ index as u32 >> 5).wrapping_mul(0x9e37_79b9);
    index * share + simt::mul_high(scramble, share.min(u32::MAX as usize) as u32) as usize
}

/// Counts this block's share of the sample, and if it is the last, makes the map.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SearchConfig) {
    let (context, mut arena) = (&params.context, Arena::new());
    let storage = Storage::<B>::new(&mut arena, config);
    let sort = SampleSort::<B, ITEMS>::new(&mut arena, config.threads);
    let raise = |flags| for_each_index(1, |_| context.state.raise(flags));
    let len = context.len();
    if len < config.threads * ITEMS {
        return raise(flags::WHOLE);
    }

    // Finer buckets take a larger sample to judge.
    let most = config.threads << ITEMS.ilog2();
    let count = (4 * len / params.bucket_items).clamp(config.threads, most);
    let (sorted, is_in_order, varying) =
        storage.sort_small_sample(sort, context, len / count, count);
    let (order, key) = (context.order, |at| context.order.key(sorted.read(at)));
    let (least, greatest): (u64, u64) = (key(0).into(), key(count - 1).into());
    let passes = (0..B::BITS / DIGIT_BITS)
        .map(|byte| u32::from((varying >> (byte * DIGIT_BITS)) as u8 != 0))
        .sum::<u32>();
    let is_exact = order.infinity().is_none() && greatest - least < BUCKETS as u64 / 2;
    // No map can spread equal keys.
    let has_ties = !is_exact && storage.is_crowded(params, len, count, key);
    if !is_in_order && (has_ties || passes <= if is_exact { 2 } else { QUICK_PASSES }) {
        return raise(flags::WHOLE);
    }
    let levels = match order.infinity() {
        _ if is_exact => Levels::one_for_each_bucket(least + (greatest - least) / 2),
        Some(infinity) => Levels::around(storage.magnitudes(sorted, infinity)),
        None => Levels::around(storage.main_cluster(count, key)),
    };
    let map = BucketMap::new(order, levels);

    if !is_exact {
        storage.count_large_sample(context, len, map);
    }
    simt::publish_block();
    let is_last = storage.is_last.from_first_thread(|| {
        let ticket = context.state.draw_ticket(FIT_TICKETS);
        simt::acquire_fence();
        ticket == simt::grid_blocks() - 1
    });
    if !is_last {
        return;
    }
    storage.make_table(context, is_exact);

    let bucket = |item: B| map.bucket(item, |cell| storage.cells.read(cell));
    let is_even = is_exact
        || !storage.are_clumped(context, len, bucket)
            && !storage.is_crowded(params, len, count, |at| bucket(sorted.read(at)));
    for_each_index(1, |_| context.levels().write(0, levels));
    let if_so = |is_so: bool, flag: u64| if is_so { flag } else { 0 };
    raise(
        if_so(is_exact, flags::EXACT)
            | if_so(is_in_order, flags::SAMPLE_IN_ORDER)
            | match (is_even, is_in_order) {
                (true, _) => 0,
                (false, true) => flags::UNEVEN,
                (false, false) => flags::WHOLE,
            },
    );
}

impl<B: Bits> Storage<B> {
    /// The items of `count` samples in order, whether they came so, and the bits in which they differ.
    /// Ends with a barrier.
    #[inline(always)]
    fn sort_small_sample<const ITEMS: usize>(
        self,
        sort: SampleSort<B, ITEMS>,
        context: &Context<B>,
        share: usize,
        count: usize,
    ) -> (Shared<B>, bool, u64) {
        let (first, order) = (simt::thread_index() * ITEMS, context.order);
        let mut items: [B; ITEMS] =
            from_fn(|item| context.keys.read(sampled((first + item).min(count - 1), share)));
        let given: [B; ITEMS] = from_fn(|item| order.key(items[item]));
        let (reference, mut keys) = (order.key(context.keys.read(0)), given);
        sort.sort_pairs(&mut keys, &mut items, count, |a, b| a < b);
        let (mut has_moved, mut varying) = (false, B::ZERO);
        for item in 0..ITEMS {
            has_moved |= first + item < count && keys[item] != given[item];
            varying = varying | (given[item] ^ reference);
        }
        let (_, moved) = self.scan.sum(has_moved.into());
        sort.stage(&keys, &items);
        let varying = self.varying.scan(varying.into(), |a, b| a | b).total;
        (sort.values.slice(0, count), moved == 0, varying)
    }

    /// Whether nearly every key shares its `bucket` with the next, as in input that is reversed or
    /// almost in order. A wave's lanes would then take turns at each atomic. Has barriers.
    #[inline(always)]
    fn are_clumped(self, context: &Context<B>, len: usize, bucket: impl Fn(B) -> u32) -> bool {
        let threads = simt::block_threads();
        let first = sampled(simt::thread_index(), (len - 1) / threads);
        let is_alike = bucket(context.keys.read(first)) == bucket(context.keys.read(first + 1));
        let (_, alike) = self.scan.sum(is_alike.into());
        simt::barrier();
        alike as usize > threads - threads / 16
    }

    /// Whether too many of `count` sorted samples share their `class` with one so far on that, among
    /// `len` items, the class overfills a bucket. Has a barrier.
    #[inline(always)]
    fn is_crowded<C: PartialEq>(
        self,
        params: &Params<B>,
        len: usize,
        count: usize,
        class: impl Fn(usize) -> C,
    ) -> bool {
        // By chance, a class that fits gets a few samples more than its share.
        let (distance, mut crowded) = ((count * params.bucket_items).div_ceil(len) + 3, 0);
        for_each_index(count.saturating_sub(distance), |at| {
            crowded += u32::from(class(at) == class(at + distance))
        });
        self.scan.sum(crowded).1 > count as u32 * params.crowded_permille / 1000
    }

    /// The range of the sample's magnitudes, but for zero, infinity and NaN. Has a barrier.
    #[inline(always)]
    fn magnitudes(self, sample: Shared<B>, infinity: B) -> RangeInclusive<u64> {
        let (mut least, mut greatest) = (B::MAX, B::ZERO);
        for_each_index(sample.len(), |at| {
            let magnitude = sample.read(at) & !B::SIGN;
            if magnitude != B::ZERO && magnitude < infinity {
                (least, greatest) = (least.min(magnitude), greatest.max(magnitude));
            }
        });
        let (least, greatest) = self.gaps.of(least, greatest);
        least.min(greatest).into()..=greatest.into()
    }

    /// The range of `count` sorted keys, without a few that lie far off, such as sentinels. Has barriers.
    #[inline(always)]
    fn main_cluster(self, count: usize, key: impl Fn(usize) -> B) -> RangeInclusive<u64> {
        let (mut widest, mut place) = (B::ZERO, 0);
        for_each_index(count - 1, |at| {
            let gap = key(at + 1).wrapping_sub(key(at));
            (widest, place) = if gap > widest { (gap, at as u32) } else { (widest, place) };
        });
        let gap = self.gaps.of(B::ZERO, widest).1;
        let place = self.places.of(if widest == gap { place } else { u32::MAX }, 0).0 as usize;
        let is_far = gap > key(count - 1).wrapping_sub(key(0)) >> 1;
        let first = if is_far && place < count / 8 { place + 1 } else { 0 };
        let last = if is_far && place > count - count / 8 { place } else { count - 1 };
        key(first).into()..=key(last).into()
    }

    /// Each wave reads runs of neighbouring keys, which cost no more than single ones. Has barriers.
    #[inline(always)]
    fn count_large_sample(self, context: &Context<B>, len: usize, map: BucketMap<B>) {
        for_each_index(CELLS, |cell| self.cells.write(cell, 0));
        simt::barrier();
        let runs = (len / SPARSITY).min(MOST_SAMPLES).div_ceil(wave::lanes());
        let (share, waves) = (len / wave::lanes() / runs, simt::grid_blocks() * block::waves());
        let mut run = simt::block_index() * block::waves() + wave::index();
        while run < runs {
            let batch: [B; BATCH] = from_fn(|step| {
                context.keys.read(
                    sampled((run + step * waves).min(runs - 1), share) * wave::lanes()
                        + wave::lane(),
                )
            });
            for step in 0..BATCH {
                if run + step * waves < runs {
                    self.cells.fetch_add(map.locate(batch[step]).0, 1);
                }
            }
            run += BATCH * waves;
        }
        simt::barrier();
        for_each_index(CELLS, |cell| {
            if self.cells.read(cell) != 0 {
                context.cell_counts().fetch_add(cell, self.cells.read(cell));
            }
        });
    }

    /// Gives each cell buckets in proportion to its samples. Ends with a barrier.
    #[inline(always)]
    fn make_table(self, context: &Context<B>, is_exact: bool) {
        let count = |cell: usize| if cell < CELLS { context.cell_counts().load(cell) } else { 0 };
        // Where the keys end within a cell, the part that they fill is as dense as the next cell.
        let weight = |cell: usize| match [count(cell.wrapping_sub(1)), count(cell), count(cell + 1)]
        {
            _ if is_exact => 1,
            [0, own, other] | [other, own, 0] if own != 0 => own.max(other),
            [_, own, _] => own,
        };
        let share = CELLS / simt::block_threads();
        let own = || (0..share).map(|at| simt::thread_index() * share + at);
        own().for_each(|cell| self.cells.write(cell, weight(cell)));
        let (mut before, total) = self.scan.sum(own().map(|cell| self.cells.read(cell)).sum());

        // Cells past the last key have no buckets, but must still name one.
        let buckets = BUCKETS as u64 - u64::from(!is_exact);
        let first = |before: u32| (u64::from(before) * buckets / u64::from(total)) as u32;
        for cell in own() {
            let after = before + self.cells.read(cell);
            let entry = map::entry(first(before), first(after) - first(before));
            self.cells.write(cell, entry);
            context.table().write(cell, entry);
            before = after;
        }
        simt::barrier();
    }
}
