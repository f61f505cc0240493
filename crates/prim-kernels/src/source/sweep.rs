//! Sharing out a source's items among threads. Neighbouring threads read neighbouring items, which
//! needs no alignment.

use super::{BATCH, Source, WIDE_BATCH, each};
use crate::device::Visitor;
use crate::device::sweep::{self as stored, Sweeper};
use core::ops::Range;

/// One thread's items from `N` rows of `threads` items each.
#[derive(Clone, Copy)]
pub(crate) struct Batch<const N: usize> {
    first: usize,
    threads: usize,
    /// The distances below this exist.
    left: u32,
}

impl<const N: usize> Batch<N> {
    /// From the item at `first`, which is before `end`.
    #[inline(always)]
    pub(crate) fn new(first: usize, end: usize, threads: usize) -> Self {
        Self { first, threads, left: (end - first).min(N * threads) as u32 }
    }

    /// Past the end it reads the last item, since a load under a condition may be put off. The whole
    /// wave reads that one, so even a gather by it costs little.
    #[inline(always)]
    fn distances(self) -> [u32; N] {
        each(|row| if row == 0 { 0 } else { ((row * self.threads) as u32).min(self.left - 1) })
    }

    /// The same with its own first item for the last, which another thread may be overwriting.
    #[inline(always)]
    pub(crate) fn own_distances(self) -> [u32; N] {
        each(|row| Some((row * self.threads) as u32).filter(|&at| at < self.left).unwrap_or(0))
    }

    /// Gives `visit` those of the `items` that exist, and their positions.
    #[inline(always)]
    pub(crate) fn visit<T: Copy>(self, items: [T; N], mut visit: impl FnMut(T, usize)) {
        for row in 0..N {
            let distance = row * self.threads;
            if row == 0 || (distance as u32) < self.left {
                visit(items[row], self.first + distance);
            }
        }
    }

    /// Reads the items, and [visits](Self::visit) them.
    #[inline(always)]
    fn read<S: Source>(self, source: S, visit: impl FnMut(S::Item, usize)) {
        self.visit(source.read_each(self.first, self.distances()), visit);
    }
}

/// Gives `visit` the items of one thread from `first` to `end`, a [`BATCH`] at a time.
#[inline(always)]
fn in_batches<S: Source>(
    items: S,
    range: Range<usize>,
    threads: usize,
    mut visit: impl FnMut(S::Item, usize),
) {
    let (mut done, len) = (0, range.len() as u32);
    while done < len {
        done = simt::rolled(done);
        Batch::<BATCH>::new(range.start + done as usize, range.end, threads)
            .read(items, &mut visit);
        done += (BATCH * threads) as u32;
    }
}

/// Gives `visit` this thread's share of a tile of computed items, which the whole block reads.
#[inline(always)]
pub(crate) fn visit_tile<S: Source>(tile: S, mut visit: impl FnMut(S::Item, usize)) {
    let (mut first, threads) = (simt::thread_index(), simt::block_threads());
    let Some(dense) = tile.dense() else {
        return in_batches(tile, first..tile.len(), threads, visit);
    };
    while first < tile.len() {
        Batch::<WIDE_BATCH>::new(first, tile.len(), threads).read(dense, &mut visit);
        first += WIDE_BATCH * threads;
    }
}

/// [`stored::sweep`] for any source.
#[inline(always)]
pub(crate) fn sweep<S: Source, V: Visitor<S::Item>, const LANES: usize, const VECTORS: usize>(
    items: S,
    blocks: usize,
    visitor: &mut V,
) {
    let (thread, threads) = (simt::thread_index(), simt::block_threads());
    let sweeper = Sweeper { thread, threads, team: simt::block_index(), teams: blocks };
    sweep_range::<S, V, LANES, VECTORS>(items, 0..items.len(), sweeper, visitor);
}

/// [`stored::sweep_range`] for any source. Computed items come singly, a [`WIDE_BATCH`] to a batch.
#[inline(always)]
pub(crate) fn sweep_range<
    S: Source,
    V: Visitor<S::Item>,
    const LANES: usize,
    const VECTORS: usize,
>(
    items: S,
    range: Range<usize>,
    sweeper: Sweeper,
    visitor: &mut V,
) {
    if const { !S::IS_COMPUTED } {
        return stored::sweep_range::<_, V, LANES, VECTORS>(
            items.stored(),
            range,
            sweeper,
            visitor,
        );
    }
    let Sweeper { thread, threads, team, teams } = sweeper;
    let span = WIDE_BATCH * threads;
    let mut first = range.start + team * span + thread;
    let Some(dense) = items.dense() else {
        while first < range.end {
            let rows = first..range.end.min(first + span);
            in_batches(
                items,
                rows,
                threads,
                #[inline(always)]
                |item, at| visitor.visit([item], at),
            );
            visitor.end_batch();
            first += teams * span;
        }
        return;
    };
    while first + span - threads < range.end {
        let whole = Batch::<WIDE_BATCH> { first, threads, left: u32::MAX };
        whole.read(
            dense,
            #[inline(always)]
            |item, at| visitor.visit([item], at),
        );
        visitor.end_batch();
        first += teams * span;
    }
    if first < range.end {
        let part = Batch::<WIDE_BATCH>::new(first, range.end, threads);
        part.read(
            dense,
            #[inline(always)]
            |item, at| visitor.visit([item], at),
        );
        visitor.end_batch();
    }
}
