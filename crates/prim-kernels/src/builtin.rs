//! The kernels that `prim` ships, and the names under which it finds them.
//!
//! Sign and direction are run-time masks, so most kernels serve every type of their width.

use crate::binning::{Binning, IntegerBins, RealBins};
use crate::bits::{Bf16, Bits, F16};
use crate::config::{self, lanes};
use crate::device::sort::scatter::{NoValue, Value};
use crate::device::sort::{count, scatter};
use crate::device::{gather, histogram, reduce, scan};
use crate::operator::{ArgFirst, Extreme, Operator, RealSum, WideRealSum, WideSum, WrappingSum};
use crate::order::{FloatOrder, IntegerOrder, KeyOrder};

/// Raise this whenever a kernel's parameters, scratch or grid change their meaning, so that programs
/// refuse packs that were built before.
pub const ABI: u32 = 1;

/// An operator that has a [`reduce`] kernel.
pub trait HasReduce: Operator {
    /// Its name.
    const REDUCE: &str;
}

/// An operator that has a [`scan`] kernel.
pub trait HasScan: Operator {
    /// Its name.
    const SCAN: &str;
}

/// A binning that has a [`histogram`] kernel.
pub trait HasHistogram: Binning {
    /// Its name.
    const HISTOGRAM: &str;
}

/// An order that has [`scatter`] kernels for values of type `V`.
pub trait HasScatter<V: Value>: KeyOrder {
    /// The name of the one for large inputs.
    const SCATTER: &str;
    /// The name of the one with small tiles.
    const SMALL_SCATTER: &str;
}

/// An order that has all the kernels of a sort.
pub trait HasSort: HasScatter<NoValue> + HasScatter<u32> + HasScatter<u64> {
    /// The name of its [`count`] kernel.
    const COUNT: &str;
}

/// A unit that has a [`gather`] kernel.
pub trait HasGather: Bits {
    /// Its name.
    const GATHER: &str;
}

type Item<Op> = <Op as Operator>::Item;
type Sample<B> = <B as Binning>::Sample;
type Key<O> = <O as KeyOrder>::Bits;

const fn reduce_config<Op: Operator>() -> config::SweepConfig {
    config::reduce(size_of::<Op::Item>())
}

const fn scan_config<Op: Operator>() -> config::ScanConfig {
    config::scan(size_of::<Op::Item>(), size_of::<Op::Output>())
}

const fn histogram_config<B: Binning>() -> config::HistogramConfig {
    config::histogram(size_of::<B::Sample>())
}

const fn count_config<O: KeyOrder>() -> config::HistogramConfig {
    config::digit_count(size_of::<O::Bits>())
}

const fn sort_config<O: KeyOrder, V>() -> config::SortConfig {
    config::sort(size_of::<O::Bits>(), size_of::<V>())
}

macro_rules! instances {
    (
        reduce { $($reduce:ident: $reduce_op:ty,)* }
        scan { $($scan:ident: $scan_op:ty,)* }
        histogram { $($histogram:ident: $binning:ty => $run:ident,)* }
        sort { $($count:ident: $order:ty { $($scatter:ident, $small:ident: $value:ty,)* })* }
        gather { $($gather:ident: $unit:ty,)* }
    ) => {
        $(impl HasReduce for $reduce_op { const REDUCE: &str = stringify!($reduce); })*
        $(impl HasScan for $scan_op { const SCAN: &str = stringify!($scan); })*
        $(impl HasHistogram for $binning { const HISTOGRAM: &str = stringify!($histogram); })*
        $(impl HasSort for $order { const COUNT: &str = stringify!($count); })*
        $($(impl HasScatter<$value> for $order {
            const SCATTER: &str = stringify!($scatter);
            const SMALL_SCATTER: &str = stringify!($small);
        })*)*
        $(impl HasGather for $unit { const GATHER: &str = stringify!($gather); })*

        simt::kernels! {
            /// Every built-in kernel, compiled for the simulator.
            pub static KERNELS, abi = ABI;

            $($reduce(params: reduce::Params<$reduce_op>),
            reduce::info::<$reduce_op>(reduce_config::<$reduce_op>()) => {
                const CONFIG: config::SweepConfig = reduce_config::<$reduce_op>();
                reduce::run::<_, { lanes::<Item<$reduce_op>>() }, { CONFIG.vectors }>(params, CONFIG)
            })*

            $($scan(params: scan::Params<$scan_op>),
            scan::info::<$scan_op>(scan_config::<$scan_op>()) => {
                const CONFIG: config::ScanConfig = scan_config::<$scan_op>();
                scan::run::<_, { lanes::<Item<$scan_op>>() }>(params, CONFIG)
            })*

            $($histogram(params: histogram::Params<$binning>),
            histogram::info::<$binning>(histogram_config::<$binning>()) => {
                const CONFIG: config::HistogramConfig = histogram_config::<$binning>();
                histogram::$run::<_, { lanes::<Sample<$binning>>() }, { CONFIG.vectors }>(params, CONFIG)
            })*

            $($count(params: count::Params<$order>),
            count::info::<$order>(count_config::<$order>()) => {
                const CONFIG: config::HistogramConfig = count_config::<$order>();
                count::run::<_, { lanes::<Key<$order>>() }, { CONFIG.vectors }>(params, CONFIG)
            })*

            $($($scatter(params: scatter::Params<$order, $value>),
            scatter::info::<$order, $value>(sort_config::<$order, $value>()) => {
                const CONFIG: config::SortConfig = sort_config::<$order, $value>();
                scatter::run::<_, _, { CONFIG.items }, { CONFIG.window }>(params, CONFIG)
            }

            $small(params: scatter::Params<$order, $value>),
            scatter::info::<$order, $value>(config::small_sort()) => {
                const CONFIG: config::SortConfig = config::small_sort();
                scatter::run::<_, _, { CONFIG.items }, { CONFIG.window }>(params, CONFIG)
            })*)*

            $($gather(params: gather::Params<$unit>), gather::info() => { gather::run(params) })*
        }
    };
}

instances! {
    reduce {
        reduce_sum_8: WrappingSum<u8>,
        reduce_sum_16: WrappingSum<u16>,
        reduce_sum_32: WrappingSum<u32>,
        reduce_sum_64: WrappingSum<u64>,
        reduce_sum_f16: RealSum<F16>,
        reduce_sum_bf16: RealSum<Bf16>,
        reduce_sum_f32: RealSum<f32>,
        reduce_sum_f64: RealSum<f64>,
        reduce_wide_sum_8: WideSum<u8>,
        reduce_wide_sum_16: WideSum<u16>,
        reduce_wide_sum_32: WideSum<u32>,
        reduce_wide_sum_f16: WideRealSum<F16>,
        reduce_wide_sum_bf16: WideRealSum<Bf16>,
        reduce_wide_sum_f32: WideRealSum<f32>,
        reduce_extreme_8: Extreme<u8>,
        reduce_extreme_16: Extreme<u16>,
        reduce_extreme_32: Extreme<u32>,
        reduce_extreme_64: Extreme<u64>,
        reduce_arg_int_8: ArgFirst<IntegerOrder<u8>>,
        reduce_arg_int_16: ArgFirst<IntegerOrder<u16>>,
        reduce_arg_int_32: ArgFirst<IntegerOrder<u32>>,
        reduce_arg_int_64: ArgFirst<IntegerOrder<u64>>,
        reduce_arg_float_16: ArgFirst<FloatOrder<u16>>,
        reduce_arg_float_32: ArgFirst<FloatOrder<u32>>,
        reduce_arg_float_64: ArgFirst<FloatOrder<u64>>,
    }
    scan {
        scan_sum_8: WrappingSum<u8>,
        scan_sum_16: WrappingSum<u16>,
        scan_sum_32: WrappingSum<u32>,
        scan_sum_64: WrappingSum<u64>,
        scan_sum_f16: RealSum<F16>,
        scan_sum_bf16: RealSum<Bf16>,
        scan_sum_f32: RealSum<f32>,
        scan_sum_f64: RealSum<f64>,
        scan_wide_sum_8: WideSum<u8>,
        scan_wide_sum_16: WideSum<u16>,
        scan_wide_sum_32: WideSum<u32>,
        scan_wide_sum_f16: WideRealSum<F16>,
        scan_wide_sum_bf16: WideRealSum<Bf16>,
        scan_wide_sum_f32: WideRealSum<f32>,
        scan_extreme_8: Extreme<u8>,
        scan_extreme_16: Extreme<u16>,
        scan_extreme_32: Extreme<u32>,
        scan_extreme_64: Extreme<u64>,
    }
    histogram {
        histogram_int_8: IntegerBins<u8> => run_bytes,
        histogram_int_16: IntegerBins<u16> => run,
        histogram_int_32: IntegerBins<u32> => run,
        histogram_int_64: IntegerBins<u64> => run,
        histogram_f16: RealBins<F16> => run,
        histogram_bf16: RealBins<Bf16> => run,
        histogram_f32: RealBins<f32> => run,
        histogram_f64: RealBins<f64> => run,
    }
    sort {
        sort_count_int_8: IntegerOrder<u8> {
            sort_int_8_keys, sort_int_8_keys_small: NoValue,
            sort_int_8_with_32, sort_int_8_with_32_small: u32,
            sort_int_8_with_64, sort_int_8_with_64_small: u64,
        }
        sort_count_int_16: IntegerOrder<u16> {
            sort_int_16_keys, sort_int_16_keys_small: NoValue,
            sort_int_16_with_32, sort_int_16_with_32_small: u32,
            sort_int_16_with_64, sort_int_16_with_64_small: u64,
        }
        sort_count_int_32: IntegerOrder<u32> {
            sort_int_32_keys, sort_int_32_keys_small: NoValue,
            sort_int_32_with_32, sort_int_32_with_32_small: u32,
            sort_int_32_with_64, sort_int_32_with_64_small: u64,
        }
        sort_count_int_64: IntegerOrder<u64> {
            sort_int_64_keys, sort_int_64_keys_small: NoValue,
            sort_int_64_with_32, sort_int_64_with_32_small: u32,
            sort_int_64_with_64, sort_int_64_with_64_small: u64,
        }
        sort_count_float_16: FloatOrder<u16> {
            sort_float_16_keys, sort_float_16_keys_small: NoValue,
            sort_float_16_with_32, sort_float_16_with_32_small: u32,
            sort_float_16_with_64, sort_float_16_with_64_small: u64,
        }
        sort_count_float_32: FloatOrder<u32> {
            sort_float_32_keys, sort_float_32_keys_small: NoValue,
            sort_float_32_with_32, sort_float_32_with_32_small: u32,
            sort_float_32_with_64, sort_float_32_with_64_small: u64,
        }
        sort_count_float_64: FloatOrder<u64> {
            sort_float_64_keys, sort_float_64_keys_small: NoValue,
            sort_float_64_with_32, sort_float_64_with_32_small: u32,
            sort_float_64_with_64, sort_float_64_with_64_small: u64,
        }
    }
    gather {
        gather_8: u8,
        gather_32: u32,
    }
}
