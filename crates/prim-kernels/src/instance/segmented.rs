//! Instances of the [`segmented`](crate::device::segmented) kernels.

use super::Instance;
use crate::device::segmented::{reduce, scan};
use crate::operator::Operator;

/// An operator that can reduce segments on a GPU.
pub trait HasSegmentedReduce: Operator {
    /// Its kernel.
    const SEGMENTED_REDUCE: Instance<reduce::Params<Self>>;
}

/// An operator that can also scan them.
pub trait HasSegmentedScan: HasSegmentedReduce {
    /// Its kernel.
    const SEGMENTED_SCAN: Instance<scan::Params<Self>>;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __segmented_kernel {
    ($constant:ident, $module:ident, $library:expr, $name:expr, $operator:ty) => {
        const $constant: $crate::instance::Instance<
            $crate::device::segmented::$module::Params<Self>,
        > = {
            type __Item = <$operator as $crate::operator::Operator>::Item;
            $crate::__instance!(
                $library, concat!($name, "_", stringify!($module)), segmented::$module<$operator>,
                const CONFIG: ScanConfig = $crate::config::segmented::<$operator>(),
                run<{ $crate::config::lanes::<__Item>() }>
            )
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __segmented_reduce {
    ($library:expr, $name:expr, $operator:ty) => {
        impl $crate::instance::HasSegmentedReduce for $operator {
            $crate::__segmented_kernel!(SEGMENTED_REDUCE, reduce, $library, $name, $operator);
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __segmented {
    ($library:expr, $name:expr, $operator:ty) => {
        $crate::instance::segmented_reduce!($library, $name, $operator);
        impl $crate::instance::HasSegmentedScan for $operator {
            $crate::__segmented_kernel!(SEGMENTED_SCAN, scan, $library, $name, $operator);
        }
    };
}
#[doc(hidden)]
pub use {__segmented as segmented, __segmented_reduce as segmented_reduce};

#[cfg(feature = "builtin")]
const _: () = {
    use crate::bits::{Bf16, F16};
    use crate::operator::{ArgFirst, Extreme, RealSum, WideRealSum, WideSum, WrappingSum};
    use crate::order::{FloatOrder, IntegerOrder};

    super::builtins! {
        segmented segmented_sum_8: WrappingSum<u8>;
        segmented segmented_sum_16: WrappingSum<u16>;
        segmented segmented_sum_32: WrappingSum<u32>;
        segmented segmented_sum_64: WrappingSum<u64>;
        segmented segmented_sum_f16: RealSum<F16>;
        segmented segmented_sum_bf16: RealSum<Bf16>;
        segmented segmented_sum_f32: RealSum<f32>;
        segmented segmented_sum_f64: RealSum<f64>;
        segmented segmented_wide_sum_8: WideSum<u8>;
        segmented segmented_wide_sum_16: WideSum<u16>;
        segmented segmented_wide_sum_32: WideSum<u32>;
        segmented segmented_wide_sum_f16: WideRealSum<F16>;
        segmented segmented_wide_sum_bf16: WideRealSum<Bf16>;
        segmented segmented_wide_sum_f32: WideRealSum<f32>;
        segmented segmented_extreme_8: Extreme<u8>;
        segmented segmented_extreme_16: Extreme<u16>;
        segmented segmented_extreme_32: Extreme<u32>;
        segmented segmented_extreme_64: Extreme<u64>;
        segmented_reduce segmented_arg_int_8: ArgFirst<IntegerOrder<u8>>;
        segmented_reduce segmented_arg_int_16: ArgFirst<IntegerOrder<u16>>;
        segmented_reduce segmented_arg_int_32: ArgFirst<IntegerOrder<u32>>;
        segmented_reduce segmented_arg_int_64: ArgFirst<IntegerOrder<u64>>;
        segmented_reduce segmented_arg_float_16: ArgFirst<FloatOrder<u16>>;
        segmented_reduce segmented_arg_float_32: ArgFirst<FloatOrder<u32>>;
        segmented_reduce segmented_arg_float_64: ArgFirst<FloatOrder<u64>>;
    }
};
