//! Instances of [`reduce`](crate::device::reduce).

use super::Instance;
use crate::device::reduce::Params;
use crate::operator::Operator;

/// An operator that can reduce on a GPU.
pub trait HasReduce: Operator {
    /// Its kernel.
    const REDUCE: Instance<Params<Self>>;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __reduce {
    ($library:expr, $name:expr, $operator:ty) => {
        impl $crate::instance::HasReduce for $operator {
            const REDUCE: $crate::instance::Instance<$crate::device::reduce::Params<Self>> = {
                type __Item = <$operator as $crate::operator::Operator>::Item;
                $crate::__instance!(
                    $library, $name, reduce<$operator>,
                    const CONFIG: SweepConfig = $crate::config::reduce::<$operator>(),
                    run<{ $crate::config::lanes::<__Item>() }, { CONFIG.vectors }>
                )
            };
        }
    };
}
#[doc(hidden)]
pub use __reduce as reduce;

#[cfg(feature = "builtin")]
const _: () = {
    use crate::bits::{Bf16, F16};
    use crate::operator::{ArgFirst, Extreme, RealSum, Summary, WideRealSum, WideSum, WrappingSum};
    use crate::order::{FloatOrder, IntegerOrder};

    super::builtins! {
        reduce reduce_sum_8: WrappingSum<u8>;
        reduce reduce_sum_16: WrappingSum<u16>;
        reduce reduce_sum_32: WrappingSum<u32>;
        reduce reduce_sum_64: WrappingSum<u64>;
        reduce reduce_sum_f16: RealSum<F16>;
        reduce reduce_sum_bf16: RealSum<Bf16>;
        reduce reduce_sum_f32: RealSum<f32>;
        reduce reduce_sum_f64: RealSum<f64>;
        reduce reduce_wide_sum_8: WideSum<u8>;
        reduce reduce_wide_sum_16: WideSum<u16>;
        reduce reduce_wide_sum_32: WideSum<u32>;
        reduce reduce_wide_sum_f16: WideRealSum<F16>;
        reduce reduce_wide_sum_bf16: WideRealSum<Bf16>;
        reduce reduce_wide_sum_f32: WideRealSum<f32>;
        reduce reduce_extreme_8: Extreme<u8>;
        reduce reduce_extreme_16: Extreme<u16>;
        reduce reduce_extreme_32: Extreme<u32>;
        reduce reduce_extreme_64: Extreme<u64>;
        reduce reduce_summary_8: Summary<WideSum<u8>, u8>;
        reduce reduce_summary_16: Summary<WideSum<u16>, u16>;
        reduce reduce_summary_32: Summary<WideSum<u32>, u32>;
        reduce reduce_summary_64: Summary<WrappingSum<u64>, u64>;
        reduce reduce_summary_f16: Summary<WideRealSum<F16>, u16>;
        reduce reduce_summary_bf16: Summary<WideRealSum<Bf16>, u16>;
        reduce reduce_summary_f32: Summary<WideRealSum<f32>, u32>;
        reduce reduce_summary_f64: Summary<RealSum<f64>, u64>;
        reduce reduce_arg_int_8: ArgFirst<IntegerOrder<u8>>;
        reduce reduce_arg_int_16: ArgFirst<IntegerOrder<u16>>;
        reduce reduce_arg_int_32: ArgFirst<IntegerOrder<u32>>;
        reduce reduce_arg_int_64: ArgFirst<IntegerOrder<u64>>;
        reduce reduce_arg_float_16: ArgFirst<FloatOrder<u16>>;
        reduce reduce_arg_float_32: ArgFirst<FloatOrder<u32>>;
        reduce reduce_arg_float_64: ArgFirst<FloatOrder<u64>>;
    }
};
