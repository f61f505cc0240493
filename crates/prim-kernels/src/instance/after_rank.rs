//! Instances of the kernels that follow a selection by rank.

use super::Instance;
use crate::bits::Bits;
use crate::device::quantile::{self, successor};
use crate::device::top_p_flags;

/// A width of key whose quantiles and top-p flags can be made.
#[expect(missing_docs, reason = "each is named after its kernel")]
pub trait HasAfterRank: Bits {
    const QUANTILE: Instance<quantile::Params<Self>>;
    const SUCCESSOR: Instance<successor::Params<Self>>;
    const TOP_P_FLAGS: Instance<top_p_flags::Params<Self>>;
}

#[cfg(feature = "builtin")]
const _: () = {
    macro_rules! widths {
        ($($bits:ident),*) => {$(
            impl HasAfterRank for $bits {
                const QUANTILE: Instance<quantile::Params<Self>> = crate::__instance!(
                    None, concat!("quantile_", stringify!($bits)), quantile<$bits>,
                    const CONFIG: SearchConfig = crate::config::SearchConfig::ELEMENTWISE,
                    run
                );
                const SUCCESSOR: Instance<successor::Params<Self>> = crate::__instance!(
                    None, concat!("quantile_successor_", stringify!($bits)), quantile::successor<$bits>,
                    const CONFIG: SweepConfig = crate::config::successor(),
                    run<{ crate::config::lanes::<$bits>() }, { CONFIG.vectors }>
                );
                const TOP_P_FLAGS: Instance<top_p_flags::Params<Self>> = crate::__instance!(
                    None, concat!("top_p_flags_", stringify!($bits)), top_p_flags<$bits>,
                    const CONFIG: SweepConfig = crate::config::top_p_flags(),
                    run<{ CONFIG.vectors }>
                );
            }
        )*};
    }
    widths!(u8, u16, u32, u64);
};
