//! Minima and maxima.

use super::Operator;
use crate::bits::{Bits, Encoding};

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
