//! Instances of [`histogram`](crate::device::histogram).

use super::Instance;
use crate::binning::Binning;
use crate::bits::Bits;
use crate::device::histogram::{Params, channels, private};

/// A binning that can count on a GPU.
pub trait HasHistogram: Binning {
    /// Its kernel.
    const HISTOGRAM: Instance<Params<Self>>;
}

/// A width of sample that has the general histogram.
pub trait HasChannels: Bits {
    /// Its kernel for the shared and direct strategies.
    const CHANNELS: Instance<channels::Params<Self>>;
    /// Its kernel for the private strategy, which bytes never need.
    const PRIVATE: Option<Instance<private::Params<Self>>>;
}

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

    impl HasChannels for u8 {
        const CHANNELS: Instance<channels::Params<Self>> = crate::__instance!(
            None, "histogram_channels_8", histogram::channels<u8>,
            const CONFIG: HistogramConfig = crate::config::histogram(1),
            run_bytes<{ CONFIG.vectors }>
        );
        const PRIVATE: Option<Instance<private::Params<Self>>> = None;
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
                const PRIVATE: Option<Instance<private::Params<Self>>> = Some(crate::__instance!(
                    None, concat!("histogram_private_", $width), histogram::private<$bits>,
                    const CONFIG: HistogramConfig = crate::config::histogram($width / 8),
                    run<{ CONFIG.private_items.div_ceil(usize::div_ceil($width, 32)) }>
                ));
            }
        )*};
    }
    wider_channels!(u16: 16, u32: 32, u64: 64);
};
