//! Floats as weights, which order like their bits.

use crate::bits::Bits;
use crate::device::rank::keying::{Interval, Keying};
use crate::device::rank::narrow::Scale;

/// The floats of one format, as weights.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Weights<B> {
    infinity: B,
}

impl<B: Bits> Weights<B> {
    /// For the format in which these are the bits of infinity.
    pub fn new(infinity: B) -> Self {
        Self { infinity }
    }

    /// A number that orders items by weight. Negative items and NaN weigh nothing.
    #[inline(always)]
    pub fn key(self, item: B) -> B {
        if item > self.infinity { B::ZERO } else { item }
    }

    /// The weight of a key, times a power of two that depends on the format alone.
    #[inline(always)]
    pub fn weight(self, key: B) -> f64 {
        let (key, infinity): (u64, u64) = (key.into(), self.infinity.into());
        let bits = key.min(infinity - 1) << (f64::MANTISSA_DIGITS - 1 - infinity.trailing_zeros());
        // Exact, and lifts the narrow formats clear of the subnormal numbers.
        f64::from_bits(bits) * if B::BITS < 64 { f64::from_bits(1923 << 52) } else { 1.0 }
    }
}

impl<B: Bits> Keying<B> for Weights<B> {
    const IS_REVERSED: bool = true;

    #[inline(always)]
    fn key(self, item: B) -> B {
        Self::key(self, item)
    }

    #[inline(always)]
    fn preimage(self, first: B, last: B) -> [Interval<B>; 2] {
        let weightless = self.infinity.wrapping_add(B::truncate(1));
        let (first, last) =
            if first == B::ZERO { (weightless, last.min(self.infinity)) } else { (first, last) };
        [Interval::new(first, last); 2]
    }
}

impl<B: Bits> Scale<B> for Weights<B> {
    const COUNTS: bool = false;

    #[inline(always)]
    fn weight(self, key: B) -> f64 {
        Self::weight(self, key)
    }
}
