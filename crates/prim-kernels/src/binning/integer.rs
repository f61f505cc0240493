//! Equal bins over integers.

use super::{Binning, DROPPED, map};
use crate::bits::{Bits, Encoding};
use core::ops::Range;

/// A `u128` with the same layout on every target; its own alignment differs between vendors.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Wide {
    low: u64,
    high: u64,
}

impl Wide {
    fn new(value: u128) -> Self {
        Self { low: value as u64, high: (value >> 64) as u64 }
    }

    /// `numerator / denominator` with 64 bits of fraction, rounded up.
    fn quotient(numerator: u128, denominator: u128) -> Self {
        let (mut quotient, mut remainder) = (numerator / denominator, numerator % denominator);
        for _ in 0..2 {
            quotient = (quotient << 32) + (remainder << 32) / denominator;
            remainder = (remainder << 32) % denominator;
        }
        Self::new(quotient + u128::from(remainder != 0))
    }

    #[inline(always)]
    fn get(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }
}

/// Bins of equal width over integers: exactly `(sample - low) * bins / (high - low)`, rounded down,
/// with no division on the device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct IntegerBins<B> {
    /// `bins / width`, and the bin of `first`, in fixed point.
    slope: Wide,
    intercept: Wide,
    /// `high - low`, and `(first - low) * bins`.
    width: Wide,
    skipped: Wide,
    bins: u32,
    /// Whether fixed point can land one bin too high.
    needs_check: bool,
    /// Whether each bin is one wide, as when counting values.
    has_unit_bins: bool,
    /// The least sample that is counted, and how far above it the greatest is.
    first: B,
    span: B,
}

impl<B: Bits> IntegerBins<B> {
    /// The greatest magnitude of a level.
    pub const LEVEL_LIMIT: i128 = 1 << 90;

    /// `bins` bins from `low` to `high`, or `None` if no sample can fall in any. The levels must
    /// rise, and be within [`LEVEL_LIMIT`](Self::LEVEL_LIMIT).
    pub fn new(
        encoding: Encoding,
        low: i128,
        high: i128,
        is_closed: bool,
        bins: u32,
    ) -> Option<Self> {
        let least = -i128::from(encoding.bias::<B>().into());
        let greatest = least + i128::from(B::MAX.into());
        let (first, last) = (low.max(least), (high - i128::from(!is_closed)).min(greatest));
        if first > last || bins == 0 {
            return None;
        }
        let (width, span) = ((high - low) as u128, (last - first) as u128);
        let skipped = (first - low) as u128 * u128::from(bins);
        Some(Self {
            slope: Wide::quotient(bins.into(), width),
            intercept: Wide::quotient(skipped, width),
            width: Wide::new(width),
            skipped: Wide::new(skipped),
            bins,
            // The error is under (span + 1) / 2^64, and true positions are multiples of 1 / width.
            needs_check: (span + 1).saturating_mul(width) > 1 << 64,
            has_unit_bins: width == bins.into(),
            first: B::truncate(first as u64),
            span: B::truncate(span as u64),
        })
    }
}

impl<B: Bits> Binning for IntegerBins<B> {
    type Sample = B;

    #[inline(always)]
    fn bins<const N: usize>(self, samples: [B; N]) -> [u32; N] {
        let mut bins = [0; N];
        let offsets: [u64; N] = map(samples, |sample| sample.wrapping_sub(self.first).into());
        if self.has_unit_bins {
            bins = map(offsets, |offset| (offset as u32).wrapping_add(self.intercept.high as u32));
        } else {
            for at in 0..N {
                let point = u128::from(offsets[at]).wrapping_mul(self.slope.get());
                bins[at] = (point.wrapping_add(self.intercept.get()) >> 64) as u32;
            }
        }
        if self.needs_check {
            for at in 0..N {
                let position = u128::from(offsets[at]) * u128::from(self.bins) + self.skipped.get();
                bins[at] -= u32::from(position < u128::from(bins[at]) * self.width.get());
            }
        }
        for at in 0..N {
            // The end of a closed range would start a bin of its own.
            let bin = bins[at].min(self.bins - 1);
            bins[at] = if offsets[at] <= self.span.into() { bin } else { DROPPED };
        }
        bins
    }

    fn unit_bins(self) -> Option<(u64, Range<usize>)> {
        let first = self.intercept.high;
        let last = first.saturating_add(self.span.into());
        let is_one_to_one = self.has_unit_bins && last < self.bins.into();
        is_one_to_one.then(|| (self.first.into(), first as usize..last as usize + 1))
    }
}
