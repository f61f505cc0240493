//! A block's own results in workgroup memory, which keep popular slots off global memory.

use super::{Slots, spread};
use crate::block::{BinTable, for_each_index};
use simt::{Arena, Shared};

/// An entry has a tag, and a maximum of two words or a sum of three.
const ENTRY_WORDS: usize = 4;

/// Entries that each stand for a slot.
///
/// If the slots fit, each has an entry, or several for different lanes. Otherwise an entry goes to
/// the first slot that asks for it, which is likely a popular one, and the others go straight to
/// global memory. Entries are then given out anew from time to time, as what is popular may change.
pub(super) struct Staging {
    words: Shared<u32>,
    entries: usize,
    /// The entries of each slot; 0 if they are tagged.
    copies: u32,
    is_sum: bool,
    slots: Slots,
    salt: u32,
    /// The values since the entries were last given out.
    age: usize,
}

impl Staging {
    #[inline(always)]
    pub(super) const fn take(arena: &mut Arena, entries: usize) -> Shared<u32> {
        arena.take(ENTRY_WORDS * entries)
    }

    /// Empty entries, as many as a block's `values` repay. Ends with a barrier.
    #[inline(always)]
    pub(super) fn new(words: Shared<u32>, slots: Slots, is_sum: bool, values: usize) -> Self {
        let room = (words.len() / ENTRY_WORDS).min(values.max(256)) as u32;
        let fitting = (room / slots.count as u32).min(BinTable::MAX_COPIES as u32);
        let copies = if fitting == 0 { 0 } else { 1 << fitting.ilog2() };
        let entries = if copies == 0 { room as usize } else { slots.count * copies as usize };
        let salt = (simt::block_index() as u32) << 20;
        let staging = Self { words, entries, copies, is_sum, slots, salt, age: 0 };
        staging.clear();
        staging
    }

    #[inline(always)]
    fn clear(&self) {
        for_each_index(self.entries, |vector| self.words.write_array(4 * vector, [0; 4]));
        simt::barrier();
    }

    /// One word of every entry. The maxima take the place of the first two, and tags are the last.
    #[inline(always)]
    fn plane(&self, word: usize) -> Shared<u32> {
        self.words.slice(word * self.entries, self.entries)
    }

    /// Copies the slots' maxima, which are exponents, to where entries need no tags. Has a barrier.
    #[inline(always)]
    pub(super) fn keep_exponents(&self) {
        if self.copies != 0 {
            for_each_index(self.slots.count, |slot| {
                self.plane(3).write(slot, self.slots.maxima.read(slot) as u32);
            });
        }
        simt::barrier();
    }

    /// The greatest exponents of some slots, once [kept](Self::keep_exponents).
    #[inline(always)]
    pub(super) fn exponents<const N: usize>(&self, slots: [usize; N]) -> [u32; N] {
        match self.copies {
            0 => core::array::from_fn(|at| self.slots.maxima.read(slots[at]) as u32),
            _ => core::array::from_fn(|at| self.plane(3).read(slots[at])),
        }
    }

    /// Folds `value` into `slot`. Any thread may call it alone.
    #[inline(always)]
    pub(super) fn fold(&self, slot: u32, value: u64) {
        let (low, high) = (value as u32, (value as i64 >> 32) as u64);
        match (self.entry(slot), self.is_sum) {
            (None, true) => self.slots.add(slot as usize, low, high),
            (None, false) => self.slots.raise(slot as usize, value),
            (Some(entry), true) => {
                // Word by word, since some GPUs have only a slow loop for a wider atomic here.
                let add = |word: usize, part: u32| {
                    part != 0 && self.plane(word).fetch_add(entry, part).checked_add(part).is_none()
                };
                let high = high.wrapping_add(add(0, low).into());
                let carry = add(1, high as u32);
                add(2, ((high >> 32) as u32).wrapping_add(carry.into()));
            }
            (Some(entry), false) => {
                let maxima = self.words.cast::<u64>();
                if maxima.load(entry) < value {
                    maxima.fetch_max(entry, value);
                }
            }
        }
    }

    #[inline(always)]
    fn entry(&self, slot: u32) -> Option<usize> {
        if self.copies != 0 {
            let copy = simt::thread_index() as u32 & (self.copies - 1);
            return Some((slot * self.copies + copy) as usize);
        }
        let (tags, entry) = (self.plane(3), spread(slot, self.salt, self.entries));
        let mut tag = tags.load(entry);
        if tag == 0 {
            tag = tags.claim(entry, slot + 1);
        }
        (tag == 0 || tag == slot + 1).then_some(entry)
    }

    /// Notes that the block has folded so many more `values`. Every thread must call it.
    #[inline(always)]
    pub(super) fn age(&mut self, values: usize) {
        /// The values for each entry after which they are all given out anew.
        const LIFETIME: usize = 8;
        self.age += values;
        if self.copies == 0 && self.age >= LIFETIME * self.entries {
            self.flush();
            simt::barrier();
            self.clear();
            (self.age, self.salt) = (0, self.salt + 1);
        }
    }

    /// Folds the entries into their slots. Begins with a barrier.
    #[inline(always)]
    pub(super) fn flush(&self) {
        simt::barrier();
        let copies = self.copies.max(1) as usize;
        for_each_index(self.entries >> copies.trailing_zeros(), |group| {
            let (mut greatest, mut low, mut high) = (0, 0, 0u64);
            for step in 0..copies {
                // Each lane starts at another copy, and so in another bank.
                let entry = group * copies + ((group + step) & (copies - 1));
                let word = |word: usize| u64::from(self.plane(word).read(entry));
                if self.is_sum {
                    (low, high) = (low + word(0), high.wrapping_add(word(2) << 32 | word(1)));
                } else {
                    greatest = self.words.cast::<u64>().read(entry).max(greatest);
                }
            }
            let tag = if self.copies == 0 { self.plane(3).read(group) as usize } else { group + 1 };
            if greatest != 0 {
                self.slots.raise(tag - 1, greatest);
            } else if tag != 0 {
                self.slots.add(tag - 1, low as u32, high.wrapping_add(low >> 32));
            }
        });
    }
}
