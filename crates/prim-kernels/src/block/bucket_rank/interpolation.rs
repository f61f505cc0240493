//! Where an item lies between the least and the greatest of its tile.

use crate::bits::Bits;

/// Maps keys, and after them their tie-breakers, to 32-bit fractions that never decrease.
#[derive(Clone, Copy)]
pub(super) struct Interpolation<K> {
    least: K,
    /// The low bits that a span of over 32 bits loses.
    dropped_bits: u32,
    /// The bits of the span that are left. The tie-breaker fills up the rest of the fraction.
    span_bits: u32,
    tie_scale: u32,
    /// The fraction of itself by which a fraction grows, so that the greatest key nears 1.
    stretch: u32,
}

impl<K: Bits> Interpolation<K> {
    /// For keys from `least` to `greatest`, with tie-breakers below `ties`, which is not 0.
    #[inline(always)]
    pub(super) fn new(least: K, greatest: K, ties: u32) -> Self {
        let bits = greatest.wrapping_sub(least).bit_len();
        let (dropped_bits, span_bits) = (bits.saturating_sub(32), bits.min(32));
        let exact = Self { least, dropped_bits, span_bits, tie_scale: !0 / ties, stretch: 0 };
        let last = exact.unstretched(greatest, !0);
        Self { stretch: (!last / ((last >> 16) + 1)) << 16, ..exact }
    }

    /// The same map, whose results compilers will not keep in registers from an earlier use.
    #[inline(always)]
    pub(super) fn afresh(self) -> Self {
        Self { least: self.least ^ K::truncate(simt::opaque(0).into()), ..self }
    }

    #[inline(always)]
    fn unstretched(self, key: K, tie_fraction: u32) -> u32 {
        let offset: u64 = key.wrapping_sub(self.least).into();
        let offset = if K::BITS > 32 { offset >> self.dropped_bits } else { offset };
        ((offset << 32 | u64::from(tie_fraction)) >> self.span_bits) as u32
    }

    #[inline(always)]
    pub(super) fn fraction(self, key: K, tie: u32) -> u32 {
        let fraction = self.unstretched(key, tie.wrapping_mul(self.tie_scale));
        fraction.wrapping_add(split(fraction, self.stretch).0)
    }
}

/// Which of `parts` equal parts a fraction falls in, and where it lies in that part.
#[inline(always)]
pub(super) fn split(fraction: u32, parts: u32) -> (u32, u32) {
    (simt::mul_high(fraction, parts), fraction.wrapping_mul(parts))
}
