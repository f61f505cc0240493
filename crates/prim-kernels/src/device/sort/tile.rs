//! One block's items on their way through a [pass](super::scatter).

use super::scatter::{Storage, Value};
use crate::bits::Bits;
use crate::block::{self, Bucket, DIGIT_BITS};
use crate::order::{Digit, KeyOrder};
use simt::{Global, wave};

/// Each wave takes a stretch of the tile, and reads it a lane per item.
#[derive(Clone, Copy)]
pub(super) struct Tile<O: KeyOrder, V, const ITEMS: usize> {
    pub(super) storage: Storage<O::Bits, V>,
    pub(super) order: O,
    pub(super) digit: Digit,
    /// Of this thread's first item.
    pub(super) first_place: usize,
    /// This tile's keys, and everyone's values. If there are no values, positions stand in.
    pub(super) keys_in: Global<O::Bits>,
    pub(super) values_in: Global<V>,
    pub(super) keys_out: Global<O::Bits>,
    pub(super) values_out: Global<V>,
    /// Gets the values in place of `values_out`, unless it is empty.
    pub(super) widened: Global<u64>,
}

impl<O: KeyOrder, V: Value, const ITEMS: usize> Tile<O, V, ITEMS> {
    #[inline(always)]
    pub(super) fn is_full(self) -> bool {
        self.keys_in.len() == self.storage.keys.len()
    }

    #[inline(always)]
    fn digit(self, key: O::Bits) -> u32 {
        self.order.digit(key, self.digit)
    }

    /// Where in the tile one of this thread's items is.
    #[inline(always)]
    fn place(self, item: usize) -> usize {
        self.first_place + item * wave::lanes()
    }

    /// A short tile is filled up with keys that rank last, and so are never written.
    #[inline(always)]
    pub(super) fn load(self) -> [O::Bits; ITEMS] {
        let source = self.keys_in.skip(self.place(0).min(self.keys_in.len()));
        let read = |item| source.read(item * wave::lanes());
        if self.is_full() {
            return core::array::from_fn(read);
        }
        let present = (source.len() as u32).div_ceil(wave::lanes() as u32);
        let mut keys = [self.order.last(); ITEMS];
        for item in 0..ITEMS {
            if (item as u32) < present {
                keys[item] = read(item);
            }
        }
        keys
    }

    #[inline(always)]
    pub(super) fn count(self, keys: &[O::Bits; ITEMS], counted: impl FnOnce(u32)) -> Bucket {
        for item in 0..ITEMS {
            self.storage.rank.count(self.digit(keys[item]));
        }
        self.storage.rank.make_buckets(counted)
    }

    /// Puts the keys into workgroup memory, by the `rank` of their digits.
    #[inline(always)]
    pub(super) fn stage(mut self, keys: &[O::Bits; ITEMS], zero: u32, rank: impl Fn(u32) -> usize) {
        self.digit.shift += zero;
        let zero = O::Bits::truncate(u64::from(zero) << 32 | u64::from(zero));
        for item in 0..ITEMS {
            let key = if O::ONE_TO_ONE { keys[item] } else { keys[item] ^ zero };
            self.put(rank(self.digit(key)), key, item);
        }
    }

    #[inline(always)]
    fn put(self, rank: usize, key: O::Bits, item: usize) {
        self.storage.keys.write(rank, key);
        if !self.storage.origins.is_empty() {
            self.storage.origins.record(rank, self.place(item));
        }
    }

    /// Stages a full tile afresh, by votes. The runs stay the same. This is rare, so it reads the keys
    /// twice and does not unroll. Ends with a barrier.
    #[inline(always)]
    pub(super) fn stage_again(self) {
        let (rank, items) = (self.storage.rank, ITEMS + self.storage.zeros.read(0) as usize);
        let key = |item| self.keys_in.read(self.place(item));
        rank.clear();
        simt::barrier();
        (0..items).for_each(|item| rank.count(self.digit(key(item))));
        rank.make_buckets(|_| ());
        (0..items).for_each(|item| self.put(rank.rank(self.digit(key(item))), key(item), item));
        simt::barrier();
    }

    /// Writes `item` where the rank belongs that is `step` past this thread's index, and has `digit`.
    #[inline(always)]
    fn write<T: Copy>(self, target: Global<T>, step: usize, digit: u32, item: T) {
        // Adding the thread to the pointer leaves one address calculation per item, not two.
        let position = self.storage.destinations.offset(digit) + step;
        target.skip(simt::thread_index()).write(position, item);
    }

    #[inline(always)]
    fn store_key(self, step: usize) -> O::Bits {
        let key = self.storage.keys.read(simt::thread_index() + step);
        self.write(self.keys_out, step, self.digit(key), key);
        key
    }

    #[inline(always)]
    pub(super) fn store_keys_in_a_loop(self) {
        block::for_each_index(self.keys_in.len(), |rank| {
            self.store_key(rank - simt::thread_index());
        });
    }

    /// Stores a full tile, and says whether this thread saw keys out of order in this digit and
    /// the lower ones. Ignoring the answer removes its cost.
    #[inline(always)]
    pub(super) fn store_keys(self) -> bool {
        let unsorted_bits = O::Bits::BITS.saturating_sub(self.digit.shift + DIGIT_BITS);
        let sorted_bits =
            if self.digit.mask == 0 { O::Bits::ZERO } else { O::Bits::MAX >> unsorted_bits };
        let mut misordered = false;
        for item in 0..ITEMS {
            pace(item);
            let rank = item * simt::block_threads() + simt::thread_index();
            let key = self.store_key(item * simt::block_threads());
            let before =
                self.storage.keys.read(if item == 0 { rank.saturating_sub(1) } else { rank - 1 });
            misordered |= self.order.key(before) & sorted_bits > self.order.key(key) & sorted_bits;
        }
        misordered
    }

    #[inline(always)]
    fn values(self) -> Option<Global<V>> {
        (size_of::<V>() != 0 && !self.values_in.is_empty()).then(|| {
            self.values_in.slice(self.storage.claim.read(0).tile.span.start, self.keys_in.len())
        })
    }

    #[inline(always)]
    pub(super) fn prefetch_values(self) {
        if let Some(values) = self.values().filter(|_| simt::thread_index() == 0) {
            values.prefetch();
        }
    }

    /// Has barriers.
    #[inline(always)]
    pub(super) fn store_pairs(self) {
        let left = (self.keys_in.len() as u32).saturating_sub(simt::thread_index() as u32);
        if self.is_full() {
            self.store_pairs_where(|_| true);
        } else {
            self.store_pairs_where(|step| (step as u32) < left);
        }
    }

    #[inline(always)]
    fn store_pairs_where(self, is_present: impl Fn(usize) -> bool) {
        // Four to a register.
        let mut digits = [0; ITEMS];
        for item in 0..ITEMS {
            pace(item);
            let step = item * simt::block_threads();
            if is_present(step) {
                digits[item / 4] |= self.digit(self.store_key(step)) << (item % 4 * 8);
            }
        }

        simt::barrier();
        if let Some(given) = self.values() {
            block::Tile { items: self.storage.values }.load(given);
        }
        if self.widened.is_empty() {
            self.store_values(self.values_out, &digits, is_present, |value| value);
        } else {
            self.store_values(self.widened, &digits, is_present, V::widen);
        }
    }

    #[inline(always)]
    fn store_values<T: Copy>(
        self,
        target: Global<T>,
        digits: &[u32; ITEMS],
        is_present: impl Fn(usize) -> bool,
        convert: impl Fn(V) -> T,
    ) {
        let Storage { values, origins, claim, .. } = self.storage;
        let first_position = claim.read(0).tile.span.start - claim.read(0).tile.origin;
        for item in 0..ITEMS {
            pace(item);
            let step = item * simt::block_threads();
            if is_present(step) {
                let place = origins.place(simt::thread_index() + step);
                let value = if self.values_in.is_empty() {
                    V::position(first_position + place)
                } else {
                    values.read(place)
                };
                self.write(target, step, digits[item / 4] >> (item % 4 * 8) & 0xff, convert(value));
            }
        }
    }
}

/// Where in a tile this thread's first item is. The others follow a wave apart. It is worked out afresh
/// for each tile, so that what follows from it holds no registers in between.
#[inline(always)]
pub(super) fn first_place<const ITEMS: usize>() -> usize {
    let thread = simt::opaque(simt::thread_index() as u32) as usize;
    thread / wave::lanes() * wave::lanes() * ITEMS + thread % wave::lanes()
}

/// Stops the scheduler from starting more reads than there are registers for.
#[inline(always)]
fn pace(item: usize) {
    if item % 16 == 15 {
        wave::sync();
    }
}
