//! Stable radix sorts.

use crate::error::{expect_index, expect_len};
use crate::gpu::{Payload, Shape};
use crate::input::{Input, as_slices};
use crate::io::Io;
use crate::route::Route;
use crate::{Call, Element, Error, Index, Result, Segments, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::bits::{Bits, Encoding};
use prim_kernels::device::sort::local::{Columns, Window};
use prim_kernels::device::{Indices, Rows};
use simt::Global;
use std::alloc::Layout;
use std::ops::Range;

/// A sort's direction and, for integers, the bits that count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    pub(crate) descending: bool,
    bits: Option<(u32, u32)>,
}

impl Order {
    /// Least first, and NaN last.
    pub const ASCENDING: Self = Self { descending: false, bits: None };
    /// NaN first, then greatest first. Equal keys still keep their order.
    pub const DESCENDING: Self = Self { descending: true, bits: None };

    /// Orders integers by these bits alone. The top bit of a signed type still counts as the sign.
    ///
    /// This is not needed for speed: a sort finds and skips the bytes that all keys share.
    #[must_use]
    pub const fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }

    pub(crate) fn of<K: Element>(self) -> Result<(K::Order, Range<u32>)> {
        if self.bits.is_some() && matches!(K::ENCODING, Encoding::Float { .. }) {
            return Err(Error::BitRangeOfFloats { key_type: K::NAME });
        }
        Ok((K::order(self.descending), self.bits_within(K::Bits::BITS)?))
    }

    /// The bits that count, of a key of `key_bits`.
    pub(crate) fn bits_within(self, key_bits: u32) -> Result<Range<u32>> {
        let (begin, end) = self.bits.unwrap_or((0, key_bits));
        if begin > end || end > key_bits {
            return Err(Error::BitRange { begin, end, key_bits });
        }
        Ok(begin..end)
    }
}

/// Sorts `keys`, least first.
pub fn sort<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
) -> Result<()> {
    sort_with(call, keys, Order::ASCENDING)
}

/// Sorts `keys` in the given order.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[0x21u8, 0x19, 0x23])?;
/// prim::sort_with(&queue, &mut keys, prim::Order::DESCENDING.bits(4..8))?;
/// assert_eq!(queue.download(&keys)?, [0x21, 0x23, 0x19]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sort_with<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    order: Order,
) -> Result<()> {
    run::<K, u32>(call.into(), Io::InPlace(keys.into()), None, None, order)
}

/// Writes `keys` to `sorted` in the given order.
pub fn sort_into<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    sorted: impl Into<SliceMut<'a, K>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys);
    run::<K, u32>(call, Io::apart(keys, "sorted", sorted.into())?, None, None, order)
}

/// Sorts `keys`, and moves each of `values` with its key.
///
/// Values can be of any type. Four- and eight-byte numbers are the fastest; on a GPU, others are
/// gathered after their positions have been sorted.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[2i64, -5, 2])?;
/// let mut values = queue.upload(&[*b"two", *b"low", *b"too"])?;
/// prim::sort_pairs(&queue, &mut keys, &mut values, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&values)?, [*b"low", *b"two", *b"too"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sort_pairs<'a, K: Element, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    order: Order,
) -> Result<()> {
    run(call.into(), Io::InPlace(keys.into()), Some(Io::InPlace(values.into())), None, order)
}

/// [`sort_pairs`], leaving `keys` and `values` as they are.
pub fn sort_pairs_into<'a, K: Element, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<V>,
    sorted_keys: impl Into<SliceMut<'a, K>>,
    sorted_values: impl Into<SliceMut<'a, V>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys, values);
    let keys = Io::apart(keys, "sorted_keys", sorted_keys.into())?;
    let values = Io::apart(values, "sorted_values", sorted_values.into())?;
    run(call, keys, Some(values), None, order)
}

/// Writes to `indices` the positions of `keys`, in the order that would sort them.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let keys = queue.upload(&[0.5f32, f32::NAN, -1.0])?;
/// let mut indices = queue.alloc::<u32>(3)?;
/// prim::argsort(&queue, &keys, &mut indices, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&indices)?, [2, 0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn argsort<'a, K: Element, I: Index>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    indices: impl Into<SliceMut<'a, I>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys);
    positions(call, keys, None, None, indices.into(), order)
}

/// Sorts the keys of each of `segments`, or all together, for their positions there.
pub(crate) fn positions<K: Element, I: Index>(
    call: Call<'_>,
    keys: Slice<'_, K>,
    segments: Option<Segments<'_>>,
    sorted: Option<SliceMut<'_, K>>,
    indices: SliceMut<'_, I>,
    order: Order,
) -> Result<()> {
    let (queue, len, (key_order, bits)) = (call.queue, keys.len(), order.of::<K>()?);
    let longest = segments.map_or(len, |segments| segments.longest(len));
    segments.map(|segments| segments.count(len)).transpose()?;
    expect_len("indices", indices.len(), len)?;
    expect_len("sorted", sorted.as_ref().map_or(len, SliceMut::len), len)?;
    expect_index::<I>(longest, longest.saturating_sub(1))?;
    let writes_keys = sorted.is_some();
    match call.route_with_scratch(len, || cpu::argsort_scratch::<K::Bits, I>(len, writes_keys))? {
        Route::Gpu(call) => {
            let segments = segments.map(|segments| segments.global(&call, len)).transpose()?;
            let payload = Payload::Positions { is_wide: size_of::<I>() == 8 };
            let shape = Shape {
                len,
                segments,
                in_place: false,
                writes_keys,
                payload,
                order: key_order,
                bits,
            };
            let columns = Columns {
                keys: queue.global(keys)?.cast(),
                sorted: sorted.map_or(Ok(Global::EMPTY), |sorted| queue.global_mut(sorted))?.cast(),
                values: Rows::NONE,
                indices: Indices::new(queue.global_mut(indices)?),
                order: order.numbers::<K>()?,
                window: Window::ALL,
            };
            gpu::sort(call, shape, columns)
        }
        Route::Cpu(mut host) => {
            let bounds = segments.unwrap_or(Segments::of_size(usize::MAX)).host(&host, len)?;
            let keys = bytemuck::cast_slice(host.items(keys)?);
            let sorted = sorted
                .map(|sorted| host.items_mut(sorted))
                .transpose()?
                .map(bytemuck::cast_slice_mut);
            let indices = bytemuck::cast_slice_mut::<I, I::Unsigned>(host.items_mut(indices)?);
            cpu::segmented::argsort(
                keys,
                sorted,
                indices,
                bounds,
                key_order,
                bits,
                host.scratch()?,
            );
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

/// Sorts the keys of each of `segments`, or all together, with their values.
pub(crate) fn run<K: Element, V: Pod + Send + Sync>(
    call: Call<'_>,
    keys: Io<'_, K>,
    values: Option<Io<'_, V>>,
    segments: Option<Segments<'_>>,
    order: Order,
) -> Result<()> {
    let (queue, len, (key_order, bits)) = (call.queue, keys.len(), order.of::<K>()?);
    segments.map(|segments| segments.count(len)).transpose()?;
    if let Some(values) = &values {
        expect_len("values", values.len(), len)?;
    }
    let values = values.filter(|_| size_of::<V>() != 0);
    let host_scratch = || match values {
        Some(_) => cpu::sort_scratch::<K::Bits, V>(len),
        None => cpu::sort_scratch::<K::Bits, ()>(len),
    };
    match call.route_with_scratch(len, host_scratch)? {
        Route::Gpu(call) => {
            let segments = segments.map(|segments| segments.global(&call, len)).transpose()?;
            let in_place = matches!(keys, Io::InPlace(_));
            let payload =
                values.as_ref().map_or(Payload::None, |_| Payload::Values(Layout::new::<V>()));
            let shape = Shape {
                len,
                segments,
                in_place,
                writes_keys: true,
                payload,
                order: key_order,
                bits,
            };
            let (keys, sorted) = keys.global(queue)?;
            let values = values.map(|values| values.global::<V, V>(queue)).transpose()?;
            let values = values.map_or(Rows::NONE, |(source, target)| Rows::new(source, target));
            let (indices, order, window) = (Indices::EMPTY, order.numbers::<K>()?, Window::ALL);
            gpu::sort(call, shape, Columns { keys, sorted, values, indices, order, window })
        }
        Route::Cpu(mut host) => {
            let bounds = segments.map(|segments| segments.host(&host, len)).transpose()?;
            let keys = keys.host(queue, host.len)?.cast();
            let values = values.map(|values| values.host(queue, host.len)).transpose()?;
            match (bounds, values) {
                (Some(bounds), values) => {
                    cpu::segmented::sort(keys, values, bounds, key_order, bits, host.scratch()?)
                }
                (None, None) => cpu::sort(keys, key_order, bits, host.scratch()?),
                (None, Some(values)) => {
                    cpu::sort_pairs(keys, values, key_order, bits, host.scratch()?)
                }
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
