//! Instances of [`rank`](crate::device::rank) and of the [sorts in workgroup memory](crate::device::sort::local).

use super::Instance;
use crate::device::rank::{few, nucleus, sieve, top, window};
use crate::device::sort::local::{join, short, single};

/// A width of key that can be ranked and sorted row by row on a GPU.
pub trait HasRows: super::HasNth + super::HasBuckets {
    /// The sort of tiles of several segments.
    const SHORT_SORT: Instance<short::Params<Self>>;
    /// The sorts of one span at a time, from the least tile to the largest.
    const SPAN_SORTS: [Instance<single::Params<Self>>; 3];
    /// The join of sorted tiles, for the width whose radix passes it beats on most keys.
    const JOIN: Option<Instance<join::Params<Self>>>;
    /// The searches for ranks, from the least block to the largest.
    const TOP: [Instance<top::Params<Self>>; 3];
    /// The read of long rows that comes before those.
    const SIEVE: Instance<sieve::Params<Self>>;
    /// The search for the first few ranks of short rows.
    const FEW: Instance<few::Params<Self>>;
    /// The copy of ranks out of sorted rows.
    const WINDOW: Instance<window::Params<Self>>;
    /// Top-p, if floats have this width.
    const NUCLEUS: Option<NucleusKernels<Self>>;
}

/// The kernels of top-p.
pub struct NucleusKernels<B> {
    /// For many short rows.
    pub small: Instance<nucleus::Params<B>>,
    /// For the others.
    pub large: Instance<nucleus::Params<B>>,
    /// What comes before that, where teams share rows.
    pub count: Instance<nucleus::Params<B>>,
}

#[cfg(feature = "builtin")]
const _: () = {
    use crate::config;

    macro_rules! local_sort {
        ($name:expr, $module:ident, $key:ty, $config:ident) => {
            crate::__instance!(
                None, $name, sort::local::$module<$key>,
                const CONFIG: SegmentedSortConfig = config::$config(size_of::<$key>()),
                run<{ CONFIG.items }>
            )
        };
    }

    macro_rules! rank {
        ($name:expr, $($module:ident)::+, $key:ty, $config:ident) => {
            crate::__instance!(
                None, $name, rank$(::$module)+<$key>,
                const CONFIG: RankConfig = config::$config(size_of::<$key>()),
                run<{ CONFIG.items }, { config::lanes::<$key>() }, { CONFIG.vectors }>
            )
        };
    }

    macro_rules! nucleus {
        ($bits:literal, $key:ty) => {
            Some(NucleusKernels {
                small: rank!(concat!("top_p_", $bits, "_small"), nucleus, $key, small_rank),
                large: rank!(concat!("top_p_", $bits, "_large"), nucleus, $key, large_rank),
                count: rank!(concat!("top_p_", $bits, "_count"), nucleus::count, $key, large_rank),
            })
        };
    }

    macro_rules! widths {
        ($($bits:literal: $key:ty, $nucleus:expr, $join:expr;)*) => {$(
            impl HasRows for $key {
                const SHORT_SORT: Instance<short::Params<Self>> =
                    local_sort!(concat!("segmented_sort_", $bits), short, $key, segmented_sort);
                const SPAN_SORTS: [Instance<single::Params<Self>>; 3] = [
                    local_sort!(concat!("span_sort_", $bits), single, $key, span_sort),
                    local_sort!(concat!("span_sort_", $bits, "_medium"), single, $key, medium_span_sort),
                    local_sort!(concat!("span_sort_", $bits, "_large"), single, $key, large_span_sort),
                ];
                const TOP: [Instance<top::Params<Self>>; 3] = [
                    rank!(concat!("top_k_", $bits, "_small"), top, $key, small_rank),
                    rank!(concat!("top_k_", $bits), top, $key, rank),
                    rank!(concat!("top_k_", $bits, "_large"), top, $key, large_rank),
                ];
                const SIEVE: Instance<sieve::Params<Self>> = crate::__instance!(
                    None, concat!("top_k_", $bits, "_sieve"), rank::sieve<$key>,
                    const CONFIG: RankConfig = config::sieve(size_of::<$key>()),
                    run<{ config::lanes::<$key>() }, { CONFIG.vectors }>
                );
                const FEW: Instance<few::Params<Self>> = crate::__instance!(
                    None, concat!("top_k_", $bits, "_few"), rank::few<$key>,
                    const CONFIG: SearchConfig = config::few_ranks(),
                    run<{ CONFIG.items }>
                );
                const WINDOW: Instance<window::Params<Self>> = crate::__instance!(
                    None, concat!("top_k_", $bits, "_window"), rank::window<$key>,
                    const CONFIG: SearchConfig = config::SearchConfig::ELEMENTWISE,
                    run
                );
                const NUCLEUS: Option<NucleusKernels<Self>> = $nucleus;
                const JOIN: Option<Instance<join::Params<Self>>> = $join;
            }
        )*};
    }
    widths! {
        8: u8, None, None;
        16: u16, nucleus!(16, u16), None;
        32: u32, nucleus!(32, u32), None;
        64: u64, nucleus!(64, u64), Some(local_sort!("sort_join_64", join, u64, medium_span_sort));
    }
};
