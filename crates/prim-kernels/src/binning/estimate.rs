//! Finding a bin in `f32`, which every GPU is fast at, and knowing when that is not enough.

/// A straight line from values to bins, and how far it can be trusted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Estimate {
    /// The middle of the first bin.
    origin: f32,
    scale: f32,
    bins: f32,
    /// A position this near to a bin's middle is surely in that bin. Zero if none is.
    sure_radius: f32,
}

impl Estimate {
    pub(super) const UNUSABLE: Self = Self { origin: 0.0, scale: 0.0, bins: 0.0, sure_radius: 0.0 };

    /// Adding this rounds to a whole number, which is then the low bits of the sum.
    const ROUNDER: f32 = (3 << 22) as f32;

    /// The line for equal bins. It is unusable until it is given [its error](Self::with_error).
    #[inline(always)]
    pub(super) fn new(low: f64, step: f64, bins: u32) -> Self {
        let (origin, scale) = ((low + step / 2.0) as f32, step.recip() as f32);
        Self { origin, scale, bins: bins as f32, sure_radius: 0.0 }
    }

    /// The same line, whose positions are off by at most `error` bins.
    #[inline(always)]
    pub(super) fn with_error(self, error: f32) -> Self {
        // Under half a bin, only the nearest edge is in doubt.
        let is_usable = error < 0.45 && self.bins < (1 << 22) as f32 && self.scale.is_normal();
        Self { sure_radius: if is_usable { 0.5 - error - 1e-6 } else { 0.0 }, ..self }
    }

    #[inline(always)]
    pub(super) fn is_usable(self) -> bool {
        self.sure_radius > 0.0
    }

    #[inline(always)]
    pub(super) fn origin(self) -> f32 {
        self.origin
    }

    /// Where `value` lies, counting a bin's middle as its number. It never falls as `value` rises.
    #[inline(always)]
    pub(super) fn position(self, value: f32) -> f32 {
        (value - self.origin) * self.scale
    }

    /// The bins of `values`. For one that is near an edge, `reaches(place, edge)` says exactly
    /// whether it is past that edge; the last edge's number is that of the bins.
    #[inline(always)]
    pub(super) fn bins<const N: usize>(
        self,
        values: [f32; N],
        reaches: impl Fn(usize, u32) -> bool,
    ) -> [u32; N] {
        let (mut bins, mut offsets, mut is_sure) = ([0; N], [0.0; N], true);
        for at in 0..N {
            // All that is far outside, and NaN, lands in the middle of a bin that does not exist.
            let position = self.position(values[at]).max(-1.0).min(self.bins);
            let rounded = position + Self::ROUNDER;
            bins[at] = rounded.to_bits().wrapping_sub(Self::ROUNDER.to_bits());
            offsets[at] = position - (rounded - Self::ROUNDER);
            is_sure &= offsets[at].abs() < self.sure_radius;
        }
        if !is_sure {
            for at in 0..N {
                if offsets[at].abs() >= self.sure_radius {
                    let edge = bins[at].wrapping_add((offsets[at] > 0.0).into());
                    bins[at] = edge.wrapping_sub((!reaches(at, edge)).into());
                }
            }
        }
        bins
    }
}
