//! Several aggregates in one pass.

use super::{Extreme, Operator};
use crate::bits::{Bits, Encoding};
use crate::source::{Tuple3, recast};

/// The sum by `S`, the least item and the greatest, of items that have the width of `B`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Summary<S, B> {
    sum: S,
    least: Extreme<B>,
    greatest: Extreme<B>,
}

impl<S, B: Bits> Summary<S, B> {
    /// For items of this encoding.
    pub fn new(sum: S, encoding: Encoding) -> Self {
        Self { sum, least: Extreme::new(encoding, false), greatest: Extreme::new(encoding, true) }
    }
}

impl<S: Operator, B: Bits> Operator for Summary<S, B> {
    type Item = B;
    type Total = Tuple3<S::Total, B, B>;
    type Output = Tuple3<S::Output, B, B>;
    const ROUNDS: bool = S::ROUNDS;

    #[inline(always)]
    fn lift(self, item: B, index: usize) -> Self::Total {
        let Self { sum, least, greatest } = self;
        Tuple3(sum.lift(recast(item), index), least.lift(item, index), greatest.lift(item, index))
    }
    #[inline(always)]
    fn combine(self, a: Self::Total, b: Self::Total) -> Self::Total {
        let Self { sum, least, greatest } = self;
        Tuple3(sum.combine(a.0, b.0), least.combine(a.1, b.1), greatest.combine(a.2, b.2))
    }
    #[inline(always)]
    fn finish(self, total: Self::Total) -> Self::Output {
        let Self { sum, least, greatest } = self;
        Tuple3(sum.finish(total.0), least.finish(total.1), greatest.finish(total.2))
    }
}
