//! Selections, partitions and runs: items are marked, and then each class of them is written out.

mod marker;
mod sweeps;

pub(crate) use marker::HostMarker;
pub(super) use marker::{WORD, pack};
pub(super) use sweeps::bits;

use crate::marking::{FIRST, SECOND};
use crate::route::Host;
use crate::{Index, Result};
use bytemuck::Pod;
use marker::Word;
use prim_kernels::Predicate;
use prim_kernels::bits::Bits;
use prim_kernels::device::select::Passing;
use std::ops::Range;
use sweeps::{Counts, Marked, SHARE, count, mark, mark_with};

const SHARES_PER_THREAD: usize = 4;

/// Copies the `values` whose `keys` pass, as far as there is room, and gives how many pass.
///
/// Both sweeps take a round of items at a time, so that the second finds them in cache.
pub(crate) fn select<P: Predicate, V: Pod + Send + Sync>(
    mut host: Host<'_>,
    keys: &[P::Item],
    values: &[V],
    target: &mut [V],
    predicate: P,
) -> Result<usize> {
    let words = words(&mut host)?;
    let (capacity, mut results) = (target.len(), 0);
    let mut in_rounds = |round: usize| {
        for (keys, values) in keys.chunks(round).zip(values.chunks(round)) {
            let (words, start) = (&mut words[..keys.len().div_ceil(WORD)], results);
            let counts = &mark(words, keys, Passing(predicate));
            results += count(counts, FIRST);
            if let Some(target) = target.get_mut(start..results.min(capacity)) {
                Marked { words, counts }.copy(FIRST, values, target);
            }
        }
    };
    let share = SHARE * WORD;
    if keys.len() <= share {
        in_rounds(share);
    } else {
        // Entering the pool once spares this thread a sleep and a wake-up at every step.
        rayon::scope(|_| in_rounds(share * SHARES_PER_THREAD * rayon::current_num_threads()));
    }
    Ok(results)
}

/// Writes the items with the first mark, those with the second and the rest, as far as there is room
/// for them and for their `positions`.
pub(super) fn split_in_three<B: Bits, I: Bits>(
    items: &[B],
    marks_of: impl Fn(Range<usize>) -> Word + Sync,
    mut target: &mut [B],
    mut positions: &mut [I],
) {
    let words = &mut vec![Word::default(); items.len().div_ceil(WORD)];
    let counts = &mark_with(words, items, marks_of);
    let marked = Marked { words, counts };
    for class in 0..3 {
        let len = count(counts, class);
        if let Some(own @ [_, ..]) = target.split_off_mut(..len.min(target.len())) {
            marked.copy(class, items, own);
        }
        if let Some(own @ [_, ..]) = positions.split_off_mut(..len.min(positions.len())) {
            marked.write(class, own, |_, position| I::truncate(position as u64));
        }
    }
}

/// The scratch, as the marks of the items that the call covers.
fn words<'h>(host: &'h mut Host<'_>) -> Result<&'h mut [Word]> {
    let bytes = Marks::scratch_bytes(host.len);
    // Empty scratch may have any alignment.
    Ok(if bytes == 0 { &mut [] } else { bytemuck::cast_slice_mut(&mut host.scratch()?[..bytes]) })
}

/// The class of every item.
pub(crate) struct Marks<'a> {
    host: Host<'a>,
    counts: Box<Counts>,
}

impl<'a> Marks<'a> {
    pub(crate) fn scratch_bytes(capacity: usize) -> usize {
        capacity.div_ceil(WORD) * size_of::<Word>()
    }

    pub(crate) fn new<M: HostMarker>(
        mut host: Host<'a>,
        items: &[M::Item],
        marker: M,
    ) -> Result<Self> {
        let items = &items[..host.len];
        Ok(Self { counts: mark(words(&mut host)?, items, marker), host })
    }

    pub(crate) fn count(&self, class: usize) -> usize {
        count(&self.counts, class)
    }

    pub(crate) fn copy<T: Pod + Send + Sync>(
        &mut self,
        class: usize,
        source: &[T],
        target: &mut [T],
    ) -> Result<()> {
        self.marked()?.copy(class, source, target);
        Ok(())
    }

    pub(crate) fn positions<I: Index>(&mut self, target: &mut [I]) -> Result<()> {
        self.marked()?.write(FIRST, target, |_, position| I::truncate(position as u64));
        Ok(())
    }

    /// For each first mark, the items up to the next first mark, or through the next second one.
    pub(crate) fn distances<I: Index>(&mut self, until: usize, target: &mut [I]) -> Result<()> {
        let len = self.host.len;
        self.marked()?.write(FIRST, target, |words, position| {
            let (mut word, mut later) = (position / WORD, u64::MAX << 1 << (position % WORD));
            while word < words.len() && words[word][until] & later == 0 {
                (word, later) = (word + 1, u64::MAX);
            }
            let next = words.get(word).map_or(len, |marks| {
                word * WORD + (marks[until] & later).trailing_zeros() as usize
            });
            I::truncate((next - position + usize::from(until == SECOND)) as u64)
        });
        Ok(())
    }

    /// For each item, writes the number of the last first mark up to it, at its origin in `target`.
    pub(crate) fn run_numbers<I: Index>(&mut self, origins: &[I], target: &mut [I]) -> Result<()> {
        let mut heads = 0;
        for (marks, origins) in self.marked()?.words.iter().zip(origins.chunks(WORD)) {
            for (bit, origin) in origins.iter().enumerate() {
                heads += marks[FIRST] >> bit & 1;
                if let Some(number) = target.get_mut(origin.widen() as usize) {
                    *number = I::truncate(heads - 1);
                }
            }
        }
        Ok(())
    }

    /// Moves the items with the first mark to the start.
    pub(crate) fn compact<T: Pod>(&mut self, items: &mut [T]) -> Result<()> {
        let mut kept = 0;
        for (word, marks) in self.marked()?.words.iter().enumerate() {
            for bit in bits(marks[FIRST]) {
                items[kept] = items[word * WORD + bit];
                kept += 1;
            }
        }
        Ok(())
    }

    fn marked(&mut self) -> Result<Marked<'_>> {
        Ok(Marked { words: words(&mut self.host)?, counts: &self.counts })
    }
}
