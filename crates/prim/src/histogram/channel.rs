//! One channel's bins and counts.

use super::bins::Bins;
use crate::{Edges, Element, Levels};
use offload::SliceMut;

/// What [`histogram_channels`](super::histogram_channels) makes of one channel.
#[derive(Debug)]
#[must_use]
pub struct Channel<'a, T: Element> {
    pub(super) counts: SliceMut<'a, u64>,
    pub(super) bins: Bins<'a, T>,
}

impl<'a, T: Element> Channel<'a, T> {
    /// Equal bins, as in [`histogram_even`](super::histogram_even).
    pub fn even(counts: impl Into<SliceMut<'a, u64>>, range: impl Into<Levels<T::Level>>) -> Self {
        Self { counts: counts.into(), bins: Bins::Even(range.into()) }
    }

    /// The bins between `edges`, as in [`histogram_range`](super::histogram_range).
    pub fn range(counts: impl Into<SliceMut<'a, u64>>, edges: impl Into<Edges<'a, T>>) -> Self {
        Self { counts: counts.into(), bins: Bins::Between(edges.into()) }
    }
}
