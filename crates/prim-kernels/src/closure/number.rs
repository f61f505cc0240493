//! The built-in operators on what a closure gives.

use super::{bf16, f16};
use crate::bits::{Bf16, F16};
use crate::operator::{ArgFirst, Extreme, RealSum, Summary, WideRealSum, WideSum, WrappingSum};
use crate::order::{FloatOrder, IntegerOrder};

/// The kernel types of `prim`'s operators on one number type. They must be those that its `Element`
/// has, since the host fills the parameters of a fused kernel from those.
#[expect(missing_docs, reason = "each is named as in `Element`")]
pub trait Number {
    type Bits;
    type Sum;
    type WideSum;
    type Extreme;
    type Arg;
    type Summary;
}

macro_rules! numbers {
    ($($($type:ty),*: $bits:ty, $sum:ty, $wide_sum:ty, $order:ident;)*) => {$($(
        impl Number for $type {
            type Bits = $bits;
            type Sum = $sum;
            type WideSum = $wide_sum;
            type Extreme = Extreme<$bits>;
            type Summary = Summary<$wide_sum, $bits>;
            type Arg = ArgFirst<$order<$bits>>;
        }
    )*)*};
}
numbers! {
    u8, i8: u8, WrappingSum<u8>, WideSum<u8>, IntegerOrder;
    u16, i16: u16, WrappingSum<u16>, WideSum<u16>, IntegerOrder;
    u32, i32: u32, WrappingSum<u32>, WideSum<u32>, IntegerOrder;
    u64, i64: u64, WrappingSum<u64>, WrappingSum<u64>, IntegerOrder;
    f16: u16, RealSum<F16>, WideRealSum<F16>, FloatOrder;
    bf16: u16, RealSum<Bf16>, WideRealSum<Bf16>, FloatOrder;
    f32: u32, RealSum<f32>, WideRealSum<f32>, FloatOrder;
    f64: u64, RealSum<f64>, RealSum<f64>, FloatOrder;
}
