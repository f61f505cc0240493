//! Elementwise functions.

use crate::error::expect_len;
use crate::io::Io;
use crate::route::Route;
use crate::scratch::Layout;
use crate::{Call, Compare, Condition, Element, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice};
use offload::{Slice, SliceMut};
use prim_kernels::cast::Cast;
use prim_kernels::device::transform::{Params, Partner};
use prim_kernels::function::{Flag, Nothing, Operation, Sequence};
use prim_kernels::instance::{HasElementwise, HasTransform, Instance};
use prim_kernels::{Map, Zip};
use simt::Global;

/// An operation on two numbers of one type. Integers wrap; `f16` and `bf16` work in `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arithmetic {
    /// `left + right`
    Add,
    /// `left - right`
    Subtract,
    /// `left * right`
    Multiply,
}

/// A function of two items: an [`Arithmetic`] operation, or any [`Zip`] of your own.
pub trait Binary<L, R>: Copy + Sealed {
    /// What it gives.
    type Output: Pod;

    #[doc(hidden)]
    type Kernel: HasTransform;
    #[doc(hidden)]
    fn kernel(self) -> Self::Kernel;
}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's types have the sizes of the function's"
)]
pub trait Sealed {}

impl<F: HasTransform> Sealed for F {}

impl<F: HasTransform> Binary<F::Left, F::Right> for F {
    type Output = F::Output;
    type Kernel = F;

    fn kernel(self) -> F {
        self
    }
}

impl Sealed for Arithmetic {}

impl<T: Element> Binary<T, T> for Arithmetic {
    type Output = T;
    type Kernel = T::Arithmetic;

    fn kernel(self) -> T::Arithmetic {
        T::Arithmetic::from(match self {
            Self::Add => Operation::Add,
            Self::Subtract => Operation::Subtract,
            Self::Multiply => Operation::Multiply,
        })
    }
}

/// Sets `output[i]` to what a [`Map`] of your own makes of `input[i]`.
pub fn transform<'a, F: Map + HasTransform>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, F::Input>>,
    output: impl Into<SliceMut<'a, <F as Map>::Output>>,
    function: F,
) -> Result<()> {
    map(call.into(), Io::apart(input.into(), "output", output.into())?, function, F::TRANSFORM)
}

/// [`transform`], with the results replacing the items.
pub fn transform_in_place<'a, T: Pod, F: Map<Input = T, Output = T> + HasTransform>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    function: F,
) -> Result<()> {
    map(call.into(), Io::InPlace(items.into()), function, F::TRANSFORM)
}

/// Sets `output[i]` to the function of `left[i]` and `right[i]`. A `right` of one item goes with all.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (prices, counts) = (queue.upload(&[1.5f32, 4.0])?, queue.upload(&[2.0, 3.0])?);
/// let mut totals = queue.alloc(2)?;
/// prim::zip(&queue, &prices, &counts, &mut totals, prim::Arithmetic::Multiply)?;
/// prim::zip_in_place(&queue, &mut totals, &queue.upload(&[0.5])?, prim::Arithmetic::Add)?;
/// assert_eq!(queue.download(&totals)?, [3.5, 12.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn zip<'a, L: Pod, R: Pod, F: Binary<L, R>>(
    call: impl Into<Call<'a>>,
    left: impl Into<Slice<'a, L>>,
    right: impl Into<Slice<'a, R>>,
    output: impl Into<SliceMut<'a, F::Output>>,
    function: F,
) -> Result<()> {
    let io = Io::apart(left.into(), "output", output.into())?;
    run(call.into(), io, Some(right.into()), function.kernel(), F::Kernel::TRANSFORM)
}

/// [`zip`], with the results replacing `left`.
pub fn zip_in_place<'a, L: Pod, R: Pod, F: Binary<L, R, Output = L>>(
    call: impl Into<Call<'a>>,
    left: impl Into<SliceMut<'a, L>>,
    right: impl Into<Slice<'a, R>>,
    function: F,
) -> Result<()> {
    run::<L, R, L, _>(
        call.into(),
        Io::InPlace(left.into()),
        Some(right.into()),
        function.kernel(),
        F::Kernel::TRANSFORM,
    )
}

/// Converts each item as Rust's `as` does: integers wrap, floats round to nearest, and a float becomes
/// an integer by dropping its fraction and saturating, with NaN as 0.
pub fn cast<'a, A: Element, B: Element>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, A>>,
    output: impl Into<SliceMut<'a, B>>,
) -> Result<()> {
    let io =
        Io::apart(input.into().cast::<A::Bits>()?, "output", output.into().cast::<B::Bits>()?)?;
    map(call.into(), io, Cast::new(A::ENCODING, B::ENCODING), B::Bits::cast_from::<A::Bits>())
}

/// Sets `flags[i]` to 1 if `input[i]` passes, and to 0 if not.
pub fn compare<'a, T: Element>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    flags: impl Into<SliceMut<'a, u8>>,
    comparison: Compare<T>,
) -> Result<()> {
    let io = Io::apart(input.into().cast()?, "flags", flags.into())?;
    map(call.into(), io, Flag(comparison.kernel()), T::Bits::FLAG)
}

/// Sets every item to `value`. Unlike the queue's own `fill`, it takes a length held on the device.
pub fn fill<'a, T: Element>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    value: T,
) -> Result<()> {
    sequence(call.into(), items.into(), value, T::zeroed())
}

/// Sets `items[i]` to `start + i * step`, wrapping.
pub fn iota<'a, T: Element<Level = i128>>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    start: T,
    step: T,
) -> Result<()> {
    sequence(call.into(), items.into(), start, step)
}

/// Which neighbour an item meets in [`adjacent_difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbour {
    /// The item before it.
    Left,
    /// The item after it.
    Right,
}

/// Sets `output[i]` to the function of `input[i]` and its neighbour. The item that has none is copied.
///
/// ```
/// use prim::{Arithmetic::Subtract, Neighbour};
/// # let queue = offload::Device::best()?.queue()?;
/// let mut times = queue.upload(&[10u32, 13, 20])?;
/// prim::adjacent_difference_in_place(&queue, &mut times, Neighbour::Left, Subtract)?;
/// assert_eq!(queue.download(&times)?, [10, 3, 7]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn adjacent_difference<'a, T: Pod, F: Binary<T, T, Output = T>>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    neighbour: Neighbour,
    function: F,
) -> Result<()> {
    let (call, input, output) = (call.into(), input.into(), output.into());
    expect_len("output", output.len(), input.len())?;
    let (queue, function) = (call.queue, function.kernel());
    match call.route(input.len())? {
        Route::Gpu(call) => {
            let partner =
                if neighbour == Neighbour::Left { Partner::Before } else { Partner::After };
            let (input, output) = (queue.global(input)?, queue.global_mut(output)?.cast());
            let kernel = gpu::Transform::load(&call, function, F::Kernel::TRANSFORM)?;
            kernel.launch(gpu::length(&call)?, input.cast(), input.cast(), output, partner)
        }
        Route::Cpu(host) => {
            let (input, output) = (host.items(input)?, host.items_mut(output)?);
            let Some(last) = host.len.checked_sub(1) else { return Ok(()) };
            let (alone, own, other) = match neighbour {
                Neighbour::Left => (0, 1..host.len, 0..last),
                Neighbour::Right => (last, 0..last, 1..host.len),
            };
            output[alone] = input[alone];
            let io = cpu::Io::Apart(&input[own.clone()], &mut output[own.clone()]);
            cpu::zip(io.cast(), cast_slice(&input[other]), own.start, function);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

/// [`adjacent_difference`], with the results replacing the items. Its scratch is a copy of them.
pub fn adjacent_difference_in_place<'a, T: Pod, F: Binary<T, T, Output = T>>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    neighbour: Neighbour,
    function: F,
) -> Result<()> {
    let (call, mut items) = (call.into(), items.into());
    let (queue, inner) = (call.queue, Call { len: call.len, ..Call::on(call.queue) });
    // A dry run loads the kernel, as a graph capture needs.
    let (nothing, nowhere) = items.as_slice_mut().split_at(0)?;
    let nowhere = nowhere.split_at(0)?.0;
    crate::scratch_bytes(queue, |call| {
        adjacent_difference(call, nothing.as_slice(), nowhere, neighbour, function)
    })?;
    let mut layout = Layout::default();
    let part = layout.add::<T>(items.len());
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    let mut originals = lease.bytes(part)?.cast::<T>()?;
    queue.copy(items.as_slice(), &mut originals)?;
    adjacent_difference(inner, originals.as_slice(), items, neighbour, function)
}

fn sequence<T: Element>(call: Call<'_>, items: SliceMut<'_, T>, start: T, step: T) -> Result<()> {
    let [start, step] = [start, step].map(bytemuck::cast::<T, T::Bits>);
    generate(call, items.cast()?, Sequence { start, step })
}

fn generate<B: HasElementwise>(
    call: Call<'_>,
    items: SliceMut<'_, B>,
    function: Sequence<B>,
) -> Result<()> {
    let queue = call.queue;
    match call.route(items.len())? {
        Route::Gpu(call) => {
            let kernel = gpu::Transform::load(&call, function, B::SEQUENCE)?;
            let (length, items) = (gpu::length(&call)?, queue.global_mut(items)?);
            kernel.launch(length, Global::EMPTY, Global::EMPTY, items, Partner::Same)
        }
        Route::Cpu(host) => {
            cpu::generate(host.items_mut(items)?, function);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

fn map<F: Map>(
    call: Call<'_>,
    io: Io<'_, F::Input, F::Output>,
    function: F,
    instance: Instance<Params<F>>,
) -> Result<()> {
    run(call, io, None::<Slice<'_, Nothing>>, function, instance)
}

/// The function's types have the sizes of these. With no `right`, it is a [`Map`].
fn run<L: Pod, R: Pod, O: Pod, F: Zip>(
    call: Call<'_>,
    io: Io<'_, L, O>,
    right: Option<Slice<'_, R>>,
    function: F,
    instance: Instance<Params<F>>,
) -> Result<()> {
    let queue = call.queue;
    let right_len = right.map_or(io.len(), |right| right.len());
    if right_len != 1 {
        expect_len("right", right_len, io.len())?;
    }
    match call.route(io.len())? {
        Route::Gpu(call) => {
            let partner = if right_len == io.len() { Partner::Same } else { Partner::Only };
            let right = right.map_or(Ok(Global::EMPTY), |right| queue.global(right))?.cast();
            let (left, output) = io.global(queue)?;
            let kernel = gpu::Transform::load(&call, function, instance)?;
            kernel.launch(gpu::length(&call)?, left, right, output, partner)
        }
        Route::Cpu(host) => {
            let right = right.map_or(Ok(&[][..]), |right| queue.host(right))?;
            cpu::zip(io.host(queue, host.len)?.cast(), cast_slice(right), 0, function);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
