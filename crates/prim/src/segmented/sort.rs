//! Stable sorts of segments.

use super::Segments;
use crate::input::{Input, as_slices};
use crate::io::Io;
use crate::sort::{positions, run};
use crate::{Call, Element, Index, Order, Result};
use bytemuck::Pod;
use offload::SliceMut;

/// Sorts each segment of `keys` in the given order.
///
/// ```
/// use prim::{Order, Segments};
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[3i32, 1, 5, 4, -1])?;
/// let offsets = queue.upload(&[0u32, 2, 5])?;
/// prim::segmented_sort(&queue, &mut keys, Segments::offsets(&offsets), Order::ASCENDING)?;
/// assert_eq!(queue.download(&keys)?, [1, 3, -1, 4, 5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_sort<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    segments: Segments<'a>,
    order: Order,
) -> Result<()> {
    run::<K, u32>(call.into(), Io::InPlace(keys.into()), None, Some(segments), order)
}

/// [`segmented_sort`], leaving `keys` as they are.
pub fn segmented_sort_into<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    segments: Segments<'a>,
    sorted: impl Into<SliceMut<'a, K>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys);
    let keys = Io::apart(keys, "sorted", sorted.into())?;
    run::<K, u32>(call, keys, None, Some(segments), order)
}

/// Sorts each segment of `keys`, and moves each of `values`, of any type, with its key.
///
/// ```
/// use prim::{Order, Segments};
/// # let queue = offload::Device::best()?.queue()?;
/// let mut scores = queue.upload(&[0.1f32, 0.7, 0.1, 0.9, 0.2, 0.5])?;
/// let mut labels = queue.upload(b"abcabc")?;
/// let rows = Segments::of_size(3);
/// prim::segmented_sort_pairs(&queue, &mut scores, &mut labels, rows, Order::DESCENDING)?;
/// assert_eq!(queue.download(&labels)?, b"bacacb");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_sort_pairs<'a, K: Element, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    segments: Segments<'a>,
    order: Order,
) -> Result<()> {
    run(
        call.into(),
        Io::InPlace(keys.into()),
        Some(Io::InPlace(values.into())),
        Some(segments),
        order,
    )
}

/// [`segmented_sort_pairs`], leaving `keys` and `values` as they are.
pub fn segmented_sort_pairs_into<'a, K: Element, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<V>,
    segments: Segments<'a>,
    sorted_keys: impl Into<SliceMut<'a, K>>,
    sorted_values: impl Into<SliceMut<'a, V>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys, values);
    let keys = Io::apart(keys, "sorted_keys", sorted_keys.into())?;
    let values = Io::apart(values, "sorted_values", sorted_values.into())?;
    run(call, keys, Some(values), Some(segments), order)
}

/// Writes to `indices` the positions within each segment that would sort it, and to `sorted`, if
/// that is given, the keys in that order.
///
/// ```
/// use prim::{Order, Segments};
/// # let queue = offload::Device::best()?.queue()?;
/// let scores = queue.upload(&[0.1f32, 0.7, 0.1, 0.9, 0.2, 0.5])?;
/// let mut ranking = queue.alloc::<i64>(6)?;
/// prim::segmented_argsort(&queue, &scores, Segments::rows(3), None, &mut ranking, Order::DESCENDING)?;
/// assert_eq!(queue.download(&ranking)?, [1, 0, 2, 0, 2, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_argsort<'a, K: Element, I: Index>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    segments: Segments<'a>,
    sorted: Option<SliceMut<'a, K>>,
    indices: impl Into<SliceMut<'a, I>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys);
    positions(call, keys, Some(segments), sorted, indices.into(), order)
}
