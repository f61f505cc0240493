//! What a selection marks.

use crate::Plain;
use crate::device::{Chunk, Visitor};
use crate::predicate::{Equality, Predicate};
use crate::source::Source;

/// Marks items, one bit for each item of a thread's chunk. No item gets both marks.
pub trait Marker: Copy + Send + Sync + 'static {
    /// What it looks at.
    type Item: Plain;
    /// What tiles tell each other: one number, or two.
    type Tally: Tally;
    /// Whether the marks are the heads of runs. The second number is then where the last one is.
    const HEADS: bool = false;
    /// Whether any item can get the second mark.
    const HAS_SECOND: bool = !Self::HEADS && size_of::<Self::Tally>() > size_of::<u64>();

    /// The first and second marks of `chunk`, which is a part of `input`.
    fn mark<const LANES: usize>(
        self,
        chunk: Chunk<Self::Item, LANES>,
        input: impl Source<Item = Self::Item>,
    ) -> [u64; 2];
}

/// Two numbers, of which the second may be left out.
pub trait Tally: Plain {
    /// Stores them.
    fn pack(numbers: [usize; 2]) -> Self;
    /// Gets them back.
    fn unpack(self) -> [usize; 2];
}

impl Tally for u64 {
    #[inline(always)]
    fn pack([first, _]: [usize; 2]) -> Self {
        first as u64
    }
    #[inline(always)]
    fn unpack(self) -> [usize; 2] {
        [self as usize, 0]
    }
}

impl Tally for [u64; 2] {
    #[inline(always)]
    fn pack([first, second]: [usize; 2]) -> Self {
        [first as u64, second as u64]
    }
    #[inline(always)]
    fn unpack(self) -> [usize; 2] {
        [self[0] as usize, self[1] as usize]
    }
}

/// One bit for each item of `chunk` that passes `test`, which sees them in order.
#[inline(always)]
fn mask<T: Copy, const LANES: usize>(chunk: Chunk<T, LANES>, test: impl FnMut(T) -> bool) -> u64 {
    struct Bits<F> {
        test: F,
        start: usize,
        /// In halves, since a GPU has no wider arithmetic.
        low: u32,
        high: u32,
    }
    impl<T: Copy, F: FnMut(T) -> bool> Visitor<T> for Bits<F> {
        #[inline(always)]
        fn visit<const N: usize>(&mut self, items: [T; N], first: usize) {
            for at in 0..N {
                let place = (first - self.start + at) as u32;
                let bit = if (self.test)(items[at]) { 1 << (place % u32::BITS) } else { 0 };
                self.low |= if place < u32::BITS { bit } else { 0 };
                self.high |= if place < u32::BITS { 0 } else { bit };
            }
        }
    }
    let mut bits = Bits { test, start: chunk.tile_start + chunk.start(), low: 0, high: 0 };
    chunk.visit(&mut bits);
    // Saying which bits can be set leaves short chunks with 32-bit arithmetic.
    (u64::from(bits.high) << u32::BITS | u64::from(bits.low))
        & u64::MAX >> (64 - chunk.vectors * LANES)
}

#[inline(always)]
fn passing<P: Predicate, const LANES: usize>(chunk: Chunk<P::Item, LANES>, predicate: P) -> u64 {
    predicate.specialized(
        #[inline(always)]
        |predicate| mask(chunk, |item| predicate.test(item)),
    )
}

/// Marks the items that pass.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Passing<P>(pub P);

impl<P: Predicate> Marker for Passing<P> {
    type Item = P::Item;
    type Tally = u64;

    #[inline(always)]
    fn mark<const LANES: usize>(
        self,
        chunk: Chunk<P::Item, LANES>,
        _: impl Source<Item = P::Item>,
    ) -> [u64; 2] {
        [passing(chunk, self.0), 0]
    }
}

/// Gives the first mark to the items that pass the first test, and the second to those others that
/// pass the second.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PassingEither<P>(pub P, pub P);

impl<P: Predicate> Marker for PassingEither<P> {
    type Item = P::Item;
    type Tally = [u64; 2];

    #[inline(always)]
    fn mark<const LANES: usize>(
        self,
        chunk: Chunk<P::Item, LANES>,
        _: impl Source<Item = P::Item>,
    ) -> [u64; 2] {
        let first = passing(chunk, self.0);
        [first, passing(chunk, self.1) & !first]
    }
}

/// The item at `index` of the input, if there is one: from the tile, unless it is a neighbour's.
#[inline(always)]
fn item_at<T: Copy, const LANES: usize>(
    chunk: Chunk<T, LANES>,
    input: impl Source<Item = T>,
    index: usize,
) -> Option<T> {
    let in_tile = index.wrapping_sub(chunk.tile_start);
    if in_tile < chunk.tile_len {
        Some(chunk.tile.read(in_tile))
    } else {
        (index < input.len()).then(|| input.read(index))
    }
}

/// Marks the first item of each run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Heads<E>(pub E);

impl<E: Equality> Marker for Heads<E> {
    type Item = E::Item;
    type Tally = [u64; 2];
    const HEADS: bool = true;

    #[inline(always)]
    fn mark<const LANES: usize>(
        self,
        chunk: Chunk<E::Item, LANES>,
        input: impl Source<Item = E::Item>,
    ) -> [u64; 2] {
        let before = item_at(chunk, input, (chunk.tile_start + chunk.start()).wrapping_sub(1));
        let heads = self.0.specialized(
            #[inline(always)]
            |equality| {
                let mut earlier = before;
                mask(chunk, |item| {
                    earlier.replace(item).is_none_or(|earlier| !equality.equal(earlier, item))
                })
            },
        );
        [heads, 0]
    }
}

/// Marks the first item, and the last item, of each run that has more than one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LongRunEnds<E>(pub E);

impl<E: Equality> Marker for LongRunEnds<E> {
    type Item = E::Item;
    type Tally = [u64; 2];

    #[inline(always)]
    fn mark<const LANES: usize>(
        self,
        chunk: Chunk<E::Item, LANES>,
        input: impl Source<Item = E::Item>,
    ) -> [u64; 2] {
        let Some(last) = chunk.present().checked_sub(1) else { return [0; 2] };
        let [heads, _] = Heads(self.0).mark(chunk, input);
        let end = chunk.start() + last;
        let later = item_at(chunk, input, chunk.tile_start + end + 1);
        let ends_run = later.is_none_or(|later| !self.0.equal(chunk.tile.read(end), later));
        let tails = heads >> 1 | u64::from(ends_run) << last;
        [heads & !tails, tails & !heads]
    }
}
