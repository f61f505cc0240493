//! Repeating items. Each thread fills its own part of the output.

use super::for_each;
use crate::{Error, Index, Result};

/// The counts that are summed together, and the copies that one thread writes at a time.
const COUNTS: usize = 1 << 13;
const COPIES: usize = 1 << 16;
/// The copies that are written even for a smaller count.
const FEW: usize = 8;

pub(crate) struct Expansion<'a, C> {
    counts: &'a [C],
    /// Where the copies of each chunk of counts end.
    ends: Vec<usize>,
}

impl<'a, C: Index> Expansion<'a, C> {
    pub(crate) fn new(counts: &'a [C]) -> Result<Self> {
        let mut sums = vec![None; counts.len().div_ceil(COUNTS)];
        for_each(&mut sums, &|chunk, sum| {
            let counts = counts[chunk * COUNTS..].iter().take(COUNTS).map(|count| count.widen());
            let (total, bits) = counts
                .fold((0u128, 0), |(total, bits), count| (total + u128::from(count), bits | count));
            *sum = (bits <= C::GREATEST).then(|| usize::try_from(total).unwrap_or(usize::MAX));
        });
        let mut end = 0usize;
        let ends = sums.into_iter().map(|sum| {
            end = end.saturating_add(sum?);
            Some(end)
        });
        let negative = || {
            let position = counts.iter().take_while(|count| count.widen() <= C::GREATEST).count();
            Error::NegativeCount { position, count: counts[position].widen() as i64 }
        };
        Ok(Self { counts, ends: ends.collect::<Option<_>>().ok_or_else(negative)? })
    }

    pub(crate) fn total(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Sets as many copies as there is room for to `copy(item, rank)`.
    pub(crate) fn write<T: Send>(&self, output: &mut [T], copy: impl Fn(usize, usize) -> T + Sync) {
        let len = output.len().min(self.total());
        for_each(&mut Vec::from_iter(output[..len].chunks_mut(COPIES)), &|part, output| {
            let chunk = self.ends.partition_point(|&end| end <= part * COPIES);
            let mut skipped =
                part * COPIES - chunk.checked_sub(1).map_or(0, |last| self.ends[last]);
            let (mut item, mut written, room) = (chunk * COUNTS, 0, output.len());
            while written < room {
                let count = self.counts[item].widen() as usize;
                let copies = count.saturating_sub(skipped).min(room - written);
                let mut fill = |len: usize| {
                    let slots = output[written..written + len].iter_mut();
                    slots.zip(skipped..).for_each(|(slot, rank)| *slot = copy(item, rank));
                };
                // Too many copies, which later items overwrite, cost less than a mispredicted loop.
                if size_of::<T>() <= 8 && copies <= FEW && written + FEW <= room {
                    fill(FEW);
                } else {
                    fill(copies);
                }
                (item, written, skipped) =
                    (item + 1, written + copies, skipped.saturating_sub(count));
            }
        });
    }
}
