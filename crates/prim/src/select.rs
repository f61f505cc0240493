//! Selections and partitions. All are stable, and leave their counts on the device.

use crate::error::{expect_len, expect_room};
use crate::marking::{FIRST, Marking, SECOND, UNMARKED};
use crate::route::Route;
use crate::{Call, Compare, Condition, Index, Result, cpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::device::select::{Passing, PassingEither};
use prim_kernels::instance::HasSelect;

/// A [`Condition`] that can select and partition.
pub trait Selector<T>: Condition<T, Kernel: HasSelect> {}
impl<T, C: Condition<T, Kernel: HasSelect>> Selector<T> for C {}

/// Copies the items that pass to the start of `selected`, and their number to the one item of `count`.
///
/// Like every selection's output, `selected` needs room only for what is written to it. Too little
/// is [`Error::OutputTooShort`](crate::Error::OutputTooShort), which says how much was needed. The
/// output then holds the first results, and `count` is its length.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[5i32, -2, 9, 0])?;
/// let (mut positive, mut count) = (queue.alloc(4)?, queue.alloc(1)?);
/// prim::select_if(&queue, &items, &mut positive, &mut count, prim::Compare::Greater(0))?;
///
/// // The count is the next call's length, with no trip to the host.
/// let selected = prim::Call::on(&queue).len(&count);
/// assert_eq!(prim::reduce(selected, &positive, prim::Min)?.get()?, Some(5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn select_if<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    selected: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let input = input.into();
    select(call.into(), input, input, true, selected.into(), count.into(), condition)
}

/// [`select_if`], moving the items that pass to the start of `items`. The rest stays as it is.
pub fn select_if_in_place<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let items = items.into();
    let mut marking = passing(call.into(), items.as_slice(), count.into(), condition)?;
    marking.compact(items)?;
    marking.finish()
}

/// [`select_if`] of the items whose flags are not 0.
pub fn select_flagged<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    flags: impl Into<Slice<'a, u8>>,
    values: impl Into<Slice<'a, T>>,
    selected: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    select_by_key(call, flags, values, selected, count, Compare::NotEqual(0))
}

/// [`select_if`] of the values, of any type, whose keys pass.
pub fn select_by_key<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, V>>,
    selected: impl Into<SliceMut<'a, V>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<K>,
) -> Result<()> {
    let (call, keys, values) = (call.into(), keys.into(), values.into());
    expect_len("values", values.len(), keys.len())?;
    select(call, keys, values, false, selected.into(), count.into(), condition)
}

/// [`select_if`], writing where the items are rather than the items.
pub fn positions_if<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    positions: impl Into<SliceMut<'a, I>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let mut marking = passing(call.into(), input.into(), count.into(), condition)?;
    marking.positions(positions.into())?;
    marking.finish()
}

/// [`select_if`], which also copies the items that fail to `rejected`.
pub fn partition_if<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    selected: impl Into<SliceMut<'a, T>>,
    rejected: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let input = input.into();
    let mut marking = passing(call.into(), input, count.into(), condition)?;
    marking.items(FIRST, input, selected.into())?;
    marking.items(UNMARKED, input, rejected.into())?;
    marking.finish()
}

/// [`partition_if`] of values by their keys. For flags, the condition is `Compare::NotEqual(0)`.
pub fn partition_by_key<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, V>>,
    selected: impl Into<SliceMut<'a, V>>,
    rejected: impl Into<SliceMut<'a, V>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<K>,
) -> Result<()> {
    let (keys, values) = (keys.into(), values.into());
    expect_len("values", values.len(), keys.len())?;
    let mut marking = passing(call.into(), keys, count.into(), condition)?;
    marking.rows(FIRST, values, selected.into())?;
    marking.rows(UNMARKED, values, rejected.into())?;
    marking.finish()
}

/// Copies each item to the first of `parts` if it passes the first condition, else to the second if
/// it passes the second, and else to the third. The two items of `counts` get the first two lengths.
///
/// ```
/// use prim::Compare::{Equal, Less};
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[7u8, 5, 1, 5, 2])?;
/// let [mut low, mut same, mut high] = [queue.alloc(2)?, queue.alloc(2)?, queue.alloc(1)?];
/// let mut counts = queue.alloc(2)?;
/// let parts = [&mut low, &mut same, &mut high];
/// prim::partition_three_way(&queue, &items, parts, &mut counts, [Less(5), Equal(5)])?;
/// assert_eq!(queue.download(&low)?, [1, 2]);
/// assert_eq!(queue.download(&counts)?, [2, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn partition_three_way<'a, T: Pod + Send + Sync, C: Selector<T>>(
    call: impl Into<Call<'a>>,
    input: impl Into<Slice<'a, T>>,
    parts: [impl Into<SliceMut<'a, T>>; 3],
    counts: impl Into<SliceMut<'a, u64>>,
    [first, second]: [C; 2],
) -> Result<()> {
    let (input, counts) = (input.into(), counts.into());
    expect_len("counts", counts.len(), 2)?;
    let marker = PassingEither(first.kernel(), second.kernel());
    let mut marking =
        Marking::new(call.into(), input.cast()?, counts, marker, C::Kernel::THREE_WAY)?;
    for (class, part) in [FIRST, SECOND, UNMARKED].into_iter().zip(parts) {
        marking.items(class, input, part.into())?;
    }
    marking.finish()
}

fn passing<'a, T: Pod, C: Selector<T>>(
    call: Call<'a>,
    input: Slice<'_, T>,
    count: SliceMut<'a, u64>,
    condition: C,
) -> Result<Marking<'a, Passing<C::Kernel>>> {
    expect_len("count", count.len(), 1)?;
    Marking::new(call, input.cast()?, count, Passing(condition.kernel()), C::Kernel::SELECT)
}

/// A selection with one output, which the CPU can write while it is still marking.
fn select<'a, K: Pod, V: Pod + Send + Sync>(
    call: Call<'a>,
    keys: Slice<'_, K>,
    values: Slice<'_, V>,
    are_keys: bool,
    selected: SliceMut<'_, V>,
    count: SliceMut<'a, u64>,
    condition: impl Selector<K>,
) -> Result<()> {
    expect_len("count", count.len(), 1)?;
    let queue = call.queue;
    match call.route_with_scratch(keys.len(), || cpu::Marks::scratch_bytes(keys.len()))? {
        Route::Gpu(call) => {
            let mut marking = passing(call, keys, count, condition)?;
            match are_keys {
                true => marking.items(FIRST, values, selected)?,
                false => marking.rows(FIRST, values, selected)?,
            }
            marking.finish()
        }
        Route::Cpu(host) => {
            let (keys, values) = (host.items(keys.cast()?)?, host.items(values)?);
            let (selected, count) = (queue.host_mut(selected)?, queue.host_mut(count)?);
            let results = cpu::select(host, keys, values, selected, condition.kernel())?;
            count[0] = results.min(selected.len()) as u64;
            expect_room(results, selected.len())
        }
        Route::Measured => Ok(()),
    }
}
