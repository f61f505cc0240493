//! Tile shapes, chosen at compile time by target and item size.
//!
//! Each algorithm's function has a default, which may ask `target::is`. A generated table of measured shapes
//! overrides it, as `docs/tuning.md` explains. To try another shape, set the algorithm's variable
//! while building kernels, as in `PRIM_SCAN=threads:256,vectors:9`.

mod after_rank;
mod fused;
mod histogram;
mod local_sort;
#[doc(hidden)]
pub mod measured;
mod merge;
mod rank;
mod reduce;
mod rows;
mod scan;
mod search;
mod segmented;
mod select;
mod sort;
mod strided;
#[rustfmt::skip]
mod tables;
mod transform;

pub use after_rank::{successor, top_p_flags};
pub use fused::*;
pub use histogram::{
    AccumulateConfig, DigitCountConfig, HistogramConfig, WindowsConfig, accumulate, digit_count,
    histogram, large_histogram, one_channel_histogram, single_accumulate, sort_count, windows,
};
pub use local_sort::{
    SegmentedSortConfig, large_span_sort, medium_span_sort, segmented_sort, span_sort,
};
pub use merge::{MergeConfig, merge};
pub use rank::{RankConfig, few_ranks, large_rank, rank, sieve, small_rank};
pub use reduce::{SweepConfig, reduce};
pub use rows::{AxisConfig, axis_reduce, axis_scan, long_segments, row_reduce, row_scan};
pub use scan::{ScanConfig, scan};
pub use search::{
    SearchConfig, StagedSearchConfig, bounds, deep_bounds, expand, find, nth, sets, staged_bounds,
};
pub use segmented::{batched_copy, segmented};
pub use select::{LARGE_RUNS, LARGE_SELECTION, runs, select, small_select};
pub use sort::{SortConfig, bucket_pass, distinct, fit, medium_sort, small_sort, sort};
pub use strided::{strided_direct, strided_transposing};
pub use transform::{gather, transform};

use measured::Items;

/// The fewest items of type `T` that fill whole vectors.
pub const fn lanes<T>() -> usize {
    let common = size_of::<T>() | simt::VECTOR_BYTES;
    simt::VECTOR_BYTES >> common.trailing_zeros()
}

/// Declares a config: a struct of numbers, each of which a list of `name:number` can replace.
macro_rules! config {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: usize,)*
        }

        impl $name {
            /// What `table` has for `items`, or else this default.
            #[allow(dead_code, reason = "not every algorithm has a table")]
            pub(super) const fn or_measured(
                self,
                table: &[super::measured::Entry<Self>],
                items: super::Items,
            ) -> Self {
                match super::measured::find(table, items) {
                    Some(measured) => measured,
                    None => self,
                }
            }

            pub(super) const fn with_overrides(mut self, list: Option<&str>) -> Self {
                let Some(mut list) = list else { return self };
                while !list.is_empty() {
                    let (name, number, rest) = super::next_override(list);
                    $(if name.eq_ignore_ascii_case(stringify!($field)) {
                        self.$field = number;
                    } else)* {
                        panic!(concat!("an override names no field of ", stringify!($name)));
                    }
                    list = rest;
                }
                self
            }
        }
    };
}
use config;

/// Splits `name:number,rest`.
const fn next_override(list: &str) -> (&str, usize, &str) {
    const fn split(text: &str, separator: u8) -> (&str, &str) {
        let mut at = 0;
        while at < text.len() {
            if text.as_bytes()[at] == separator {
                return (text.split_at(at).0, text.split_at(at + 1).1);
            }
            at += 1;
        }
        (text, "")
    }
    let (first, rest) = split(list, b',');
    let (name, number) = split(first, b':');
    match usize::from_str_radix(number, 10) {
        Ok(number) => (name, number, rest),
        Err(_) => panic!("an override is not of the form name:number"),
    }
}
