//! Minima and maxima, and where they are.

use super::Operator;
use crate::bits::{Bits, Encoding};
use crate::order::KeyOrder;

/// The least or greatest item of any encoding. NaN wins, and -0 counts as less than +0.
///
/// Items are renumbered one to one so that the winner is the unsigned minimum. That is one
/// instruction, and it commutes even among NaNs and zeros.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Extreme<B> {
    /// The bits to invert in a negative item: a float's magnitude grows the wrong way.
    magnitude: B,
    flip: B,
    /// Carries the NaNs at the top of the range round to the bottom.
    rotation: B,
}

impl<B: Bits> Extreme<B> {
    /// The maximum if `greatest`, else the minimum.
    pub fn new(encoding: Encoding, greatest: bool) -> Self {
        let reversal = if greatest { B::MAX } else { B::ZERO };
        match encoding {
            Encoding::Float { infinity } => Self {
                magnitude: !B::SIGN,
                flip: B::SIGN ^ reversal,
                rotation: (!B::SIGN).wrapping_sub(B::truncate(infinity)),
            },
            _ => Self {
                magnitude: B::ZERO,
                flip: encoding.bias::<B>() ^ reversal,
                rotation: B::ZERO,
            },
        }
    }

    /// There are no one-byte floats, and bytes have no instructions to spare.
    const MAY_BE_FLOAT: bool = B::BITS > 8;
}

impl<B: Bits> Operator for Extreme<B> {
    type Item = B;
    type Total = B;
    type Output = B;

    #[inline(always)]
    fn lift(self, item: B, _: usize) -> B {
        if !Self::MAY_BE_FLOAT {
            return item ^ self.flip;
        }
        (item ^ (item.spread_sign() & self.magnitude) ^ self.flip).wrapping_add(self.rotation)
    }
    #[inline(always)]
    fn combine(self, earlier: B, later: B) -> B {
        if later < earlier { later } else { earlier }
    }
    #[inline(always)]
    fn finish(self, total: B) -> B {
        if !Self::MAY_BE_FLOAT {
            return total ^ self.flip;
        }
        let item = total.wrapping_sub(self.rotation) ^ self.flip;
        item ^ (item.spread_sign() & self.magnitude)
    }
}

crate::plain! {
    /// An item's key and position.
    #[derive(Debug)]
    pub struct Ranked { key: u64, index: u64 }
}

/// The position of the item that comes first in an order; the earliest, among equals.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ArgFirst<O>(pub O);

impl<O: KeyOrder> Operator for ArgFirst<O> {
    type Item = O::Bits;
    type Total = Ranked;
    type Output = u64;

    #[inline(always)]
    fn lift(self, item: O::Bits, index: usize) -> Ranked {
        Ranked { key: self.0.key(item).into(), index: index as u64 }
    }
    #[inline(always)]
    fn combine(self, a: Ranked, b: Ranked) -> Ranked {
        let (a_key, b_key) = (O::Bits::truncate(a.key), O::Bits::truncate(b.key));
        if (b_key < a_key) | ((b_key == a_key) & (b.index < a.index)) { b } else { a }
    }
    #[inline(always)]
    fn finish(self, total: Ranked) -> u64 {
        total.index
    }
    #[inline(always)]
    fn count_from(self, position: u64, origin: usize) -> u64 {
        position.wrapping_sub(origin as u64)
    }

    /// In order, a tie needs no look at the positions, and those within `items` are small constants.
    #[inline(always)]
    fn append<const N: usize>(
        self,
        earlier: Option<Ranked>,
        items: [O::Bits; N],
        first: usize,
    ) -> Ranked {
        let key = |at: usize| self.0.key(items[at]);
        let (mut least, mut place) = (key(0), 0);
        if O::Bits::BITS <= 16 {
            // With its place below a key, one minimum finds both.
            let mut packed = u32::MAX;
            for at in 0..N {
                packed = packed.min((key(at).into() as u32) << 16 | at as u32);
            }
            (least, place) = (O::Bits::truncate((packed >> 16).into()), packed & 0xffff);
        } else {
            for at in 1..N {
                (least, place) =
                    if key(at) < least { (key(at), at as u32) } else { (least, place) };
            }
        }
        let later = Ranked { key: least.into(), index: first as u64 + u64::from(place) };
        earlier.filter(|earlier| O::Bits::truncate(earlier.key) <= least).unwrap_or(later)
    }

    /// Keys alone vectorise, so it finds the block with the least, and then searches that.
    #[inline(always)]
    fn fold(self, items: &[O::Bits], first: usize) -> Option<Ranked> {
        let block_len = 256 / size_of::<O::Bits>();
        let (mut least, mut start) = (O::Bits::MAX, 0);
        for (index, block) in items.chunks(block_len).enumerate() {
            let mut own = O::Bits::MAX;
            for &item in block {
                own = own.min(self.0.key(item));
            }
            if own < least {
                (least, start) = (own, index * block_len);
            }
        }
        let place = items[start..].iter().position(|&item| self.0.key(item) == least)?;
        Some(Ranked { key: least.into(), index: (first + start + place) as u64 })
    }
}
