//! Stable radix sorts.

use crate::error::{expect_index, expect_len};
use crate::io::Io;
use crate::route::Route;
use crate::{Call, Element, Error, Index, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::bits::{Bits, Encoding};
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
        let key_bits = K::Bits::BITS;
        let (begin, end) = self.bits.unwrap_or((0, key_bits));
        if self.bits.is_some() && matches!(K::ENCODING, Encoding::Float { .. }) {
            return Err(Error::BitRangeOfFloats { key_type: K::NAME });
        }
        if begin > end || end > key_bits {
            return Err(Error::BitRange { begin, end, key_bits });
        }
        Ok((K::order(self.descending), begin..end))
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
    run::<K, u32>(call.into(), Io::InPlace(keys.into()), None, order)
}

/// Writes `keys` to `sorted` in the given order.
pub fn sort_into<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Into<Slice<'a, K>>,
    sorted: impl Into<SliceMut<'a, K>>,
    order: Order,
) -> Result<()> {
    run::<K, u32>(call.into(), Io::apart(keys.into(), "sorted", sorted.into())?, None, order)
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
    run(call.into(), Io::InPlace(keys.into()), Some(Io::InPlace(values.into())), order)
}

/// [`sort_pairs`], leaving `keys` and `values` as they are.
pub fn sort_pairs_into<'a, K: Element, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, V>>,
    sorted_keys: impl Into<SliceMut<'a, K>>,
    sorted_values: impl Into<SliceMut<'a, V>>,
    order: Order,
) -> Result<()> {
    let keys = Io::apart(keys.into(), "sorted_keys", sorted_keys.into())?;
    let values = Io::apart(values.into(), "sorted_values", sorted_values.into())?;
    run(call.into(), keys, Some(values), order)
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
    keys: impl Into<Slice<'a, K>>,
    indices: impl Into<SliceMut<'a, I>>,
    order: Order,
) -> Result<()> {
    let (call, keys, indices) = (call.into(), keys.into(), indices.into());
    let (queue, (order, bits)) = (call.queue, order.of::<K>()?);
    expect_len("indices", indices.len(), keys.len())?;
    expect_index::<I>(keys.len(), keys.len().saturating_sub(1))?;
    match call.route_with_scratch(keys.len(), || cpu::argsort_scratch::<K::Bits, I>(keys.len()))? {
        Route::Gpu(call) => {
            gpu::argsort(call, queue.global(keys)?.cast(), queue.global_mut(indices)?, order, bits)
        }
        Route::Cpu(mut host) => {
            let (keys, indices) =
                (bytemuck::cast_slice(host.items(keys)?), host.items_mut(indices)?);
            let indices = bytemuck::cast_slice_mut::<I, I::Unsigned>(indices);
            cpu::argsort(keys, indices, order, bits, host.scratch()?);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

fn run<K: Element, V: Pod + Send + Sync>(
    call: Call<'_>,
    keys: Io<'_, K>,
    values: Option<Io<'_, V>>,
    order: Order,
) -> Result<()> {
    let (queue, (order, bits)) = (call.queue, order.of::<K>()?);
    if let Some(values) = &values {
        expect_len("values", values.len(), keys.len())?;
    }
    let values = values.filter(|_| size_of::<V>() != 0);
    match call
        .route_with_scratch(keys.len(), || host_scratch::<K, V>(keys.len(), values.is_some()))?
    {
        Route::Gpu(call) => gpu::sort(call, keys.global(queue)?, values, order, bits),
        Route::Cpu(mut host) => {
            let keys = keys.host(queue, host.len)?.cast();
            match values.map(|values| values.host(queue, host.len)).transpose()? {
                None => cpu::sort(keys, order, bits, host.scratch()?),
                Some(values) => cpu::sort_pairs(keys, values, order, bits, host.scratch()?),
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

/// The bytes that the CPU needs to sort `len` keys.
pub(crate) fn host_scratch<K: Element, V: Pod + Send + Sync>(
    len: usize,
    has_values: bool,
) -> usize {
    match has_values {
        true => cpu::sort_scratch::<K::Bits, V>(len),
        false => cpu::sort_scratch::<K::Bits, ()>(len),
    }
}
