//! Selection in two sweeps: one leaves a bit for each item, and the other follows the bits.

use super::for_each;
use super::simd::{compress, prefetch_next_page, vectorised};
use crate::marking::{FIRST, SECOND};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Error, Index, Result};
use bytemuck::Pod;
use prim_kernels::device::select::{Heads, LongRunEnds, Marker, Passing, PassingEither};
use prim_kernels::{Equality, Predicate};
use std::ops::Range;

const WORD: usize = u64::BITS as usize;
/// The words that one task takes.
const SHARE: usize = 1024;
/// The most marks in a word that are quicker to follow one by one than with vectors.
const SPARSE: u32 = 8;

/// The first and the second marks of [`WORD`] items.
type Word = [u64; 2];

pub(crate) trait HostMarker: Marker {
    /// The marks of at most a word of the items.
    fn word(self, items: &[Self::Item], at: Range<usize>) -> Word;
}

impl<P: Predicate> HostMarker for Passing<P> {
    #[inline(always)]
    fn word(self, items: &[P::Item], at: Range<usize>) -> Word {
        [pack(items[at].iter().map(|&item| self.0.test(item))), 0]
    }
}

impl<P: Predicate> HostMarker for PassingEither<P> {
    #[inline(always)]
    fn word(self, items: &[P::Item], at: Range<usize>) -> Word {
        let [first, _] = Passing(self.0).word(items, at.clone());
        [first, Passing(self.1).word(items, at)[0] & !first]
    }
}

impl<E: Equality> HostMarker for Heads<E> {
    #[inline(always)]
    fn word(self, items: &[E::Item], at: Range<usize>) -> Word {
        let items = &items[at.start.saturating_sub(1)..at.end];
        let changes = pack(items.iter().zip(&items[1..]).map(|(&a, &b)| !self.0.equal(a, b)));
        [if at.start == 0 { changes << 1 | 1 } else { changes }, 0]
    }
}

impl<E: Equality> HostMarker for LongRunEnds<E> {
    #[inline(always)]
    fn word(self, items: &[E::Item], at: Range<usize>) -> Word {
        let ends_run = items.get(at.end).is_none_or(|&next| !self.0.equal(items[at.end - 1], next));
        let [heads, _] = Heads(self.0).word(items, at.clone());
        let tails = heads >> 1 | u64::from(ends_run) << (at.len() - 1);
        [heads & !tails, tails & !heads]
    }
}

/// Going through bytes lets the tests run as vectors.
#[inline(always)]
fn pack(tests: impl Iterator<Item = bool>) -> u64 {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let mut bytes = [0; WORD];
    bytes.iter_mut().zip(tests).for_each(|(byte, test)| *byte = test.into());
    let eights = bytes.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight));
    eights.rfold(0, |word, eight| word << 8 | eight.wrapping_mul(GATHER_LOW_BITS) >> 56)
}

/// The class of every item.
pub(crate) struct Marks<'a> {
    scratch: Lease<'a>,
    words: Part<Word>,
    len: usize,
    /// How many items of each class each share has.
    counts: Vec<[usize; 3]>,
}

impl<'a> Marks<'a> {
    /// `None` if the call is only being measured.
    pub(crate) fn new<M: HostMarker>(
        call: Call<'a>,
        items: &[M::Item],
        marker: M,
    ) -> Result<Option<Self>> {
        let (queue, len, mut layout) = (call.queue, call.host_len(items.len())?, Layout::default());
        let words = layout.add(items.len().div_ceil(WORD));
        let Some(scratch) = layout.lease(queue, call.scratch)? else { return Ok(None) };
        let mut marks = Self { scratch, words, len, counts: Vec::new() };

        let items = &items[..len];
        let mut shares: Vec<_> =
            marks.words()?.chunks_mut(SHARE).map(|words| (words, [0; 3])).collect();
        for_each(&mut shares, &|share, (words, counts)| {
            vectorised(
                #[inline(always)]
                || {
                    for (word, start) in
                        words.iter_mut().zip((share * SHARE * WORD..).step_by(WORD))
                    {
                        let present = WORD.min(len - start);
                        // A constant length unrolls.
                        *word = match present {
                            WORD => {
                                prefetch_next_page(&items[start..start + WORD]);
                                marker.word(items, start..start + WORD)
                            }
                            _ => marker.word(items, start..len),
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
        marks.counts = shares.into_iter().map(|(_, counts)| counts).collect();
        Ok(Some(marks))
    }

    pub(crate) fn count(&self, class: usize) -> usize {
        self.counts.iter().map(|counts| counts[class]).sum()
    }

    pub(crate) fn copy<T: Pod + Send + Sync>(
        &mut self,
        class: usize,
        source: &[T],
        target: &mut [T],
    ) -> Result<()> {
        let source = &source[..self.len];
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
        )
    }

    pub(crate) fn positions<I: Index>(&mut self, target: &mut [I]) -> Result<()> {
        self.write(target, |_, position| I::truncate(position as u64))
    }

    /// For each first mark, the items up to the next first mark, or through the next second one.
    pub(crate) fn distances<I: Index>(&mut self, until: usize, target: &mut [I]) -> Result<()> {
        let len = self.len;
        self.write(target, |words, position| {
            let (mut word, mut later) = (position / WORD, u64::MAX << 1 << (position % WORD));
            while word < words.len() && words[word][until] & later == 0 {
                (word, later) = (word + 1, u64::MAX);
            }
            let next = words.get(word).map_or(len, |marks| {
                word * WORD + (marks[until] & later).trailing_zeros() as usize
            });
            I::truncate((next - position + usize::from(until == SECOND)) as u64)
        })
    }

    /// Moves the items with the first mark to the start.
    pub(crate) fn compact<T: Pod>(&mut self, items: &mut [T]) -> Result<()> {
        let mut kept = 0;
        for (word, marks) in self.words()?.iter().enumerate() {
            for bit in bits(marks[FIRST]) {
                items[kept] = items[word * WORD + bit];
                kept += 1;
            }
        }
        Ok(())
    }

    fn words(&mut self) -> Result<&mut [Word]> {
        Ok(&mut self.scratch.host(self.words)?[..self.len.div_ceil(WORD)])
    }

    /// Fills `target` with the `value` at the position of each first mark.
    fn write<T: Send>(
        &mut self,
        target: &mut [T],
        value: impl Fn(&[Word], usize) -> T + Sync,
    ) -> Result<()> {
        self.write_by_words(
            FIRST,
            target,
            #[inline(always)]
            |words, start, marks, target| {
                for (slot, bit) in target.iter_mut().zip(bits(marks)) {
                    *slot = value(words, start + bit);
                }
            },
        )
    }

    /// Gives `fill` each word's first position, its marks of a class, and the part of `target` that its
    /// task has yet to fill.
    fn write_by_words<T: Send>(
        &mut self,
        class: usize,
        mut target: &mut [T],
        fill: impl Fn(&[Word], usize, u64, &mut [T]) + Sync,
    ) -> Result<()> {
        let too_short =
            Error::OutputTooShort { results: self.count(class), capacity: target.len() };
        let shares = self.counts.iter().map(|counts| target.split_off_mut(..counts[class]));
        let mut shares = shares.collect::<Option<Vec<_>>>().ok_or(too_short)?;
        let words = &*self.words()?;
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
        Ok(())
    }
}

/// Which bits are set, lowest first.
#[inline(always)]
fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
