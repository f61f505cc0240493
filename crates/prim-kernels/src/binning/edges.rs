//! The bins between a list of edges.

use super::estimate::Estimate;
use super::{DROPPED, map};
use crate::bits::Bits;
use crate::number::Format;
use core::hint::select_unpredictable;
use simt::Global;

/// The bits of 2 to 2^32 edges in 64 bits, in the memory of a GPU or of the host.
pub trait EdgeList: Copy {
    /// The number of bins between them.
    fn bins(self) -> u32;
    /// Where a bin starts.
    fn edge(self, bin: u32) -> u64;
}

impl EdgeList for Global<u64> {
    #[inline(always)]
    fn bins(self) -> u32 {
        (self.len() - 1) as u32
    }
    #[inline(always)]
    fn edge(self, bin: u32) -> u64 {
        self.read(bin as usize)
    }
}

impl EdgeList for &[u64] {
    #[inline(always)]
    fn bins(self) -> u32 {
        (self.len() - 1) as u32
    }
    #[inline(always)]
    fn edge(self, bin: u32) -> u64 {
        self[bin as usize]
    }
}

/// The bins between edges. If those are out of order, a sample falls in any bin or none.
///
/// A sample's bin takes a binary search, unless a [`Survey`] has found the edges to be nearly even.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EdgeBins<E> {
    edges: E,
    edge_format: Format,
    sample_format: Format,
    is_closed: bool,
}

impl<E: EdgeList> EdgeBins<E> {
    /// Edges are floats, or of the samples' format. Integers meet float edges as the nearest `f64`.
    pub fn new(edges: E, edge_format: Format, sample_format: Format, is_closed: bool) -> Self {
        Self { edges, edge_format, sample_format, is_closed }
    }

    /// How many bins there are.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.edges.bins()
    }

    /// Whether the two edges of `bin` are in order, and not NaN.
    #[inline(always)]
    pub fn is_in_order(self, bin: u32) -> bool {
        self.edge_format.in_order(self.edges.edge(bin), self.edges.edge(bin + 1))
    }

    /// An estimate that spares the search, if that saves more for so many `samples` than a look at
    /// every edge costs. `greatest` gives the greatest [error](Survey::error_at) of any edge.
    ///
    /// Edges and samples take the same way to their estimated positions, and that way never falls.
    /// So a sample that is further from an even edge than any real edge is, is on the same side of both.
    #[inline(always)]
    pub(super) fn survey(
        self,
        samples: usize,
        greatest: impl FnOnce(Survey<E>) -> u32,
    ) -> Estimate {
        /// About the reads of one search.
        const EDGES_PER_SAMPLE: usize = 16;
        let bins = self.count();
        if bins as usize / EDGES_PER_SAMPLE >= samples {
            return Estimate::UNUSABLE;
        }
        let [low, high] = map([0, bins], |edge| self.edge_format.to_f64(self.edges.edge(edge)));
        let estimate = Estimate::new(low, (high - low) / f64::from(bins), bins);
        estimate.with_error(f32::from_bits(greatest(Survey { bins: self, estimate })))
    }

    /// As [`Binning::bins`](super::Binning::bins).
    #[inline(always)]
    pub(super) fn bins<B: Bits, const N: usize>(
        self,
        samples: [B; N],
        estimate: Estimate,
    ) -> [u32; N] {
        if estimate.is_usable() {
            let values = map(samples, |sample| self.sample_format.to_f32(sample));
            return estimate.bins(
                values,
                #[inline(always)]
                |at, edge| self.reaches(self.comparable(samples[at]), edge),
            );
        }

        // Every sample takes the same number of steps, so their reads overlap.
        let values = map(samples, |sample| self.comparable(sample));
        let (mut bins, mut candidates) = ([0; N], self.count());
        while candidates > 1 {
            let half = candidates / 2;
            for at in 0..N {
                let is_past =
                    self.edge_format.in_order(self.edges.edge(bins[at] + half), values[at]);
                bins[at] = select_unpredictable(is_past, bins[at] + half, bins[at]);
            }
            candidates -= half;
        }
        for at in 0..N {
            let is_counted = self.reaches(values[at], 0) & !self.reaches(values[at], self.count());
            bins[at] = if is_counted { bins[at] } else { DROPPED };
        }
        bins
    }

    /// The sample in the edges' format.
    #[inline(always)]
    fn comparable<B: Bits>(self, sample: B) -> u64 {
        match self.edge_format.is_float() {
            true => self.sample_format.to_f64(sample).to_bits(),
            false => self.sample_format.widen(sample),
        }
    }

    /// As [`reaches`](super::reaches). NaN reaches only a closed end, and so is dropped either way.
    #[inline(always)]
    fn reaches(self, value: u64, edge: u32) -> bool {
        match self.is_closed && edge == self.count() {
            true => !self.edge_format.in_order(value, self.edges.edge(edge)),
            false => self.edge_format.in_order(self.edges.edge(edge), value),
        }
    }
}

/// Measures how uneven some edges are.
#[derive(Clone, Copy, Debug)]
pub struct Survey<E> {
    bins: EdgeBins<E>,
    estimate: Estimate,
}

impl<E: EdgeList> Survey<E> {
    /// The number of the last edge.
    #[inline(always)]
    pub fn last_edge(self) -> u32 {
        self.bins.count()
    }

    /// How far an edge is from its even place, as the bits of an `f32`. Those of NaN are greatest.
    #[inline(always)]
    pub fn error_at(self, edge: u32) -> u32 {
        let Self { bins: EdgeBins { edges, edge_format, .. }, estimate } = self;
        (estimate.position(edge_format.to_f32(edges.edge(edge))) - edge as f32 + 0.5)
            .abs()
            .to_bits()
    }
}
