//! What a linear search looks for. The CPU path uses the same probes.

use crate::{Equality, Plain, Predicate};
use simt::Global;

/// Items that a probe can read, on a GPU or on the host.
pub trait Sequence<T>: Copy {
    /// How many there are.
    fn count(self) -> usize;
    /// One of them.
    fn at(self, index: usize) -> T;
}

impl<T: Copy> Sequence<T> for Global<T> {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }
    #[inline(always)]
    fn at(self, index: usize) -> T {
        self.read(index)
    }
}

impl<T: Copy> Sequence<T> for &[T] {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }
    #[inline(always)]
    fn at(self, index: usize) -> T {
        self[index]
    }
}

/// Tells where a match starts: by a quick screening of many positions, and then item by item.
///
/// A search takes *steps*, one for each position where a match would fit.
pub trait Probe: Copy + Send + Sync + 'static {
    /// What it looks at.
    type Item: Plain;

    /// A bit for each of the `own` items, which is set if a match may start there. `next(at)` gives
    /// the item after one of them, if a match covers two.
    fn screen<const N: usize>(
        self,
        own: [Self::Item; N],
        next: impl Fn(usize) -> Self::Item,
        wanted: impl Sequence<Self::Item>,
    ) -> u32;

    /// The items that a match covers, given how many are wanted.
    #[inline(always)]
    fn span(self, _wanted: usize) -> usize {
        1
    }

    /// At how many offsets a position that passed the screening must also [hold](Self::holds).
    #[inline(always)]
    fn offsets_to_confirm(self, _wanted: usize) -> usize {
        0
    }

    /// Whether a match at `position` is right at this offset.
    #[inline(always)]
    fn holds<S: Sequence<Self::Item>>(
        self,
        _items: S,
        _wanted: S,
        _position: usize,
        _offset: usize,
    ) -> bool {
        true
    }

    /// The position that is looked at in one of `steps` steps.
    #[inline(always)]
    fn position(self, _steps: usize, step: usize) -> usize {
        step
    }

    /// The steps among `len` items. A match of no items needs none.
    #[inline(always)]
    fn steps(len: usize, span: usize) -> usize {
        if span == 0 { 0 } else { len.saturating_sub(span - 1) }
    }

    /// The result of a search of `len` items, given the first step that matched.
    #[inline(always)]
    fn answer(self, len: usize, span: usize, step: Option<usize>) -> usize {
        match step {
            Some(step) => self.position(Self::steps(len, span), step),
            None if span == 0 => self.position(len + 1, 0),
            None => len,
        }
    }
}

#[inline(always)]
fn bits<const N: usize>(is_set: impl Fn(usize) -> bool) -> u32 {
    let mut bits = 0;
    for at in 0..N {
        bits |= u32::from(is_set(at)) << at;
    }
    bits
}

/// Looks for an item that passes a test.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Passing<P>(pub P);

impl<P: Predicate> Probe for Passing<P> {
    type Item = P::Item;

    #[inline(always)]
    fn screen<const N: usize>(
        self,
        own: [P::Item; N],
        _: impl Fn(usize) -> P::Item,
        _: impl Sequence<P::Item>,
    ) -> u32 {
        self.0.specialized(
            #[inline(always)]
            |predicate| bits::<N>(|at| predicate.test(own[at])),
        )
    }
}

/// What a [`Pattern`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Shape {
    /// An item that equals the next.
    Neighbours,
    /// Any one of the wanted items.
    AnyWanted,
    /// All the wanted items, in order.
    AllWanted,
    /// The same, searched for from the end.
    LastAllWanted,
    /// One value, several times in a row.
    Repeats,
}

/// Looks for equal items. Its equality is given an item of the input first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pattern<E: Equality> {
    /// What to look for.
    pub shape: Shape,
    /// How often the value [repeats](Shape::Repeats).
    pub count: usize,
    /// The value that repeats.
    pub value: E::Item,
    /// Which items are equal.
    pub equality: E,
}

impl<E: Equality> Probe for Pattern<E> {
    type Item = E::Item;

    #[inline(always)]
    fn screen<const N: usize>(
        self,
        own: [E::Item; N],
        next: impl Fn(usize) -> E::Item,
        wanted: impl Sequence<E::Item>,
    ) -> u32 {
        if self.shape == Shape::Neighbours {
            return bits::<N>(|at| self.equality.equal(own[at], next(at)));
        }
        let mut candidates = 0;
        for index in 0..if self.shape == Shape::AnyWanted { wanted.count() } else { 1 } {
            let value = if self.shape == Shape::Repeats { self.value } else { wanted.at(index) };
            candidates |= bits::<N>(|at| self.equality.equal(own[at], value));
        }
        candidates
    }

    #[inline(always)]
    fn span(self, wanted: usize) -> usize {
        match self.shape {
            Shape::Neighbours => 2,
            Shape::AnyWanted => 1,
            _ => self.offsets_to_confirm(wanted),
        }
    }

    #[inline(always)]
    fn offsets_to_confirm(self, wanted: usize) -> usize {
        match self.shape {
            Shape::Neighbours | Shape::AnyWanted => 0,
            Shape::AllWanted | Shape::LastAllWanted => wanted,
            Shape::Repeats => self.count,
        }
    }

    #[inline(always)]
    fn holds<S: Sequence<E::Item>>(
        self,
        items: S,
        wanted: S,
        position: usize,
        offset: usize,
    ) -> bool {
        let equals = |index, value| self.equality.equal(items.at(index), value);
        match self.shape {
            // The first match starts a run, so each run is walked only once.
            Shape::Repeats if offset == 0 => position == 0 || !equals(position - 1, self.value),
            Shape::Repeats => equals(position + offset, self.value),
            _ => equals(position + offset, wanted.at(offset)),
        }
    }

    #[inline(always)]
    fn position(self, steps: usize, step: usize) -> usize {
        if self.shape == Shape::LastAllWanted { steps - 1 - step } else { step }
    }
}
