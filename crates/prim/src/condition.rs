//! The tests that selections and searches apply to items.

use crate::Element;
use prim_kernels::Predicate;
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

/// A test of items of type `T`: a [`Compare`], or any [`Predicate`] of your own.
pub trait Condition<T>: Copy + Sealed<T> {
    #[doc(hidden)]
    type Kernel: Predicate;
    #[doc(hidden)]
    fn kernel(self) -> Self::Kernel;
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's items have the size of the condition's"
)]
pub trait Sealed<T> {}

impl<P: Predicate> Sealed<P::Item> for P {}

impl<P: Predicate> Condition<P::Item> for P {
    type Kernel = P;

    fn kernel(self) -> P {
        self
    }
}

impl<T: Element> Sealed<T> for Compare<T> {}

impl<T: Element> Condition<T> for Compare<T> {
    type Kernel = InRange<T::Bits>;

    fn kernel(self) -> Self::Kernel {
        let (value, passing) = match self {
            Self::Less(value) => (value, [true, false, false]),
            Self::LessOrEqual(value) => (value, [true, true, false]),
            Self::Equal(value) => (value, [false, true, false]),
            Self::NotEqual(value) => (value, [true, false, true]),
            Self::GreaterOrEqual(value) => (value, [false, true, true]),
            Self::Greater(value) => (value, [false, false, true]),
        };
        InRange::new(T::ENCODING, bytemuck::cast(value), passing)
    }
}
