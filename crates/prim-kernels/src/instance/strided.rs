//! Instances of the [`strided`](crate::device::strided) copies.

use super::Instance;
use crate::bits::Bits;
use crate::device::strided::{direct, transposing};

/// A width of item that can be copied from any strides.
#[expect(missing_docs, reason = "each is named after its kernel")]
pub trait HasStrided: Bits {
    const DIRECT: Instance<direct::Params<Self>>;
    const TRANSPOSING: Instance<transposing::Params<Self>>;
}

#[cfg(feature = "builtin")]
const _: () = {
    macro_rules! widths {
        ($($bits:ident),*) => {$(
            impl HasStrided for $bits {
                const DIRECT: Instance<direct::Params<Self>> = crate::__instance!(
                    None, concat!("strided_direct_", stringify!($bits)), strided::direct<$bits>,
                    const CONFIG: SweepConfig = crate::config::strided_direct(),
                    run<{ CONFIG.vectors }>
                );
                const TRANSPOSING: Instance<transposing::Params<Self>> = crate::__instance!(
                    None, concat!("strided_transposing_", stringify!($bits)), strided::transposing<$bits>,
                    const CONFIG: SweepConfig = crate::config::strided_transposing(),
                    run<{ CONFIG.vectors }>
                );
            }
        )*};
    }
    widths!(u8, u16, u32, u64);
};
