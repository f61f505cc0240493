//! Scatters whose indices may repeat.

use crate::error::expect_len;
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Element, Error, Index, Max, Min, Result, Sum, cpu, gpu};
use bytemuck::Pod;
use offload::{Queue, Slice, SliceMut};
use prim_kernels::binning::{AnyBins, IntegerBins};
use prim_kernels::device::Rows;
use prim_kernels::device::accumulate::{Fold, MAX_VALUES, Target};
use prim_kernels::number::{Format, Numbers};

/// Of the items that go to one place, the earliest replaces what is there.
#[derive(Clone, Copy, Debug)]
pub struct First;

/// How [`scatter_with`] combines items of type `T`: [`Sum`], [`Min`] or [`Max`] of numbers, or
/// [`First`] of any type.
pub trait ScatterOperator<T>: Sealed<T> {}
impl<T, Op: Sealed<T>> ScatterOperator<T> for Op {}

#[expect(unnameable_types, reason = "launches trust that the format is that of a built-in number")]
pub trait Sealed<T> {
    const FOLD: Fold;
    fn format() -> Format;
}

macro_rules! on_numbers {
    ($($operator:ident),*) => {$(
        impl<T: Element> Sealed<T> for $operator {
            const FOLD: Fold = Fold::$operator;
            fn format() -> Format {
                T::ENCODING.into()
            }
        }
    )*};
}
on_numbers!(Sum, Min, Max);

impl<T> Sealed<T> for First {
    const FOLD: Fold = Fold::First;
    fn format() -> Format {
        Format::Unsigned
    }
}

/// Combines each `input[i]` into `target[indices[i]]`. Indices may repeat, and places that none names
/// stay as they are. The input and the target each have under 2^32 items.
///
/// The result is the same on every run. A float sum is made in 64 bits, and rounded to the target's
/// type at the end. An index past the end is [`Error::IndexOutOfRange`].
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (forces, atoms) = (queue.upload(&[0.5f32, 2.0, 1.0])?, queue.upload(&[2u32, 0, 2])?);
/// let mut totals = queue.upload(&[10.0; 3])?;
/// prim::scatter_with(&queue, &forces, &atoms, &mut totals, prim::Sum)?;
/// assert_eq!(queue.download(&totals)?, [12.0, 10.0, 11.5]);
/// prim::scatter_with(&queue, &forces, &atoms, &mut totals, prim::First)?;
/// assert_eq!(queue.download(&totals)?, [2.0, 10.0, 0.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scatter_with<'a, T: Pod + Send + Sync, I: Index, Op: ScatterOperator<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    indices: impl Input<I>,
    target: impl Into<SliceMut<'a, T>>,
    _operator: Op,
) -> Result<()> {
    as_slices!(call: input, indices);
    let target = target.into();
    let (queue, fold, format) = (call.queue, Op::FOLD, Op::format());
    expect_len("indices", indices.len(), input.len())?;
    expect_foldable("input", input.len())?;
    expect_foldable("target", target.len())?;
    match call.route(indices.len())? {
        Route::Gpu(call) => {
            let bin_count = target.len() as u32;
            let bins = IntegerBins::new(I::ENCODING, 0, bin_count.into(), false, bin_count);
            let (source, target) = (queue.global(input)?, queue.global_mut(target)?);
            let [values, numbers] =
                [source, target].map(|items| Numbers::new(items.cast(), size_of::<T>(), format));
            let accumulation = gpu::Accumulation {
                samples: queue.global(indices.cast::<I::Bits>()?)?,
                bins: bins.map_or(AnyBins::Unreachable, AnyBins::Integer),
                bin_count,
                are_indices: true,
                values,
                fold,
                target: Target { numbers, rows: Rows::new(source, target) },
            };
            accumulation.launch(call, || Ok(()))
        }
        Route::Cpu(host) => {
            let (input, indices) = (host.items(input)?, host.items(indices)?);
            cpu::scatter_with(input, indices, queue.host_mut(target)?, fold, format)
        }
        Route::Measured => Ok(()),
    }
}

pub(crate) fn expect_foldable(argument: &'static str, len: usize) -> Result<()> {
    if len <= MAX_VALUES { Ok(()) } else { Err(Error::TooLong { argument, len, max: MAX_VALUES }) }
}

/// Numbers of any built-in type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Values<'a> {
    bytes: Slice<'a, u8>,
    item_bytes: usize,
    format: Format,
}

impl<'a> Values<'a> {
    pub(crate) fn new<T: Element>(values: Slice<'a, T>) -> Self {
        let bytes = values.cast().expect("any items are bytes");
        Self { bytes, item_bytes: size_of::<T>(), format: T::ENCODING.into() }
    }

    pub(crate) fn len(self) -> usize {
        self.bytes.len() / self.item_bytes
    }

    pub(crate) fn global(self, queue: &Queue) -> Result<Numbers> {
        Ok(Numbers::new(queue.global(self.bytes)?, self.item_bytes, self.format))
    }

    pub(crate) fn host(self, queue: &Queue) -> Result<cpu::Numbers<'a>> {
        let Self { bytes, item_bytes, format } = self;
        Ok(cpu::Numbers { bytes: queue.host(bytes)?, item_bytes, format })
    }
}
