//! Binary searches of sorted tables, for many needles.
//!
//! The kernel here searches global memory, and suits few needles to a table. [`staged`] suits many.

pub mod staged;

use super::{Indices, Length};
use crate::Comparator;
use crate::config::SearchConfig;
use core::hint::select_unpredictable;
use core::ops::{Add, Shr, Sub};
use simt::{Global, KernelInfo};

/// Up to this length, positions in a table fit 32 bits with room to spare.
pub const SHORT_TABLE: usize = 1 << 31;

/// What a search answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Bound {
    /// How many items are less than the needle.
    Lower,
    /// How many items are not greater than the needle.
    Upper,
    /// 1 if an item equals the needle, and otherwise 0. The search is for the lower bound.
    Presence,
}

impl Bound {
    /// Whether `item` lies before the position of `needle`. Both are encoded.
    #[inline(always)]
    pub fn passes<C: Comparator>(self, comparator: C, item: C::Item, needle: C::Item) -> bool {
        match self {
            Self::Upper => !comparator.less_encoded(needle, item),
            _ => comparator.less_encoded(item, needle),
        }
    }

    /// The positions of `N` encoded needles, each of which is one of so many `candidates` from its
    /// `first` on. `item(needle, position)` gives an encoded item.
    ///
    /// All take the same steps, so their reads overlap. `I` is `usize`, or `u32` where that is enough.
    #[inline(always)]
    pub fn search<C: Comparator, I, const N: usize>(
        self,
        comparator: C,
        needles: [C::Item; N],
        (mut first, mut candidates): ([I; N], I),
        item: impl Fn(usize, I) -> C::Item,
    ) -> [I; N]
    where
        I: Copy + Ord + From<u8> + Add<Output = I> + Sub<Output = I> + Shr<Output = I>,
    {
        let one = I::from(1);
        while candidates > one {
            let half = candidates >> one;
            let mut middle = needles;
            for at in 0..N {
                middle[at] = item(at, first[at] + (half - one));
            }
            for at in 0..N {
                let is_passed = self.passes(comparator, middle[at], needles[at]);
                first[at] = select_unpredictable(is_passed, first[at] + half, first[at]);
            }
            candidates = candidates - half;
        }
        first
    }

    /// The answer for an encoded `needle` whose position in a table of `len` items has been found.
    #[inline(always)]
    pub fn answer<C: Comparator>(
        self,
        comparator: C,
        needle: C::Item,
        (position, len): (usize, usize),
        item: impl FnOnce() -> C::Item,
    ) -> usize {
        if self != Self::Presence {
            return position;
        }
        (position < len && !comparator.less_encoded(needle, comparator.encode(item()))).into()
    }
}

/// The parameters of both kernels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<C: Comparator> {
    /// The tables, end to end.
    pub sorted: Global<C::Item>,
    /// The items in each.
    pub table_len: usize,
    /// How many of them count, if there is one table.
    pub table_length: Length,
    /// What to search for: a row for each table.
    pub needles: Global<C::Item>,
    /// The needles in a row, at least one.
    pub row_len: usize,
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

impl<C: Comparator> Params<C> {
    /// The same, with only the items of the table that count.
    #[inline(always)]
    fn resolved(&self) -> Self {
        Self { table_len: self.table_length.resolve(self.table_len), ..*self }
    }

    #[inline(always)]
    fn table(&self, row: usize) -> Global<C::Item> {
        self.sorted.slice(row * self.table_len, self.table_len)
    }

    /// Writes the answers for `N` encoded `needles`, a block apart from number `first` on, as far as
    /// they are among the `count` from there. `found` gives each one's table, and its position in that.
    #[inline(always)]
    fn write<const N: usize>(
        &self,
        (first, count): (usize, u32),
        needles: &[C::Item; N],
        found: impl Fn(usize) -> (Global<C::Item>, usize),
    ) {
        let (threads, is_presence) = (simt::block_threads(), self.bound == Bound::Presence);
        for at in 0..N {
            if !is_presence && ((at * threads) as u32) < count {
                self.positions.write(first + at * threads, found(at).1);
            }
        }
        if is_presence {
            for at in 0..N {
                let (table, position) = found(at);
                let (place, item) = ((position, table.len()), || table.read(position));
                let answer = Bound::Presence.answer(self.comparator, needles[at], place, item);
                if ((at * threads) as u32) < count {
                    self.flags.write(first + at * threads, answer as u8);
                }
            }
        }
    }
}

/// This kernel's shape. The grid needs a block for each tile of needles.
pub const fn info<C>(config: SearchConfig) -> KernelInfo {
    config.info()
}

/// Answers for one tile of needles.
#[inline(always)]
pub fn run<C: Comparator, const ITEMS: usize>(params: &Params<C>, config: SearchConfig) {
    let params = &params.resolved();
    let Params { bound, comparator, row_len, .. } = *params;
    let needles = params.length.of(params.needles);
    let first = simt::block_index() * config.threads * ITEMS + simt::thread_index();
    if first >= needles.len() {
        return;
    }
    let index = |item: usize| (first + item * config.threads).min(needles.len() - 1);
    let own = core::array::from_fn(|item| comparator.encode(needles.read(index(item))));
    let tables: [Global<C::Item>; ITEMS] = core::array::from_fn(|item| {
        params.table(match u32::try_from(needles.len()) {
            _ if row_len >= needles.len() => 0,
            Ok(_) => (index(item) as u32 / row_len as u32) as usize,
            Err(_) => index(item) / row_len,
        })
    });
    let item = |needle: usize, at: usize| comparator.encode(tables[needle].read(at));
    let found = if params.table_len <= SHORT_TABLE {
        // A loop for each bound, so that no step has to ask which it is.
        let (all, item) = (([0; ITEMS], params.table_len as u32 + 1), |needle, at: u32| {
            item(needle, at as usize)
        });
        let found = match bound {
            Bound::Upper => Bound::Upper.search(comparator, own, all, item),
            _ => Bound::Lower.search(comparator, own, all, item),
        };
        core::array::from_fn(|item| found[item] as usize)
    } else {
        bound.search(comparator, own, ([0; ITEMS], params.table_len + 1), item)
    };
    let count = (needles.len() - first).min(config.threads * ITEMS) as u32;
    params.write((first, count), &own, |item| (tables[item], found[item]));
}
