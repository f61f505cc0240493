//! The two sweeps: one leaves a bit for each item, and the other follows the bits.

use super::marker::{HostMarker, WORD, Word};
use crate::cpu::for_each;
use crate::cpu::simd::{compress, prefetch_next_page, vectorised};
use bytemuck::Pod;
use std::ops::Range;

/// The words that one task takes.
pub(super) const SHARE: usize = 1024;
/// The most marks in a word that are quicker to follow one by one than with vectors.
const SPARSE: u32 = 8;

/// How many items of each class each share has.
pub(super) type Counts = [[usize; 3]];

/// Sets the `words`, of which there are just enough for `items`.
pub(super) fn mark<M: HostMarker>(words: &mut [Word], items: &[M::Item], marker: M) -> Box<Counts> {
    mark_with(
        words,
        items,
        #[inline(always)]
        |at| marker.word(items, at),
    )
}

/// [`mark`], by a function that gives the marks of the items at up to a word of positions.
pub(super) fn mark_with<T: Sync>(
    words: &mut [Word],
    items: &[T],
    marks_of: impl Fn(Range<usize>) -> Word + Sync,
) -> Box<Counts> {
    let len = items.len();
    let mut shares: Vec<_> = words.chunks_mut(SHARE).map(|words| (words, [0; 3])).collect();
    for_each(&mut shares, &|share, (words, counts)| {
        vectorised(
            #[inline(always)]
            || {
                for (word, start) in words.iter_mut().zip((share * SHARE * WORD..).step_by(WORD)) {
                    let present = WORD.min(len - start);
                    // A constant length unrolls.
                    *word = match present {
                        WORD => {
                            prefetch_next_page(&items[start..start + WORD]);
                            marks_of(start..start + WORD)
                        }
                        _ => marks_of(start..len),
                    };
                    let [first, second] = word.map(|marks| marks.count_ones() as usize);
                    *counts = [
                        counts[0] + first,
                        counts[1] + second,
                        counts[2] + present - first - second,
                    ];
                }
            },
        );
    });
    shares.into_iter().map(|(_, counts)| counts).collect()
}

pub(super) fn count(counts: &Counts, class: usize) -> usize {
    counts.iter().map(|counts| counts[class]).sum()
}

/// What [`mark`] leaves.
pub(super) struct Marked<'a> {
    pub(super) words: &'a [Word],
    pub(super) counts: &'a Counts,
}

impl Marked<'_> {
    pub(super) fn copy<T: Pod + Send + Sync>(&self, class: usize, source: &[T], target: &mut [T]) {
        self.write_by_words(
            class,
            target,
            #[inline(always)]
            |_, start, marks, target| {
                let source = &source[start..];
                if let (Some(source), Some(target)) =
                    (source.first_chunk(), target.first_chunk_mut())
                    && marks.count_ones() > SPARSE
                {
                    prefetch_next_page(source);
                    prefetch_next_page(&target[..WORD / 2]);
                    if compress(source, marks, target) {
                        return;
                    }
                }
                target.iter_mut().zip(bits(marks)).for_each(|(slot, bit)| *slot = source[bit]);
            },
        );
    }

    /// Fills `target` with the `value` at the position of each mark of a class.
    pub(super) fn write<T: Send>(
        &self,
        class: usize,
        target: &mut [T],
        value: impl Fn(&[Word], usize) -> T + Sync,
    ) {
        self.write_by_words(
            class,
            target,
            #[inline(always)]
            |words, start, marks, target| {
                for (slot, bit) in target.iter_mut().zip(bits(marks)) {
                    *slot = value(words, start + bit);
                }
            },
        );
    }

    /// Gives `fill` each word's first position, its marks of a class, and the part of `target` that its
    /// task has yet to fill. Marks that `target` has no room for are left out.
    fn write_by_words<T: Send>(
        &self,
        class: usize,
        mut target: &mut [T],
        fill: impl Fn(&[Word], usize, u64, &mut [T]) + Sync,
    ) {
        let shares = self.counts.iter().filter_map(|counts| {
            let fitting = counts[class].min(target.len());
            target.split_off_mut(..fitting)
        });
        let mut shares: Vec<_> = shares.collect();
        let words = self.words;
        for_each(&mut shares, &|share, target| {
            vectorised(
                #[inline(always)]
                || {
                    let mut target = &mut **target;
                    for (word, marks) in words.iter().enumerate().skip(share * SHARE).take(SHARE) {
                        let marks = marks.get(class).copied().unwrap_or(!(marks[0] | marks[1]));
                        fill(words, word * WORD, marks, target);
                        // Past the last item nothing is marked, but the target ends there too.
                        let count = target.len().min(marks.count_ones() as usize);
                        target = &mut target[count..];
                    }
                },
            );
        });
    }
}

/// Which bits are set, lowest first.
#[inline(always)]
pub(in crate::cpu) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
