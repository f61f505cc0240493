//! What a stretch of items hands on to the items after it.

use crate::Combine;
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
pub(super) struct Stretch<T> {
    pub(super) heads: u32,
    pub(super) total: T,
}

impl<T: Copy> Stretch<T> {
    /// This stretch, and then `later`.
    #[inline(always)]
    pub(super) fn then(self, later: Self, operator: impl Operator<Total = T>) -> Self {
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

impl<Op: Operator> Combine for Restarting<Op> {
    type Item = Carry<Op::Total>;

    #[inline(always)]
    fn combine(self, earlier: Self::Item, later: Self::Item) -> Self::Item {
        let running = (later.heads == 0).then_some(earlier.total);
        Carry { heads: earlier.heads + later.heads, total: self.0.extend(running, later.total) }
    }
}
