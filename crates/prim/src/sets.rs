//! Set operations on sorted arrays.

use crate::error::{expect_len, expect_room};
use crate::route::Route;
use crate::{Call, Result, SortOrder, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::device::sets::Kept;

/// Writes the items that are in `left` or in `right`, in order, and their number to the one item of
/// `count`. Both must be sorted in `order`.
///
/// As in C++, items may repeat: of `m` equal items on the left and `n` on the right, a union has the
/// left's and then the right's last `n - m`. A length held on the device is that of `left`, and
/// a [second](Call::second_len) that of `right`. Too little room is
/// [`Error::OutputTooShort`](crate::Error::OutputTooShort).
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (left, right) = (queue.upload(&[1, 3, 3, 7])?, queue.upload(&[3, 4, 7])?);
/// let (mut output, mut count) = (queue.alloc(5)?, queue.alloc(1)?);
/// prim::set_union(&queue, &left, &right, &mut output, &mut count, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&output)?, [1, 3, 3, 4, 7]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn set_union<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    left: impl Into<Slice<'a, T>>,
    right: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let kept = Kept { lone_left: true, paired: true, lone_right: true };
    run(call.into(), [left.into(), right.into()], output.into(), count.into(), kept, order)
}

/// Like [`set_union`], but the items that are in both: of equal ones, the left's first `min(m, n)`.
pub fn set_intersection<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    left: impl Into<Slice<'a, T>>,
    right: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let kept = Kept { lone_left: false, paired: true, lone_right: false };
    run(call.into(), [left.into(), right.into()], output.into(), count.into(), kept, order)
}

/// Like [`set_union`], but the items that are only in `left`: of equal ones, its last `m - n`.
pub fn set_difference<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    left: impl Into<Slice<'a, T>>,
    right: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let kept = Kept { lone_left: true, paired: false, lone_right: false };
    run(call.into(), [left.into(), right.into()], output.into(), count.into(), kept, order)
}

/// Like [`set_union`], but the items that are in just one: the [differences](set_difference) both ways.
pub fn set_symmetric_difference<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    left: impl Into<Slice<'a, T>>,
    right: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let kept = Kept { lone_left: true, paired: false, lone_right: true };
    run(call.into(), [left.into(), right.into()], output.into(), count.into(), kept, order)
}

fn run<T: Pod>(
    mut call: Call<'_>,
    [left, right]: [Slice<'_, T>; 2],
    output: SliceMut<'_, T>,
    count: SliceMut<'_, u64>,
    kept: Kept,
    order: impl SortOrder<T>,
) -> Result<()> {
    let (queue, comparator) = (call.queue, order.kernel(call.access())?);
    let (left, right, output) = (left.cast()?, right.cast()?, output.cast()?);
    expect_len("count", count.len(), 1)?;
    let second = call.take_second();
    match call.route(left.len())? {
        Route::Gpu(call) => {
            let sides = [queue.global(left)?, queue.global(right)?];
            let outputs = (queue.global_mut(output)?, queue.global_mut(count)?);
            gpu::combine_sets(call, sides, gpu::length(&second)?, outputs, kept, comparator)
        }
        Route::Cpu(host) => {
            let sides = [host.items(left)?, second.host_items(right)?];
            let (output, count) = (queue.host_mut(output)?, queue.host_mut(count)?);
            let results = cpu::combine_sets(sides, output, kept, comparator);
            count[0] = results.min(output.len()) as u64;
            expect_room(results, output.len())
        }
        Route::Measured => Ok(()),
    }
}
