//! Instances of [`scan`](crate::device::scan).

use super::Instance;
use crate::device::scan::Params;
use crate::operator::Operator;

/// An operator that can scan on a GPU.
pub trait HasScan: Operator {
    /// Its kernel.
    const SCAN: Instance<Params<Self>>;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __scan {
    ($library:expr, $name:expr, $operator:ty) => {
        impl $crate::instance::HasScan for $operator {
            const SCAN: $crate::instance::Instance<$crate::device::scan::Params<Self>> = {
                type __Item = <$operator as $crate::operator::Operator>::Item;
                type __Output = <$operator as $crate::operator::Operator>::Output;
                $crate::__instance!(
                    $library, $name, scan<$operator>,
                    const CONFIG: ScanConfig = $crate::config::scan::<__Item, __Output>(
                        <$operator as $crate::operator::Operator>::ROUNDS,
                    ),
                    run<{ $crate::config::lanes::<__Item>() }>
                )
            };
        }
    };
}
#[doc(hidden)]
pub use __scan as scan;

#[cfg(feature = "builtin")]
const _: () = {
    use crate::bits::{Bf16, F16};
    use crate::operator::{Extreme, RealSum, WideRealSum, WideSum, WrappingSum};

    super::builtins! {
        scan scan_sum_8: WrappingSum<u8>;
        scan scan_sum_16: WrappingSum<u16>;
        scan scan_sum_32: WrappingSum<u32>;
        scan scan_sum_64: WrappingSum<u64>;
        scan scan_sum_f16: RealSum<F16>;
        scan scan_sum_bf16: RealSum<Bf16>;
        scan scan_sum_f32: RealSum<f32>;
        scan scan_sum_f64: RealSum<f64>;
        scan scan_wide_sum_8: WideSum<u8>;
        scan scan_wide_sum_16: WideSum<u16>;
        scan scan_wide_sum_32: WideSum<u32>;
        scan scan_wide_sum_f16: WideRealSum<F16>;
        scan scan_wide_sum_bf16: WideRealSum<Bf16>;
        scan scan_wide_sum_f32: WideRealSum<f32>;
        scan scan_extreme_8: Extreme<u8>;
        scan scan_extreme_16: Extreme<u16>;
        scan scan_extreme_32: Extreme<u32>;
        scan scan_extreme_64: Extreme<u64>;
    }
};
