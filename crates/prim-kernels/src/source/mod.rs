//! What a kernel reads: items in memory, or items computed on the way in.
//!
//! A closure is compiled once for each algorithm that it feeds. Where its arguments come from is
//! decided at run time, by a [`Column`] for each, so that no combination needs a kernel of its own.

mod column;
mod mapped;
mod sweep;
mod tuple;
mod words;

pub use column::{Column, Strayed};
pub(crate) use mapped::recast;
pub use mapped::{COLUMNS, Mapped};
pub(crate) use sweep::{Batch, sweep, sweep_range, visit_tile};
pub use tuple::{Tuple2, Tuple3, Tuple4};
pub(crate) use words::{read_from_tile, write_to_array, write_to_tile};

use simt::Global;

/// The computed items that a thread has in flight.
pub const BATCH: usize = 8;
/// The same for a [dense](Source::dense) source.
pub const WIDE_BATCH: usize = 2 * BATCH;

/// Items that can be read by position.
pub trait Source: Copy {
    /// What it gives.
    type Item: Copy;
    /// Whether [`stored`](Self::stored) gives nothing, so that items must be read one by one.
    const IS_COMPUTED: bool;

    /// The number of items.
    fn len(self) -> usize;

    /// Whether there are no items.
    #[inline(always)]
    fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The `len` items from `start` on.
    fn slice(self, start: usize, len: usize) -> Self;

    /// The memory that holds the items, for wide loads and copies that bypass registers. It is
    /// empty and aligned if they are computed.
    fn stored(self) -> Global<Self::Item>;

    /// Hints that some block will soon read all these items.
    fn prefetch(self);

    /// The items at these distances from `first`, all loaded together.
    fn read_each<const N: usize>(self, first: usize, distances: [u32; N]) -> [Self::Item; N];

    /// Reads one item.
    #[inline(always)]
    fn read(self, index: usize) -> Self::Item {
        self.read_each(index, [0])[0]
    }

    /// The same source in a form that compiles to plain loads, if all its columns are plain slices
    /// of small items. It then has registers to spare for a [`WIDE_BATCH`].
    #[inline(always)]
    fn dense(self) -> Option<Self> {
        None
    }
}

/// `core::array::from_fn`, which is sure to be inlined whatever the size of `item`.
#[inline(always)]
pub(crate) fn each<T: Copy, const N: usize>(mut item: impl FnMut(usize) -> T) -> [T; N] {
    let mut items = [item(0); N];
    for at in 1..N {
        items[at] = item(at);
    }
    items
}

impl<T: Copy> Source for Global<T> {
    type Item = T;
    const IS_COMPUTED: bool = false;

    #[inline(always)]
    fn len(self) -> usize {
        self.len()
    }
    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        self.slice(start, len)
    }
    #[inline(always)]
    fn stored(self) -> Self {
        self
    }
    #[inline(always)]
    fn prefetch(self) {
        self.prefetch();
    }
    #[inline(always)]
    fn read_each<const N: usize>(self, first: usize, distances: [u32; N]) -> [T; N] {
        each(|at| self.read(first + distances[at] as usize))
    }
}
