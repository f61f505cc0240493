//! Algorithms over segments: consecutive runs of items, each treated on its own.

mod by_key;
mod rank;
mod reduce;
mod scan;
mod shape;
mod sort;

pub use by_key::{exclusive_scan_by_key, inclusive_scan_by_key, reduce_by_key};
pub(crate) use rank::{Wanted, find_ranks};
pub use rank::{segmented_nth, segmented_top_k, segmented_top_p};
pub use reduce::{SegmentedReduction, segmented_reduce};
pub use scan::{
    SegmentedScanOperator, exclusive_scan_by_flags, exclusive_segmented_scan,
    inclusive_scan_by_flags, inclusive_segmented_scan,
};
pub use shape::Segments;
pub use sort::{
    segmented_argsort, segmented_sort, segmented_sort_into, segmented_sort_pairs,
    segmented_sort_pairs_into,
};
