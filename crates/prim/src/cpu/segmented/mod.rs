//! Algorithms over segments. A segment's sums are grouped by its length alone, so that they repeat.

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

    /// The position that an operator is told for the first item of `segment`. Kernels can make it local
    /// only for equal segments, and this agrees with them.
    #[inline]
    fn first_position(self, segment: usize) -> usize {
        let is_equal = matches!(self.offsets, Offsets::Every(_));
        self.offset(segment) - if is_equal { self.origin(segment) } else { 0 }
    }

    /// The items of `segments`.
    #[inline]
    pub(crate) fn items(self, segments: Range<usize>) -> Range<usize> {
        self.offset(segments.start)..self.offset(segments.end)
    }

    /// All segments, in groups. Each but the last has just enough items and segments for a share.
    pub(crate) fn groups(self) -> Vec<Range<usize>> {
        self.groups_of(SHARE)
    }

    /// [`groups`](Self::groups) of about `share` items.
    fn groups_of(self, share: usize) -> Vec<Range<usize>> {
        let (mut groups, mut start) = (Vec::new(), 0);
        while start < self.count {
            let is_short = |end| self.items(start..end).len() + (end - start) < share;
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

impl Keys<'_> {
    /// The positions among `items`, in order, whose keys differ from those before them.
    fn heads(self, items: Range<usize>) -> Vec<usize> {
        fn changes<B: Bits>(keys: Keys<'_>, items: Range<usize>) -> Vec<usize> {
            let (equality, keys) =
                (SameNumber::<B>::new(keys.encoding), bytemuck::cast_slice(keys.bytes));
            items.filter(|&at| at == 0 || !equality.equal(keys[at - 1], keys[at])).collect()
        }
        match self.width {
            1 => changes::<u8>(self, items),
            2 => changes::<u16>(self, items),
            4 => changes::<u32>(self, items),
            _ => changes::<u64>(self, items),
        }
    }
}

/// The runs that start in a share of the items: where each starts, and then where the last ends.
struct Runs(Vec<usize>);

impl Runs {
    /// The runs of `len` items, of which `heads` finds those that start in a range.
    fn all(len: usize, heads: &(dyn Fn(Range<usize>) -> Vec<usize> + Sync)) -> Vec<Self> {
        let mut shares: Vec<_> = (0..len.div_ceil(SHARE)).map(|_| Self(Vec::new())).collect();
        super::for_each(&mut shares, &|index, share| {
            share.0 = heads(index * SHARE..len.min((index + 1) * SHARE));
        });
        shares.retain(|share| !share.0.is_empty());
        let mut end = len;
        for share in shares.iter_mut().rev() {
            share.0.push(end);
            end = share.0[0];
        }
        shares
    }

    fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// The items of `runs`.
    #[inline]
    fn items(&self, runs: Range<usize>) -> Range<usize> {
        self.0[runs.start]..self.0[runs.end]
    }
}

/// Takes the first `len` items off `rest`, or all if there are fewer.
fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len.min(rest.len())).unwrap_or_default()
}
