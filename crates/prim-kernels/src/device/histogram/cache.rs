//! A write-back cache of counts in workgroup memory, for more bins than fit there.

use super::block_share;
use crate::block::for_each_index;
use simt::{Arena, Shared};

/// Each bin maps to one slot, and takes it from whichever bin has it. A popular bin so loses its
/// slot only as often as the slot's other bins turn up, whatever the samples' order.
///
/// A slot is one word: a count, above the bits of the bin that the slot's number does not give.
/// `add(bin, count)` adds to the real count, wrapping.
pub(super) struct BinCache<F> {
    slots: Shared<u32>,
    /// The width of a slot's number, and of a count.
    bits: u32,
    add: F,
}

impl<F: Fn(usize, u64)> BinCache<F> {
    /// An empty cache in up to the first `counters` words of workgroup memory, for a block's share of
    /// `samples`. Ends with a barrier.
    #[inline(always)]
    pub(super) fn new(counters: usize, samples: usize, add: F) -> Self {
        let bits = block_share(samples).max(256).min(counters).ilog2();
        let slots = Arena::new().take(counters).slice(0, 1 << bits);
        for_each_index(slots.len() / 4, |vector| slots.write_array(4 * vector, [0; 4]));
        simt::barrier();
        Self { slots, bits, add }
    }

    /// Counts one sample. Any thread may call it alone.
    #[inline(always)]
    pub(super) fn count(&self, bin: u32) {
        let (tag, one) = (bin >> self.bits, self.one());
        let slot = self.scramble(bin, tag) as usize;
        let mut amount = one;
        if self.tag(self.slots.load(slot)) != tag {
            let old = self.slots.swap(slot, one | tag);
            if self.tag(old) != tag {
                return self.write_back(slot, old);
            }
            // Threads that miss together must not each evict the count of the one before.
            amount = old - tag;
        }
        let old = self.slots.fetch_add(slot, amount);
        let (has_wrapped, was_taken) = (old.checked_add(amount).is_none(), self.tag(old) != tag);
        if has_wrapped | was_taken {
            // If another bin took the slot meanwhile, that bin got this one's count.
            let misplaced = if was_taken { self.count_of(amount) } else { 0 };
            (self.add)(
                self.bin(slot, old),
                (u64::from(has_wrapped) << self.bits).wrapping_sub(misplaced),
            );
            if was_taken {
                (self.add)(bin as usize, misplaced);
            }
        }
    }

    /// Adds all that is left. Begins with a barrier.
    #[inline(always)]
    pub(super) fn flush(&self) {
        simt::barrier();
        for_each_index(self.slots.len(), |slot| self.write_back(slot, self.slots.read(slot)));
    }

    #[inline(always)]
    fn write_back(&self, slot: usize, word: u32) {
        if word >= self.one() {
            (self.add)(self.bin(slot, word), self.count_of(word));
        }
    }

    #[inline(always)]
    fn count_of(&self, word: u32) -> u64 {
        (word >> (u32::BITS - self.bits)).into()
    }

    #[inline(always)]
    fn one(&self) -> u32 {
        1 << (u32::BITS - self.bits)
    }

    #[inline(always)]
    fn tag(&self, word: u32) -> u32 {
        word & (self.one() - 1)
    }

    #[inline(always)]
    fn bin(&self, slot: usize, word: u32) -> usize {
        (self.tag(word) << self.bits | self.scramble(slot as u32, self.tag(word))) as usize
    }

    /// A bin's slot, or a slot's bin's low bits. It differs by block, so that two popular bins
    /// share a slot in few blocks.
    #[inline(always)]
    fn scramble(&self, low: u32, tag: u32) -> u32 {
        let multiplier = (2 * simt::block_index() as u32 + 1).wrapping_mul(0x9e37_79b9);
        (low ^ tag.wrapping_mul(multiplier) >> (u32::BITS - self.bits)) & ((1 << self.bits) - 1)
    }
}
