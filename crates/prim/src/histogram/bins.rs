//! Where a histogram's bins lie.

use crate::error::expect_len;
use crate::{Element, Error, Result};
use offload::Slice;
use prim_kernels::binning::{AnyBins, EdgeBins, EdgeList, EvenBins};
use prim_kernels::number::Format;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

/// The range that equal bins divide: `low..high`, or `low..=high` for a last bin that also has `high`.
#[derive(Clone, Copy)]
pub struct Levels<L> {
    pub(crate) low: L,
    pub(crate) high: L,
    pub(crate) is_closed: bool,
}

impl<L> From<Range<L>> for Levels<L> {
    fn from(range: Range<L>) -> Self {
        Self { low: range.start, high: range.end, is_closed: false }
    }
}

impl<L> From<RangeInclusive<L>> for Levels<L> {
    fn from(range: RangeInclusive<L>) -> Self {
        let (low, high) = range.into_inner();
        Self { low, high, is_closed: true }
    }
}

impl<L: fmt::Debug> fmt::Debug for Levels<L> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}..{}{:?}", self.low, if self.is_closed { "=" } else { "" }, self.high)
    }
}

/// The edges of bins for samples of type `T`. A buffer or slice of `T::Wide` converts into these.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Edges<'a, T> {
    bits: Slice<'a, u64>,
    format: Format,
    is_closed: bool,
    samples: PhantomData<T>,
}

impl<'a, T: Element> Edges<'a, T> {
    /// Edges of `u64`, `i64` or `f64`, which are compared with samples exactly.
    pub fn new(edges: impl Into<Slice<'a, T::Wide>>) -> Self {
        Self::of(edges.into())
    }

    /// Edges of `f64` for samples of any type. An integer counts as the `f64` nearest to it.
    pub fn real(edges: impl Into<Slice<'a, f64>>) -> Self {
        Self::of(edges.into())
    }

    /// The same edges, with a last bin that also has the samples equal to its end, as in NumPy.
    pub fn closed(self) -> Self {
        Self { is_closed: true, ..self }
    }

    fn of<W: Element>(edges: Slice<'a, W>) -> Self {
        let bits = edges.cast().expect("every wide type has the layout of `u64`");
        Self { bits, format: W::ENCODING.into(), is_closed: false, samples: PhantomData }
    }
}

impl<'a, T: Element, S: Into<Slice<'a, T::Wide>>> From<S> for Edges<'a, T> {
    fn from(edges: S) -> Self {
        Self::new(edges)
    }
}

#[derive(Debug)]
pub(super) enum Bins<'a, T: Element> {
    Even(Levels<T::Level>),
    Between(Edges<'a, T>),
}

impl<'a, T: Element> Bins<'a, T> {
    /// These as `count` bins, if they are equal and some sample can fall in them.
    pub(super) fn even(&self, count: usize) -> Result<Option<T::Binning>> {
        let (bins, &Self::Even(levels)) = (expect_bins(count)?, self) else { return Ok(None) };
        let binning = match levels.low < levels.high {
            true => T::binning(levels, bins),
            false => Err("the low level must be below the high one"),
        };
        binning.map_err(|reason| Error::Levels { range: format!("{levels:?}"), bins, reason })
    }

    /// Refuses these if they cannot be `count` bins.
    pub(super) fn check(&self, count: usize) -> Result<()> {
        self.even(count)?;
        let Self::Between(edges) = self else { return Ok(()) };
        expect_len("edges", edges.bits.len(), count + 1)
    }

    /// These as `count` bins, once checked, with any edges in the form that `locate` gives them.
    pub(super) fn any<E: EdgeList>(
        &self,
        count: usize,
        locate: impl FnOnce(Slice<'a, u64>) -> offload::Result<E>,
    ) -> Result<AnyBins<T::Bits, E>> {
        let samples = T::ENCODING.into();
        Ok(match self {
            Self::Even(_) => {
                self.even(count)?.map_or(AnyBins::Unreachable, |bins| bins.any(samples))
            }
            &Self::Between(Edges { bits, format, is_closed, .. }) => {
                AnyBins::Between(EdgeBins::new(locate(bits)?, format, samples, is_closed))
            }
        })
    }
}

pub(super) fn expect_bins(bins: usize) -> Result<u32> {
    u32::try_from(bins).ok().filter(|&bins| bins > 0).ok_or(Error::BinCount { bins })
}
