//! What reductions and scans do with items.

mod extreme;
mod sum;

pub use extreme::{ArgFirst, Extreme, Ranked};
pub use sum::{RealSum, WideRealSum, WideSum, WrappingSum};

use crate::bits::Plain;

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

    /// The total of the one item at `index`.
    fn lift(self, item: Self::Item, index: usize) -> Self::Total;
    /// The total of two adjacent runs.
    fn combine(self, earlier: Self::Total, later: Self::Total) -> Self::Total;
    /// The result that a total stands for.
    fn finish(self, total: Self::Total) -> Self::Output;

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
