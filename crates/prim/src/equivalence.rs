//! Which items count as the same.

use crate::op::Access;
use crate::{Element, Op, Result};
use prim_kernels::Equality;
use prim_kernels::closure::Closure;
use prim_kernels::predicate::SameNumber;

/// The equality of the sort order: -0 equals +0, and all NaNs are equal.
#[derive(Clone, Copy, Debug)]
pub struct Equal;

/// An equality of items of type `T`: [`Equal`], or any [`Equality`] of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an equality of `{T}` items",
    note = "write `prim::Equal`, or `prim::op!(|a: {T}, b: {T}| -> bool {{ .. }})`"
)]
pub trait Equivalence<T>: Copy + Sealed<T> {
    #[doc(hidden)]
    type Kernel: Equality;
    #[doc(hidden)]
    fn kernel(self, access: Access<'_>) -> Result<Self::Kernel>;
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's items have the size of the equality's"
)]
pub trait Sealed<T> {}

impl<E: Equality> Sealed<E::Item> for E {}

impl<E: Equality> Equivalence<E::Item> for E {
    type Kernel = E;

    fn kernel(self, _: Access<'_>) -> Result<E> {
        Ok(self)
    }
}

impl<T: Element> Sealed<T> for Equal {}

impl<T: Element> Equivalence<T> for Equal {
    type Kernel = SameNumber<T::Bits>;

    fn kernel(self, _: Access<'_>) -> Result<Self::Kernel> {
        Ok(SameNumber::new(T::ENCODING))
    }
}

impl<F: Closure + Equality, const N: usize> Sealed<F::Item> for Op<'_, F, N> {}

#[diagnostic::do_not_recommend]
impl<F: Closure + Equality, const N: usize> Equivalence<F::Item> for Op<'_, F, N> {
    type Kernel = F;

    fn kernel(self, access: Access<'_>) -> Result<F> {
        self.bound(access)
    }
}

/// [`Equal`] for finding runs, in which each NaN may be a run of its own.
#[derive(Clone, Copy)]
pub(crate) struct Sameness {
    pub(crate) nans_differ: bool,
}

impl<T: Element> Sealed<T> for Sameness {}

impl<T: Element> Equivalence<T> for Sameness {
    type Kernel = SameNumber<T::Bits>;

    fn kernel(self, _: Access<'_>) -> Result<Self::Kernel> {
        Ok(SameNumber::new(T::ENCODING).with_nans_differing(self.nans_differ))
    }
}
