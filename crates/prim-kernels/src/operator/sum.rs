//! Sums.

use super::Operator;
use crate::bits::{Bits, Encoding, Real};
use core::marker::PhantomData;

macro_rules! stateless {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub struct $name<T>(PhantomData<T>);

        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self(PhantomData)
            }
        }
    )*};
}
stateless! {
    /// The wrapping sum of signed or unsigned integers.
    WrappingSum;
    /// The sum of floats, accumulated in their working type.
    RealSum;
    /// The sum of floats in `f64`.
    WideRealSum;
}

impl<B: Bits> Operator for WrappingSum<B> {
    type Item = B;
    type Total = B;
    type Output = B;
    const WRAPPING_SUM: bool = true;

    #[inline(always)]
    fn lift(self, item: B, _: usize) -> B {
        item
    }
    #[inline(always)]
    fn combine(self, earlier: B, later: B) -> B {
        earlier.wrapping_add(later)
    }
    #[inline(always)]
    fn finish(self, total: B) -> B {
        total
    }
}

impl<R: Real> Operator for RealSum<R> {
    type Item = R;
    type Total = R::Working;
    type Output = R;
    const ROUNDS: bool = true;
    const FLOAT_ZERO: Option<R::Working> = Some(R::NEGATIVE_ZERO);
    const COMPENSATED: bool = size_of::<R::Working>() == size_of::<f32>();

    #[inline(always)]
    fn lift(self, item: R, _: usize) -> R::Working {
        item.widen()
    }
    #[inline(always)]
    fn combine(self, earlier: R::Working, later: R::Working) -> R::Working {
        earlier + later
    }
    #[inline(always)]
    fn finish(self, total: R::Working) -> R {
        R::round(total)
    }

    /// Knuth's two-sum. No error is -0, so that a sum of negative zeros keeps its sign; and so is that
    /// of a sum which is not finite.
    #[inline(always)]
    fn rounding_error(self, earlier: R::Working, later: R::Working) -> R::Working {
        let (sum, zero) = (earlier + later, R::NEGATIVE_ZERO);
        let later_part = sum - earlier;
        let excess = (sum - later_part - earlier) + (later_part - later);
        let is_finite = excess * zero == zero;
        if is_finite { zero - excess } else { zero }
    }
}

impl<R: Real> Operator for WideRealSum<R> {
    type Item = R;
    type Total = f64;
    type Output = f64;
    const ROUNDS: bool = true;
    const FLOAT_ZERO: Option<f64> = Some(-0.0);

    #[inline(always)]
    fn lift(self, item: R, _: usize) -> f64 {
        item.widen().into()
    }
    #[inline(always)]
    fn combine(self, earlier: f64, later: f64) -> f64 {
        earlier + later
    }
    #[inline(always)]
    fn finish(self, total: f64) -> f64 {
        total
    }
}

/// The sum of signed or unsigned integers in 64 bits, wrapping.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WideSum<B> {
    bias: B,
}

impl<B: Bits> WideSum<B> {
    /// The sum of integers of this encoding.
    pub fn new(encoding: Encoding) -> Self {
        Self { bias: encoding.bias() }
    }
}

impl<B: Bits> Operator for WideSum<B> {
    type Item = B;
    type Total = u64;
    type Output = u64;
    const WRAPPING_SUM: bool = true;

    #[inline(always)]
    fn lift(self, item: B, _: usize) -> u64 {
        (item ^ self.bias).into().wrapping_sub(self.bias.into())
    }
    #[inline(always)]
    fn combine(self, earlier: u64, later: u64) -> u64 {
        earlier.wrapping_add(later)
    }
    #[inline(always)]
    fn finish(self, total: u64) -> u64 {
        total
    }
}
