//! Instances of [`histogram`](crate::device::histogram).

use super::Instance;
use crate::binning::Binning;
use crate::device::histogram::Params;

/// A binning that can count on a GPU.
pub trait HasHistogram: Binning {
    /// Its kernel.
    const HISTOGRAM: Instance<Params<Self>>;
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
};
