//! The tests that selections and searches apply to items.

use crate::gpu::FusedSelection;
use crate::input::{Bound, Input, Stage, fused};
use crate::op::Access;
use crate::{Element, Op, Result};
use prim_kernels::Predicate;
use prim_kernels::closure::Closure;
use prim_kernels::predicate::InRange;

/// A comparison of each item with a number. As in Rust, NaN passes only `NotEqual`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Compare<T> {
    /// `item < value`
    Less(T),
    /// `item <= value`
    LessOrEqual(T),
    /// `item == value`
    Equal(T),
    /// `item != value`
    NotEqual(T),
    /// `item >= value`
    GreaterOrEqual(T),
    /// `item > value`
    Greater(T),
}

/// A test of items of type `T`: a [`Compare`], an [`op!`](crate::op) closure, or any
/// [`Predicate`] of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition on `{T}` items",
    note = "write `prim::Compare::Less(value)` or the like, or `prim::op!(|item: {T}| -> bool {{ .. }})`; zipped items are one parameter, `|(a, b): (A, B)|`"
)]
pub trait Condition<T>: Copy + Sealed<T> {
    #[doc(hidden)]
    type Kernel: Predicate;
    #[doc(hidden)]
    fn kernel(self, access: Access<'_>) -> Result<Self::Kernel>;

    /// The kernel that computes a lazy `input` and tests it, if there is one.
    #[doc(hidden)]
    fn fused<I: Input<T>>(
        self,
        _: &Stage<'_>,
        _: Bound<'_, T, I::Closure>,
    ) -> Result<Option<FusedSelection<<Self::Kernel as Predicate>::Item>>> {
        Ok(None)
    }
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's items have the size of the condition's"
)]
pub trait Sealed<T> {}

impl<P: Predicate> Sealed<P::Item> for P {}

impl<P: Predicate> Condition<P::Item> for P {
    type Kernel = P;

    fn kernel(self, _: Access<'_>) -> Result<P> {
        Ok(self)
    }
}

impl<T: Element> Sealed<T> for Compare<T> {}

impl<T: Element> Condition<T> for Compare<T> {
    type Kernel = InRange<T::Bits>;

    fn kernel(self, _: Access<'_>) -> Result<Self::Kernel> {
        let (value, passing) = match self {
            Self::Less(value) => (value, [true, false, false]),
            Self::LessOrEqual(value) => (value, [true, true, false]),
            Self::Equal(value) => (value, [false, true, false]),
            Self::NotEqual(value) => (value, [true, false, true]),
            Self::GreaterOrEqual(value) => (value, [false, true, true]),
            Self::Greater(value) => (value, [false, false, true]),
        };
        Ok(InRange::new(T::ENCODING, bytemuck::cast(value), passing))
    }

    fn fused<I: Input<T>>(
        self,
        stage: &Stage<'_>,
        input: Bound<'_, T, I::Closure>,
    ) -> Result<Option<FusedSelection<T::Bits>>> {
        if const { I::FORM.is_mapped() }
            && let Some(results) = fused::results::<T, I, _>(&input)
            // SAFETY: the build gives this name to the test of a range of the results' bits.
            && let Some(instance) = unsafe { fused::kernel::<I::Closure, _>(stage.queue, "compare") }
        {
            return Ok(Some(FusedSelection::new(results, self.kernel(stage.access())?, instance)));
        }
        Ok(None)
    }
}

impl<F: Closure + Predicate, const N: usize> Sealed<F::Item> for Op<'_, F, N> {}

#[diagnostic::do_not_recommend]
impl<F, const N: usize> Condition<F::Item> for Op<'_, F, N>
where
    F: Closure<Input = <F as Predicate>::Item> + Predicate,
{
    type Kernel = F;

    fn kernel(self, access: Access<'_>) -> Result<F> {
        self.bound(access)
    }

    fn fused<I: Input<F::Item>>(
        self,
        stage: &Stage<'_>,
        input: Bound<'_, F::Item, I::Closure>,
    ) -> Result<Option<FusedSelection<F::Item>>> {
        if const { !I::FORM.is_mapped() }
            // SAFETY: the build gives this name to the closure's test of its own arguments.
            && let Some(instance) = unsafe { fused::kernel::<F, _>(stage.queue, "own") }
        {
            let closure = self.bound(stage.access())?;
            let arguments = stage.arguments::<I, F, false>(input, closure)?.cast();
            return Ok(Some(FusedSelection::new(arguments, closure, instance)));
        }
        Ok(None)
    }
}
