//! Instances of the radix [`sort`](crate::device::sort).

use super::Instance;
use crate::device::sort::scatter::{NoValue, Value};
use crate::device::sort::{count, distinct, scatter};
use crate::order::KeyOrder;

/// An order that can move values of type `V` along with its keys on a GPU.
pub trait HasScatter<V: Value>: KeyOrder {
    /// The pass for large inputs.
    const SCATTER: Instance<scatter::Params<Self, V>>;
    /// The pass for those between.
    const MEDIUM_SCATTER: Instance<scatter::Params<Self, V>>;
    /// The pass for small inputs.
    const SMALL_SCATTER: Instance<scatter::Params<Self, V>>;
}

/// An order that can sort on a GPU.
pub trait HasSort:
    KeyOrder<Bits: super::HasRows> + HasScatter<NoValue> + HasScatter<u32> + HasScatter<u64>
{
    /// The launch before the passes.
    const COUNT: Instance<count::Params<Self>>;
    /// The launch before that, for keys that have enough digits to spare some.
    const DISTINCT: Option<Instance<distinct::Params<Self>>>;
}

/// The first launch of a sort of segments.
#[cfg(feature = "builtin")]
pub const CLASSIFY: Instance<crate::device::sort::classify::Params> = crate::__instance!(
    None, "sort_classify", sort::classify<>,
    const CONFIG: SearchConfig = crate::config::SearchConfig::ELEMENTWISE,
    run
);

/// The launch before each sort of a sort by several columns.
#[cfg(feature = "builtin")]
pub const PACK_KEYS: Instance<crate::device::sort::pack::Params> = crate::__instance!(
    None, "sort_pack_keys", sort::pack<>,
    const CONFIG: SearchConfig = crate::config::SearchConfig { threads: 256, items: 4 },
    run<{ CONFIG.items }>
);

/// The launch that says whether a sort by several columns should try its leading word alone.
#[cfg(feature = "builtin")]
pub const SAMPLE_TIES: Instance<crate::device::sort::ties::Params> = crate::__instance!(
    None, "sort_sample_ties", sort::ties::sample<>,
    const CONFIG: SearchConfig = crate::config::SearchConfig { threads: 1024, items: 1 },
    run
);

/// The launch after that try.
#[cfg(feature = "builtin")]
pub const MEND_TIES: Instance<crate::device::sort::ties::Params> = crate::__instance!(
    None, "sort_mend_ties", sort::ties::mend<>,
    const CONFIG: SearchConfig = crate::config::SearchConfig { threads: 256, items: 8 },
    run<{ CONFIG.items }>
);

/// The last launch of a sort with values of an unusual size.
#[cfg(feature = "builtin")]
pub const PERMUTE: Instance<crate::device::sort::permute::Params> = crate::__instance!(
    None, "sort_permute", sort::permute<>,
    const CONFIG: SearchConfig = crate::config::SearchConfig::ELEMENTWISE,
    run
);

#[cfg(feature = "builtin")]
const _: () = {
    use crate::config;
    use crate::order::{FloatOrder, IntegerOrder};

    macro_rules! scatter {
        ($name:expr, $order:ty, $value:ty, $config:expr) => {
            crate::__instance!(
                None, $name, sort::scatter<$order, $value>,
                const CONFIG: SortConfig = $config,
                run<{ CONFIG.items }, { CONFIG.window }>
            )
        };
    }

    macro_rules! with_value {
        ($name:expr, $order:ty, $key:ty, $value:ty) => {
            impl HasScatter<$value> for $order {
                const SCATTER: Instance<scatter::Params<Self, $value>> = scatter!(
                    $name,
                    $order,
                    $value,
                    config::sort(size_of::<$key>(), !<$order>::ONE_TO_ONE, size_of::<$value>())
                );
                const MEDIUM_SCATTER: Instance<scatter::Params<Self, $value>> = scatter!(
                    concat!($name, "_medium"),
                    $order,
                    $value,
                    config::medium_sort(
                        size_of::<$key>(),
                        !<$order>::ONE_TO_ONE,
                        size_of::<$value>()
                    )
                );
                const SMALL_SCATTER: Instance<scatter::Params<Self, $value>> = scatter!(
                    concat!($name, "_small"),
                    $order,
                    $value,
                    config::small_sort(size_of::<$key>(), size_of::<$value>())
                );
            }
        };
    }

    macro_rules! distinct {
        (narrow, $name:expr, $order:ty, $key:ty) => {
            None
        };
        (wide, $name:expr, $order:ty, $key:ty) => {
            Some(crate::__instance!(
                None, $name, sort::distinct<$order>,
                const CONFIG: SweepConfig = config::distinct(),
                run<{ config::lanes::<$key>() }, { CONFIG.vectors }>
            ))
        };
    }

    macro_rules! sorts {
        ($($name:ident: $width:ident $order:ident<$key:ty>;)*) => {$(
            impl HasSort for $order<$key> {
                const COUNT: Instance<count::Params<Self>> = crate::__instance!(
                    None, concat!(stringify!($name), "_count"), sort::count<$order<$key>>,
                    const CONFIG: DigitCountConfig = config::sort_count(size_of::<$key>(), <$order<$key>>::ONE_TO_ONE),
                    run<{ config::lanes::<$key>() }, { CONFIG.vectors }>
                );
                const DISTINCT: Option<Instance<distinct::Params<Self>>> =
                    distinct!($width, concat!(stringify!($name), "_distinct"), $order<$key>, $key);
            }
            with_value!(concat!(stringify!($name), "_keys"), $order<$key>, $key, NoValue);
            with_value!(concat!(stringify!($name), "_with_32"), $order<$key>, $key, u32);
            with_value!(concat!(stringify!($name), "_with_64"), $order<$key>, $key, u64);
        )*};
    }
    sorts! {
        sort_int_8: narrow IntegerOrder<u8>;
        sort_int_16: narrow IntegerOrder<u16>;
        sort_int_32: wide IntegerOrder<u32>;
        sort_int_64: wide IntegerOrder<u64>;
        sort_float_16: narrow FloatOrder<u16>;
        sort_float_32: wide FloatOrder<u32>;
        sort_float_64: wide FloatOrder<u64>;
    }
};
