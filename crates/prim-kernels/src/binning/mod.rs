//! Which bin of a histogram a sample falls in.

mod any;
mod edges;
mod estimate;
mod integer;
mod real;

pub use any::{AnyBins, EvenBins, Surveyed};
pub use edges::{EdgeBins, EdgeList, Survey};
pub use integer::IntegerBins;
pub use real::{RealBins, RealRange};

use crate::Plain;
use core::ops::Range;

/// Past the last bin of any histogram.
pub const DROPPED: u32 = u32::MAX;

/// Maps samples to bins.
pub trait Binning: Copy {
    /// What the input holds.
    type Sample: Plain;

    /// Each sample's bin. One that is to be dropped gets any number past the last bin.
    ///
    /// Several come at once so that their arithmetic overlaps, and a rare case costs one branch.
    fn bins<const N: usize>(self, samples: [Self::Sample; N]) -> [u32; N];

    /// [`bins`](Self::bins) of one sample.
    #[inline(always)]
    fn bin(self, sample: Self::Sample) -> u32 {
        self.bins([sample])[0]
    }

    /// If each value that is counted has a bin of its own: the bits of the least, and their bins.
    fn unit_bins(self) -> Option<(u64, Range<usize>)> {
        None
    }
}

/// An array's `map` that is always inlined, so that the items stay in registers.
#[inline(always)]
fn map<T: Copy, U: Copy + Default, const N: usize>(items: [T; N], f: impl Fn(T) -> U) -> [U; N] {
    let mut results = [U::default(); N];
    for at in 0..N {
        results[at] = f(items[at]);
    }
    results
}

/// Whether `value` is in a bin that starts at `edge` or later. A closed last bin keeps its end.
#[inline(always)]
fn reaches<T: PartialOrd>(value: T, edge: T, is_closed_end: bool) -> bool {
    if is_closed_end { value > edge } else { value >= edge }
}
