//! Elementwise functions.

use crate::error::expect_len;
use crate::input::{Input, Stage, as_slices};
use crate::io::Io;
use crate::route::Route;
use crate::scratch::Layout;
use crate::{Binary, Call, Compare, Condition, Element, Op, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice};
use offload::{Slice, SliceMut};
use prim_kernels::cast::Cast;
use prim_kernels::closure::Closure;
use prim_kernels::device::transform::{Params, Partner};
use prim_kernels::function::{Flag, Nothing, Sequence};
use prim_kernels::instance::{HasElementwise, HasTransform, Instance};
use prim_kernels::source::Source as _;
use prim_kernels::{Map, Zip};
use simt::Global;

/// A function of one item: an [`op!`](crate::op) closure, or any [`Map`] of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of `{T}` items",
    note = "write `prim::op!(|item: {T}| -> RESULT {{ .. }})`"
)]
pub trait Unary<T>: Copy + Sealed<T> {
    /// What it gives.
    type Output: Pod;

    #[doc(hidden)]
    fn apart(
        self,
        call: Call<'_>,
        input: impl Input<T>,
        output: SliceMut<'_, Self::Output>,
    ) -> Result<()>;
    #[doc(hidden)]
    fn in_place(self, call: Call<'_>, items: SliceMut<'_, T>) -> Result<()>
    where
        Self: Unary<T, Output = T>;
}

#[expect(unnameable_types, reason = "seals `Unary`")]
pub trait Sealed<T> {}

impl<F: Map + HasTransform> Sealed<F::Input> for F {}

impl<F: Map + HasTransform> Unary<F::Input> for F {
    type Output = <F as Map>::Output;

    fn apart(
        self,
        call: Call<'_>,
        input: impl Input<F::Input>,
        output: SliceMut<'_, <F as Map>::Output>,
    ) -> Result<()> {
        as_slices!(call: input);
        map(call, Io::apart(input, "output", output)?, self, F::TRANSFORM)
    }

    fn in_place(self, call: Call<'_>, items: SliceMut<'_, F::Input>) -> Result<()> {
        map(call, Io::InPlace(items.cast()?), self, F::TRANSFORM)
    }
}

impl<F: Closure, const N: usize> Sealed<F::Input> for Op<'_, F, N> {}

#[diagnostic::do_not_recommend]
impl<F: Closure, const N: usize> Unary<F::Input> for Op<'_, F, N> {
    type Output = F::Output;

    fn apart(
        self,
        call: Call<'_>,
        input: impl Input<F::Input>,
        output: SliceMut<'_, F::Output>,
    ) -> Result<()> {
        let stage = Stage::new(call);
        let results = stage.results(input, self.bound(stage.access())?)?;
        expect_len("output", output.len(), results.len())?;
        stage.write_results(results, stage.queue.global_mut(output)?)
    }

    fn in_place(self, call: Call<'_>, mut items: SliceMut<'_, F::Input>) -> Result<()> {
        let output = call.queue.global_mut(&mut items)?.cast();
        let stage = Stage::new(call);
        stage.write_results(stage.results(Slice::from(items), self.bound(stage.access())?)?, output)
    }
}

/// Sets `output[i]` to what `function` makes of item `i` of `input`.
///
/// ```
/// # let queue = offload::Device::open("cpu")?.queue()?;
/// let (x, y) = (queue.upload(&[3.0f32, 5.0])?, queue.upload(&[4.0f32, 12.0])?);
/// let mut lengths = queue.alloc(2)?;
/// let length = prim::op!(|x: f32, y: f32| -> f32 { (x * x + y * y).sqrt() });
/// prim::transform(&queue, prim::zip2(&x, &y), &mut lengths, length)?;
/// assert_eq!(queue.download(&lengths)?, [5.0, 13.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn transform<'a, T: Pod, F: Unary<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, F::Output>>,
    function: F,
) -> Result<()> {
    function.apart(call.into(), input, output.into())
}

/// [`transform`], with the results replacing the items.
pub fn transform_in_place<'a, T: Pod, F: Unary<T, Output = T>>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    function: F,
) -> Result<()> {
    function.in_place(call.into(), items.into())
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
    left: impl Input<L>,
    right: impl Into<Slice<'a, R>>,
    output: impl Into<SliceMut<'a, F::Output>>,
    function: F,
) -> Result<()> {
    as_slices!(call: left);
    let io = Io::apart(left, "output", output.into())?;
    let function = function.kernel(call.access())?;
    run(call, io, Some(right.into()), function, F::Kernel::TRANSFORM)
}

/// [`zip`], with the results replacing `left`.
pub fn zip_in_place<'a, L: Pod, R: Pod, F: Binary<L, R, Output = L>>(
    call: impl Into<Call<'a>>,
    left: impl Into<SliceMut<'a, L>>,
    right: impl Into<Slice<'a, R>>,
    function: F,
) -> Result<()> {
    let call = call.into();
    let function = function.kernel(call.access())?;
    run::<L, R, L, _>(
        call,
        Io::InPlace(left.into()),
        Some(right.into()),
        function,
        F::Kernel::TRANSFORM,
    )
}

/// Converts each item as Rust's `as` does: integers wrap, floats round to nearest, and a float becomes
/// an integer by dropping its fraction and saturating, with NaN as 0.
pub fn cast<'a, A: Element, B: Element>(
    call: impl Into<Call<'a>>,
    input: impl Input<A>,
    output: impl Into<SliceMut<'a, B>>,
) -> Result<()> {
    as_slices!(call: input);
    let io = Io::apart(input.cast::<A::Bits>()?, "output", output.into().cast::<B::Bits>()?)?;
    map(call, io, Cast::new(A::ENCODING, B::ENCODING), B::Bits::cast_from::<A::Bits>())
}

/// Sets `flags[i]` to 1 if `input[i]` passes, and to 0 if not.
pub fn compare<'a, T: Element>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    flags: impl Into<SliceMut<'a, u8>>,
    comparison: Compare<T>,
) -> Result<()> {
    as_slices!(call: input);
    let io = Io::apart(input.cast()?, "flags", flags.into())?;
    let flag = Flag(comparison.kernel(call.access())?);
    map(call, io, flag, T::Bits::FLAG)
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
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, T>>,
    neighbour: Neighbour,
    function: F,
) -> Result<()> {
    as_slices!(call: input);
    let output = output.into();
    expect_len("output", output.len(), input.len())?;
    let (queue, function) = (call.queue, function.kernel(call.access())?);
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
    let (queue, inner) =
        (call.queue, Call { len: call.len, second_len: call.second_len, ..Call::on(call.queue) });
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

pub(crate) fn sequence<T: Element>(
    call: Call<'_>,
    items: SliceMut<'_, T>,
    start: T,
    step: T,
) -> Result<()> {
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
