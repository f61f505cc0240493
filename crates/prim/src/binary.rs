//! The functions of two items.

use crate::op::Access;
use crate::{Element, Op, Result};
use bytemuck::Pod;
use prim_kernels::Zip;
use prim_kernels::bits::Encoding;
use prim_kernels::closure::Closure;
use prim_kernels::function::Operation;
use prim_kernels::instance::HasTransform;

/// An operation on two numbers of one type. Integers wrap; `f16` and `bf16` work in `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arithmetic {
    /// `left + right`
    Add,
    /// `left - right`
    Subtract,
    /// `left * right`
    Multiply,
    /// `left / right`. Integers round toward zero, and give 0 where `right` is 0.
    Divide,
    /// The lesser, or a NaN if either is one. Of the two zeros it prefers -0.
    Min,
    /// The greater, or a NaN if either is one. Of the two zeros it prefers +0.
    Max,
}

/// An operation on the bits of two integers of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bitwise {
    /// `left & right`
    And,
    /// `left | right`
    Or,
    /// `left ^ right`
    Xor,
    /// `left << right`. A shift that is negative, or of the whole width or more, leaves 0.
    ShiftLeft,
    /// `left >> right`, which keeps the sign. Such a shift leaves only that.
    ShiftRight,
}

/// A function of two items: an [`Arithmetic`] or [`Bitwise`] operation, an [`op!`](crate::op) closure,
/// or any [`Zip`] of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of a `{L}` and a `{R}`",
    note = "write `prim::Arithmetic::Add` or the like, or `prim::op!(|left: {L}, right: {R}| -> RESULT {{ .. }})`"
)]
pub trait Binary<L, R>: Copy + Sealed {
    /// What it gives.
    type Output: Pod;

    #[doc(hidden)]
    type Kernel: HasTransform;
    #[doc(hidden)]
    fn kernel(self, access: Access<'_>) -> Result<Self::Kernel>;
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's types have the sizes of the function's"
)]
pub trait Sealed {}

impl<F: HasTransform> Sealed for F {}

impl<F: HasTransform> Binary<F::Left, F::Right> for F {
    type Output = F::Output;
    type Kernel = F;

    fn kernel(self, _: Access<'_>) -> Result<F> {
        Ok(self)
    }
}

impl<F: Closure, const N: usize> Sealed for Op<'_, F, N> {}

#[diagnostic::do_not_recommend]
impl<F: Closure + HasTransform, const N: usize> Binary<F::Left, F::Right> for Op<'_, F, N> {
    type Output = <F as Zip>::Output;
    type Kernel = F;

    fn kernel(self, access: Access<'_>) -> Result<F> {
        self.bound(access)
    }
}

impl Sealed for Arithmetic {}

impl<T: Element> Binary<T, T> for Arithmetic {
    type Output = T;
    type Kernel = T::Arithmetic;

    fn kernel(self, _: Access<'_>) -> Result<T::Arithmetic> {
        Ok(arithmetic::<T>(match self {
            Self::Add => Operation::Add,
            Self::Subtract => Operation::Subtract,
            Self::Multiply => Operation::Multiply,
            Self::Divide => Operation::Divide,
            Self::Min => Operation::Min,
            Self::Max => Operation::Max,
        }))
    }
}

impl Sealed for Bitwise {}

impl<T: Element<Level = i128>> Binary<T, T> for Bitwise {
    type Output = T;
    type Kernel = T::Arithmetic;

    fn kernel(self, _: Access<'_>) -> Result<T::Arithmetic> {
        Ok(arithmetic::<T>(match self {
            Self::And => Operation::And,
            Self::Or => Operation::Or,
            Self::Xor => Operation::Xor,
            Self::ShiftLeft => Operation::ShiftLeft,
            Self::ShiftRight => Operation::ShiftRight,
        }))
    }
}

fn arithmetic<T: Element>(operation: Operation) -> T::Arithmetic {
    (operation, T::ENCODING == Encoding::Signed).into()
}
