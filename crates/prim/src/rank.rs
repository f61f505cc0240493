//! The first few keys of an order, without sorting the rest.

use crate::error::{expect_index, expect_len};
use crate::gpu::Cargo;
use crate::input::{Input, as_slices};
use crate::io::Io;
use crate::route::Route;
use crate::segmented::{Segments, Wanted, find_ranks};
use crate::{Call, Element, Error, Index, Order, Result, SortOrder, cpu, gpu};
use bytemuck::Pod;
use offload::{Backend, Slice, SliceMut};
use prim_kernels::instance::HasOrder;

/// With up to so many keys for each compute unit, a sort takes fewer launches than a radix select.
const SORTED_UNIT_KEYS: usize = 1 << 11;

/// Fills `top` with the first keys of a stable sort, in order, and `indices` with their positions.
///
/// [`Order::DESCENDING`] gives the greatest. If a length held on the device is less than that of
/// `top`, only so many are written.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let scores = queue.upload(&[0.1f32, 0.7, 0.4, 0.9, 0.7])?;
/// let (mut top, mut indices) = (queue.alloc::<f32>(2)?, queue.alloc::<u32>(2)?);
/// prim::top_k(&queue, &scores, &mut top, &mut indices, prim::Order::DESCENDING)?;
/// assert_eq!(queue.download(&top)?, [0.9, 0.7]);
/// assert_eq!(queue.download(&indices)?, [3, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn top_k<'a, K: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    top: impl Into<SliceMut<'a, K>>,
    indices: impl Into<SliceMut<'a, I>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    as_slices!(call: keys);
    let (top, indices) = (top.into(), indices.into());
    expect_keys("top", top.len(), keys.len())?;
    expect_len("indices", indices.len(), top.len())?;
    expect_index::<I>(keys.len(), keys.len().saturating_sub(1))?;
    order.top(call, keys, top, Some(indices))
}

/// [`top_k`] without the indices.
pub fn partial_sort_into<'a, K: Pod>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    top: impl Into<SliceMut<'a, K>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    as_slices!(call: keys);
    let top = top.into();
    expect_keys("top", top.len(), keys.len())?;
    order.top::<u32>(call, keys, top, None)
}

/// Moves the first `count` keys of a stable sort to the front, in order. The others follow in no
/// stated order.
///
/// With a comparator of your own, this sorts all the keys; [`partial_sort_into`] does less work.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[8u16, 3, 9, 1, 5])?;
/// prim::partial_sort(&queue, &mut keys, 2, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&keys)?[..2], [1, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn partial_sort<'a, K: Pod>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    count: usize,
    order: impl SortOrder<K>,
) -> Result<()> {
    let keys = keys.into();
    expect_keys("count", count, keys.len())?;
    order.front(call.into(), keys, count, true)
}

/// Puts at position `nth` the key that a stable sort would, with none greater before it and none
/// less after it.
///
/// Past a length held on the device, `nth` means the last key. With a comparator of your own, this
/// sorts all the keys.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[8.0, 3.0, 9.0, 1.0, 5.0])?;
/// prim::nth_element(&queue, &mut keys, 2, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&keys)?[2], 5.0); // the median
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn nth_element<'a, K: Pod>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    nth: usize,
    order: impl SortOrder<K>,
) -> Result<()> {
    let (keys, count) = (keys.into(), nth.saturating_add(1));
    if !keys.is_empty() {
        expect_keys("nth", count, keys.len())?;
    }
    order.front(call.into(), keys, count, false)
}

fn expect_keys(argument: &'static str, needed: usize, len: usize) -> Result<()> {
    if needed <= len { Ok(()) } else { Err(Error::TooFewKeys { argument, needed, len }) }
}

/// The first keys of a built-in order. Few are searched for, which takes about one read; many are
/// split off from the rest and then sorted.
pub(crate) fn top_numbers<K: Element, I: Index>(
    call: Call<'_>,
    keys: Slice<'_, K>,
    top: SliceMut<'_, K>,
    indices: Option<SliceMut<'_, I>>,
    order: Order,
) -> Result<()> {
    let (is_cpu, len) = (call.queue.device().backend() == Backend::Cpu, top.len());
    if is_cpu && len > keys.len() / 16 || keys.is_empty() {
        return split_off_first(call, Io::Apart(keys, top), indices, len, true, order);
    }
    let wanted = Wanted { first: 0, len, keys: top, indices, pads: false };
    find_ranks(call, keys, Segments::rows(keys.len()), wanted, order)
}

/// Partitions the keys stably around the last of the first `count`, as far as the output reaches,
/// and then sorts those if asked to.
pub(crate) fn split_off_first<K: Element, I: Index>(
    call: Call<'_>,
    keys: Io<'_, K>,
    indices: Option<SliceMut<'_, I>>,
    count: usize,
    sorts: bool,
    order: Order,
) -> Result<()> {
    let (queue, numbers) = (call.queue, order.numbers::<K>()?);
    let sort =
        |call: Call<'_>, keys: SliceMut<'_, K>, indices: Option<SliceMut<'_, I>>| match indices {
            _ if !sorts => Ok(()),
            Some(indices) => crate::sort_pairs(call, keys, indices, order),
            None => crate::sort_with(call, keys, order),
        };
    let capacity = match &keys {
        Io::Apart(keys, _) => keys.len(),
        Io::InPlace(keys) => keys.len(),
    };
    let is_short = capacity <= SORTED_UNIT_KEYS * queue.device().compute_units() as usize;
    let copied = if matches!(keys, Io::InPlace(_)) { capacity } else { 0 };
    match call.route_with_scratch(capacity, || copied * size_of::<K>())? {
        Route::Gpu(call) => match keys {
            Io::InPlace(keys) if is_short => crate::sort_with(call, keys, order),
            _ => gpu::radix_select(call, keys, indices, count, numbers, sort),
        },
        Route::Cpu(mut host) => {
            let (source, target) = match keys {
                Io::Apart(keys, top) => (host.items(keys)?, queue.host_mut(top)?),
                Io::InPlace(keys) => {
                    let keys = host.items_mut(keys)?;
                    // Empty scratch may have any alignment.
                    if keys.is_empty() {
                        return Ok(());
                    }
                    let copy = &mut host.scratch()?[..size_of_val(keys)];
                    cpu::copy(bytemuck::cast_slice(keys), copy);
                    (bytemuck::cast_slice(copy), keys)
                }
            };
            let mut indices = indices.map(|indices| queue.host_mut(indices)).transpose()?;
            let (bits, target_bits) =
                (bytemuck::cast_slice(source), bytemuck::cast_slice_mut(target));
            let rank = count.saturating_sub(1);
            let positions = indices.as_deref_mut().map(bytemuck::cast_slice_mut::<I, I::Unsigned>);
            cpu::split_at_rank(bits, target_bits, positions.unwrap_or_default(), rank, numbers);
            let taken = count.min(source.len());
            let indices = indices.map(|indices| (&mut indices[..taken]).into());
            sort(queue.into(), (&mut target[..taken]).into(), indices)
        }
        Route::Measured => Ok(()),
    }
}

/// A merge sort that drops, at every pass, the keys that cannot be among the first.
pub(crate) fn top_by_merging<C: HasOrder, I: Index>(
    call: Call<'_>,
    keys: Slice<'_, C::Item>,
    top: SliceMut<'_, C::Item>,
    indices: Option<SliceMut<'_, I>>,
    comparator: C,
) -> Result<()> {
    let queue = call.queue;
    match call.route(keys.len())? {
        Route::Gpu(call) => {
            let indices = indices.map(|indices| queue.global_mut(indices)).transpose()?;
            let cargo = indices.map_or(Cargo::NONE, Cargo::positions);
            gpu::merge_sort(call, queue.global(keys)?, queue.global_mut(top)?, cargo, comparator)
        }
        Route::Cpu(host) => {
            let (keys, top) = (host.items(keys)?, queue.host_mut(top)?);
            let indices = indices.map(|indices| queue.host_mut(indices)).transpose()?;
            let ranked = cpu::top(keys, top.len(), comparator);
            top.iter_mut().zip(&ranked).for_each(|(key, ranked)| *key = ranked.0);
            let indices = indices.into_iter().flatten().zip(&ranked);
            indices.for_each(|(index, ranked)| *index = I::truncate(ranked.1 as u64));
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
