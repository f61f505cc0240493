//! Spares passes over keys that have few distinct values, such as categories or prices.
//!
//! Two keys are ordered by the highest bit in which they differ. A digit that has no such bit for any
//! pair of keys needs no pass, and among few keys most digits have none. So if a sample is promising,
//! one read gathers all the distinct keys: first each block's, and then the grid's.

use super::buckets::fit::sampled;
use super::plan::Variety;
use super::{Job, State};
use crate::bits::Bits;
use crate::block::{self, Broadcast, for_each_index};
use crate::config::{SweepConfig, lanes};
use crate::device::sweep::{Sweeper, sweep_range};
use crate::device::{Length, Visitor};
use crate::order::KeyOrder;
use simt::{Arena, Global, KernelInfo, Shared};

/// With more distinct keys than this, every digit that varies has its pass.
pub const MOST_KEYS: usize = 1 << 10;
const SLOTS: usize = 2 * MOST_KEYS;
/// The length of [`Params::set`].
pub const WORDS: usize = SLOTS + 1;
/// A set gives up on a key that it cannot place in so many slots.
const MOST_PROBES: u32 = 48;
const LEFT_OUT: u32 = 1 << 31;
/// The batches that a thread reads before it asks whether its block's set has given up.
const BATCHES: usize = 4;
/// Fewer spared passes would not repay the read.
const LEAST_SPARED: u32 = 2;
/// The ticket counter after those of the [buckets](super::buckets).
const TICKETS: u32 = 12;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<O: KeyOrder> {
    /// The keys.
    pub keys: Global<O::Bits>,
    /// How many of them count.
    pub length: Length,
    /// Gets the bits that decide no pair's order.
    pub state: State,
    /// [`WORDS`] words, zero at the start.
    pub set: Global<u64>,
    /// The bits to order by.
    pub job: Job,
    /// The keys' order.
    pub order: O,
}

/// This kernel's shape. Any grid works.
pub const fn info<O: KeyOrder>(config: SweepConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.info::<O::Bits>(arena)
}

/// A hash set of words that are not zero, with linear probing.
#[derive(Clone, Copy)]
struct Set<Slots, Count> {
    slots: Slots,
    /// One number, with [`LEFT_OUT`] set if a word found no slot. It has 32 bits, since NVIDIA's GPUs
    /// add to wider ones in workgroup memory by a loop, in which all threads would take turns.
    count: Count,
}

macro_rules! sets {
    ($($memory:ident),*) => {$(
        impl Set<$memory<u64>, $memory<u32>> {
            #[inline(always)]
            fn insert(self, word: u64) {
                let hash = word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2());
                let (mut slot, end) = (hash as u32, hash as u32 + MOST_PROBES);
                while word != 0 {
                    let at = slot as usize % SLOTS;
                    let mut found = self.slots.load(at);
                    if found == word {
                        return;
                    }
                    if found == 0 {
                        found = self.slots.claim(at, word);
                    }
                    slot = simt::rolled(slot + 1);
                    if found == 0 {
                        self.count.fetch_add(0, 1);
                    } else if found != word && slot == end {
                        self.count.fetch_or(0, LEFT_OUT);
                    }
                    if found == 0 || found == word || slot == end {
                        return;
                    }
                }
            }

            /// Whether it has too many words, or has left one out.
            #[inline(always)]
            fn has_given_up(self) -> bool {
                self.count.load(0) >= MOST_KEYS as u32
            }
        }
    )*};
}
sets!(Shared, Global);

#[derive(Clone, Copy)]
struct Storage {
    set: Set<Shared<u64>, Shared<u32>>,
    /// A set's words, side by side.
    list: Shared<u64>,
    listed: Shared<u32>,
    variety: block::Scan<Variety>,
    bits: block::Scan<u64>,
    is_last: Broadcast<bool>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, SweepConfig { threads, .. }: SweepConfig) -> Self {
        assert!(threads <= MOST_KEYS, "the list must have room for the sample");
        Self {
            set: Set { slots: arena.take(SLOTS), count: arena.take(1) },
            list: arena.take(MOST_KEYS),
            listed: arena.take(1),
            variety: block::Scan::new(arena, threads),
            bits: block::Scan::new(arena, threads),
            is_last: Broadcast::new(arena),
        }
    }

    /// The highest bit in which each pair differs, among zero and the words in a set's `slots`. The set
    /// has not given up. Has barriers.
    #[inline(always)]
    fn deciding_bits(self, slots: impl Fn(usize) -> u64) -> u64 {
        for_each_index(1, |_| self.listed.write(0, 0));
        simt::barrier();
        for_each_index(SLOTS, |slot| {
            if let word @ 1.. = slots(slot) {
                self.list.write(self.listed.fetch_add(0, 1) as usize, word);
            }
        });
        simt::barrier();
        let mut bits = 0;
        for_each_index(self.listed.read(0) as usize, |at| {
            // Put in a binary trie after the earlier words, a word adds one fork: from the nearest.
            let word = self.list.read(at);
            let mut difference = word;
            for earlier in 0..at as u32 {
                difference = difference.min(word ^ self.list.read(earlier as usize));
            }
            bits |= 1 << (difference | 1).ilog2();
        });
        self.bits.scan(bits, |a, b| a | b).total
    }
}

/// Puts items in a block's set, each as the bits in which its key differs from the first.
struct Gatherer<O: KeyOrder> {
    set: Set<Shared<u64>, Shared<u32>>,
    order: O,
    counted: O::Bits,
    reference: O::Bits,
}

impl<O: KeyOrder> Gatherer<O> {
    #[inline(always)]
    fn word(&self, item: O::Bits) -> u64 {
        ((self.order.key(item) ^ self.reference) & self.counted).into()
    }

    /// Gathers a key for each thread, and says whether all the keys are worth a read. Has barriers.
    #[inline(always)]
    fn sample(&self, storage: Storage, keys: Global<O::Bits>, job: Job) -> bool {
        let (thread, threads) = (simt::thread_index(), simt::block_threads());
        let [before, own] = [thread.saturating_sub(1), thread]
            .map(|index| keys.read(sampled(index, keys.len() / threads)));
        for_each_index(SLOTS, |at| self.set.slots.write(at, 0));
        for_each_index(1, |_| self.set.count.write(0, 0));
        simt::barrier();
        let (word, key) = (self.word(own), |item| self.order.key(item) & self.counted);
        self.set.insert(word);
        let own =
            Variety { varying: word, untied: word ^ word >> 1, descends: key(own) < key(before) };
        let variety = storage.variety.scan(own, Variety::join).total;

        // Most samples of many keys have no twins, and keys in order need no pass at all.
        let has_twins = self.set.count.load(0) < (threads - threads / 8) as u32;
        let passes = job.running(variety).count_ones();
        if !has_twins || !variety.descends || passes <= LEAST_SPARED {
            return false;
        }
        let untied = storage.deciding_bits(|slot| self.set.slots.load(slot));
        job.running(Variety { untied, ..variety }).count_ones() + LEAST_SPARED <= passes
    }
}

impl<O: KeyOrder> Visitor<O::Bits> for Gatherer<O> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [O::Bits; N], _: usize) {
        for at in 0..N {
            self.set.insert(self.word(items[at]));
        }
    }
}

/// Gathers this block's share of the keys, and if it is the last, finds the bits that decide.
#[inline(always)]
pub fn run<O: KeyOrder, const LANES: usize, const VECTORS: usize>(
    params: &Params<O>,
    config: SweepConfig,
) {
    let Params { state, job, order, .. } = *params;
    let keys = params.length.of(params.keys);
    let all = Set { slots: params.set, count: params.set.skip(SLOTS).cast::<u32>() };
    let scope = state.scope(keys.len());
    if !scope.is_whole() || scope.tiles == 0 || keys.len() < config.threads {
        return;
    }
    let storage = Storage::new(&mut Arena::new(), config);
    let counted = O::Bits::truncate(job.counted_bits(u64::MAX) << (job.begin_bit % u64::BITS));
    let (set, reference) = (storage.set, order.key(keys.read(0)));
    let mut gatherer = Gatherer { set, order, counted, reference };
    if !gatherer.sample(storage, keys, job) {
        return;
    }

    let (thread, threads, teams) = (simt::thread_index(), config.threads, simt::grid_blocks());
    let sweeper = Sweeper { thread, threads, team: simt::block_index(), teams };
    let (stretch, mut start) = (BATCHES * teams * threads * VECTORS * lanes::<O::Bits>(), 0);
    while start < keys.len() && !set.has_given_up() {
        let range = start..keys.len().min(start + stretch);
        sweep_range::<_, _, LANES, VECTORS>(keys, range, sweeper, &mut gatherer);
        start += stretch;
    }
    simt::barrier();
    if set.has_given_up() {
        // Without this block's ticket, none is the last.
        return;
    }
    for_each_index(SLOTS, |slot| all.insert(set.slots.load(slot)));

    simt::publish_block();
    let is_last = storage.is_last.from_first_thread(|| {
        let ticket = state.draw_ticket(TICKETS);
        simt::acquire_fence();
        ticket == teams - 1
    });
    if is_last && !all.has_given_up() {
        let deciding = storage.deciding_bits(|slot| all.slots.load(slot));
        for_each_index(1, |_| state.spare_all_but(deciding));
    }
}
