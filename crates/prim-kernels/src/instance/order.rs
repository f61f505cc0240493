//! Instances of [`merge`](crate::device::merge), [`bounds`](crate::device::bounds) and
//! [`nth`](crate::device::nth).

use super::Instance;
use crate::Comparator;
use crate::bits::Bits;
use crate::comparator::NumberOrder;
use crate::device::merge::{cut, join, sort_tiles};
use crate::device::{bounds, nth, sets};
use crate::order::KeyOrder;

/// The kernels of a merge sort whose tiles fit each other.
#[repr(C)]
pub struct MergeKernels<C: Comparator> {
    /// The first launch.
    pub sort_tiles: Instance<sort_tiles::Params<C>>,
    /// The second launch of each pass.
    pub join: Instance<join::Params<C>>,
}

/// A comparator that can merge, sort, rank and search on a GPU.
pub trait HasOrder: Comparator {
    /// The kernels that move values with the keys.
    const PAIRS: MergeKernels<Self>;
    /// Those for keys alone, which may be the same.
    const KEYS: MergeKernels<Self>;
    /// The first launch of each pass.
    const CUT: Instance<cut::Params<Self>>;
    /// The binary searches.
    const BOUNDS: Instance<bounds::Params<Self>>;
    /// Those for many needles to a table.
    const STAGED_BOUNDS: Instance<bounds::Params<Self>>;
    /// The same with a deeper tree, where that is worth another kernel.
    const DEEP_BOUNDS: Option<Instance<bounds::Params<Self>>> = None;
    /// The set operations.
    const SETS: Instance<sets::Params<Self>>;
}

/// An order of the radix sort, with the comparator that stands for it.
pub trait HasComparator: KeyOrder {
    /// That comparator.
    type Comparator: HasOrder<Item = Self::Bits> + From<NumberOrder<Self::Bits>>;
}

/// A width of key that has a radix select on a GPU.
pub trait HasNth: Bits {
    /// The launch for each digit.
    const NTH_COUNT: Instance<nth::count::Params<Self>>;
    /// The last launch.
    const NTH_SPLIT: Instance<nth::split::Params<Self>>;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __order {
    (@kernels $library:expr, $name:expr, $comparator:ty, $values:literal) => {
        $crate::instance::MergeKernels {
            sort_tiles: $crate::__instance!(
                $library, concat!($name, "_sort"), merge::sort_tiles<$comparator>,
                const CONFIG: MergeConfig = $crate::config::merge(__BYTES, $values),
                run<{ CONFIG.items }>
            ),
            join: $crate::__instance!(
                $library, concat!($name, "_join"), merge::join<$comparator>,
                const CONFIG: MergeConfig = $crate::config::merge(__BYTES, $values),
                run<{ CONFIG.items }>
            ),
        }
    };
    ($library:expr, $name:expr, $comparator:ty $(, deep = $deep:expr)?) => {
        $crate::__order!(
            $library, $name, $comparator,
            keys = $crate::__order!(@kernels $library, concat!($name, "_keys"), $comparator, false)
            $(, deep = $deep)?
        );
    };
    ($library:expr, $name:expr, $comparator:ty, keys = $keys:expr $(, deep = $deep:expr)?) => {
        const _: () = {
            const __BYTES: usize = size_of::<<$comparator as $crate::Comparator>::Item>();

            impl $crate::instance::HasOrder for $comparator {
                const PAIRS: $crate::instance::MergeKernels<Self> =
                    $crate::__order!(@kernels $library, concat!($name, "_pairs"), $comparator, true);
                const KEYS: $crate::instance::MergeKernels<Self> = $keys;
                const CUT: $crate::instance::Instance<$crate::device::merge::Pass<Self>> =
                    $crate::__instance!(
                        $library, concat!($name, "_cut"), merge::cut<$comparator>,
                        const CONFIG: MergeConfig = $crate::config::merge(__BYTES, false),
                        run
                    );
                const BOUNDS: $crate::instance::Instance<$crate::device::bounds::Params<Self>> =
                    $crate::__instance!(
                        $library, concat!($name, "_bounds"), bounds<$comparator>,
                        const CONFIG: SearchConfig = $crate::config::bounds(__BYTES),
                        run<{ CONFIG.items }>
                    );
                const STAGED_BOUNDS: $crate::instance::Instance<$crate::device::bounds::Params<Self>> =
                    $crate::__instance!(
                        $library, concat!($name, "_bounds_staged"), bounds::staged<$comparator>,
                        const CONFIG: StagedSearchConfig = $crate::config::staged_bounds(__BYTES),
                        run<{ CONFIG.items }>
                    );
                $(const DEEP_BOUNDS: Option<Instance<bounds::Params<Self>>> = $deep;)?
                const SETS: $crate::instance::Instance<$crate::device::sets::Params<Self>> =
                    $crate::__instance!(
                        $library, concat!($name, "_sets"), sets<$comparator>,
                        const CONFIG: SearchConfig = $crate::config::sets(__BYTES),
                        run<{ CONFIG.items }>
                    );
            }
        };
    };
}
#[doc(hidden)]
pub use __order as order;

#[cfg(feature = "builtin")]
const _: () = {
    use crate::config;
    use crate::order::{FloatOrder, IntegerOrder};

    macro_rules! deep {
        ($name:literal, $comparator:ty) => {
            Some(crate::__instance!(
                None, concat!($name, "_bounds_deep"), bounds::staged<$comparator>,
                const CONFIG: StagedSearchConfig = config::deep_bounds(size_of::<<$comparator as Comparator>::Item>()),
                run<{ CONFIG.items }>
            ))
        };
    }

    // Numbers are sorted faster by radix, so most share the kernels of floats with values.
    order!(None, "merge_int_32", NumberOrder<u32, false>, deep = deep!("merge_int_32", NumberOrder<u32, false>));
    order!(None, "merge_8", NumberOrder<u8, false>, keys = Self::PAIRS);
    order!(None, "merge_16", NumberOrder<u16>, keys = Self::PAIRS);
    order!(
        None,
        "merge_32",
        NumberOrder<u32>,
        keys = Self::PAIRS,
        deep = deep!("merge_32", NumberOrder<u32>)
    );
    order!(
        None,
        "merge_64",
        NumberOrder<u64>,
        keys = Self::PAIRS,
        deep = deep!("merge_64", NumberOrder<u64>)
    );

    macro_rules! comparators {
        ($($order:ident<$key:ty>: $floats:literal;)*) => {$(
            impl HasComparator for $order<$key> {
                type Comparator = NumberOrder<$key, $floats>;
            }
        )*};
    }
    comparators! {
        IntegerOrder<u8>: false;
        IntegerOrder<u16>: true;
        IntegerOrder<u32>: false;
        IntegerOrder<u64>: true;
        FloatOrder<u16>: true;
        FloatOrder<u32>: true;
        FloatOrder<u64>: true;
    }

    macro_rules! selects {
        ($($name:ident: $key:ty;)*) => {$(
            impl HasNth for $key {
                const NTH_COUNT: Instance<nth::count::Params<Self>> = crate::__instance!(
                    None, concat!(stringify!($name), "_count"), nth::count<$key>,
                    const CONFIG: DigitCountConfig = config::digit_count(size_of::<$key>()),
                    run<{ config::lanes::<$key>() }, { CONFIG.vectors }>
                );
                const NTH_SPLIT: Instance<nth::split::Params<Self>> = crate::__instance!(
                    None, concat!(stringify!($name), "_split"), nth::split<$key>,
                    const CONFIG: SearchConfig = config::nth(size_of::<$key>()),
                    run<{ CONFIG.items }>
                );
            }
        )*};
    }
    selects! {
        nth_8: u8;
        nth_16: u16;
        nth_32: u32;
        nth_64: u64;
    }
};
