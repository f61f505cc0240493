//! Stable sorts of segments.

use super::Segments;
use crate::error::expect_len;
use crate::io::Io;
use crate::route::Route;
use crate::sort::host_scratch;
use crate::{Call, Element, Order, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::bits::Bits;
use prim_kernels::device::segmented::sort::AnyOrder;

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
    run::<K, u32>(call.into(), Io::InPlace(keys.into()), None, segments, order)
}

/// [`segmented_sort`], leaving `keys` as they are.
pub fn segmented_sort_into<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Into<Slice<'a, K>>,
    segments: Segments<'a>,
    sorted: impl Into<SliceMut<'a, K>>,
    order: Order,
) -> Result<()> {
    let keys = Io::apart(keys.into(), "sorted", sorted.into())?;
    run::<K, u32>(call.into(), keys, None, segments, order)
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
    run(call.into(), Io::InPlace(keys.into()), Some(Io::InPlace(values.into())), segments, order)
}

/// [`segmented_sort_pairs`], leaving `keys` and `values` as they are.
pub fn segmented_sort_pairs_into<'a, K: Element, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, V>>,
    segments: Segments<'a>,
    sorted_keys: impl Into<SliceMut<'a, K>>,
    sorted_values: impl Into<SliceMut<'a, V>>,
    order: Order,
) -> Result<()> {
    let keys = Io::apart(keys.into(), "sorted_keys", sorted_keys.into())?;
    let values = Io::apart(values.into(), "sorted_values", sorted_values.into())?;
    run(call.into(), keys, Some(values), segments, order)
}

fn run<K: Element, V: Pod + Send + Sync>(
    call: Call<'_>,
    keys: Io<'_, K>,
    values: Option<Io<'_, V>>,
    segments: Segments<'_>,
    order: Order,
) -> Result<()> {
    let (queue, capacity, (key_order, bits)) = (call.queue, keys.len(), order.of::<K>()?);
    if let Some(values) = &values {
        expect_len("values", values.len(), capacity)?;
    }
    let values = values.filter(|_| size_of::<V>() != 0);
    segments.count(capacity)?;
    match call.route_with_scratch(capacity, || host_scratch::<K, V>(capacity, values.is_some()))? {
        Route::Gpu(call) => {
            let (segments, keys) = (segments.global(&call, capacity)?, keys.global(queue)?);
            let values = values.map(|values| values.global(queue)).transpose()?;
            let (width, descending) = (K::Bits::BITS, order.descending);
            if width <= u32::BITS {
                let order = AnyOrder::new(K::ENCODING, width, descending, bits);
                gpu::segmented::sort::<u64, K::Bits, V>(call, keys, values, segments, order)
            } else {
                let order = AnyOrder::new(K::ENCODING, width, descending, bits);
                gpu::segmented::sort::<u128, K::Bits, V>(call, keys, values, segments, order)
            }
        }
        Route::Cpu(mut host) => {
            let (bounds, keys) = (segments.host(&host, capacity)?, keys.host(queue, capacity)?);
            let values = values.map(|values| values.host(queue, capacity)).transpose()?;
            cpu::segmented::sort(keys.cast(), values, bounds, key_order, bits, host.scratch()?);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
