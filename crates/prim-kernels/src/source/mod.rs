//! What a kernel reads: items in memory, or items computed on the way in.
//!
//! A closure is compiled once for each algorithm that it feeds. Where its arguments come from is
//! decided at run time, by a [`Column`] for each, so that no combination needs a kernel of its own.

mod column;
mod mapped;
mod sweep;
mod tuple;

pub use column::{Column, Strayed};
pub(crate) use mapped::recast;
pub use mapped::{COLUMNS, Mapped};
pub(crate) use sweep::sweep;
pub use tuple::{Tuple2, Tuple3, Tuple4};

use simt::Global;

/// The computed items that a thread has in flight.
pub const BATCH: usize = 8;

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

    /// Gives `visit` a [`BATCH`] of items with their positions: the one at `first`, which must
    /// exist, and one from each of the next rows of a block's width, as far as there are any.
    #[inline(always)]
    fn visit_batch(self, first: usize, mut visit: impl FnMut(Self::Item, usize)) {
        let (distances, left) = batch_distances(first, self.len());
        let items = self.read_each(first, distances);
        for row in 0..BATCH {
            let distance = row * simt::block_threads();
            if row == 0 || (distance as u32) < left {
                visit(items[row], first + distance);
            }
        }
    }

    /// Gives `visit` this thread's share of all the items, which the whole block reads.
    #[inline(always)]
    fn visit_all(self, mut visit: impl FnMut(Self::Item, usize)) {
        let mut first = simt::thread_index();
        while first < self.len() {
            self.visit_batch(first, &mut visit);
            first += BATCH * simt::block_threads();
        }
    }
}

/// Where a batch reads, and a bound on the distances that exist. Past the end it reads its first
/// item again, since a load under a condition may be put off.
#[inline(always)]
pub(crate) fn batch_distances(first: usize, len: usize) -> ([u32; BATCH], u32) {
    let threads = simt::block_threads();
    let left = (len - first).min(BATCH * threads) as u32;
    let distance = |row| Some((row * threads) as u32).filter(|&at| at < left).unwrap_or(0);
    (each(distance), left)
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
