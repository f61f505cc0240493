//! What reductions and scans do with items.

mod arg;
mod compensated;
mod extreme;
mod sum;
mod summary;

#[doc(hidden)]
pub use arg::{ArgFirst, ArgOrder, Ranked};
#[doc(hidden)]
pub use compensated::Compensated;
#[doc(hidden)]
pub use extreme::Extreme;
#[doc(hidden)]
pub use sum::{RealSum, WideRealSum, WideSum, WrappingSum};
#[doc(hidden)]
pub use summary::Summary;

use crate::Plain;

/// An associative operation, with the conversions into and out of the type that it works in.
///
/// It needs no identity: it is only ever given items that exist.
pub trait Operator: Copy + Send + Sync + 'static {
    /// What the input holds.
    type Item: Plain;
    /// What stands for a run of items.
    type Total: Plain;
    /// What the output holds.
    type Output: Plain;
    /// Whether regrouping can change the result, so that it must not depend on addresses or timing.
    const ROUNDS: bool = false;
    /// For a sum of floats, the total that changes no other: -0. Scans then group their additions so
    /// that results never fall while the items are not negative.
    #[doc(hidden)]
    const FLOAT_ZERO: Option<Self::Total> = None;
    /// Whether totals are integers that add, wrapping, so that a CPU may add them in vectors.
    #[doc(hidden)]
    const WRAPPING_SUM: bool = false;
    /// Whether long sums carry their [`rounding_error`](Self::rounding_error) along.
    #[doc(hidden)]
    const COMPENSATED: bool = false;

    /// The total of the one item at `index`.
    fn lift(self, item: Self::Item, index: usize) -> Self::Total;
    /// The total of two adjacent runs.
    fn combine(self, earlier: Self::Total, later: Self::Total) -> Self::Total;
    /// The result that a total stands for.
    fn finish(self, total: Self::Total) -> Self::Output;

    /// The `result` with any position in it counted from `origin`. Segments given by offsets use it
    /// for local positions; for equal ones, [`lift`](Self::lift) gets those in the first place.
    #[inline(always)]
    fn count_from(self, result: Self::Output, origin: usize) -> Self::Output {
        let _ = origin;
        result
    }

    /// Exactly what combining the two loses. Only asked of a `COMPENSATED` operator.
    #[doc(hidden)]
    #[inline(always)]
    fn rounding_error(self, earlier: Self::Total, _later: Self::Total) -> Self::Total {
        earlier
    }

    /// The `earlier` total, and then one by one the `items`, which are at later positions from `first`
    /// on. There is at least one.
    #[doc(hidden)]
    #[inline(always)]
    fn append<const N: usize>(
        self,
        earlier: Option<Self::Total>,
        items: [Self::Item; N],
        first: usize,
    ) -> Self::Total {
        let mut total = self.extend(earlier, self.lift(items[0], first));
        for at in 1..N {
            total = self.combine(total, self.lift(items[at], first + at));
        }
        total
    }

    /// The total of `items`, the first of which is at `first`, from left to right on a CPU.
    #[doc(hidden)]
    #[inline(always)]
    fn fold(self, items: &[Self::Item], first: usize) -> Option<Self::Total> {
        let (&head, rest) = items.split_first()?;
        let mut total = self.lift(head, first);
        for (at, &item) in rest.iter().enumerate() {
            total = self.combine(total, self.lift(item, first + 1 + at));
        }
        Some(total)
    }

    /// [`combine`](Self::combine), where the earlier run may be empty.
    #[inline(always)]
    fn extend(self, earlier: Option<Self::Total>, later: Self::Total) -> Self::Total {
        match earlier {
            Some(earlier) => self.combine(earlier, later),
            None => later,
        }
    }

    /// [`combine`](Self::combine), where either run may be empty.
    #[inline(always)]
    fn merge(
        self,
        earlier: Option<Self::Total>,
        later: Option<Self::Total>,
    ) -> Option<Self::Total> {
        match later {
            Some(later) => Some(self.extend(earlier, later)),
            None => earlier,
        }
    }
}

/// An associative operation on one type: the simple way to write an [`Operator`].
///
/// The value may carry state, such as a modulus. Its layout must be the same on the host and on the
/// GPU, so a struct with fields needs `#[repr(C)]`.
pub trait Combine: Copy + Send + Sync + 'static {
    /// What it combines.
    type Item: Plain;

    /// The combination of two adjacent runs of items.
    fn combine(self, earlier: Self::Item, later: Self::Item) -> Self::Item;
}

impl<C: Combine> Operator for C {
    type Item = C::Item;
    type Total = C::Item;
    type Output = C::Item;
    const ROUNDS: bool = true;

    #[inline(always)]
    fn lift(self, item: C::Item, _: usize) -> C::Item {
        item
    }
    #[inline(always)]
    fn combine(self, earlier: C::Item, later: C::Item) -> C::Item {
        Combine::combine(self, earlier, later)
    }
    #[inline(always)]
    fn finish(self, total: C::Item) -> C::Item {
        total
    }
}
