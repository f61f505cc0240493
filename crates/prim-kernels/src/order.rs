//! The one order of sorts and searches, as a map from an item's bits to an unsigned key.

use crate::bits::{Bits, Encoding};

/// Maps items to unsigned keys whose ascending order is the order wanted.
pub trait KeyOrder: Copy + Send + Sync + 'static {
    /// The items' bits, and the keys.
    type Bits: Bits;
    /// Whether items with equal keys always have equal bits.
    const ONE_TO_ONE: bool;

    /// The item's key.
    fn key(self, item: Self::Bits) -> Self::Bits;

    /// An item whose key has every bit set.
    fn last(self) -> Self::Bits;

    /// The likeliest item to have `key`. A caller must check that it does.
    #[doc(hidden)]
    #[inline(always)]
    fn item(self, key: Self::Bits) -> Self::Bits {
        key ^ self.key(Self::Bits::ZERO)
    }

    /// One digit of the item's key.
    #[inline(always)]
    fn digit(self, item: Self::Bits, digit: Digit) -> u32 {
        (self.key(item) >> digit.shift).into() as u32 & digit.mask
    }
}

/// A field of an order's keys.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Digit {
    /// Its lowest bit.
    pub shift: u32,
    /// Its bits, moved down to bit 0.
    pub mask: u32,
    /// Its value in the key of the item whose bits are all zero.
    of_zero: u32,
}

impl Digit {
    /// The bits of `order`'s keys from `shift` up, under `mask`.
    #[inline(always)]
    pub fn new<O: KeyOrder>(order: O, shift: u32, mask: u32) -> Self {
        Self { shift, mask, of_zero: (order.key(O::Bits::ZERO) >> shift).into() as u32 }
    }
}

#[inline(always)]
fn reversal<B: Bits>(descending: bool) -> B {
    if descending { B::MAX } else { B::ZERO }
}

/// The order of signed or unsigned integers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct IntegerOrder<B> {
    flip: B,
}

impl<B: Bits> IntegerOrder<B> {
    /// The order of integers of this encoding.
    pub fn new(encoding: Encoding, descending: bool) -> Self {
        Self { flip: encoding.bias::<B>() ^ reversal(descending) }
    }
}

impl<B: Bits> KeyOrder for IntegerOrder<B> {
    type Bits = B;
    const ONE_TO_ONE: bool = true;

    #[inline(always)]
    fn key(self, item: B) -> B {
        item ^ self.flip
    }

    #[inline(always)]
    fn last(self) -> B {
        !self.flip
    }

    /// Flipping after the shift lets one three-input instruction flip and mask.
    #[inline(always)]
    fn digit(self, item: B, digit: Digit) -> u32 {
        ((item >> digit.shift).into() as u32 ^ digit.of_zero) & digit.mask
    }
}

/// The order of floats: both zeros are equal, and so are all NaNs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FloatOrder<B> {
    pub(crate) infinity: B,
    zero_key: B,
    nan_key: B,
    pub(crate) flip: B,
}

impl<B: Bits> FloatOrder<B> {
    /// The order of sorts, where NaN is greatest. `infinity` is the bits of positive infinity.
    pub fn new(infinity: B, descending: bool) -> Self {
        let flip = reversal::<B>(descending);
        Self { infinity, zero_key: infinity, nan_key: !flip, flip }
    }

    /// The order of searches for an extreme, where NaN comes first in either direction.
    pub fn nan_first(infinity: B, descending: bool) -> Self {
        Self { infinity, zero_key: B::SIGN, nan_key: B::ZERO, flip: reversal(descending) }
    }
}

impl<B: Bits> KeyOrder for FloatOrder<B> {
    type Bits = B;
    const ONE_TO_ONE: bool = false;

    #[inline(always)]
    fn key(self, item: B) -> B {
        let (sign, magnitude) = (item.spread_sign(), item & !B::SIGN);
        let signed = (magnitude ^ sign).wrapping_sub(sign);
        let key = self.zero_key.wrapping_add(signed) ^ self.flip;
        if magnitude > self.infinity { self.nan_key } else { key }
    }

    #[inline(always)]
    fn item(self, key: B) -> B {
        let (shifted, zero) = (key ^ self.flip, self.zero_key);
        if shifted < zero {
            zero.wrapping_sub(shifted) | B::SIGN
        } else {
            shifted.wrapping_sub(zero)
        }
    }

    /// NaN, or negative infinity when descending. Only [`new`](Self::new) has a last item.
    #[inline(always)]
    fn last(self) -> B {
        if self.flip == B::ZERO { B::MAX } else { B::SIGN | self.infinity }
    }
}
