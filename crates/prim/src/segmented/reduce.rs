//! Reductions of segments.

use super::Segments;
use crate::error::expect_len;
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Operator, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use offload::SliceMut;
use prim_kernels::device::segmented::{Heads, Runs};
use prim_kernels::instance::HasSegmentedReduce;

/// An [`Operator`] that can [reduce segments](segmented_reduce) and [runs](crate::reduce_by_key). It
/// need not commute. One of your own needs a `segmented` line in [`prim_kernels::instances!`].
pub trait SegmentedReduction<T>: Operator<T, Kernel: HasSegmentedReduce> {}
impl<T, Op: Operator<T, Kernel: HasSegmentedReduce>> SegmentedReduction<T> for Op {}

/// Reduces each segment of `input` to its item of `output`.
///
/// The sum of an empty segment is 0. Other operators have no result there, and leave that item as it
/// is. [`ArgMin`](crate::ArgMin) and [`ArgMax`](crate::ArgMax) give positions in the whole input,
/// or within the segment for [`Segments::rows`] and [`Segments::local`].
///
/// ```
/// use prim::Segments;
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[3i32, 1, 4, 1, 5])?;
/// let offsets = queue.upload(&[0u32, 2, 2, 5])?;
/// let mut results = queue.alloc(3)?;
/// prim::segmented_reduce(&queue, &items, Segments::offsets(&offsets), &mut results, prim::Sum)?;
/// assert_eq!(queue.download(&results)?, [4, 0, 10]);
/// prim::segmented_reduce(&queue, &items, Segments::of_size(2), &mut results, prim::Max)?;
/// assert_eq!(queue.download(&results)?, [3, 4, 5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_reduce<'a, T: Pod, Op: SegmentedReduction<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    segments: Segments<'a>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    as_slices!(call: input);
    let output = output.into();
    let (queue, operator, empty) =
        (call.queue, operator.kernel(call.access())?, Op::empty().map(bytemuck::cast));
    expect_len("output", output.len(), segments.count(input.len())?)?;
    let axis = segments.strided(&call, input.len())?;
    match call.route(input.len())? {
        Route::Gpu(call) => {
            let (items, output) = (queue.global(input)?.cast(), queue.global_mut(output)?.cast());
            if let Some(axis) = axis {
                return gpu::axis::reduce(call, items, axis, output, operator);
            }
            let heads = Heads::Segments(segments.global(&call, input.len())?);
            gpu::Segmented { call, items, heads, operator }.reduce(output, Runs::NONE, empty)
        }
        Route::Cpu(host) => {
            let (items, output) = (queue.host(input)?, queue.host_mut(output)?);
            let (items, output) = (cast_slice(items), cast_slice_mut(output));
            if let Some(axis) = axis {
                cpu::axis::reduce(items, axis, output, operator);
            } else {
                let bounds = segments.host(&host, input.len())?;
                cpu::segmented::reduce(items, bounds, output, empty, operator);
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
