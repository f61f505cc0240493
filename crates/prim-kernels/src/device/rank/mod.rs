//! The items of given ranks in each row, without sorting the row.
//!
//! A block first bounds a [range of entries](Bounds) that has the wanted ones and few others: from a
//! [`sample`], which takes a small fraction of a read, or else by [narrowing](narrow) it a digit at
//! a time. One read then collects those entries in workgroup memory, where they are sorted.
//!
//! An entry is a key and a number that breaks ties, so equal keys are no special case.

mod candidates;
mod narrow;
pub mod nucleus;
mod parts;
mod sample;
pub mod top;
pub mod window;

pub use parts::Parts;

use crate::bits::Bits;
use crate::device::segmented::Segments;
use crate::device::{Length, Visitor, sweep_share};
use simt::{Fault, Global};

/// Ordered by key, and then by tie-breaker.
#[derive(Clone, Copy)]
struct Entry<B> {
    key: B,
    tie: u32,
}

impl<B: Bits> Entry<B> {
    const FIRST: Self = Self { key: B::ZERO, tie: 0 };
    const LAST: Self = Self { key: B::MAX, tie: u32::MAX };

    #[inline(always)]
    fn is_before(self, other: Self) -> bool {
        (self.key < other.key) | (self.key == other.key) & (self.tie < other.tie)
    }
}

/// The entries from `first` to `last`, both included.
#[derive(Clone, Copy)]
struct Bounds<B> {
    first: Entry<B>,
    last: Entry<B>,
}

impl<B: Bits> Bounds<B> {
    const ALL: Self = Self { first: Entry::FIRST, last: Entry::LAST };
}

/// A row of under 2^32 items, as entries. Threads read `LANES` items to a vector, `VECTORS` at a time.
#[derive(Clone, Copy)]
struct Row<B, Key, const LANES: usize, const VECTORS: usize> {
    items: Global<B>,
    key: Key,
    /// Whether later items win ties.
    is_reversed: bool,
}

impl<B: Bits, Key: Fn(B) -> B + Copy, const LANES: usize, const VECTORS: usize>
    Row<B, Key, LANES, VECTORS>
{
    #[inline(always)]
    fn len(self) -> u32 {
        self.items.len() as u32
    }

    /// The tie-breaker of a position, and so too the position of a tie-breaker.
    #[inline(always)]
    fn tie(self, position: u32) -> u32 {
        if self.is_reversed { self.len() - 1 - position } else { position }
    }

    /// Shares out the entries within `bounds` among the block's threads.
    #[inline(always)]
    fn for_each_within(self, bounds: Bounds<B>, visit: impl FnMut(Entry<B>)) {
        let mut filter = Filter { row: self, bounds, visit };
        sweep_share::<_, _, LANES, VECTORS>(self.items, 0, 1, &mut filter);
    }
}

struct Filter<B, R, V> {
    row: R,
    bounds: Bounds<B>,
    visit: V,
}

impl<B: Bits, Key: Fn(B) -> B + Copy, V: FnMut(Entry<B>), const LANES: usize, const VECTORS: usize>
    Visitor<B> for Filter<B, Row<B, Key, LANES, VECTORS>, V>
{
    #[inline(always)]
    fn visit<const N: usize>(&mut self, mut items: [B; N], first: usize) {
        let Bounds { first: least, last: greatest } = self.bounds;
        // Most vectors have no key in range, and cost one branch.
        let mut nearest = B::MAX;
        for at in 0..N {
            items[at] = (self.row.key)(items[at]);
            nearest = nearest.min(items[at].wrapping_sub(least.key));
        }
        if nearest > greatest.key.wrapping_sub(least.key) {
            return;
        }
        for at in 0..N {
            let entry = Entry { key: items[at], tie: self.row.tie((first + at) as u32) };
            if !entry.is_before(least) & !greatest.is_before(entry) {
                (self.visit)(entry);
            }
        }
    }
}

/// The rows that a call covers, in `capacity` items. With the rest of the grid, checks their offsets.
#[inline(always)]
fn checked_rows(rows: Segments, length: Length, capacity: usize) -> Segments {
    if rows.size() == 0 && !rows.check(capacity, |_, _| ()) {
        length.report(Fault::BadOffsets);
    }
    rows.cut(length.resolve(capacity))
}

/// Where a row starts, and its length. Bad offsets give some range of the items.
#[inline(always)]
fn extent(rows: Segments, row: usize) -> (usize, usize) {
    let start = rows.offset(row);
    (start, rows.offset(row + 1).saturating_sub(start))
}
