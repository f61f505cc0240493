//! Reductions and scans whose segments are runs of equal keys.

use super::scan::{self, AnyKeys, Heads};
use super::{SegmentedReduction, SegmentedScanOperator};
use crate::error::{expect_len, expect_room};
use crate::input::{Input, Stage, fused};
use crate::route::Route;
use crate::{Call, Element, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use offload::SliceMut;
use prim_kernels::device::segmented::Runs;
use prim_kernels::instance::{FusedRowReduce, FusedSegmentedReduce};

/// Reduces the `values` of each run of equal `keys`.
///
/// Run `i` puts its first key in `unique_keys[i]` and its result in `totals[i]`, and the one item of
/// `count` gets the number of runs. Keys are equal as in a sort: -0 equals +0, and NaN equals NaN.
/// [`ArgMin`](crate::ArgMin) and [`ArgMax`](crate::ArgMax) give positions in the whole of `values`.
///
/// The two outputs are equally long. More runs than they hold is an error, which a GPU reports at the
/// next synchronisation; they then hold the first runs, and `count` is their length.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let shops = queue.upload(&[7u16, 7, 2, 7])?;
/// let sales = queue.upload(&[1.5f32, 2.0, 4.0, 8.0])?;
/// let (mut unique, mut totals, mut count) = (queue.alloc(4)?, queue.alloc(4)?, queue.alloc(1)?);
/// prim::reduce_by_key(&queue, &shops, &sales, &mut unique, &mut totals, &mut count, prim::Sum)?;
/// assert_eq!(queue.download(&count)?, [3]);
/// assert_eq!(queue.download(unique.slice(..3)?)?, [7, 2, 7]);
/// assert_eq!(queue.download(totals.slice(..3)?)?, [3.5, 4.0, 8.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn reduce_by_key<'a, K: Element, T: Pod, Op: SegmentedReduction<T>>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<T>,
    unique_keys: impl Into<SliceMut<'a, K>>,
    totals: impl Into<SliceMut<'a, Op::Output>>,
    count: impl Into<SliceMut<'a, u64>>,
    operator: Op,
) -> Result<()> {
    let outputs = (unique_keys.into(), totals.into());
    reduce_runs(call.into(), (keys, values), outputs, count.into(), operator)
}

fn reduce_runs<K: Element, T: Pod, I: Input<T>, Op: SegmentedReduction<T>>(
    call: Call<'_>,
    (keys, values): (impl Input<K>, I),
    (unique_keys, totals): (SliceMut<'_, K>, SliceMut<'_, Op::Output>),
    count: SliceMut<'_, u64>,
    operator: Op,
) -> Result<()> {
    let (queue, stage) = (call.queue, Stage::new(call));
    let (input, operator) = (values.bind(&stage)?, operator.kernel(stage.access())?);
    let keys = AnyKeys::new(stage.slice(keys)?)?;
    expect_len("keys", keys.len(), input.len())?;
    expect_len("totals", totals.len(), unique_keys.len())?;
    expect_len("count", count.len(), 1)?;
    if const { fused::is_possible::<T, I, Op>() }
        && let Some((items, for_rows)) =
            fused::find::<T, I, Op, FusedRowReduce<_, _>>(queue, &input)
        && let Some((_, for_others)) =
            fused::find::<T, I, Op, FusedSegmentedReduce<_, _>>(queue, &input)
    {
        let runs = Runs::new(queue.global_mut(unique_keys)?, queue.global_mut(count)?);
        let (call, totals) = (stage.call(), queue.global_mut(totals)?.cast());
        let launch = gpu::Segmented { heads: keys.global(&call)?, call, items, operator };
        return launch.reduce_with((for_rows, for_others), totals, runs, None);
    }
    let values = stage.stored::<T, I>(input)?;
    match stage.call().route(values.len())? {
        Route::Gpu(call) => {
            let heads = keys.global(&call)?;
            let runs = Runs::new(queue.global_mut(unique_keys)?, queue.global_mut(count)?);
            let (items, totals) = (queue.global(values)?.cast(), queue.global_mut(totals)?.cast());
            gpu::Segmented { call, items, heads, operator }.reduce(totals, runs, None)
        }
        Route::Cpu(host) => {
            let (keys, values) = (keys.host(queue)?, cast_slice(host.items(values)?));
            let (unique_keys, totals) = (queue.host_mut(unique_keys)?, queue.host_mut(totals)?);
            let (capacity, count) = (totals.len(), queue.host_mut(count)?);
            let (unique_keys, totals) = (cast_slice_mut(unique_keys), cast_slice_mut(totals));
            let results = cpu::segmented::reduce_runs(keys, values, unique_keys, totals, operator);
            count[0] = results.min(capacity) as u64;
            expect_room(results, capacity)
        }
        Route::Measured => Ok(()),
    }
}

/// An [`inclusive_scan`](crate::inclusive_scan) of the `values` of each run of equal `keys`, where
/// runs are as in [`reduce_by_key`].
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let keys = queue.upload(&[0.0f32, -0.0, 1.0, 1.0])?;
/// let values = queue.upload(&[3u32, 1, 4, 1])?;
/// let mut sums = queue.alloc(4)?;
/// prim::inclusive_scan_by_key(&queue, &keys, &values, &mut sums, prim::Sum)?;
/// assert_eq!(queue.download(&sums)?, [3, 4, 4, 5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn inclusive_scan_by_key<'a, K: Element, T: Pod, Op: SegmentedScanOperator<T>>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let heads = Heads::Keys(AnyKeys::new(stage.slice(keys)?)?);
    scan::run(&stage, heads, values, output.into(), None, operator)
}

/// An [`exclusive_scan`](crate::exclusive_scan) of the `values` of each run of equal `keys`, every
/// one from `initial`. Runs are as in [`reduce_by_key`].
pub fn exclusive_scan_by_key<'a, K: Element, T: Pod, Op: SegmentedScanOperator<T>>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    initial: Op::Initial,
    operator: Op,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let heads = Heads::Keys(AnyKeys::new(stage.slice(keys)?)?);
    scan::run(&stage, heads, values, output.into(), Some(initial), operator)
}
