//! Heads that are found by reading a key or a flag for each item.

use super::Words;
use super::heads::HeadBits;
use super::words::with_width;
use crate::bits::{Bits, Encoding};
use crate::block::{self, for_each_index};
use crate::config::lanes;
use crate::predicate::SameNumber;
use core::ops::Range;
use simt::{Arena, Global, Shared, wave};

/// Keys of any built-in type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Keys {
    pub(super) bits: Words,
    /// 0 for integers.
    infinity: u64,
}

impl Keys {
    /// Keys of this encoding and of `width` bytes each.
    pub fn new(bytes: Global<u8>, width: usize, encoding: Encoding) -> Self {
        let infinity = if let Encoding::Float { infinity } = encoding { infinity } else { 0 };
        Self { bits: Words::of_width(bytes, width), infinity }
    }

    #[inline(always)]
    pub(super) fn equality<B: Bits>(self) -> SameNumber<B> {
        SameNumber::new(match self.infinity {
            0 => Encoding::Unsigned,
            infinity => Encoding::Float { infinity },
        })
    }

    #[inline(always)]
    pub(super) fn mark(self, heads: HeadBits, samples: Samples, items: Range<usize>) {
        with_width!(self.bits, B => {
            let (keys, floats) = (self.bits.typed::<B>(), (size_of::<B>() > 1 && self.infinity != 0).then(|| self.equality()));
            // More would take too many registers.
            const ROWS: usize = match size_of::<B>() { 4 => 8, 8 => 4, _ => 2 };
            mark_changes::<_, { lanes::<B>() }, ROWS>(heads, samples, keys, items, floats, |a, b| a != b);
        });
    }
}

#[inline(always)]
pub(super) fn mark_flags(heads: HeadBits, flags: Global<u8>, items: Range<usize>) {
    mark_changes::<_, { lanes::<u8>() }, 2>(heads, Samples::NONE, flags, items, None, |_, flag| {
        flag != 0
    });
}

/// The last key of each short *span* of a tile. That is the key of the span's last head too, which
/// spares reading most runs' keys twice: the cache has little more bandwidth than memory.
#[derive(Clone, Copy)]
pub(super) struct Samples(Shared<u8>);

impl Samples {
    /// None are kept.
    pub(super) const NONE: Self = Self(Arena::new().take(0));

    /// Their memory, for a tile of so many items.
    #[inline(always)]
    pub(super) const fn bytes(tile_items: usize) -> usize {
        (tile_items / 2).next_multiple_of(simt::VECTOR_BYTES)
    }

    #[inline(always)]
    pub(super) fn new(room: Shared<u8>) -> Self {
        Self(room)
    }

    #[inline(always)]
    const fn span<K>() -> u32 {
        if matches!(size_of::<K>(), 2 | 4) { 8 } else { 16 }
    }

    /// Keeps those of `keys` that end a span. They lie whole spans apart, a `stride`, from `place` on.
    #[inline(always)]
    fn offer<K: simt::AnyBits, const N: usize>(self, place: u32, stride: u32, keys: [K; N]) {
        let span = Self::span::<K>();
        if !self.0.is_empty() && (place + 1).is_multiple_of(span) {
            for at in 0..N {
                self.0
                    .cast()
                    .write((place / span) as usize + at * (stride / span) as usize, keys[at]);
            }
        }
    }

    /// The key of the head at `place` in a tile of `len` items, if a sample has it.
    #[inline(always)]
    pub(super) fn key_of_head<B: Bits>(
        self,
        heads: HeadBits,
        len: usize,
        equality: SameNumber<B>,
        place: u32,
    ) -> Option<B> {
        let span = Self::span::<B>();
        let last = place | (span - 1);
        if last < len as u32 && heads.onward(place) & ((2 << (last - place)) - 1) <= 1 {
            let sample = self.0.cast().read((place / span) as usize);
            if !equality.has_twins(sample) {
                return Some(sample);
            }
        }
        None
    }
}

/// Marks the `items` of `source` for which `is_head` holds of their predecessors and themselves, once
/// equal `floats` have equal bits. A wave takes a vector for each lane, and has a batch of such `ROWS` in
/// flight: at most as many as give a lane a word of bits.
#[inline(always)]
fn mark_changes<B: Bits, const LANES: usize, const ROWS: usize>(
    heads: HeadBits,
    samples: Samples,
    source: Global<B>,
    items: Range<usize>,
    floats: Option<SameNumber<B>>,
    is_head: impl Fn(B, B) -> bool,
) {
    let tile = source.slice(items.start, items.len());
    // The very first item stands in for its predecessor.
    let (earlier, lag) = (source.skip(items.start.saturating_sub(1)), u32::from(items.start == 0));
    let previous = |place: u32| earlier.read(place.saturating_sub(lag) as usize);

    let (lane, row) = (wave::lane() as u32, (wave::lanes() * LANES) as u32);
    let batch = ROWS as u32 * row;
    let in_batches = if tile.is_vector_aligned() { tile.len() as u32 / batch * batch } else { 0 };
    let mut first = wave::index() as u32 * batch;
    while first < in_batches {
        let (own, mut before_row) = (first + lane * LANES as u32, previous(first));
        let mut rows: [[_; LANES]; ROWS] =
            core::array::from_fn(|at| tile.skip(own as usize).read_array(at * row as usize));
        let lasts: [_; ROWS] = core::array::from_fn(|at| rows[at][LANES - 1]);
        samples.offer(own + LANES as u32 - 1, row, lasts);
        if let Some(floats) = floats {
            before_row = floats.canonical(before_row);
            for item in 0..ROWS * LANES {
                let key = &mut rows[item / LANES][item % LANES];
                *key = floats.canonical(*key);
            }
        }
        let mut bits = 0;
        for at in 0..ROWS {
            let neighbour = wave::shuffle_up(rows[at][LANES - 1], 1);
            let mut before = if lane == 0 { before_row } else { neighbour };
            before_row = neighbour;
            for column in 0..LANES {
                bits |=
                    if is_head(before, rows[at][column]) { 1 << (at * LANES + column) } else { 0 };
                before = rows[at][column];
            }
        }

        // The lanes that share a word of each row now take one row's word each.
        let (word, at) = (transpose::<LANES>(bits), lane % (u32::BITS / LANES as u32));
        if at < ROWS as u32 {
            heads.set_word(own - at * LANES as u32 + at * row, word);
        }
        first += block::waves() as u32 * batch;
    }
    for_each_index(tile.len() - in_batches as usize, |at| {
        let place = in_batches + at as u32;
        let key = tile.read(place as usize);
        samples.offer(place, 0, [key]);
        let canonical = |key| floats.map_or(key, |floats| floats.canonical(key));
        if is_head(canonical(previous(place)), canonical(key)) {
            heads.set(place);
        }
    });
}

/// Takes a word as fields of `BITS` bits, and as many neighbouring lanes as a square of them, which it
/// transposes.
#[inline(always)]
fn transpose<const BITS: usize>(mut word: u32) -> u32 {
    for step in BITS.ilog2()..u32::BITS.ilog2() {
        let (shift, distance) = (1 << step, (1 << step) / BITS);
        let low = u32::MAX / ((1 << shift) + 1);
        let other = wave::shuffle(word, wave::lane() ^ distance);
        let is_first = wave::lane() & distance == 0;
        let (kept, taken) = if is_first { (low, other << shift) } else { (!low, other >> shift) };
        word = word & kept | taken & !kept;
    }
    word
}
