//! Algorithms over segments. Work is cut by positions alone, so that float sums repeat.

mod rank;
mod reduce;
mod scan;
mod sort;

pub(crate) use rank::{Ranks, find_ranks, nuclei};
pub(crate) use reduce::{reduce, reduce_runs};
pub(crate) use scan::scan;
pub(crate) use sort::{argsort, sort};

use crate::{Error, Result};
use prim_kernels::Equality;
use prim_kernels::bits::{Bits, Encoding};
use prim_kernels::device::segmented::partition_point;
use prim_kernels::predicate::SameNumber;
use std::ops::Range;

/// The items that one thread takes at a time.
const SHARE: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(crate) enum Offsets<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
    Every(usize),
}

impl Offsets<'_> {
    /// Refuses offsets that decrease, or pass the end of `len` items.
    pub(crate) fn check(self, len: usize) -> Result<()> {
        fn check(offsets: impl Iterator<Item = u64>, len: usize) -> Result<()> {
            let mut least = 0;
            for (index, offset) in offsets.enumerate() {
                if !(least..=len as u64).contains(&offset) {
                    return Err(Error::BadOffset { index, offset, least, len });
                }
                least = offset;
            }
            Ok(())
        }
        match self {
            Self::Narrow(offsets) => check(offsets.iter().map(|&offset| offset.into()), len),
            Self::Wide(offsets) => check(offsets.iter().copied(), len),
            Self::Every(_) => Ok(()),
        }
    }
}

/// `count` segments with checked offsets, cut off after `len` items.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<'a> {
    pub(crate) offsets: Offsets<'a>,
    pub(crate) count: usize,
    pub(crate) len: usize,
    pub(crate) is_local: bool,
}

impl Bounds<'_> {
    #[inline]
    pub(crate) fn offset(self, segment: usize) -> usize {
        self.len.min(match self.offsets {
            Offsets::Narrow(offsets) => offsets[segment] as usize,
            Offsets::Wide(offsets) => offsets[segment] as usize,
            Offsets::Every(size) => segment.saturating_mul(size),
        })
    }

    /// What positions in the results of `segment` are counted from.
    #[inline]
    pub(crate) fn origin(self, segment: usize) -> usize {
        if self.is_local { self.offset(segment) } else { 0 }
    }

    /// The items of `segments`.
    #[inline]
    pub(crate) fn items(self, segments: Range<usize>) -> Range<usize> {
        self.offset(segments.start)..self.offset(segments.end)
    }

    /// All segments, in groups. Each but the last has just enough items and segments for a share.
    pub(crate) fn groups(self) -> Vec<Range<usize>> {
        let (mut groups, mut start) = (Vec::new(), 0);
        while start < self.count {
            let is_short = |end| self.items(start..end).len() + (end - start) < SHARE;
            let end = partition_point(start + 1..self.count, is_short);
            groups.push(start..end);
            start = end;
        }
        groups
    }
}

/// Keys of any built-in type.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) width: usize,
    pub(crate) encoding: Encoding,
}

/// What says where segments start.
#[derive(Clone, Copy)]
pub(crate) enum Heads<'a> {
    Bounds(Bounds<'a>),
    Flags(&'a [u8]),
    Keys(Keys<'a>),
}

impl Heads<'_> {
    /// The positions among `items`, in order, that start a segment. There is at least one item.
    fn among(self, items: Range<usize>) -> Vec<usize> {
        fn changes<B: Bits>(keys: Keys<'_>, items: Range<usize>) -> Vec<usize> {
            let (equality, keys) =
                (SameNumber::<B>::new(keys.encoding), bytemuck::cast_slice(keys.bytes));
            items.filter(|&at| at == 0 || !equality.equal(keys[at - 1], keys[at])).collect()
        }
        match self {
            Self::Bounds(bounds) => {
                let first_from = |at| partition_point(0..bounds.count, |s| bounds.offset(s) < at);
                let segments = first_from(items.start)..first_from(items.end);
                let mut heads: Vec<_> = segments.map(|segment| bounds.offset(segment)).collect();
                heads.dedup();
                heads
            }
            Self::Flags(flags) => items.filter(|&at| at == 0 || flags[at] != 0).collect(),
            Self::Keys(keys @ Keys { width: 1, .. }) => changes::<u8>(keys, items),
            Self::Keys(keys @ Keys { width: 2, .. }) => changes::<u16>(keys, items),
            Self::Keys(keys @ Keys { width: 4, .. }) => changes::<u32>(keys, items),
            Self::Keys(keys) => changes::<u64>(keys, items),
        }
    }
}

/// A share of the items, and the heads in it.
struct Share {
    items: Range<usize>,
    heads: Vec<usize>,
}

impl Share {
    /// Cuts `span` into shares.
    fn all(span: Range<usize>, heads: Heads<'_>) -> Vec<Self> {
        let share = |start| Self { items: start..span.end.min(start + SHARE), heads: Vec::new() };
        let mut shares: Vec<_> = span.clone().step_by(SHARE).map(share).collect();
        super::for_each(&mut shares, &|_, share| share.heads = heads.among(share.items.clone()));
        shares
    }

    /// The items before the first head.
    fn leading(&self) -> Range<usize> {
        self.items.start..self.heads.first().map_or(self.items.end, |&head| head)
    }

    /// The items from head number `head` up to the next.
    #[inline]
    fn run(&self, head: usize) -> Range<usize> {
        self.heads[head]..self.heads.get(head + 1).map_or(self.items.end, |&next| next)
    }
}

/// Takes the first `len` items off `rest`, or all if there are fewer.
fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len.min(rest.len())).unwrap_or_default()
}
