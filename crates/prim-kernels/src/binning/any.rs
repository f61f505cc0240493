//! Bins whose kind is chosen at run time, so that one kernel serves every type of a width.

use super::estimate::Estimate;
use super::{Binning, DROPPED, EdgeBins, EdgeList, IntegerBins, RealBins, RealRange, Survey};
use crate::bits::{Bits, Real};
use crate::number::Format;
use core::ops::Range;

/// Any kind of bins over samples with the bits `B`.
#[derive(Clone, Copy, Debug)]
#[repr(C, u32)]
pub enum AnyBins<B, E> {
    /// Bins that no sample can fall in.
    Unreachable,
    /// Equal bins over integers.
    Integer(IntegerBins<B>),
    /// Equal bins over floats.
    Real(RealRange, Format),
    /// The bins between edges.
    Between(EdgeBins<E>),
}

impl<B, E: EdgeList> AnyBins<B, E> {
    /// These bins, for samples that are too few to repay a survey of edges.
    #[inline(always)]
    pub fn unsurveyed(&self) -> Surveyed<'_, B, E> {
        Surveyed { bins: self, estimate: Estimate::UNUSABLE }
    }

    /// These bins, for so many `samples`. If they have edges and a survey pays, `greatest` gives the
    /// greatest [error](Survey::error_at) of any.
    #[inline(always)]
    pub fn surveyed(
        &self,
        samples: usize,
        greatest: impl FnOnce(Survey<E>) -> u32,
    ) -> Surveyed<'_, B, E> {
        let Self::Between(edges) = self else { return self.unsurveyed() };
        Surveyed { bins: self, estimate: edges.survey(samples, greatest) }
    }
}

/// [`AnyBins`], with what is known of their edges. It borrows them: on a GPU, a copy would take stack.
#[derive(Clone, Copy, Debug)]
pub struct Surveyed<'a, B, E> {
    /// The bins.
    pub bins: &'a AnyBins<B, E>,
    estimate: Estimate,
}

impl<B: Bits, E: EdgeList> Binning for Surveyed<'_, B, E> {
    type Sample = B;

    #[inline(always)]
    fn bins<const N: usize>(self, samples: [B; N]) -> [u32; N] {
        match self.bins {
            AnyBins::Unreachable => [DROPPED; N],
            AnyBins::Integer(bins) => bins.bins(samples),
            AnyBins::Real(range, format) => range.bins(samples, |sample| format.float(sample)),
            AnyBins::Between(bins) => bins.bins(samples, self.estimate),
        }
    }

    fn unit_bins(self) -> Option<(u64, Range<usize>)> {
        if let AnyBins::Integer(bins) = self.bins { bins.unit_bins() } else { None }
    }
}

/// Equal bins, which can also stand as [`AnyBins`].
pub trait EvenBins<B>: Binning {
    /// The same bins, for samples of this `format`.
    fn any<E>(self, format: Format) -> AnyBins<B, E>;
}

impl<B: Bits> EvenBins<B> for IntegerBins<B> {
    fn any<E>(self, _: Format) -> AnyBins<B, E> {
        AnyBins::Integer(self)
    }
}

impl<B, R: Real> EvenBins<B> for RealBins<R> {
    fn any<E>(self, format: Format) -> AnyBins<B, E> {
        AnyBins::Real(self.range, format)
    }
}
