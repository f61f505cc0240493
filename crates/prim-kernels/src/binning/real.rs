//! Equal bins over floats.

use super::estimate::Estimate;
use super::{Binning, DROPPED, map, reaches};
use crate::bits::Real;
use core::marker::PhantomData;

/// A range of floats in equal bins. Bin `i` starts at `low + i * ((high - low) / bins)` in `f64`.
///
/// Only a sample that is within a rounding error of an edge takes any arithmetic in `f64`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RealRange {
    low: f64,
    high: f64,
    step: f64,
    scale: f64,
    estimate: Estimate,
    /// `low` and `step`, and whether `f32` holds them, every edge and every sample exactly.
    narrow: [f32; 2],
    is_narrow: bool,
    is_closed: bool,
    bins: u32,
}

impl RealRange {
    /// `None` if `f64` cannot tell the edges apart.
    fn new(low: f64, high: f64, is_closed: bool, bins: u32, samples_fit_f32: bool) -> Option<Self> {
        const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
        let (step, magnitude) = ((high - low) / f64::from(bins), low.abs().max(high.abs()));
        let resolution = magnitude * f64::EPSILON;
        if !step.is_normal() || step < resolution {
            return None;
        }

        // The origin, the edges and a wide sample are each rounded once, and a position three times.
        let estimate = Estimate::new(low, step, bins);
        let shift = (f64::from(estimate.origin()) - (low + step / 2.0)).abs()
            + 4.0 * resolution
            + if samples_fit_f32 { 0.0 } else { (magnitude + step) * ROUNDING };
        let error = shift / step * 1.001 + (f64::from(bins) + 2.0) * 3.001 * ROUNDING;
        let cannot_overflow = magnitude < f64::from(f32::MAX) / 8.0;

        // `f32` holds every multiple of this unit that the edges' arithmetic meets.
        let greatest = magnitude.max(high - low);
        let unit = f64::from_bits(greatest.to_bits() >> 52 << 52) * f64::from(f32::EPSILON);
        let is_multiple = |value: f64| (value / unit) as i64 as f64 * unit == value;
        let has_narrow_edges = (unit as f32).is_normal()
            && [low, step, high].into_iter().all(is_multiple)
            && low + f64::from(bins) * step == high;

        Some(Self {
            low,
            high,
            step,
            scale: step.recip(),
            estimate: if cannot_overflow { estimate.with_error(error as f32) } else { estimate },
            narrow: [low as f32, step as f32],
            is_narrow: samples_fit_f32 && has_narrow_edges,
            is_closed,
            bins,
        })
    }

    /// As [`Binning::bins`].
    #[inline(always)]
    pub(super) fn bins<S: Copy, const N: usize>(
        self,
        samples: [S; N],
        value: impl Fn(S) -> f64,
    ) -> [u32; N] {
        if !self.estimate.is_usable() {
            return map(samples, |sample| self.bin_in_f64(value(sample)));
        }
        let narrow = map(samples, |sample| value(sample) as f32);
        self.estimate.bins(
            narrow,
            #[inline(always)]
            |at, edge| {
                let (is_end, [low, step]) = (edge == self.bins, self.narrow);
                if self.is_narrow {
                    return reaches(narrow[at], edge as f32 * step + low, is_end & self.is_closed);
                }
                let edge = if is_end { self.high } else { self.start_of(edge) };
                reaches(value(samples[at]), edge, is_end & self.is_closed)
            },
        )
    }

    #[inline(always)]
    fn start_of(self, bin: u32) -> f64 {
        f64::from(bin) * self.step + self.low
    }

    #[inline(always)]
    fn bin_in_f64(self, value: f64) -> u32 {
        let is_counted = self.low <= value && !reaches(value, self.high, self.is_closed);
        // Rounding can misplace a sample by less than half a bin, so only the nearest edge is in doubt.
        let nearest = (((value - self.low) * self.scale + 0.5) as u32).min(self.bins - 1);
        if is_counted { nearest - u32::from(value < self.start_of(nearest)) } else { DROPPED }
    }
}

/// A [`RealRange`] for samples of one format.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RealBins<R> {
    pub(super) range: RealRange,
    sample: PhantomData<R>,
}

impl<R> RealBins<R> {
    /// `bins` bins from `low` up to `high`, or `None` if `f64` cannot tell their edges apart.
    pub fn new(low: f64, high: f64, is_closed: bool, bins: u32) -> Option<Self> {
        let range = RealRange::new(low, high, is_closed, bins, size_of::<R>() <= 4)?;
        Some(Self { range, sample: PhantomData })
    }
}

impl<R: Real> Binning for RealBins<R> {
    type Sample = R;

    #[inline(always)]
    fn bins<const N: usize>(self, samples: [R; N]) -> [u32; N] {
        self.range.bins(samples, |sample| sample.widen().into())
    }
}
