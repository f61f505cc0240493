//! Searches of sorted data.

use crate::error::{expect_index, expect_len};
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Index, Result, SortOrder, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::bits::Bits;
use prim_kernels::device::bounds::Bound;
use prim_kernels::instance::HasOrder;

/// For each needle, the first position at which inserting it would keep `sorted` in order.
///
/// A length held on the device is that of the needles. If `sorted` is not in order, each answer is
/// some position from 0 to its length.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (sorted, needles) = (queue.upload(&[2, 5, 5, 8])?, queue.upload(&[5, 9, 0])?);
/// let mut positions = queue.alloc::<u32>(3)?;
/// prim::lower_bound(&queue, &sorted, &needles, &mut positions, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&positions)?, [1, 4, 0]);
/// prim::upper_bound(&queue, &sorted, &needles, &mut positions, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&positions)?, [3, 4, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lower_bound<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    sorted: impl Into<Slice<'a, T>>,
    needles: impl Input<T>,
    positions: impl Into<SliceMut<'a, I>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    as_slices!(call: needles);
    let (sorted, needles) = (sorted.into().cast()?, needles.cast()?);
    expect_index::<I>(sorted.len(), sorted.len())?;
    let positions = positions.into().cast::<I::Unsigned>()?;
    let order = order.kernel(call.access())?;
    run(call, sorted, needles, positions, Bound::Lower, order)
}

/// Like [`lower_bound`], but the last such position.
pub fn upper_bound<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    sorted: impl Into<Slice<'a, T>>,
    needles: impl Input<T>,
    positions: impl Into<SliceMut<'a, I>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    as_slices!(call: needles);
    let (sorted, needles) = (sorted.into().cast()?, needles.cast()?);
    expect_index::<I>(sorted.len(), sorted.len())?;
    let positions = positions.into().cast::<I::Unsigned>()?;
    let order = order.kernel(call.access())?;
    run(call, sorted, needles, positions, Bound::Upper, order)
}

/// Like [`lower_bound`], but 1 if `sorted` has an item equal to the needle, and otherwise 0.
pub fn binary_search<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    sorted: impl Into<Slice<'a, T>>,
    needles: impl Input<T>,
    found: impl Into<SliceMut<'a, u8>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    as_slices!(call: needles);
    let (sorted, needles) = (sorted.into().cast()?, needles.cast()?);
    let order = order.kernel(call.access())?;
    run(call, sorted, needles, found.into(), Bound::Presence, order)
}

fn run<C: HasOrder, A: Bits>(
    call: Call<'_>,
    sorted: Slice<'_, C::Item>,
    needles: Slice<'_, C::Item>,
    answers: SliceMut<'_, A>,
    bound: Bound,
    comparator: C,
) -> Result<()> {
    let queue = call.queue;
    let name = if bound == Bound::Presence { "found" } else { "positions" };
    expect_len(name, answers.len(), needles.len())?;
    match call.route(needles.len())? {
        Route::Gpu(call) => {
            let (sorted, needles) = (queue.global(sorted)?, queue.global(needles)?);
            gpu::bounds(call, sorted, needles, queue.global_mut(answers)?, bound, comparator)
        }
        Route::Cpu(host) => {
            let (sorted, answers) = (queue.host(sorted)?, queue.host_mut(answers)?);
            cpu::bounds(sorted, host.items(needles)?, answers, bound, comparator);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
