//! Instances of the [`segmented`](crate::device::segmented) kernels.

use super::Instance;
use crate::device::segmented::{long_reduce, reduce, scan};
use crate::device::{axis, rows};
use crate::operator::Operator;

/// An operator that can reduce segments on a GPU.
pub trait HasSegmentedReduce: Operator {
    /// Its kernel for offsets and keys.
    const SEGMENTED_REDUCE: Instance<reduce::Params<Self>>;
    /// A quicker one for long segments, if the operator is known to commute.
    const LONG_REDUCE: Option<Instance<long_reduce::Params<Self>>> = None;
    /// Its kernel for equal rows.
    const ROW_REDUCE: Instance<rows::reduce::Params<Self>>;
    /// Its kernel for a strided axis.
    const AXIS_REDUCE: Instance<axis::reduce::Params<Self>>;
}

/// An operator that can also scan them.
pub trait HasSegmentedScan: HasSegmentedReduce {
    /// Its kernel for offsets, flags and keys.
    const SEGMENTED_SCAN: Instance<scan::Params<Self>>;
    /// Its kernel for equal rows.
    const ROW_SCAN: Instance<rows::scan::Params<Self>>;
    /// Its kernel for a strided axis.
    const AXIS_SCAN: Instance<axis::scan::Params<Self>>;
}

/// The constant for the kernel in `$folder::$module`, which takes tiles shaped by `config::$config`.
#[doc(hidden)]
#[macro_export]
macro_rules! __tiled_kernel {
    (
        $constant:ident, $folder:ident::$module:ident, $config:ident,
        $library:expr, $name:expr, $operator:ty
    ) => {
        const $constant: $crate::instance::Instance<
            $crate::device::$folder::$module::Params<Self>,
        > = {
            type __Item = <$operator as $crate::operator::Operator>::Item;
            $crate::__instance!(
                $library, $name, $folder::$module<$operator>,
                const CONFIG: ScanConfig = $crate::config::$config::<$operator>(),
                run<{ $crate::config::lanes::<__Item>() }>
            )
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __segmented_reduce {
    ($library:expr, $name:expr, $operator:ty $(, $more:item)?) => {
        impl $crate::instance::HasSegmentedReduce for $operator {
            $crate::__tiled_kernel!(
                SEGMENTED_REDUCE, segmented::reduce, segmented,
                $library, concat!($name, "_reduce"), $operator
            );
            $crate::__tiled_kernel!(
                ROW_REDUCE, rows::reduce, row_reduce,
                $library, concat!($name, "_row_reduce"), $operator
            );
            const AXIS_REDUCE: $crate::instance::Instance<$crate::device::axis::reduce::Params<Self>> =
                $crate::__instance!(
                    $library, concat!($name, "_axis_reduce"), axis::reduce<$operator>,
                    const CONFIG: AxisConfig = $crate::config::axis_reduce::<$operator>(),
                    run<{ $crate::device::axis::reduce::width::<$operator>() }>
                );
            $($more)?
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __segmented_scan {
    ($library:expr, $name:expr, $operator:ty) => {
        impl $crate::instance::HasSegmentedScan for $operator {
            $crate::__tiled_kernel!(
                SEGMENTED_SCAN, segmented::scan, segmented,
                $library, concat!($name, "_scan"), $operator
            );
            $crate::__tiled_kernel!(
                ROW_SCAN, rows::scan, row_scan,
                $library, concat!($name, "_row_scan"), $operator
            );
            const AXIS_SCAN: $crate::instance::Instance<$crate::device::axis::scan::Params<Self>> =
                $crate::__instance!(
                    $library, concat!($name, "_axis_scan"), axis::scan<$operator>,
                    const CONFIG: AxisConfig = $crate::config::axis_scan::<$operator>(),
                    run
                );
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __segmented {
    ($library:expr, $name:expr, $operator:ty) => {
        $crate::instance::segmented_reduce!($library, $name, $operator);
        $crate::__segmented_scan!($library, $name, $operator);
    };
}
#[doc(hidden)]
pub use {__segmented as segmented, __segmented_reduce as segmented_reduce};

/// `segmented_reduce`, for a built-in operator. They all commute.
#[cfg(feature = "builtin")]
macro_rules! commuting_segmented_reduce {
    ($library:expr, $name:expr, $operator:ty) => {
        segmented_reduce!(
            $library, $name, $operator,
            const LONG_REDUCE: Option<Instance<long_reduce::Params<Self>>> = Some(crate::__instance!(
                $library, concat!($name, "_long_reduce"), segmented::long_reduce<$operator>,
                const CONFIG: SweepConfig = crate::config::long_segments::<$operator>(),
                run<{ crate::config::lanes::<<$operator as Operator>::Item>() }, { CONFIG.vectors }>
            ));
        );
    };
}

/// `segmented`, likewise.
#[cfg(feature = "builtin")]
macro_rules! commuting_segmented {
    ($library:expr, $name:expr, $operator:ty) => {
        commuting_segmented_reduce!($library, $name, $operator);
        crate::__segmented_scan!($library, $name, $operator);
    };
}
#[cfg(feature = "builtin")]
pub(super) use {commuting_segmented, commuting_segmented_reduce};

#[cfg(feature = "builtin")]
const _: () = {
    use crate::bits::{Bf16, F16};
    use crate::operator::{ArgFirst, Extreme, RealSum, WideRealSum, WideSum, WrappingSum};
    use crate::order::{FloatOrder, IntegerOrder};

    super::builtins! {
        commuting_segmented segmented_sum_8: WrappingSum<u8>;
        commuting_segmented segmented_sum_16: WrappingSum<u16>;
        commuting_segmented segmented_sum_32: WrappingSum<u32>;
        commuting_segmented segmented_sum_64: WrappingSum<u64>;
        commuting_segmented segmented_sum_f16: RealSum<F16>;
        commuting_segmented segmented_sum_bf16: RealSum<Bf16>;
        commuting_segmented segmented_sum_f32: RealSum<f32>;
        commuting_segmented segmented_sum_f64: RealSum<f64>;
        commuting_segmented segmented_wide_sum_8: WideSum<u8>;
        commuting_segmented segmented_wide_sum_16: WideSum<u16>;
        commuting_segmented segmented_wide_sum_32: WideSum<u32>;
        commuting_segmented segmented_wide_sum_f16: WideRealSum<F16>;
        commuting_segmented segmented_wide_sum_bf16: WideRealSum<Bf16>;
        commuting_segmented segmented_wide_sum_f32: WideRealSum<f32>;
        commuting_segmented segmented_extreme_8: Extreme<u8>;
        commuting_segmented segmented_extreme_16: Extreme<u16>;
        commuting_segmented segmented_extreme_32: Extreme<u32>;
        commuting_segmented segmented_extreme_64: Extreme<u64>;
        commuting_segmented_reduce segmented_arg_int_8: ArgFirst<IntegerOrder<u8>>;
        commuting_segmented_reduce segmented_arg_int_16: ArgFirst<IntegerOrder<u16>>;
        commuting_segmented_reduce segmented_arg_int_32: ArgFirst<IntegerOrder<u32>>;
        commuting_segmented_reduce segmented_arg_int_64: ArgFirst<IntegerOrder<u64>>;
        commuting_segmented_reduce segmented_arg_float_16: ArgFirst<FloatOrder<u16>>;
        commuting_segmented_reduce segmented_arg_float_32: ArgFirst<FloatOrder<u32>>;
        commuting_segmented_reduce segmented_arg_float_64: ArgFirst<FloatOrder<u64>>;
    }
};
