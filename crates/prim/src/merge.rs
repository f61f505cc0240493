//! Stable merges and merge sorts.

use crate::error::expect_len;
use crate::gpu::Cargo;
use crate::input::{Input, as_slices};
use crate::io::Io;
use crate::route::{Host, Route};
use crate::{Call, Result, SortOrder, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::instance::HasOrder;

/// Merges two sorted inputs. Of equal keys, those of `left` come first.
///
/// A length held on the device is that of `left`, and a [second](Call::second_len) that of `right`.
/// If an input is not sorted, `merged` gets items of the inputs in no stated order, and perhaps some
/// twice.
///
/// To merge two halves of one buffer in place, copy it and merge the halves of the copy into it.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (left, right) = (queue.upload(&[1, 4, 9])?, queue.upload(&[-2, 5])?);
/// let mut merged = queue.alloc::<i32>(5)?;
/// prim::merge(&queue, &left, &right, &mut merged, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&merged)?, [-2, 1, 4, 5, 9]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn merge<'a, K: Pod>(
    call: impl Into<Call<'a>>,
    left: impl Into<Slice<'a, K>>,
    right: impl Into<Slice<'a, K>>,
    merged: impl Into<SliceMut<'a, K>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    let call = call.into();
    let keys = Sides::new(left.into(), right.into(), merged.into());
    let order = order.kernel(call.access())?;
    run_merge::<_, [u8; 0]>(call, keys.cast()?, None, order)
}

/// [`merge`], where each argument is keys and their values, which can be of any type.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let left = (&queue.upload(&[1u8, 4])?, &queue.upload(b"ac")?);
/// let right = (&queue.upload(&[1u8, 7])?, &queue.upload(b"bd")?);
/// let (mut keys, mut values) = (queue.alloc::<u8>(4)?, queue.alloc::<u8>(4)?);
/// prim::merge_pairs(&queue, left, right, (&mut keys, &mut values), prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&values)?, b"abcd");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn merge_pairs<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    left: (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
    right: (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
    merged: (impl Into<SliceMut<'a, K>>, impl Into<SliceMut<'a, V>>),
    order: impl SortOrder<K>,
) -> Result<()> {
    let call = call.into();
    let keys = Sides::new(left.0.into(), right.0.into(), merged.0.into());
    let values = Sides::new(left.1.into(), right.1.into(), merged.1.into());
    expect_len("left.1", values.left.len(), keys.left.len())?;
    expect_len("right.1", values.right.len(), keys.right.len())?;
    expect_len("merged.1", values.merged.len(), keys.left.len() + keys.right.len())?;
    let order = order.kernel(call.access())?;
    run_merge(call, keys.cast()?, Some(values), order)
}

/// Sorts `keys` by comparing them. Equal keys keep their order.
///
/// This is the sort for a [`Comparator`](prim_kernels::Comparator) of your own. With an
/// [`Order`](crate::Order) it gives the same result as the radix [`sort`](crate::sort()), which
/// the CPU then runs.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[0.5f32, 3.0, -1.0])?;
/// prim::merge_sort(&queue, &mut keys, prim::Order::DESCENDING)?;
/// assert_eq!(queue.download(&keys)?, [3.0, 0.5, -1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn merge_sort<'a, K: Pod>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    let call = call.into();
    order.sort::<u8>(call, Io::InPlace(keys.into()), None)
}

/// [`merge_sort`], leaving `keys` as they are.
pub fn merge_sort_into<'a, K: Pod>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    sorted: impl Into<SliceMut<'a, K>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    as_slices!(call: keys);
    let keys = Io::apart(keys, "sorted", sorted.into())?;
    order.sort::<u8>(call, keys, None)
}

/// [`merge_sort`], moving each of `values` with its key. They can be of any type.
pub fn merge_sort_pairs<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    let call = call.into();
    let (keys, values) = (Io::InPlace(keys.into()), Io::InPlace(values.into()));
    order.sort(call, keys, Some(values))
}

/// [`merge_sort_pairs`], leaving `keys` and `values` as they are.
pub fn merge_sort_pairs_into<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<V>,
    sorted_keys: impl Into<SliceMut<'a, K>>,
    sorted_values: impl Into<SliceMut<'a, V>>,
    order: impl SortOrder<K>,
) -> Result<()> {
    as_slices!(call: keys, values);
    let keys = Io::apart(keys, "sorted_keys", sorted_keys.into())?;
    let values = Io::apart(values, "sorted_values", sorted_values.into())?;
    order.sort(call, keys, Some(values))
}

/// The keys of a merge, or the values.
struct Sides<'a, T> {
    left: Slice<'a, T>,
    right: Slice<'a, T>,
    merged: SliceMut<'a, T>,
}

impl<'a, T: Pod> Sides<'a, T> {
    fn new(left: Slice<'a, T>, right: Slice<'a, T>, merged: SliceMut<'a, T>) -> Self {
        Self { left, right, merged }
    }

    fn cast<U: Pod>(self) -> Result<Sides<'a, U>> {
        Ok(Sides::new(self.left.cast()?, self.right.cast()?, self.merged.cast()?))
    }

    /// The items that a `cpu` call covers.
    fn host(self, host: &Host<'_>, second: &Call<'_>) -> Result<cpu::Sides<'a, T>> {
        let left = host.items(self.left)?;
        let right = second.host_items(self.right)?;
        let merged = &mut host.queue.host_mut(self.merged)?[..left.len() + right.len()];
        Ok(cpu::Sides { left, right, merged })
    }
}

fn run_merge<C: HasOrder, V: Pod + Send + Sync>(
    mut call: Call<'_>,
    keys: Sides<'_, C::Item>,
    values: Option<Sides<'_, V>>,
    comparator: C,
) -> Result<()> {
    let queue = call.queue;
    expect_len("merged", keys.merged.len(), keys.left.len() + keys.right.len())?;
    let second = call.take_second();
    match call.route(keys.left.len())? {
        Route::Gpu(call) => {
            let cargo = match values {
                Some(Sides { left, right, merged }) => Cargo::values(
                    [queue.global(left)?, queue.global(right)?],
                    queue.global_mut(merged)?,
                ),
                None => Cargo::NONE,
            };
            let sources = [queue.global(keys.left)?, queue.global(keys.right)?];
            gpu::merge(
                call,
                sources,
                gpu::length(&second)?,
                queue.global_mut(keys.merged)?,
                cargo,
                comparator,
            )
        }
        Route::Cpu(host) => {
            let values = values.map(|values| values.host(&host, &second)).transpose()?;
            cpu::merge(keys.host(&host, &second)?, values, comparator);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

pub(crate) fn run_sort<C: HasOrder, K: Pod, V: Pod + Send + Sync>(
    call: Call<'_>,
    keys: Io<'_, K>,
    values: Option<Io<'_, V>>,
    comparator: C,
) -> Result<()> {
    let queue = call.queue;
    if let Some(values) = &values {
        expect_len("values", values.len(), keys.len())?;
    }
    let values = values.filter(|_| size_of::<V>() != 0);
    match call.route(keys.len())? {
        Route::Gpu(call) => {
            let values = values.map(|values| values.global::<V, V>(queue)).transpose()?;
            let cargo = values.map_or(Cargo::NONE, |(from, to)| Cargo::values([from; 2], to));
            let (source, target) = keys.global(queue)?;
            gpu::merge_sort(call, source, target, cargo, comparator)
        }
        Route::Cpu(host) => {
            let keys = keys.host(queue, host.len)?.cast::<C::Item, C::Item>();
            match values.map(|values| values.host(queue, host.len)).transpose()? {
                Some(values) => cpu::merge_sort_pairs(keys, values, comparator),
                None => cpu::merge_sort(keys, comparator),
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
