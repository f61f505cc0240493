//! The marks of a word's worth of items.

use prim_kernels::device::select::{Heads, LongRunEnds, Marker, Passing, PassingEither};
use prim_kernels::{Equality, Predicate};
use std::ops::Range;

pub(in crate::cpu) const WORD: usize = u64::BITS as usize;

/// The first and the second marks of [`WORD`] items.
pub(super) type Word = [u64; 2];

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
pub(in crate::cpu) fn pack(tests: impl Iterator<Item = bool>) -> u64 {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let mut bytes = [0; WORD];
    bytes.iter_mut().zip(tests).for_each(|(byte, test)| *byte = test.into());
    let eights = bytes.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight));
    eights.rfold(0, |word, eight| word << 8 | eight.wrapping_mul(GATHER_LOW_BITS) >> 56)
}
