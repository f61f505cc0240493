//! What a stretch of items hands on to the items after it.

use crate::operator::Operator;

/// The heads in a stretch of items, and the total of its items from the last head on. It has no padding,
/// so that blocks can post it.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Carry<T> {
    pub(super) heads: u64,
    pub(super) total: T,
}

// SAFETY: it is packed, and its fields are plain.
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
unsafe impl<T: crate::Plain> bytemuck::Zeroable for Carry<T> {}
// SAFETY: as for `Zeroable`.
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
unsafe impl<T: crate::Plain> bytemuck::Pod for Carry<T> {}

/// The same within a tile, where it is aligned and its count is narrow.
#[derive(Clone, Copy)]
pub(in crate::device) struct Stretch<T> {
    pub(in crate::device) heads: u32,
    pub(in crate::device) total: T,
}

impl<T: Copy> Stretch<T> {
    /// This stretch, and then `later`.
    #[inline(always)]
    pub(in crate::device) fn then(self, later: Self, operator: impl Operator<Total = T>) -> Self {
        let total = later.total_after(Some(self.total), operator);
        Self { heads: self.heads + later.heads, total }
    }

    /// The total that is running at the end of this stretch, given the one at its start.
    #[inline(always)]
    pub(super) fn total_after(self, running: Option<T>, operator: impl Operator<Total = T>) -> T {
        operator.extend(running.filter(|_| self.heads == 0), self.total)
    }

    #[inline(always)]
    pub(super) fn carry(self) -> Carry<T> {
        Carry { heads: self.heads.into(), total: self.total }
    }
}

/// An operator that starts afresh at each head.
#[derive(Clone, Copy)]
pub(super) struct Restarting<Op>(pub(super) Op);

impl<Op: Operator> Operator for Restarting<Op> {
    type Item = Carry<Op::Total>;
    type Total = Self::Item;
    type Output = Self::Item;
    const ROUNDS: bool = Op::ROUNDS;
    const FLOAT_ZERO: Option<Self::Item> = match Op::FLOAT_ZERO {
        Some(total) => Some(Carry { heads: 0, total }),
        None => None,
    };
    const COMPENSATED: bool = Op::COMPENSATED;

    #[inline(always)]
    fn lift(self, carry: Self::Item, _: usize) -> Self::Item {
        carry
    }

    #[inline(always)]
    fn finish(self, carry: Self::Item) -> Self::Item {
        carry
    }

    #[inline(always)]
    fn rounding_error(self, earlier: Self::Item, later: Self::Item) -> Self::Item {
        let error = self.0.rounding_error(earlier.total, later.total);
        Carry { heads: 0, total: Op::FLOAT_ZERO.filter(|_| later.heads != 0).unwrap_or(error) }
    }

    #[inline(always)]
    fn combine(self, earlier: Self::Item, later: Self::Item) -> Self::Item {
        let running = (later.heads == 0).then_some(earlier.total);
        Carry { heads: earlier.heads + later.heads, total: self.0.extend(running, later.total) }
    }
}
