//! Which bin of a histogram a sample falls in.

mod any;

pub use any::{AnyBins, Edges, EvenBins, Format};

use crate::Plain;
use crate::bits::{Bits, Encoding, Real};
use core::marker::PhantomData;

/// Maps samples to bins.
pub trait Binning: Copy {
    /// What the input holds.
    type Sample: Plain;

    /// The sample's bin, which is below the number of bins, or `None` to drop it.
    fn bin(self, sample: Self::Sample) -> Option<u32>;

    /// Whether [`bin`](Self::bin) takes far longer than a sample takes to load. A GPU's fast loop
    /// asks first, and is compiled without that case.
    #[inline(always)]
    fn is_laborious(self) -> bool {
        false
    }

    /// Whether every sample's bin is known to be its bits, read as an unsigned number.
    fn is_identity(self) -> bool {
        false
    }
}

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
    /// The least sample that is counted, and how far above it the greatest is.
    first: B,
    span: B,
}

impl<B: Bits> IntegerBins<B> {
    /// The greatest magnitude of a level.
    pub const LEVEL_LIMIT: i128 = 1 << 90;

    /// `bins` bins over `low..high`, or `None` if no sample can fall in any. The levels must be
    /// within [`LEVEL_LIMIT`](Self::LEVEL_LIMIT).
    pub fn new(encoding: Encoding, low: i128, high: i128, bins: u32) -> Option<Self> {
        let least = -i128::from(encoding.bias::<B>().into());
        let greatest = least + i128::from(B::MAX.into());
        let (first, last) = (low.max(least), (high - 1).min(greatest));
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
            first: B::truncate(first as u64),
            span: B::truncate(span as u64),
        })
    }
}

impl<B: Bits> Binning for IntegerBins<B> {
    type Sample = B;

    #[inline(always)]
    fn bin(self, sample: B) -> Option<u32> {
        let offset = sample.wrapping_sub(self.first);
        let is_counted = offset <= self.span;
        let offset = u128::from(offset.into());
        let point = offset.wrapping_mul(self.slope.get()).wrapping_add(self.intercept.get());
        let mut bin = (point >> 64) as u32;
        if self.needs_check && is_counted {
            let position = offset * u128::from(self.bins) + self.skipped.get();
            bin -= u32::from(position < u128::from(bin) * self.width.get());
        }
        is_counted.then_some(bin)
    }

    #[inline(always)]
    fn is_laborious(self) -> bool {
        self.needs_check
    }

    fn is_identity(self) -> bool {
        let has_unit_bins = self.width.get() == self.bins.into() && self.skipped.get() == 0;
        has_unit_bins && self.first == B::ZERO && self.span == B::MAX
    }
}

/// Bins of equal width over floats. Bin `i` starts at `low + i * ((high - low) / bins)` in `f64`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RealBins<R> {
    low: f64,
    high: f64,
    step: f64,
    scale: f64,
    last: u32,
    sample: PhantomData<R>,
}

impl<R> RealBins<R> {
    /// `bins` bins over `low..high`, or `None` if `f64` cannot tell their edges apart.
    pub fn new(low: f64, high: f64, bins: u32) -> Option<Self> {
        let step = (high - low) / f64::from(bins);
        let resolution = low.abs().max(high.abs()) * f64::EPSILON;
        (step.is_normal() && step >= resolution).then(|| Self {
            low,
            high,
            step,
            scale: step.recip(),
            last: bins - 1,
            sample: PhantomData,
        })
    }
}

impl<R: Real> Binning for RealBins<R> {
    type Sample = R;

    #[inline(always)]
    fn bin(self, sample: R) -> Option<u32> {
        let sample: f64 = sample.widen().into();
        if !(self.low <= sample && sample < self.high) {
            return None;
        }
        // Rounding can misplace a sample by less than half a bin, so only the nearest edge is in doubt.
        let nearest = (((sample - self.low) * self.scale + 0.5) as u32).min(self.last);
        Some(nearest - u32::from(sample < f64::from(nearest) * self.step + self.low))
    }

    #[inline(always)]
    fn is_laborious(self) -> bool {
        size_of::<R>() < 4
    }
}
