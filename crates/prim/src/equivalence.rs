//! Which items count as the same.

use crate::Element;
use prim_kernels::Equality;
use prim_kernels::predicate::SameNumber;

/// The equality of the sort order: -0 equals +0, and all NaNs are equal.
#[derive(Clone, Copy, Debug)]
pub struct Equal;

/// An equality of items of type `T`: [`Equal`], or any [`Equality`] of your own.
pub trait Equivalence<T>: Copy + Sealed<T> {
    #[doc(hidden)]
    type Kernel: Equality;
    #[doc(hidden)]
    fn kernel(self) -> Self::Kernel;
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's items have the size of the equality's"
)]
pub trait Sealed<T> {}

impl<E: Equality> Sealed<E::Item> for E {}

impl<E: Equality> Equivalence<E::Item> for E {
    type Kernel = E;

    fn kernel(self) -> E {
        self
    }
}

impl<T: Element> Sealed<T> for Equal {}

impl<T: Element> Equivalence<T> for Equal {
    type Kernel = SameNumber<T::Bits>;

    fn kernel(self) -> Self::Kernel {
        SameNumber::new(T::ENCODING)
    }
}
