//! Reductions.

use crate::error::expect_len;
use crate::input::{Input, Stage, fused};
use crate::route::Route;
use crate::{Call, Reduction, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Buffer, Queue, Slice, SliceMut};
use prim_kernels::device::reduce::Params;
use prim_kernels::instance::{FusedReduce, HasReduce, Instance};
use prim_kernels::source::Source;
use simt::Global;

/// Reduces `input` to one value, which stays on the device until it is asked for.
///
/// It allocates room for the result; [`reduce_into`] does not.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[200u8, 7, 200])?;
/// assert_eq!(prim::reduce(&queue, &items, prim::WideSum)?.get()?, 407);
/// assert_eq!(prim::reduce(&queue, &items, prim::ArgMax)?.get()?, Some(0));
/// assert_eq!(prim::reduce(&queue, items.slice(..0)?, prim::Min)?.get()?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn reduce<'a, T: Pod, Op: Reduction<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    operator: Op,
) -> Result<Pending<Op::Answer>> {
    let call = call.into();
    let output_words = size_of::<Op::Output>().div_ceil(8);
    let mut words = call.queue.alloc::<u64>(output_words + 1)?;
    let (output, found) = words.as_slice_mut().split_at(output_words)?;
    let output = output.cast::<u8>()?.split_at(size_of::<Op::Output>())?.0.cast()?;
    run(call, input, output, Some(found), operator)?;
    let answer = |words: &[u64]| {
        let output = &bytemuck::cast_slice(words)[..size_of::<Op::Output>()];
        Op::answer((words.last() == Some(&1)).then(|| bytemuck::pod_read_unaligned(output)))
    };
    Ok(Pending { words, answer })
}

/// Reduces `input` into the one item of `output`. If there is no result, `output` is left as it is.
pub fn reduce_into<'a, T: Pod, Op: Reduction<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    let (call, output) = (call.into(), output.into());
    expect_len("output", output.len(), 1)?;
    run(call, input, output, None, operator)
}

/// A result that is on the device, or soon will be.
#[derive(Debug)]
#[must_use]
pub struct Pending<A> {
    /// The output, and then whether there is one.
    words: Buffer<u64>,
    answer: fn(&[u64]) -> A,
}

impl<A> Pending<A> {
    /// Waits for the queue, and fetches the result.
    pub fn get(&self) -> Result<A> {
        Ok((self.answer)(&self.words.queue().download(&self.words)?))
    }
}

fn run<T: Pod, I: Input<T>, Op: Reduction<T>>(
    call: Call<'_>,
    input: I,
    output: SliceMut<'_, Op::Output>,
    found: Option<SliceMut<'_, u64>>,
    operator: Op,
) -> Result<()> {
    let (queue, operator) = (call.queue, operator.kernel(call.access())?);
    let ends =
        Ends { output: output.cast()?, found, empty: Op::empty().map(bytemuck::cast), operator };
    let input = match input.into_slice() {
        Ok(items) => return ends.of_slice(call, items),
        Err(lazy) => lazy,
    };
    let stage = Stage::new(call);
    let input = input.bind(&stage)?;
    if const { fused::is_possible::<T, I, Op>() }
        && let Some(fused) = fused::find::<T, I, Op, FusedReduce<_, _>>(queue, &input)
    {
        return ends.on_gpu(stage.call(), fused);
    }
    if const { I::FORM.is_mapped() }
        && let Some(results) = fused::results::<T, I, _>(&input)
        && let Some(route) = stage.route_if_cpu(results.len())?
    {
        let Route::Cpu(host) = route else { return Ok(()) };
        let total = cpu::reduce_computed(results.slice(0, host.len), operator);
        return host.finish().and_then(|()| ends.on_cpu(queue, total));
    }
    let input = stage.stored::<T, I>(input)?;
    ends.of_slice(stage.call(), input)
}

/// What a reduction has beside its input.
struct Ends<'a, Op: HasReduce> {
    output: SliceMut<'a, Op::Output>,
    found: Option<SliceMut<'a, u64>>,
    empty: Option<Op::Output>,
    operator: Op,
}

impl<Op: HasReduce> Ends<'_, Op> {
    #[inline]
    fn of_slice<T: Pod>(self, call: Call<'_>, input: Slice<'_, T>) -> Result<()> {
        let (queue, operator) = (call.queue, self.operator);
        match call.route(input.len())? {
            Route::Gpu(call) => self.on_gpu(call, (queue.global(input)?.cast(), Op::REDUCE)),
            Route::Cpu(host) => {
                self.on_cpu(queue, cpu::reduce(bytemuck::cast_slice(host.items(input)?), operator))
            }
            Route::Measured => Ok(()),
        }
    }

    fn on_gpu<S: Source>(self, call: Call<'_>, input: (S, Instance<Params<Op, S>>)) -> Result<()> {
        let (queue, Self { output, found, empty, operator }) = (call.queue, self);
        let found = found.map_or(Ok(Global::EMPTY), |found| queue.global_mut(found))?;
        gpu::reduce(call, input, queue.global_mut(output)?, found, empty, operator)
    }

    #[inline]
    fn on_cpu(self, queue: &Queue, total: Option<Op::Total>) -> Result<()> {
        let result = total.map(|total| self.operator.finish(total)).or(self.empty);
        let output = queue.host_mut(self.output)?;
        output[0] = result.unwrap_or(output[0]);
        if let Some(found) = self.found {
            queue.host_mut(found)?[0] = result.is_some().into();
        }
        Ok(())
    }
}
