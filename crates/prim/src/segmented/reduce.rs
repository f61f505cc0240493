//! Reductions of segments.

use super::Segments;
use crate::error::expect_len;
use crate::input::{Input, Stage, fused};
use crate::route::Route;
use crate::{Call, Operator, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use offload::SliceMut;
use prim_kernels::device::segmented::{Heads, Runs};
use prim_kernels::instance::{
    FusedLongReduce, FusedRowReduce, FusedSegmentedReduce, HasSegmentedReduce,
};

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
    run(call.into(), input, segments, output.into(), operator)
}

fn run<T: Pod, I: Input<T>, Op: SegmentedReduction<T>>(
    call: Call<'_>,
    input: I,
    segments: Segments<'_>,
    output: SliceMut<'_, Op::Output>,
    operator: Op,
) -> Result<()> {
    let (queue, stage) = (call.queue, Stage::new(call));
    let (input, operator) = (input.bind(&stage)?, operator.kernel(stage.access())?);
    let empty = Op::empty().map(bytemuck::cast);
    expect_len("output", output.len(), segments.count(input.len())?)?;
    let axis = segments.strided(&stage.without_scratch(), input.len())?;
    if const { fused::is_possible::<T, I, Op>() }
        && axis.is_none()
        && let Some((items, for_rows)) =
            fused::find::<T, I, Op, FusedRowReduce<_, _>>(queue, &input)
        && let Some((_, for_others)) =
            fused::find::<T, I, Op, FusedSegmentedReduce<_, _>>(queue, &input)
    {
        let (call, output) = (stage.call(), queue.global_mut(output)?.cast());
        let heads = Heads::Segments(segments.global(&call, input.len())?);
        let launch = gpu::Segmented { call, items, heads, operator };
        if const { Op::Kernel::LONG_REDUCE.is_some() }
            && let Some(segments) = launch.long_segments()
            && let Some((_, for_long)) =
                fused::find::<T, I, Op, FusedLongReduce<_, _>>(queue, &input)
        {
            return launch.reduce_long(for_long, segments, output, empty);
        }
        return launch.reduce_with((for_rows, for_others), output, Runs::NONE, empty);
    }
    let input = stage.stored::<T, I>(input)?;
    match stage.call().route(input.len())? {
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
