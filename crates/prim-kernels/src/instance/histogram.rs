//! Instances of [`histogram`](crate::device::histogram) and [`accumulate`].

use super::Instance;
use crate::binning::Binning;
use crate::bits::Bits;
use crate::device::accumulate;
use crate::device::histogram::{Params, any, channels, partition};

/// A binning that can count on a GPU.
pub trait HasHistogram: Binning {
    /// Its kernel.
    const HISTOGRAM: Instance<Params<Self>>;
}

/// A width of sample that has the kernels for any kind of bins.
pub trait HasChannels: Bits {
    /// The one for pixels.
    const CHANNELS: Instance<channels::Params<Self>>;
    /// The one for weights.
    const ACCUMULATE: Instance<accumulate::Params<Self>>;
    /// The one for a tile of them.
    const ACCUMULATE_SINGLE: Instance<accumulate::single::Params<Self>>;
    /// Those for contiguous samples, which bytes never need: they are counted by value.
    const CONTIGUOUS: Option<ContiguousKernels<Self>>;
}

/// The kernels for contiguous samples and any kind of bins.
pub struct ContiguousKernels<B: Bits> {
    /// The one that takes one launch.
    pub any: Instance<any::Params<B>>,
    /// The first of two launches, before [`COUNT_WINDOWS`].
    pub split: Instance<partition::split::Params<B>>,
}

/// The second launch of a histogram by windows.
#[cfg(feature = "builtin")]
pub const COUNT_WINDOWS: Instance<partition::count::Params> = crate::__instance!(
    None, "histogram_windows", histogram::partition::count<>,
    const CONFIG: WindowsConfig = crate::config::windows(4),
    run<{ CONFIG.count_vectors }>
);

/// The launch that may come first in a sum of floats by bin.
#[cfg(feature = "builtin")]
pub const SURVEY_EXPONENTS: Instance<accumulate::survey::Params> = crate::__instance!(
    None, "accumulate_survey", accumulate::survey<>,
    const CONFIG: SweepConfig = crate::config::gather(),
    run
);

/// The last launch of a fold by bin.
#[cfg(feature = "builtin")]
pub const FINISH_ACCUMULATING: Instance<accumulate::finish::Params> = crate::__instance!(
    None, "accumulate_finish", accumulate::finish<>,
    const CONFIG: SweepConfig = crate::config::gather(),
    run
);

#[cfg(feature = "builtin")]
const _: () = {
    use crate::binning::{IntegerBins, RealBins};
    use crate::bits::{Bf16, F16};

    macro_rules! histograms {
        ($($name:ident: $binning:ty => $run:ident;)*) => {$(
            impl HasHistogram for $binning {
                const HISTOGRAM: Instance<Params<Self>> = {
                    type Sample = <$binning as Binning>::Sample;
                    crate::__instance!(
                        None, stringify!($name), histogram<$binning>,
                        const CONFIG: HistogramConfig = crate::config::one_channel_histogram(size_of::<Sample>()),
                        $run<{ crate::config::lanes::<Sample>() }, { CONFIG.vectors }>
                    )
                };
            }
        )*};
    }
    histograms! {
        histogram_int_8: IntegerBins<u8> => run_bytes;
        histogram_int_16: IntegerBins<u16> => run;
        histogram_int_32: IntegerBins<u32> => run;
        histogram_int_64: IntegerBins<u64> => run;
        histogram_f16: RealBins<F16> => run;
        histogram_bf16: RealBins<Bf16> => run;
        histogram_f32: RealBins<f32> => run;
        histogram_f64: RealBins<f64> => run;
    }

    macro_rules! accumulate {
        ($bits:ty, $width:literal, single) => {
            crate::__instance!(
                None, concat!("accumulate_single_", $width), accumulate::single<$bits>,
                const CONFIG: AccumulateConfig = crate::config::single_accumulate(),
                run<{ CONFIG.items }>
            )
        };
        ($bits:ty, $width:literal) => {
            crate::__instance!(
                None, concat!("accumulate_", $width), accumulate<$bits>,
                const CONFIG: AccumulateConfig = crate::config::accumulate(size_of::<$bits>()),
                run<{ CONFIG.items }>
            )
        };
    }

    impl HasChannels for u8 {
        const CHANNELS: Instance<channels::Params<Self>> = crate::__instance!(
            None, "histogram_channels_8", histogram::channels<u8>,
            const CONFIG: HistogramConfig = crate::config::histogram(1),
            run_bytes<{ CONFIG.vectors }>
        );
        const ACCUMULATE: Instance<accumulate::Params<Self>> = accumulate!(u8, 8);
        const ACCUMULATE_SINGLE: Instance<accumulate::single::Params<Self>> =
            accumulate!(u8, 8, single);
        const CONTIGUOUS: Option<ContiguousKernels<Self>> = None;
    }

    // Samples of 64 bits take two registers, as do their bins, so half as many are loaded at a time.
    macro_rules! wider_channels {
        ($($bits:ty: $width:literal),*) => {$(
            impl HasChannels for $bits {
                const CHANNELS: Instance<channels::Params<Self>> = crate::__instance!(
                    None, concat!("histogram_channels_", $width), histogram::channels<$bits>,
                    const CONFIG: HistogramConfig = crate::config::histogram($width / 8),
                    // It loads single samples, of which more must be in flight.
                    run<{ (2 * CONFIG.vectors).div_ceil(usize::div_ceil($width, 32)) }>
                );
                const ACCUMULATE: Instance<accumulate::Params<Self>> = accumulate!($bits, $width);
                const ACCUMULATE_SINGLE: Instance<accumulate::single::Params<Self>> =
                    accumulate!($bits, $width, single);
                const CONTIGUOUS: Option<ContiguousKernels<Self>> = Some(ContiguousKernels {
                    any: crate::__instance!(
                        None, concat!("histogram_any_", $width), histogram::any<$bits>,
                        const CONFIG: HistogramConfig = crate::config::large_histogram($width / 8),
                        run<{ crate::config::lanes::<$bits>() }, { CONFIG.vectors }>
                    ),
                    split: crate::__instance!(
                        None, concat!("histogram_split_", $width), histogram::partition::split<$bits>,
                        const CONFIG: WindowsConfig = crate::config::windows($width / 8),
                        run<{ crate::config::lanes::<$bits>() }, { CONFIG.items }>
                    ),
                });
            }
        )*};
    }
    wider_channels!(u16: 16, u32: 32, u64: 64);
};
