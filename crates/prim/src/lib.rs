//! Sort, scan, reduce and histogram on NVIDIA and AMD GPUs, and on the CPU.
//!
//! ```
//! let queue = prim::offload::Device::best()?.queue()?; // a GPU if there is one, else the CPU
//! let mut keys = queue.upload(&[3.0f32, -1.0, 2.0])?;
//! prim::sort(&queue, &mut keys)?;
//! assert_eq!(queue.download(&keys)?, [-1.0, 2.0, 3.0]);
//! assert_eq!(prim::reduce(&queue, &keys, prim::Sum)?.get()?, 4.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every function takes a queue, or a [`Call`] that adds a length held on the device or scratch
//! memory of your own. Data is a buffer or any slice of one; on the `cpu` device it can also be a
//! plain Rust slice. On a GPU a call only enqueues work, and a fault found there is returned by the
//! queue's next synchronisation.
//!
//! | | Rule, on every device |
//! |---|---|
//! | Order | -0 equals +0, and every NaN is greatest. Keys keep their bits |
//! | Sort | stable, also when descending |
//! | Min, max | NaN propagates. Arg forms give the first extreme, or the first NaN |
//! | Sums | integers wrap; `f16` and `bf16` accumulate in `f32` |
//! | Float sums | the same bits on every run for one device, kernel pack and length. While items are not negative, a running sum never falls |
//! | Histogram | bins are `[low, high)`, but `..=` closes the last; samples outside and NaN are dropped |
//! | Empty input | succeeds |
//!
//! # Lazy inputs
//!
//! An [`Input`] can be computed as it is read, and [`op!`] writes a closure in place, so several steps
//! cost one pass over memory:
//!
//! ```
//! # let queue = offload::Device::open("cpu")?.queue()?;
//! let (prices, valid) = (queue.upload(&[2.0f32, 3.0, 4.0])?, queue.upload(&[0b101u8])?);
//! let rate = 1.5;
//! let gross = prim::zip2(&prices, prim::bits(&valid, 0..3)).map(prim::op!(
//!     [rate: f32] |(price, is_valid): (f32, bool)| -> f32 { if is_valid { price * rate } else { 0.0 } }
//! ));
//! assert_eq!(prim::reduce(&queue, gross, prim::Sum)?.get()?, 9.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Transforms, reductions, scans and selections compute a closure's results as they read. Other
//! algorithms first write a lazy input to scratch. The manual's page `closures.md` has the details.
//! Operators that several crates share go in [`prim_kernels::instances!`].
//!
//! # What does not compile
//!
//! An output cannot overlap an input, or another output. The `_in_place` forms take one argument.
//!
//! ```compile_fail,E0502
//! # fn misuse(queue: &offload::Queue, mut items: offload::Buffer<u32>) -> prim::Result<()> {
//! prim::inclusive_scan(queue, &items, &mut items, prim::Sum)
//! # }
//! ```
//!
//! ```compile_fail,E0499
//! # fn misuse(queue: &offload::Queue, mut items: offload::Buffer<u32>) -> prim::Result<()> {
//! prim::sort_pairs(queue, items.slice_mut(..4)?, items.slice_mut(2..6)?, prim::Order::ASCENDING)
//! # }
//! ```
//!
//! Nor can scratch overlap the data.
//!
//! ```compile_fail,E0499
//! # fn misuse(queue: &offload::Queue, mut bytes: offload::Buffer<u8>) -> prim::Result<()> {
//! prim::sort(prim::Call::on(queue).scratch(&mut bytes), &mut bytes)
//! # }
//! ```
//!
//! A slice cannot outlive its buffer. Dropping a buffer once a call has returned is fine: the memory
//! is reused only after that call's work.
//!
//! ```compile_fail,E0505
//! # fn misuse(queue: &offload::Queue, mut items: offload::Buffer<u32>) -> prim::Result<()> {
//! let first = items.slice_mut(..4)?;
//! drop(items);
//! prim::sort(queue, first)
//! # }
//! ```

mod accumulate;
mod batched_copy;
mod binary;
mod bounds;
mod call;
mod condition;
mod cpu;
mod distinct;
mod element;
mod equivalence;
mod error;
mod expand;
mod find;
mod gather;
mod gpu;
mod histogram;
mod input;
mod io;
mod lexsort;
mod marking;
mod merge;
mod op;
mod operator;
mod quantile;
mod rank;
mod reduce;
mod route;
mod runs;
mod scan;
mod scratch;
mod segmented;
mod select;
mod sets;
mod sort;
mod sort_order;
mod strided;
mod top_p_flags;
mod transform;

pub use accumulate::{First, ScatterOperator, scatter_with};
pub use batched_copy::batched_copy;
pub use binary::{Arithmetic, Binary, Bitwise};
pub use bounds::{Tables, binary_search, lower_bound, upper_bound};
pub use call::{Call, scratch_bytes};
pub use condition::{Compare, Condition};
pub use distinct::{Occurrences, unique_all};
pub use element::{Element, Index};
pub use equivalence::{Equal, Equivalence};
pub use error::{Error, Result};
pub use expand::{expand, repeat};
pub use find::{adjacent_find, find_end, find_first_of, find_if, search, search_n};
pub use gather::{gather, scatter};
#[doc(hidden)]
pub use gpu::kernels_loaded;
pub use gpu::{best_device, load_kernels};
pub use half::{bf16, f16};
pub use histogram::{
    Channel, Edges, Levels, Pixels, Totals, histogram_channels, histogram_even, histogram_range,
};
pub use input::{
    Column, Input, Mapped, Output, Zipped, bits, constant, copy, counting, gathered, map,
    per_segment, strided, zip2, zip3, zip4,
};
pub use lexsort::{Key, KeyColumn, Nulls, lexsort};
pub use merge::{
    merge, merge_pairs, merge_sort, merge_sort_into, merge_sort_pairs, merge_sort_pairs_into,
};
pub use offload;
pub use op::Op;
pub use operator::{
    ArgMax, ArgMin, Max, Min, Operator, Reduction, ScanOperator, Sum, Summary, WideSum,
};
pub use prim_kernels::closure::View;
pub use prim_kernels::plain;
pub use prim_kernels::source::{Tuple2, Tuple3, Tuple4};
pub use quantile::{Interpolation, quantiles};
pub use rank::{nth_element, partial_sort, partial_sort_into, top_k};
pub use reduce::{Pending, reduce, reduce_into};
pub use runs::{RunEquivalence, non_trivial_runs, run_lengths, unique, unique_by_key};
pub use scan::{exclusive_scan, exclusive_scan_in_place, inclusive_scan, inclusive_scan_in_place};
pub use segmented::*;
pub use select::{
    Selector, partition_by_key, partition_if, partition_three_way, positions_if, select_by_key,
    select_flagged, select_if, select_if_in_place,
};
pub use sets::{set_difference, set_intersection, set_symmetric_difference, set_union};
pub use sort::{Order, argsort, sort, sort_into, sort_pairs, sort_pairs_into, sort_with};
pub use sort_order::SortOrder;
pub use strided::{Strided, copy_strided};
pub use top_p_flags::top_p_flags;
pub use transform::{
    Neighbour, Unary, adjacent_difference, adjacent_difference_in_place, cast, compare, fill, iota,
    transform, transform_in_place, zip, zip_in_place,
};

/// What [`op!`] expands to.
#[doc(hidden)]
pub mod __private {
    pub use crate::op::{Capture, bytes_of};
    pub use prim_kernels;
    pub use prim_macros::op;
}
