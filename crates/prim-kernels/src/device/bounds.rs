//! Binary searches of one sorted array, for many needles.

use super::{Indices, Length};
use crate::Comparator;
use crate::config::SearchConfig;
use simt::{Global, KernelInfo};

/// What a search answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Bound {
    /// How many items are less than the needle.
    Lower,
    /// How many items are not greater than the needle.
    Upper,
    /// 1 if an item equals the needle, and otherwise 0.
    Presence,
}

impl Bound {
    /// Answers for `N` needles among `len` items. All take the same steps, so their reads overlap.
    #[inline(always)]
    pub fn search<C: Comparator, const N: usize>(
        self,
        comparator: C,
        len: usize,
        item: impl Fn(usize) -> C::Item,
        needles: [C::Item; N],
    ) -> [usize; N] {
        // The answer lies in `first..first + candidates`.
        let (mut first, mut candidates) = ([0; N], len + 1);
        while candidates > 1 {
            let half = candidates / 2;
            let middle: [_; N] = core::array::from_fn(|at| item(first[at] + half - 1));
            for at in 0..N {
                let is_before = match self {
                    Self::Upper => !comparator.less(needles[at], middle[at]),
                    _ => comparator.less(middle[at], needles[at]),
                };
                first[at] += if is_before { half } else { 0 };
            }
            candidates -= half;
        }
        if self == Self::Presence {
            for at in 0..N {
                let is_equal = first[at] < len && !comparator.less(needles[at], item(first[at]));
                first[at] = is_equal.into();
            }
        }
        first
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<C: Comparator> {
    /// The items to search.
    pub sorted: Global<C::Item>,
    /// What to search for.
    pub needles: Global<C::Item>,
    /// How many of the needles count.
    pub length: Length,
    /// One for each needle, unless the answer is [`Bound::Presence`].
    pub positions: Indices,
    /// One for each needle, if it is.
    pub flags: Global<u8>,
    /// What to answer.
    pub bound: Bound,
    /// The items' order.
    pub comparator: C,
}

/// This kernel's shape. The grid needs a block for each tile of needles.
pub const fn info<C>(config: SearchConfig) -> KernelInfo {
    config.info()
}

/// The kernel.
#[inline(always)]
pub fn run<C: Comparator, const ITEMS: usize>(params: &Params<C>, config: SearchConfig) {
    let Params { sorted, positions, flags, bound, comparator, .. } = *params;
    let needles = params.length.of(params.needles);
    let first = simt::block_index() * config.threads * ITEMS + simt::thread_index();
    if first >= needles.len() {
        return;
    }
    let index = |item| first + item * config.threads;
    let own = core::array::from_fn(|item| needles.read(index(item).min(needles.len() - 1)));
    let found = bound.search::<C, ITEMS>(comparator, sorted.len(), |at| sorted.read(at), own);
    for item in 0..ITEMS {
        if index(item) < needles.len() {
            match bound {
                Bound::Presence => flags.write(index(item), found[item] as u8),
                _ => positions.write(index(item), found[item]),
            }
        }
    }
}
