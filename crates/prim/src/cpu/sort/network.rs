//! Sorts a batch of short segments at once, each in one lane of a sorting network's vectors.
//!
//! The network orders words that hold a key's leading bits above its place, so it is stable, and
//! serves every width and order. The few keys that tie in those bits are put in order afterwards.

use super::ranks::{self, Ranks};
use super::rows::{Rows, RowsMut};
use super::{digit_bytes, in_cache};
use crate::cpu::simd::widely_vectorised;
use prim_kernels::Plain;
use prim_kernels::bits::Bits;

/// The most segments in a batch.
pub(in crate::cpu) const LANES: usize = 16;
/// In a longer segment, a word has too few bits left for the key.
const LONGEST: usize = 1 << 10;
/// Places are transposed so many at a time, which stay in the nearest cache.
const STRETCH: usize = 64;

/// One word of each segment.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Vector([u32; LANES]);

/// Memory that one thread's batches share.
#[derive(Default)]
pub(in crate::cpu) struct Network {
    leading: Vec<u32>,
    vectors: Vec<Vector>,
}

impl Network {
    /// Whether segments of these `lengths` are short enough, and fill enough of the lanes.
    pub(in crate::cpu) fn suits(lengths: &[usize]) -> bool {
        let longest = lengths.iter().copied().max().unwrap_or(0);
        (2..=LONGEST).contains(&longest) && 4 * lengths.iter().sum::<usize>() >= LANES * longest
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
        let (digits, scratch) = scratch.split_at_mut(digit_bytes(rows.len()));
        let mut spare = RowsMut::in_scratch(scratch, rows.len());
        if source.is_none() {
            spare.copy_from(rows.as_rows());
        }
        let source = source.unwrap_or(spare.as_rows());

        let (longest, bounds) =
            (lengths.iter().copied().max().unwrap_or(1), ranks.bounds(source.keys));
        let place_bits = longest.next_power_of_two().ilog2();
        let ignored = ranks::width(&bounds).saturating_sub(u32::BITS - place_bits);
        self.leading.resize(rows.len(), 0);
        ranks.leading_bits(source.keys, *bounds.start(), ignored, &mut self.leading);

        // No word of a segment that has padding is as great as that.
        self.vectors.clear();
        self.vectors.resize(longest, Vector([u32::MAX; LANES]));
        for_each_stretch(&mut self.vectors, lengths, |lane, segment, first, vectors| {
            let leading = &self.leading[segment][first..];
            for ((vector, leading), place) in vectors.iter_mut().zip(leading).zip(first as u32..) {
                vector.0[lane] = leading << place_bits | place;
            }
        });
        let ties = order(&mut self.vectors, place_bits);
        for_each_stretch(&mut self.vectors, lengths, |lane, segment, first, vectors| {
            let (from, to) =
                (source.slice(segment.clone()), rows.slice(segment.start + first..segment.end));
            for ((vector, key), value) in vectors.iter().zip(to.keys).zip(to.values) {
                let place = (vector.0[lane] & ((1 << place_bits) - 1)) as usize;
                (*key, *value) = (from.keys[place], from.values[place]);
            }
        });

        let segments = rows.split(lengths.iter().copied()).zip(ties);
        for (segment, _) in segments.filter(|&(_, has_ties)| has_ties && ignored != 0) {
            let digits = bytemuck::cast_slice_mut(digits);
            in_cache::sort_ties(segment, spare.reborrow(), digits, ranks, *bounds.start(), ignored);
        }
    }
}

/// Gives `visit` a lane, its segment's rows, and the vectors from one of its places on.
#[inline(always)]
fn for_each_stretch(
    vectors: &mut [Vector],
    lengths: &[usize],
    mut visit: impl FnMut(usize, std::ops::Range<usize>, usize, &mut [Vector]),
) {
    for (first, vectors) in (0..).step_by(STRETCH).zip(vectors.chunks_mut(STRETCH)) {
        let mut start = 0;
        for (lane, &len) in (0..LANES).zip(lengths) {
            if first < len {
                visit(lane, start..start + len, first, vectors);
            }
            start += len;
        }
    }
}

/// Sorts each lane by Batcher's merge exchange, and says which may have words that differ only in their
/// `place_bits`.
fn order(vectors: &mut [Vector], place_bits: u32) -> [bool; LANES] {
    widely_vectorised(
        #[inline(always)]
        || {
            for run in (0..place_bits).rev().map(|bit| 1 << bit) {
                exchange(vectors, run, run);
                for reach in (0..place_bits).rev().map(|bit| 1 << bit).take_while(|&it| it > run) {
                    exchange(&mut vectors[run..], run, reach - run);
                }
            }
            let mut least = [u32::MAX; LANES];
            for [a, b] in vectors.array_windows() {
                for (lane, least) in least.iter_mut().enumerate() {
                    *least = (a.0[lane] ^ b.0[lane]).min(*least);
                }
            }
            least.map(|difference| difference >> place_bits == 0)
        },
    )
}

/// Puts in order each vector of every other `run`, and the one a `distance` after it.
#[inline(always)]
fn exchange(vectors: &mut [Vector], run: usize, distance: usize) {
    let count = vectors.len().saturating_sub(distance);
    let mut at = 0;
    while at < count {
        let (Vector(a), Vector(b)) = (vectors[at], vectors[at + distance]);
        vectors[at].0 = std::array::from_fn(|lane| a[lane].min(b[lane]));
        vectors[at + distance].0 = std::array::from_fn(|lane| a[lane].max(b[lane]));
        at += 1 + ((at + 1) & run);
    }
}
