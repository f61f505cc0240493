//! Instances of [`gather`](crate::device::gather).

use super::Instance;
use crate::bits::Bits;
use crate::device::gather::Params;

/// A unit in which items can be gathered on a GPU.
pub trait HasGather: Bits {
    /// Its kernel.
    const GATHER: Instance<Params<Self>>;
}

#[cfg(feature = "builtin")]
const _: () = {
    macro_rules! gathers {
        ($($name:ident: $unit:ty;)*) => {$(
            impl HasGather for $unit {
                const GATHER: Instance<Params<Self>> = crate::__instance!(
                    None, stringify!($name), gather<$unit>,
                    const CONFIG: SweepConfig = crate::config::reduce(size_of::<$unit>()),
                    run
                );
            }
        )*};
    }
    gathers! {
        gather_8: u8;
        gather_32: u32;
    }
};
