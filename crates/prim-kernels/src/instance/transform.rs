//! Instances of [`transform`](crate::device::transform).

use super::Instance;
use crate::bits::Bits;
use crate::cast::Cast;
use crate::device::transform::Params;
use crate::function::{Flag, Sequence, Zip};
use crate::predicate::InRange;

/// A [`Map`](crate::Map) or [`Zip`] that can run on a GPU.
pub trait HasTransform: Zip {
    /// Its kernel.
    const TRANSFORM: Instance<Params<Self>>;
}

/// The built-in kernels for items of one width, for code that is generic over the width.
#[expect(missing_docs, reason = "each is named after its function")]
pub trait HasElementwise: Bits {
    const SEQUENCE: Instance<Params<Sequence<Self>>>;
    const FLAG: Instance<Params<Flag<InRange<Self>>>>;
    const TO_U8: Instance<Params<Cast<Self, u8>>>;
    const TO_U16: Instance<Params<Cast<Self, u16>>>;
    const TO_U32: Instance<Params<Cast<Self, u32>>>;
    const TO_U64: Instance<Params<Cast<Self, u64>>>;

    fn cast_from<A: HasElementwise>() -> Instance<Params<Cast<A, Self>>>;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __transform {
    ($library:expr, $name:expr, $function:ty) => {
        impl $crate::instance::HasTransform for $function {
            const TRANSFORM: $crate::instance::Instance<$crate::device::transform::Params<Self>> = {
                const GROUP: usize = $crate::device::transform::group::<$function>();
                $crate::__instance!(
                    $library, $name, transform<$function>,
                    const CONFIG: SweepConfig = $crate::config::transform(GROUP),
                    run<{ GROUP }, { CONFIG.vectors }>
                )
            };
        }
    };
}
#[doc(hidden)]
pub use __transform as transform;

#[cfg(feature = "builtin")]
const _: () = {
    use crate::bits::{Bf16, F16};
    use crate::function::{IntegerArithmetic, RealArithmetic};

    macro_rules! widths {
        ($($bits:ident: $to_self:ident),*) => {$(
            transform!(None, concat!("sequence_", stringify!($bits)), Sequence<$bits>);
            transform!(None, concat!("flag_", stringify!($bits)), Flag<InRange<$bits>>);
            transform!(None, concat!("arithmetic_", stringify!($bits)), IntegerArithmetic<$bits>);
            widths!($bits => u8, u16, u32, u64);

            impl HasElementwise for $bits {
                const SEQUENCE: Instance<Params<Sequence<Self>>> = HasTransform::TRANSFORM;
                const FLAG: Instance<Params<Flag<InRange<Self>>>> = HasTransform::TRANSFORM;
                const TO_U8: Instance<Params<Cast<Self, u8>>> = HasTransform::TRANSFORM;
                const TO_U16: Instance<Params<Cast<Self, u16>>> = HasTransform::TRANSFORM;
                const TO_U32: Instance<Params<Cast<Self, u32>>> = HasTransform::TRANSFORM;
                const TO_U64: Instance<Params<Cast<Self, u64>>> = HasTransform::TRANSFORM;

                fn cast_from<A: HasElementwise>() -> Instance<Params<Cast<A, Self>>> {
                    A::$to_self
                }
            }
        )*};
        ($from:ty => $($to:ty),*) => {$(
            transform!(None, concat!("cast_", stringify!($from), "_to_", stringify!($to)), Cast<$from, $to>);
        )*};
    }
    widths!(u8: TO_U8, u16: TO_U16, u32: TO_U32, u64: TO_U64);

    super::builtins! {
        transform arithmetic_f16: RealArithmetic<F16>;
        transform arithmetic_bf16: RealArithmetic<Bf16>;
        transform arithmetic_f32: RealArithmetic<f32>;
        transform arithmetic_f64: RealArithmetic<f64>;
    }
};
