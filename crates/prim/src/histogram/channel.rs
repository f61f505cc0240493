//! One channel's bins and counts.

use crate::error::expect_len;
use crate::{Element, Error, Result};
use offload::{Slice, SliceMut};
use prim_kernels::binning::{AnyBins, EvenBins};
use std::ops::Range;

/// What [`histogram_channels`](super::histogram_channels) makes of one channel.
#[derive(Debug)]
#[must_use]
pub struct Channel<'a, T: Element> {
    pub(super) counts: SliceMut<'a, u64>,
    levels: Levels<'a, T>,
}

#[derive(Debug)]
enum Levels<'a, T: Element> {
    Even(Range<T::Level>),
    Edges(Slice<'a, u64>),
}

impl<'a, T: Element> Channel<'a, T> {
    /// Equal bins, as in [`histogram_even`](super::histogram_even).
    pub fn even(counts: impl Into<SliceMut<'a, u64>>, range: Range<T::Level>) -> Self {
        Self { counts: counts.into(), levels: Levels::Even(range) }
    }

    /// The bins between `edges`, as in [`histogram_range`](super::histogram_range).
    pub fn range(
        counts: impl Into<SliceMut<'a, u64>>,
        edges: impl Into<Slice<'a, T::Wide>>,
    ) -> Self {
        let edges = edges.into().cast().expect("every wide type has the layout of `u64`");
        Self { counts: counts.into(), levels: Levels::Edges(edges) }
    }

    fn bin_count(&self) -> Result<u32> {
        let bins = u32::try_from(self.counts.len()).ok().filter(|&bins| bins > 0);
        bins.ok_or(Error::BinCount { bins: self.counts.len() })
    }

    /// Its bins, if they are equal and some sample can fall in them.
    pub(super) fn even_bins(&self) -> Result<Option<T::Binning>> {
        let (bins, Levels::Even(range)) = (self.bin_count()?, &self.levels) else {
            return Ok(None);
        };
        let binning = match range.is_empty() {
            true => Err("the low level must be below the high one"),
            false => T::binning(range.clone(), bins),
        };
        binning.map_err(|reason| Error::Levels { range: format!("{range:?}"), bins, reason })
    }

    /// Its bins, with any edges in the form that `locate` gives them.
    pub(super) fn any_bins<E>(
        &self,
        locate: impl FnOnce(Slice<'a, u64>) -> offload::Result<E>,
    ) -> Result<AnyBins<T::Bits, E>> {
        let format = T::ENCODING.into();
        Ok(match (self.even_bins()?, &self.levels) {
            (Some(bins), _) => bins.any(format),
            (None, Levels::Even(_)) => AnyBins::Unreachable,
            (None, &Levels::Edges(edges)) => {
                expect_len("edges", edges.len(), self.counts.len() + 1)?;
                AnyBins::Between(locate(edges)?, format)
            }
        })
    }
}
