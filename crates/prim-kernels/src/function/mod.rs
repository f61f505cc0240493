//! What elementwise transforms do with items.

mod arithmetic;

pub use arithmetic::{IntegerArithmetic, Operation, RealArithmetic};

use crate::Plain;
use crate::bits::Bits;
use crate::predicate::Predicate;

/// A function of one item.
///
/// The value may carry state. Its layout must be the same on the host and on the GPU, so a struct
/// with fields needs `#[repr(C)]`.
pub trait Map: Copy + Send + Sync + 'static {
    /// What it takes.
    type Input: Plain;
    /// What it gives.
    type Output: Plain;

    /// The result for the item at `index`.
    fn map(self, item: Self::Input, index: usize) -> Self::Output;
}

/// A function of two items. It may carry state, like a [`Map`].
pub trait Zip: Copy + Send + Sync + 'static {
    /// What it takes first.
    type Left: Plain;
    /// What it takes second.
    type Right: Plain;
    /// What it gives.
    type Output: Plain;

    /// The result for the items at `index`.
    fn zip(self, left: Self::Left, right: Self::Right, index: usize) -> Self::Output;

    /// Runs `work` with this function, or with one that is the same and compiles to less.
    #[doc(hidden)]
    #[inline(always)]
    fn specialized(self, work: impl FnOnce(Self)) {
        work(self);
    }
}

/// The item of an input that is not there.
pub type Nothing = [u8; 0];

impl<M: Map> Zip for M {
    type Left = M::Input;
    type Right = Nothing;
    type Output = M::Output;

    #[inline(always)]
    fn zip(self, item: M::Input, _: Nothing, index: usize) -> M::Output {
        self.map(item, index)
    }
}

/// The integers `start`, `start + step` and so on, wrapping.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sequence<B> {
    /// The first.
    pub start: B,
    /// The distance to the next.
    pub step: B,
}

impl<B: Bits> Map for Sequence<B> {
    type Input = Nothing;
    type Output = B;

    #[inline(always)]
    fn map(self, _: Nothing, index: usize) -> B {
        self.start.wrapping_add(B::truncate(self.step.into().wrapping_mul(index as u64)))
    }
}

/// 1 for an item that passes, and 0 for one that does not.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Flag<P>(pub P);

impl<P: Predicate> Map for Flag<P> {
    type Input = P::Item;
    type Output = u8;

    #[inline(always)]
    fn map(self, item: P::Item, _: usize) -> u8 {
        self.0.test(item).into()
    }
}
