//! From items to keys, and from a range of keys back to the items that can have them.

use super::Entry;
use crate::bits::Bits;
use crate::comparator::NumberOrder;

/// The order of a row's items.
pub(super) trait Keying<B>: Copy {
    /// Whether later items come first among equal ones.
    const IS_REVERSED: bool;

    fn key(self, item: B) -> B;

    /// The entry of the item at `position` in a row of `len`.
    #[inline(always)]
    fn entry(self, item: B, position: u32, len: u32) -> Entry<B> {
        Entry {
            key: self.key(item),
            tie: if Self::IS_REVERSED { len - 1 - position } else { position },
        }
    }

    /// Intervals that have every item with a key from `first` to `last`, and few others.
    fn preimage(self, first: B, last: B) -> [Interval<B>; 2];
}

/// Consecutive bit patterns, which may wrap around.
#[derive(Clone, Copy)]
pub(super) struct Interval<B> {
    first: B,
    /// How far the last is past the first.
    reach: B,
}

impl<B: Bits> Interval<B> {
    #[inline(always)]
    pub(super) fn new(first: B, last: B) -> Self {
        Self { first, reach: last.wrapping_sub(first) }
    }

    #[inline(always)]
    pub(super) fn has_any<const N: usize>(self, items: &[B; N]) -> bool {
        let mut nearest = B::MAX;
        for at in 0..N {
            nearest = nearest.min(items[at].wrapping_sub(self.first));
        }
        nearest <= self.reach
    }
}

impl<B: Bits> Keying<B> for NumberOrder<B> {
    const IS_REVERSED: bool = false;

    #[inline(always)]
    fn key(self, item: B) -> B {
        Self::key(self, item)
    }

    #[inline(always)]
    fn preimage(self, first: B, last: B) -> [Interval<B>; 2] {
        self.items_between(first, last).map(|(first, last)| Interval::new(first, last))
    }
}
