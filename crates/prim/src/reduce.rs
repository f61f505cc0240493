//! Reductions.

use crate::error::expect_len;
use crate::route::Route;
use crate::{Call, Reduction, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Buffer, Slice, SliceMut};
use prim_kernels::operator::Operator as _;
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
    input: impl Into<Slice<'a, T>>,
    operator: Op,
) -> Result<Pending<Op::Answer>> {
    let call = call.into();
    let output_words = size_of::<Op::Output>().div_ceil(8);
    let mut words = call.queue.alloc::<u64>(output_words + 1)?;
    let (output, found) = words.as_slice_mut().split_at(output_words)?;
    let output = output.cast::<u8>()?.split_at(size_of::<Op::Output>())?.0.cast()?;
    run(call, input.into(), output, Some(found), operator)?;
    let answer = |words: &[u64]| {
        let output = &bytemuck::cast_slice(words)[..size_of::<Op::Output>()];
        Op::answer((words.last() == Some(&1)).then(|| bytemuck::pod_read_unaligned(output)))
    };
    Ok(Pending { words, answer })
}

/// Reduces `input` into the one item of `output`. If there is no result, `output` is left as it is.
pub fn reduce_into<'a, T: Pod, Op: Reduction<T>>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    let output = output.into();
    expect_len("output", output.len(), 1)?;
    run(call.into(), input.into(), output, None, operator)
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

fn run<T: Pod, Op: Reduction<T>>(
    call: Call<'_>,
    input: Slice<'_, T>,
    output: SliceMut<'_, Op::Output>,
    found: Option<SliceMut<'_, u64>>,
    operator: Op,
) -> Result<()> {
    let (queue, operator) = (call.queue, operator.kernel());
    match call.route(input.len())? {
        Route::Gpu(call) => {
            let (input, output) = (queue.global(input)?.cast(), queue.global_mut(output)?.cast());
            let found = found.map_or(Ok(Global::EMPTY), |found| queue.global_mut(found))?;
            gpu::reduce(call, input, output, found, Op::empty().map(bytemuck::cast), operator)
        }
        Route::Cpu(host) => {
            let output = queue.host_mut(output)?;
            let total = cpu::reduce(bytemuck::cast_slice(host.items(input)?), operator);
            let result = total.map(|total| bytemuck::cast(operator.finish(total))).or(Op::empty());
            if let Some(result) = result {
                output[0] = result;
            }
            if let Some(found) = found {
                queue.host_mut(found)?[0] = result.is_some().into();
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
