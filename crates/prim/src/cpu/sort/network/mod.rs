//! Sorts a batch of short segments at once, each in one lane of a sorting network's vectors.
//!
//! Keys alone are sorted as words, if those say all about them. Otherwise a word holds a key's leading
//! bits above its place, which is stable and serves every width and order. The few keys that tie in those
//! bits are put in order afterwards.

mod bitonic;
mod sequences;

pub(in crate::cpu) use bitonic::LANES;

use super::ranks::{self, Ranks};
use super::rows::{Rows, RowsMut};
use super::{digit_bytes, in_cache};
use crate::cpu::simd::widely_vectorised;
use prim_kernels::Plain;
use prim_kernels::bits::Bits;
use sequences::{Piece, Sequences};

/// A batch of longer segments would not stay in a core's cache.
pub(in crate::cpu) const LONGEST: usize = 1 << 13;
/// In a longer segment, a place leaves a word too few bits for the key.
const LONGEST_WITH_PLACES: usize = 1 << 10;
/// Without vector instructions, a longer segment's exchanges cost more than its counting passes.
const LONGEST_IN_SCALARS: usize = 1 << 7;

/// Memory that one thread's batches share.
#[derive(Default)]
pub(in crate::cpu) struct Network {
    /// One for each row, and a piece more.
    words: Vec<u32>,
    sequences: Sequences,
}

impl Network {
    /// Whether segments of these `lengths` are short enough, and fill enough of the lanes.
    pub(in crate::cpu) fn suits(&self, lengths: &[usize]) -> bool {
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let least_fill = if longest <= LONGEST_WITH_PLACES { LANES / 4 } else { LANES / 2 };
        let most = if self.sequences.are_vectorised() { LONGEST } else { LONGEST_IN_SCALARS };
        (2..=most).contains(&longest) && lengths.iter().sum::<usize>() >= least_fill * longest
    }

    /// Sorts the segments of `source`, or else of `rows`, into `rows`. `scratch` is enough for a plain
    /// sort of them all.
    pub(super) fn sort<K: Bits, V: Plain>(
        &mut self,
        (source, mut rows): (Option<Rows<'_, K, V>>, RowsMut<'_, K, V>),
        lengths: &[usize],
        ranks: &dyn Ranks<K>,
        scratch: &mut [u8],
    ) {
        let (keys, len) = (source.map_or(&*rows.keys, |source| source.keys), rows.len());
        let (longest, bounds) = (lengths.iter().copied().max().unwrap_or(1), ranks.bounds(keys));
        let (base, width) = (*bounds.start(), ranks::width(&bounds));
        self.words.resize(len + LANES, 0);
        if size_of::<V>() == 0 && width <= u32::BITS && ranks.say_all_about(keys) {
            ranks.leading_bits(keys, base, 0, &mut self.words);
            self.sort_words(lengths, 0);
            return ranks.keys_of(&self.words, base, rows.keys);
        }

        let (digits, scratch) = scratch.split_at_mut(digit_bytes(len));
        let (digits, mut spare) =
            (bytemuck::cast_slice_mut(digits), RowsMut::in_scratch(scratch, len));
        if longest > LONGEST_WITH_PLACES {
            source.into_iter().for_each(|source| rows.copy_from(source));
            let sort = |segment| in_cache::sort(segment, spare.reborrow(), digits, ranks);
            return rows.split(lengths.iter().copied()).for_each(sort);
        }
        if source.is_none() {
            spare.copy_from(rows.as_rows());
        }
        let source = source.unwrap_or(spare.as_rows());

        let place_bits = longest.next_power_of_two().ilog2();
        let ignored = width.saturating_sub(u32::BITS - place_bits);
        ranks.leading_bits(source.keys, base, ignored, &mut self.words);
        let differences = self.sort_words(lengths, place_bits);
        let mut start = 0;
        for to in rows.reborrow().split(lengths.iter().copied()) {
            let (from, words) = (source.slice(start..start + to.len()), &self.words[start..]);
            start += to.len();
            for ((word, key), value) in words.iter().zip(to.keys).zip(to.values) {
                let place = (word & ((1 << place_bits) - 1)) as usize;
                (*key, *value) = (from.keys[place], from.values[place]);
            }
        }

        for (segment, difference) in rows.split(lengths.iter().copied()).zip(differences) {
            if ignored != 0 && difference >> place_bits == 0 {
                in_cache::sort_ties(segment, spare.reborrow(), digits, ranks, base, ignored);
            }
        }
    }

    /// Puts each word above so many bits of its place, and sorts each segment's. Returns for each segment
    /// a word that no exclusive or of two neighbours is less than.
    fn sort_words(&mut self, lengths: &[usize], place_bits: u32) -> [u32; LANES] {
        let Self { words, sequences } = self;
        let longest = lengths.iter().copied().max().unwrap_or(0);
        sequences.resize(longest);
        widely_vectorised(
            #[inline(always)]
            || {
                let (mask, mut start) = ((1 << place_bits) - 1, 0);
                for (lane, &len) in (0..LANES).zip(lengths) {
                    let mut own = words[start..].as_chunks::<LANES>().0.iter();
                    for (piece, first) in sequences.pieces(lane).zip((0..).step_by(LANES)) {
                        let own = own.next().unwrap_or(&Piece::PADDING.0);
                        for (at, word) in piece.0.iter_mut().enumerate() {
                            let place: u32 = first + at as u32;
                            let padding = if place < len as u32 { 0 } else { u32::MAX };
                            *word = own[at] << place_bits | place & mask | padding;
                        }
                    }
                    start += len;
                }
            },
        );
        let differences = sequences.sort();
        widely_vectorised(
            #[inline(always)]
            || {
                // A segment's last piece spills into the next segment, which is written later.
                let mut start = 0;
                for (lane, &len) in (0..LANES).zip(lengths) {
                    let own = &mut words[start..][..len.next_multiple_of(LANES)];
                    for (own, piece) in own.as_chunks_mut().0.iter_mut().zip(sequences.pieces(lane))
                    {
                        *own = piece.0;
                    }
                    start += len;
                }
            },
        );
        differences
    }
}
