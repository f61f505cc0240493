//! Ranks a tile of keys of any width in a few steps: a bucket sort with a bucket for each item.
//!
//! Items fall into buckets by where they lie between the tile's extremes, through atomics whose
//! order does not matter. While some bucket is crowded, every bucket is divided into as many new
//! ones as it has items. Each item then counts the lesser items of its own bucket. Uniform keys
//! take one round, floats and other smooth distributions two, and clusters and ties a few more.

mod digits;
mod interpolation;
mod members;
mod places;

pub(crate) use digits::DigitRank;
pub(crate) use places::{first_place, for_each_item, for_each_padded, group, padded, step};

use super::words::{Extremes, WordScan};
use crate::bits::Bits;
use interpolation::{Interpolation, split};
use members::Members;
use simt::{Arena, Shared};

/// A bucket with more items than this is divided again.
const CROWDED: u32 = 12;
/// Segments of up to this many items are ranked by counting alone.
const SHORT: u32 = 16;
/// The same where no thread has more than a group of items, so that barriers would take most of the time.
const SHORT_IF_FEW: u32 = 40;
/// The starts of two crowded buckets differ in more than their lowest so many bits.
const CROWD_SHIFT: u32 = CROWDED.ilog2();

/// Consecutive ranks of a tile: a segment or a bucket.
#[derive(Clone, Copy)]
pub(crate) struct Run(pub(crate) u32);

impl Run {
    #[inline(always)]
    pub(crate) const fn new(start: u32, len: u32) -> Self {
        Self(start | len << 16)
    }

    #[inline(always)]
    pub(crate) const fn start(self) -> u32 {
        self.0 & 0xffff
    }

    #[inline(always)]
    pub(crate) const fn len(self) -> u32 {
        self.0 >> 16
    }
}

/// A tile to rank, as one thread sees it. The functions also get the places of the [padding](padded).
pub(crate) struct Entries<'a, K, Tie, Segment, const ITEMS: usize> {
    pub(crate) keys: &'a [K; ITEMS],
    /// How many items the tile has.
    pub(crate) len: u32,
    /// For one of the thread's items and its place, the number that orders it among equal keys.
    /// No two in a segment are the same.
    pub(crate) tie: Tie,
    /// Every tie-breaker is less.
    pub(crate) ties: u32,
    /// The segment that a place is in. Its places are also the ranks that its items get.
    pub(crate) segment: Segment,
    /// No segment is longer.
    pub(crate) longest: u32,
}

impl<K, Tie, Segment: Fn(u32) -> Run, const ITEMS: usize> Entries<'_, K, Tie, Segment, ITEMS> {
    /// Each place of the padding is a segment of its own.
    #[inline(always)]
    fn segment_at(&self, place: u32) -> Run {
        let segment = (self.segment)(place);
        if place < self.len { segment } else { Run::new(place, 1) }
    }
}

/// Storage for ranking keys of type `K`, with tie-breakers that fit a `T`.
#[derive(Clone, Copy)]
pub(crate) struct BucketRank<K, T> {
    /// For each bucket a count, and then its [`Run`].
    buckets: Shared<u32>,
    /// Takes the buckets' memory.
    members: Members<K, T>,
    /// One member of each crowded bucket, and the bits in which others differ from it.
    probe_keys: Shared<K>,
    probe_ties: Shared<u32>,
    differences: Shared<u32>,
    extremes: Extremes<K>,
    scan: WordScan,
}

impl<K: Bits, T: Bits> BucketRank<K, T> {
    /// Takes storage for tiles of `threads` times `items`. The block needs whole waves.
    #[inline(always)]
    pub(crate) const fn new(arena: &mut Arena, threads: usize, items: usize) -> Self {
        let len = threads * items;
        assert!(len < 1 << 16, "a rank must fit 16 bits");
        let (extremes, scan) = (Extremes::new(arena, threads), WordScan::new(arena, threads));
        let mut later = *arena;
        let members = Members::new(&mut later, len);
        let (buckets, crowds) = (arena.take(len), len >> CROWD_SHIFT);
        let (probe_keys, probe_ties) = (arena.take(crowds), arena.take(crowds));
        let differences = arena.take(2 * crowds);
        arena.overlay(later);
        Self { buckets, members, probe_keys, probe_ties, differences, extremes, scan }
    }

    /// The rank of each of this thread's entries; in the padding, its place. Has barriers, but none at either end.
    #[inline(always)]
    pub(crate) fn rank<const ITEMS: usize>(
        self,
        entries: Entries<'_, K, impl Fn(usize, u32) -> u32, impl Fn(u32) -> Run, ITEMS>,
    ) -> [u32; ITEMS] {
        // Each word is a `Run` of under 256 ranks, and in its top byte the item's slot in that.
        let mut slots = [0; ITEMS];
        let are_few = entries.len as usize <= group(ITEMS) * simt::block_threads();
        if entries.longest <= if are_few { SHORT_IF_FEW } else { SHORT } {
            for_each_padded!(item at place in entries.len => {
                let segment = entries.segment_at(place);
                slots[item] = simt::rolled(segment.0 | (place - segment.start()) << 24);
            });
        } else {
            self.distribute(&entries, &mut slots);
        }
        self.count_lesser(&entries, slots)
    }

    /// [`rank`](Self::rank) of `len` keys as one segment, in which ties go to the earlier place.
    #[inline(always)]
    pub(crate) fn rank_stably<const ITEMS: usize>(
        self,
        keys: &[K; ITEMS],
        len: u32,
    ) -> [u32; ITEMS] {
        let (tie, segment) = (|_, place| place, |_| Run::new(0, len));
        self.rank(Entries { keys, len, tie, ties: len, segment, longest: len })
    }

    /// Finds buckets that are not crowded. Ends with a barrier.
    #[inline(always)]
    fn distribute<const ITEMS: usize>(
        self,
        entries: &Entries<'_, K, impl Fn(usize, u32) -> u32, impl Fn(u32) -> Run, ITEMS>,
        slots: &mut [u32; ITEMS],
    ) {
        let (keys, len) = (entries.keys, entries.len);
        self.clear::<ITEMS>(len);
        let (mut least, mut greatest) = (K::MAX, K::ZERO);
        for_each_item!(item in len => {
            (least, greatest) = (least.min(keys[item]), greatest.max(keys[item]));
        });
        let (least, greatest) = self.extremes.of(least, greatest);
        let interpolation = Interpolation::new(least, greatest, entries.ties);
        let first_split = |interpolation: Interpolation<K>, item: usize, place: u32| {
            let segment = entries.segment_at(place);
            let (part, rest) = split(
                interpolation.fraction(keys[item], (entries.tie)(item, place)),
                segment.len(),
            );
            (segment.start() + part, rest)
        };

        // Until the end, each word is a bucket's number, and above it the item's slot there.
        for_each_padded!(item at place in len => {
            slots[item] = simt::rolled(first_split(interpolation, item, place).0);
        });
        let mut round = 0;
        loop {
            for_each_padded!(item in len => {
                slots[item] |= self.buckets.fetch_add(slots[item] as usize, 1) << 16;
            });
            for item in 0..ITEMS {
                slots[item] = simt::rolled(slots[item]);
            }
            if !self.lay_out_buckets::<ITEMS>(len) {
                break;
            }
            if round == 0 {
                let interpolation = interpolation.afresh();
                for_each_padded!(item at place in len => {
                    let bucket = self.run(slots[item]);
                    let (_, rest) = first_split(interpolation, item, place);
                    slots[item] = simt::rolled(bucket.start() + split(rest, bucket.len()).0);
                });
                simt::barrier();
                self.clear::<ITEMS>(len);
                simt::barrier();
            } else {
                self.divide_by_differences(entries, slots, round > 1);
            }
            round += 1;
        }
        for_each_padded!(item in len => {
            slots[item] = simt::rolled(self.run(slots[item]).0 | slots[item] >> 16 << 24);
        });
        simt::barrier();
    }

    #[inline(always)]
    fn run(self, slot: u32) -> Run {
        Run(self.buckets.read((slot & 0xffff) as usize))
    }

    /// Calls `change` on each of this thread's consecutive buckets, unless all lie past `len`.
    #[inline(always)]
    fn update<const ITEMS: usize>(
        self,
        len: u32,
        access: Access,
        mut change: impl FnMut(u32) -> u32,
    ) {
        #[inline(always)]
        fn in_groups<const ITEMS: usize, const GROUP: usize>(
            buckets: Shared<u32>,
            first: usize,
            access: Access,
            change: &mut impl FnMut(u32) -> u32,
        ) {
            for group in 0..ITEMS / GROUP {
                let at = first + group * GROUP;
                let mut words = [0; GROUP];
                if access != Access::Write {
                    words = buckets.read_array(at);
                }
                for word in 0..GROUP {
                    words[word] = change(words[word]);
                }
                if access != Access::Read {
                    buckets.write_array(at, words);
                }
            }
        }
        let first = simt::opaque(simt::thread_index() as u32) as usize * ITEMS;
        if (first as u32) < padded::<ITEMS>(len) {
            if ITEMS.is_multiple_of(4) {
                in_groups::<ITEMS, 4>(self.buckets, first, access, &mut change);
            } else {
                in_groups::<ITEMS, 1>(self.buckets, first, access, &mut change);
            }
        }
    }

    #[inline(always)]
    fn clear<const ITEMS: usize>(self, len: u32) {
        self.update::<ITEMS>(len, Access::Write, |_| 0);
    }

    /// Turns the counts into runs, and says whether any is crowded. Begins and ends with a barrier.
    #[inline(always)]
    fn lay_out_buckets<const ITEMS: usize>(self, len: u32) -> bool {
        simt::barrier();
        let (mut sum, mut fullest) = (0, 0);
        self.update::<ITEMS>(len, Access::Read, |count| {
            (sum, fullest) = (sum + count, fullest.max(count));
            count
        });
        let (before, total) = self.scan.sum(sum | u32::from(fullest > CROWDED) << 16);
        let mut start = before & 0xffff;
        self.update::<ITEMS>(len, Access::Both, |count| {
            start += count;
            Run::new(start - count, count).0
        });
        simt::barrier();
        total >> 16 != 0
    }

    /// Divides each crowded bucket by the highest bits in which its entries differ, and clears the
    /// counts. Unless `compares_ties`, tie-breakers are taken to differ in all their bits.
    #[inline(always)]
    fn divide_by_differences<const ITEMS: usize>(
        self,
        entries: &Entries<'_, K, impl Fn(usize, u32) -> u32, impl Fn(u32) -> Run, ITEMS>,
        slots: &mut [u32; ITEMS],
        compares_ties: bool,
    ) {
        // One bit of a word of differences stands for so many bits of a key.
        let grain = K::BITS.div_ceil(32);
        let (keys, len) = (entries.keys, entries.len);
        let crowd = |bucket: Run| (bucket.start() >> CROWD_SHIFT) as usize;
        for_each_padded!(item at place in len => {
            let bucket = self.run(slots[item]);
            if bucket.len() > CROWDED && slots[item] >> 16 == 0 {
                self.probe_keys.write(crowd(bucket), keys[item]);
                self.probe_ties.write(crowd(bucket), (entries.tie)(item, place));
                let assumed = if compares_ties { 0 } else { entries.ties - 1 };
                self.differences.write(2 * crowd(bucket), 0);
                self.differences.write(2 * crowd(bucket) + 1, assumed);
            }
            slots[item] = simt::rolled(bucket.0);
        });
        simt::barrier();

        self.clear::<ITEMS>(len);
        let zero = simt::opaque(0);
        for_each_padded!(item at place in len => {
            let bucket = Run(slots[item] + zero);
            if bucket.len() > CROWDED {
                let at = crowd(bucket);
                let bits = (keys[item] ^ self.probe_keys.read(at)).bit_len();
                if bits != 0 {
                    self.differences.fetch_or(2 * at, 1 << ((bits - 1) / grain));
                } else if compares_ties {
                    let difference = (entries.tie)(item, place) ^ self.probe_ties.read(at);
                    self.differences.fetch_or(2 * at + 1, difference);
                }
            }
        });
        simt::barrier();

        let zero = simt::opaque(0);
        for_each_padded!(item at place in len => {
            let bucket = Run(slots[item] + zero);
            let mut part = 0;
            if bucket.len() > CROWDED {
                let of_keys = self.differences.read(2 * crowd(bucket));
                let fraction = if of_keys != 0 {
                    (keys[item] << (K::BITS - grain * of_keys.bit_len())).leading_word()
                } else {
                    let of_ties = self.differences.read(2 * crowd(bucket) + 1);
                    (entries.tie)(item, place) << of_ties.leading_zeros()
                };
                // A power of two of parts is sure to tell apart the entries that differ most.
                part = fraction >> (bucket.len().leading_zeros() + 1);
            }
            slots[item] = simt::rolled(bucket.start() + part);
        });
    }

    /// Lays the entries out bucket by bucket, and has each count those before it in its own.
    #[inline(always)]
    fn count_lesser<const ITEMS: usize>(
        self,
        entries: &Entries<'_, K, impl Fn(usize, u32) -> u32, impl Fn(u32) -> Run, ITEMS>,
        mut slots: [u32; ITEMS],
    ) -> [u32; ITEMS] {
        // Copies go into the packed word, or each original would hold a pair of registers throughout.
        let zero = simt::opaque(0);
        let copy = |key: K| if K::BITS <= 32 { key ^ K::truncate(zero.into()) } else { key };
        for_each_padded!(item at place in entries.len => {
            let at = (Run(slots[item]).start() + (slots[item] >> 24)) as usize;
            self.members.write(at, copy(entries.keys[item]), (entries.tie)(item, place) + zero);
        });
        simt::barrier();
        let mask = simt::opaque(0xff_ffff);
        for_each_padded!(item at place in entries.len => {
            let (bucket, key) = (Run(slots[item] & mask), entries.keys[item]);
            slots[item] = simt::rolled(self.members.rank(bucket, key, || (entries.tie)(item, place)));
        });
        slots
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Both,
}
