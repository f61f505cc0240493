//! Orders that are given by comparing two items.

use crate::Plain;
use crate::bits::{Bits, Encoding};
use core::ops::Range;

/// A strict weak order, for merges, merge sorts, rankings and searches of sorted data.
///
/// The value may carry state, such as a point to measure from. Its layout must be the same on the
/// host and on the GPU, so a struct with fields needs `#[repr(C)]`.
///
/// If the answers contradict each other, a result holds items of the input, or positions in it, but
/// in any order and perhaps some twice. No access ever leaves a buffer.
pub trait Comparator: Copy + Send + Sync + 'static {
    /// What it compares.
    type Item: Plain;

    /// Whether `a` belongs before `b`. Equal items give `false` both ways.
    fn less(self, a: Self::Item, b: Self::Item) -> bool;

    /// A form of `item` that is quicker to compare many times, by [`less_encoded`](Self::less_encoded).
    #[doc(hidden)]
    #[inline(always)]
    fn encode(self, item: Self::Item) -> Self::Item {
        item
    }

    /// [Encodes](Self::encode) several items in place.
    #[doc(hidden)]
    #[inline(always)]
    fn encode_all<const N: usize>(self, items: &mut [Self::Item; N]) {
        for at in 0..N {
            items[at] = self.encode(items[at]);
        }
    }

    /// [`less`](Self::less) of [encoded](Self::encode) items.
    #[doc(hidden)]
    #[inline(always)]
    fn less_encoded(self, a: Self::Item, b: Self::Item) -> bool {
        self.less(a, b)
    }
}

/// The order of the radix sort as a comparator, for any encoding, direction and bit range.
///
/// Without `FLOATS` it orders integers only, and a key takes one instruction.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct NumberOrder<B, const FLOATS: bool = true> {
    /// The sign bit of a float, or zero.
    sign: B,
    infinity: B,
    flip: B,
    counted: B,
}

impl<B: Bits> NumberOrder<B> {
    /// The order of numbers of this encoding, by these bits.
    pub fn new(encoding: Encoding, descending: bool, bits: Range<u32>) -> Self {
        let (sign, infinity) = match encoding {
            Encoding::Float { infinity } => (B::SIGN, B::truncate(infinity)),
            _ => (B::ZERO, B::MAX),
        };
        let ascending = sign | encoding.bias();
        let from = |bit| if bit < B::BITS { B::MAX << bit } else { B::ZERO };
        let flip = if descending { !ascending } else { ascending };
        Self { sign, infinity, flip, counted: from(bits.start) & !from(bits.end) }
    }
}

impl<B> From<NumberOrder<B>> for NumberOrder<B, false> {
    fn from(NumberOrder { sign, infinity, flip, counted }: NumberOrder<B>) -> Self {
        Self { sign, infinity, flip, counted }
    }
}

impl<B: Bits, const FLOATS: bool> NumberOrder<B, FLOATS> {
    /// An unsigned number whose ascending order is this order.
    #[inline(always)]
    pub fn key(self, item: B) -> B {
        (if FLOATS { self.signed(item) } else { item } ^ self.flip) & self.counted
    }

    /// A float as the signed integer of its magnitude, and NaN as the greatest. An integer stays.
    #[inline(always)]
    fn signed(self, item: B) -> B {
        let (negative, magnitude) = ((item & self.sign).spread_sign(), item & !self.sign);
        let signed = (magnitude ^ negative).wrapping_sub(negative);
        if magnitude > self.infinity { !B::SIGN } else { signed }
    }

    /// The item with this key, unless several have it.
    #[inline(always)]
    pub fn item(self, key: B) -> Option<B> {
        let signed = key ^ self.flip;
        let negative = (signed & self.sign).spread_sign();
        let magnitude = (signed ^ negative).wrapping_sub(negative);
        let is_shared = self.sign != B::ZERO && (signed == B::ZERO || magnitude > self.infinity);
        (self.counted == B::MAX && !is_shared).then_some(magnitude | negative & B::SIGN)
    }

    /// One of the items with this key, if all bits count: +0 of the zeros, and a quiet NaN.
    #[inline(always)]
    pub(crate) fn some_item(self, key: B) -> B {
        self.item(key).unwrap_or(key ^ self.flip)
    }

    /// Two ranges of bit patterns, each from a first to a last and perhaps wrapping, that have every
    /// item with a key from `first` to `last`.
    #[inline(always)]
    pub(crate) fn items_between(self, first: B, last: B) -> [(B, B); 2] {
        if self.counted != B::MAX {
            return [(B::ZERO, B::MAX); 2];
        }
        // The ends, as the signed magnitudes that `key` makes of floats.
        let is_descending = self.flip & !B::SIGN != B::ZERO;
        let (low, high) = if is_descending { (last, first) } else { (first, last) };
        let (low, high) = (low ^ self.flip, high ^ self.flip);
        if self.sign == B::ZERO {
            return [(low, high); 2];
        }

        let is_negative = |signed: B| signed >= B::SIGN;
        let negated = |signed: B| B::SIGN | B::ZERO.wrapping_sub(signed).min(self.infinity);
        if is_negative(high) {
            return [(negated(high), negated(low)); 2];
        }
        let (has_nan, first_negative_nan) =
            (high > self.infinity, (B::SIGN | self.infinity).wrapping_add(B::truncate(1)));
        let positive_end = if has_nan { !B::SIGN } else { high };
        if is_negative(low) || low == B::ZERO {
            let start = if has_nan { first_negative_nan } else { B::ZERO };
            return [(start, positive_end), (B::SIGN, negated(low))];
        }
        let positives = (low.min(self.infinity), positive_end);
        [positives, if has_nan { (first_negative_nan, B::MAX) } else { positives }]
    }

    /// The bits that count.
    #[inline(always)]
    pub(crate) fn counted(self) -> B {
        self.counted
    }

    /// The bits of infinity, if the items are floats.
    #[inline(always)]
    pub(crate) fn infinity(self) -> Option<B> {
        (self.sign != B::ZERO).then_some(self.infinity)
    }

    /// Whether no two items have the same key.
    #[inline(always)]
    pub fn is_one_to_one(self) -> bool {
        self.sign == B::ZERO && self.counted == B::MAX
    }
}

impl<B: Bits, const FLOATS: bool> Comparator for NumberOrder<B, FLOATS> {
    type Item = B;

    #[inline(always)]
    fn less(self, a: B, b: B) -> bool {
        self.key(a) < self.key(b)
    }

    #[inline(always)]
    fn encode(self, item: B) -> B {
        self.key(item)
    }

    /// One branch spares integers the instructions of floats. It would put narrow keys on AMD's stack.
    #[inline(always)]
    fn encode_all<const N: usize>(self, items: &mut [B; N]) {
        if FLOATS && (B::BITS < 32 || self.sign != B::ZERO) {
            for at in 0..N {
                items[at] = self.signed(items[at]);
            }
        }
        for at in 0..N {
            items[at] = (items[at] ^ self.flip) & self.counted;
        }
    }

    #[inline(always)]
    fn less_encoded(self, a: B, b: B) -> bool {
        a < b
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every order of eight bits, with floats of four exponent bits.
    #[test]
    fn the_items_between_two_keys_are_all_named() {
        for encoding in [Encoding::Unsigned, Encoding::Signed, Encoding::Float { infinity: 0x78 }] {
            for order in [false, true].map(|it| NumberOrder::<u8>::new(encoding, it, 0..8)) {
                assert!(
                    (0..=255).all(|item| order.item(order.key(item)).is_none_or(|it| it == item))
                );
                for (first, last) in
                    (0..=255).flat_map(|first| (first..=255).map(move |last| (first, last)))
                {
                    let ranges = order.items_between(first, last);
                    for item in (0..=255).filter(|&item| (first..=last).contains(&order.key(item)))
                    {
                        let has =
                            |(from, to): (u8, u8)| item.wrapping_sub(from) <= to.wrapping_sub(from);
                        assert!(
                            ranges.into_iter().any(has),
                            "{item} in {first}..={last} of {order:?}"
                        );
                    }
                }
            }
        }
    }
}
