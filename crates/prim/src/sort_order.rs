//! The orders of the algorithms that compare.

use crate::io::Io;
use crate::op::Access;
use crate::{Call, Element, Index, Op, Order, Result, merge, rank, sort};
use bytemuck::Pod;
use offload::{Backend, Slice, SliceMut};
use prim_kernels::closure::Closure;
use prim_kernels::comparator::NumberOrder;
use prim_kernels::instance::{HasComparator, HasOrder};

/// An order of items of type `T`: an [`Order`], or any [`Comparator`](prim_kernels::Comparator) of
/// your own that has an `order` line in [`instances!`](prim_kernels::instances).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an order of `{T}` items",
    note = "write `prim::Order::ASCENDING` for numbers, or `prim::op!(|a: {T}, b: {T}| -> bool {{ .. }})`, which says whether `a` goes first"
)]
pub trait SortOrder<T: Pod>: Copy + Sealed<T> {
    #[doc(hidden)]
    type Kernel: HasOrder;
    #[doc(hidden)]
    fn kernel(self, access: Access<'_>) -> Result<Self::Kernel>;

    /// Sorts the keys stably, and any values with them.
    #[doc(hidden)]
    fn sort<V: Pod + Send + Sync>(
        self,
        call: Call<'_>,
        keys: Io<'_, T>,
        values: Option<Io<'_, V>>,
    ) -> Result<()> {
        let comparator = self.kernel(call.access())?;
        merge::run_sort(call, keys, values, comparator)
    }

    /// Writes the first keys in order, and their positions.
    #[doc(hidden)]
    fn top<I: Index>(
        self,
        call: Call<'_>,
        keys: Slice<'_, T>,
        top: SliceMut<'_, T>,
        indices: Option<SliceMut<'_, I>>,
    ) -> Result<()>;

    /// Moves the first `count` keys to the front, with the last of them in its place, or all.
    #[doc(hidden)]
    fn front(self, call: Call<'_>, keys: SliceMut<'_, T>, count: usize, sorts: bool) -> Result<()>;
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's items have the size of the order's"
)]
pub trait Sealed<T> {}

impl<C: HasOrder> Sealed<C::Item> for C {}

impl<C: HasOrder> SortOrder<C::Item> for C {
    type Kernel = C;

    fn kernel(self, _: Access<'_>) -> Result<C> {
        Ok(self)
    }

    fn top<I: Index>(
        self,
        call: Call<'_>,
        keys: Slice<'_, C::Item>,
        top: SliceMut<'_, C::Item>,
        indices: Option<SliceMut<'_, I>>,
    ) -> Result<()> {
        rank::top_by_merging(call, keys, top, indices, self)
    }

    fn front(self, call: Call<'_>, keys: SliceMut<'_, C::Item>, _: usize, _: bool) -> Result<()> {
        crate::merge_sort(call, keys, self)
    }
}

impl<T: Element> Sealed<T> for Order {}

impl<T: Element> SortOrder<T> for Order {
    type Kernel = <T::Order as HasComparator>::Comparator;

    fn kernel(self, _: Access<'_>) -> Result<Self::Kernel> {
        Ok(self.numbers::<T>()?.into())
    }

    fn sort<V: Pod + Send + Sync>(
        self,
        call: Call<'_>,
        keys: Io<'_, T>,
        values: Option<Io<'_, V>>,
    ) -> Result<()> {
        if call.queue.device().backend() == Backend::Cpu {
            return sort::run(call, keys, values, None, self);
        }
        let comparator = SortOrder::<T>::kernel(self, call.access())?;
        merge::run_sort(call, keys, values, comparator)
    }

    fn top<I: Index>(
        self,
        call: Call<'_>,
        keys: Slice<'_, T>,
        top: SliceMut<'_, T>,
        indices: Option<SliceMut<'_, I>>,
    ) -> Result<()> {
        rank::top_numbers(call, keys, top, indices, self)
    }

    fn front(self, call: Call<'_>, keys: SliceMut<'_, T>, count: usize, sorts: bool) -> Result<()> {
        rank::split_off_first::<T, u32>(call, Io::InPlace(keys), None, count, sorts, self)
    }
}

impl Order {
    pub(crate) fn numbers<T: Element>(self) -> Result<NumberOrder<T::Bits>> {
        Ok(NumberOrder::new(T::ENCODING, self.descending, self.of::<T>()?.1))
    }
}

impl<F: Closure + HasOrder, const N: usize> Sealed<F::Item> for Op<'_, F, N> {}

#[diagnostic::do_not_recommend]
impl<F: Closure + HasOrder, const N: usize> SortOrder<F::Item> for Op<'_, F, N> {
    type Kernel = F;

    fn kernel(self, access: Access<'_>) -> Result<F> {
        self.bound(access)
    }

    fn top<I: Index>(
        self,
        call: Call<'_>,
        keys: Slice<'_, F::Item>,
        top: SliceMut<'_, F::Item>,
        indices: Option<SliceMut<'_, I>>,
    ) -> Result<()> {
        self.bound(call.access())?.top(call, keys, top, indices)
    }

    fn front(self, call: Call<'_>, keys: SliceMut<'_, F::Item>, _: usize, _: bool) -> Result<()> {
        crate::merge_sort(call, keys, self)
    }
}
