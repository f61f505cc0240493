//! The built-in item types, and the kernel types that stand for each.

use crate::Levels;
use bytemuck::Pod;
use half::{bf16, f16};
use prim_kernels::binning::{EvenBins, IntegerBins, RealBins};
use prim_kernels::bits::{Bf16, Bits, Encoding, F16};
use prim_kernels::function::{IntegerArithmetic, Operation, RealArithmetic};
use prim_kernels::instance::{
    HasAfterRank, HasChannels, HasComparator, HasElementwise, HasFind, HasHistogram, HasMarking,
    HasNth, HasReduce, HasRows, HasScan, HasSegmentedReduce, HasSegmentedScan, HasSort, HasStrided,
    HasTransform,
};
use prim_kernels::operator::{
    ArgFirst, Extreme, RealSum, Summary, WideRealSum, WideSum, WrappingSum,
};
use prim_kernels::order::{FloatOrder, IntegerOrder};
use std::fmt::Debug;

/// A type that the built-in algorithms know: `u8` to `u64`, `i8` to `i64`, [`f16`](struct@f16),
/// [`bf16`], `f32` or `f64`.
pub trait Element: Pod + Send + Sync + Kernels<Self::Level> {
    /// What [`WideSum`](crate::WideSum) gives: `u64`, `i64` or `f64`.
    type Wide: Element;
    /// What a histogram's range is made of: `i128` or `f64`, so that it can reach past the type.
    type Level: Copy + Debug + PartialOrd;
}

/// A type of positions and lengths: `u32`, `u64`, `i32` or `i64`. A negative one is out of range.
pub trait Index: Element + IndexKernels {}

#[expect(unnameable_types, reason = "seals `Index`")]
pub trait IndexKernels: Copy {
    /// The type that kernels take it for.
    type Unsigned: Index + Bits;
    const GREATEST: u64;

    /// The low bits of `wide`.
    fn truncate(wide: u64) -> Self;
    /// A negative index becomes one that is past the end of any data.
    fn widen(self) -> u64;
}

macro_rules! indices {
    ($($type:ty: $unsigned:ty;)*) => {$(
        impl Index for $type {}

        impl IndexKernels for $type {
            type Unsigned = $unsigned;
            const GREATEST: u64 = Self::MAX as u64;

            #[inline(always)]
            fn truncate(wide: u64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }
        }
    )*};
}
indices! {
    u32: u32;
    u64: u64;
    i32: u32;
    i64: u64;
}

#[expect(
    unnameable_types,
    reason = "seals `Element`, and keeps kernel types out of the public API"
)]
pub trait Kernels<Level> {
    type Bits: HasChannels
        + HasElementwise
        + HasMarking
        + HasFind
        + HasNth
        + HasRows
        + HasStrided
        + HasAfterRank;
    type Arithmetic: HasTransform + From<(Operation, bool)>;
    type Order: HasSort<Bits = Self::Bits> + HasComparator;
    type Sum: HasReduce + HasScan + HasSegmentedScan + Default;
    type WideSum: HasReduce + HasScan + HasSegmentedScan;
    type Extreme: HasReduce + HasScan + HasSegmentedScan;
    type Arg: HasReduce + HasSegmentedReduce;
    type Summary: HasReduce;
    type Binning: HasHistogram + EvenBins<Self::Bits> + Sync;
    const NAME: &str;
    const ENCODING: Encoding;

    fn order(descending: bool) -> Self::Order;
    fn wide_sum() -> Self::WideSum;
    fn summary() -> Self::Summary;
    fn extreme(greatest: bool) -> Self::Extreme;
    fn arg(greatest: bool) -> Self::Arg;
    /// `Ok(None)` if no sample can be in range. The error is the rule that the range breaks.
    fn binning(levels: Levels<Level>, bins: u32) -> Result<Option<Self::Binning>, &'static str>;
}

macro_rules! integers {
    ($($type:ty: $bits:ty, $encoding:ident, $wide:ty, $wide_sum:ty = $make_wide_sum:expr;)*) => {$(
        impl Element for $type {
            type Wide = $wide;
            type Level = i128;
        }

        impl Kernels<i128> for $type {
            type Bits = $bits;
            type Arithmetic = IntegerArithmetic<$bits>;
            type Order = IntegerOrder<$bits>;
            type Sum = WrappingSum<$bits>;
            type WideSum = $wide_sum;
            type Extreme = Extreme<$bits>;
            type Arg = ArgFirst<Self::Order>;
            type Summary = Summary<Self::WideSum, $bits>;
            type Binning = IntegerBins<$bits>;
            const NAME: &str = stringify!($type);
            const ENCODING: Encoding = Encoding::$encoding;

            fn order(descending: bool) -> Self::Order {
                IntegerOrder::new(Self::ENCODING, descending)
            }
            fn wide_sum() -> $wide_sum {
                $make_wide_sum
            }
            fn summary() -> Self::Summary {
                Summary::new(Self::wide_sum(), Self::ENCODING)
            }
            fn extreme(greatest: bool) -> Self::Extreme {
                Extreme::new(Self::ENCODING, greatest)
            }
            fn arg(greatest: bool) -> Self::Arg {
                ArgFirst(Self::order(greatest))
            }
            fn binning(levels: Levels<i128>, bins: u32) -> Result<Option<Self::Binning>, &'static str> {
                let limit = Self::Binning::LEVEL_LIMIT;
                if levels.low < -limit || levels.high > limit {
                    return Err("integer levels must lie between -2^90 and 2^90");
                }
                Ok(IntegerBins::new(Self::ENCODING, levels.low, levels.high, levels.is_closed, bins))
            }
        }
    )*};
}
integers! {
    u8: u8, Unsigned, u64, WideSum<u8> = WideSum::new(Self::ENCODING);
    u16: u16, Unsigned, u64, WideSum<u16> = WideSum::new(Self::ENCODING);
    u32: u32, Unsigned, u64, WideSum<u32> = WideSum::new(Self::ENCODING);
    u64: u64, Unsigned, u64, WrappingSum<u64> = WrappingSum::default();
    i8: u8, Signed, i64, WideSum<u8> = WideSum::new(Self::ENCODING);
    i16: u16, Signed, i64, WideSum<u16> = WideSum::new(Self::ENCODING);
    i32: u32, Signed, i64, WideSum<u32> = WideSum::new(Self::ENCODING);
    i64: u64, Signed, i64, WrappingSum<u64> = WrappingSum::default();
}

macro_rules! floats {
    ($($type:ident: $bits:ty, $real:ty, $wide_sum:ident;)*) => {$(
        impl Element for $type {
            type Wide = f64;
            type Level = f64;
        }

        impl Kernels<f64> for $type {
            type Bits = $bits;
            type Arithmetic = RealArithmetic<$real>;
            type Order = FloatOrder<$bits>;
            type Sum = RealSum<$real>;
            type WideSum = $wide_sum<$real>;
            type Extreme = Extreme<$bits>;
            type Arg = ArgFirst<Self::Order>;
            type Summary = Summary<Self::WideSum, $bits>;
            type Binning = RealBins<$real>;
            const NAME: &str = stringify!($type);
            const ENCODING: Encoding = Encoding::Float { infinity: $type::INFINITY.to_bits() as u64 };

            fn order(descending: bool) -> Self::Order {
                FloatOrder::new($type::INFINITY.to_bits(), descending)
            }
            fn wide_sum() -> Self::WideSum {
                $wide_sum::default()
            }
            fn summary() -> Self::Summary {
                Summary::new(Self::wide_sum(), Self::ENCODING)
            }
            fn extreme(greatest: bool) -> Self::Extreme {
                Extreme::new(Self::ENCODING, greatest)
            }
            fn arg(greatest: bool) -> Self::Arg {
                ArgFirst(FloatOrder::nan_first($type::INFINITY.to_bits(), greatest))
            }
            fn binning(levels: Levels<f64>, bins: u32) -> Result<Option<Self::Binning>, &'static str> {
                let binning = RealBins::new(levels.low, levels.high, levels.is_closed, bins);
                binning.map(Some).ok_or("a bin's width must be finite, and large enough for f64 to tell its edges apart")
            }
        }
    )*};
}
floats! {
    f16: u16, F16, WideRealSum;
    bf16: u16, Bf16, WideRealSum;
    f32: u32, f32, WideRealSum;
    f64: u64, f64, RealSum;
}
