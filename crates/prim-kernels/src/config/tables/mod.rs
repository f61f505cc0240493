//! DO NOT EDIT: `cargo xtask tune generate` writes this folder from the winners in `tuning/`.

pub(super) mod axis_reduce;
pub(super) mod axis_scan;
pub(super) mod bounds;
pub(super) mod bucket_pass;
pub(super) mod digit_count;
pub(super) mod find;
pub(super) mod histogram;
pub(super) mod large_histogram;
pub(super) mod long_segments;
pub(super) mod medium_sort;
pub(super) mod merge;
pub(super) mod rank;
pub(super) mod reduce;
pub(super) mod row_reduce;
pub(super) mod row_scan;
pub(super) mod runs;
pub(super) mod scan;
pub(super) mod segmented;
pub(super) mod segmented_sort;
pub(super) mod select;
pub(super) mod small_sort;
pub(super) mod sort;
pub(super) mod span_sort;
pub(super) mod transform;
pub(super) mod windows;
