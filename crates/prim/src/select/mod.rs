//! Selections and partitions. All are stable, and leave their counts on the device.

mod test;

use crate::error::expect_len;
use crate::input::{Input, Output, Stage, Target, as_slices};
use crate::marking::{FIRST, Marking, SECOND, UNMARKED};
use crate::{Call, Compare, Condition, Error, Index, Result};
use bytemuck::Pod;
use offload::SliceMut;
use prim_kernels::device::select::PassingEither;
use prim_kernels::instance::HasSelect;
use test::Test;

/// A [`Condition`] that can select and partition.
pub trait Selector<T>: Condition<T, Kernel: HasSelect> {}
impl<T, C: Condition<T, Kernel: HasSelect>> Selector<T> for C {}

/// Copies the items that pass to the start of `selected`, and their number to the one item of `count`.
///
/// Like every selection's output, `selected` needs room only for what is written to it. Too little
/// is [`Error::OutputTooShort`], which says how much was needed. The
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
///
/// Zipped columns can be tested together, and written apart:
///
/// ```
/// # let queue = offload::Device::open("cpu")?.queue()?;
/// let (ages, scores) = (queue.upload(&[17u8, 40, 52])?, queue.upload(&[0.9f32, 0.8, 0.1])?);
/// let (mut kept_ages, mut kept_scores) = (queue.alloc(1)?, queue.alloc(1)?);
/// let (rows, kept) = (prim::zip2(&ages, &scores), prim::zip2(&mut kept_ages, &mut kept_scores));
/// let qualifies = prim::op!(|(age, score): (u8, f32)| -> bool { age >= 18 && score > 0.5 });
/// prim::select_if(&queue, rows, kept, &mut queue.alloc(1)?, qualifies)?;
/// assert_eq!(queue.download(&kept_ages)?, [40]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn select_if<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    selected: impl Output<'a, T>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let (stage, mut count) = (Stage::new(call.into()), count.into());
    let test = Test::new(&stage, input, condition)?;
    match selected.target(stage.queue)? {
        Target::Whole(selected) => {
            let items = test.items();
            test.select(stage.call(), items, true, selected, count)
        }
        Target::Fields(fields) if test.can_unzip(&fields) => {
            let mut marking = test.marking(stage.call(), count)?;
            marking.fields(fields);
            marking.finish()
        }
        Target::Fields(fields) => {
            let (mut tuples, items) = (stage.spare(fields.len.min(test.len))?, test.items());
            let outcome =
                test.select(stage.call(), items, true, tuples.as_slice_mut(), count.as_slice_mut());
            if let (Ok(()) | Err(Error::OutputTooShort { .. }), Some(call)) =
                (&outcome, stage.unless_measured())
            {
                fields.unzip(call, tuples.as_slice(), count.as_slice())?;
            }
            outcome
        }
    }
}

/// [`select_if`], moving the items that pass to the start of `items`. The rest stays as it is.
pub fn select_if_in_place<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let (call, items) = (call.into(), items.into());
    let test = Test::stored(items.as_slice(), condition.kernel(call.access())?);
    let mut marking = test.marking(call, count.into())?;
    marking.compact(items)?;
    marking.finish()
}

/// [`select_if`] of the items whose flags are not 0.
pub fn select_flagged<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    flags: impl Input<u8>,
    values: impl Input<T>,
    selected: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    select_by_key(call, flags, values, selected, count, Compare::NotEqual(0))
}

/// [`select_if`] of the values, of any type, whose keys pass.
pub fn select_by_key<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<V>,
    selected: impl Into<SliceMut<'a, V>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<K>,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let (test, values) = (Test::new(&stage, keys, condition)?, stage.slice(values)?);
    expect_len("values", values.len(), test.len)?;
    test.select(stage.call(), values, false, selected.into(), count.into())
}

/// [`select_if`], writing where the items are rather than the items.
pub fn positions_if<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    positions: impl Into<SliceMut<'a, I>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let mut marking = Test::new(&stage, input, condition)?.marking(stage.call(), count.into())?;
    marking.positions(positions.into())?;
    marking.finish()
}

/// [`select_if`], which also copies the items that fail to `rejected`.
pub fn partition_if<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    selected: impl Into<SliceMut<'a, T>>,
    rejected: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<T>,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let test = Test::new(&stage, input, condition)?;
    let (items, mut marking) = (test.items(), test.marking(stage.call(), count.into())?);
    marking.items(FIRST, items, selected.into())?;
    marking.items(UNMARKED, items, rejected.into())?;
    marking.finish()
}

/// [`partition_if`] of values by their keys. For flags, the condition is `Compare::NotEqual(0)`.
pub fn partition_by_key<'a, K: Pod, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<V>,
    selected: impl Into<SliceMut<'a, V>>,
    rejected: impl Into<SliceMut<'a, V>>,
    count: impl Into<SliceMut<'a, u64>>,
    condition: impl Selector<K>,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let (test, values) = (Test::new(&stage, keys, condition)?, stage.slice(values)?);
    expect_len("values", values.len(), test.len)?;
    let mut marking = test.marking(stage.call(), count.into())?;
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
    input: impl Input<T>,
    parts: [impl Into<SliceMut<'a, T>>; 3],
    counts: impl Into<SliceMut<'a, u64>>,
    [first, second]: [C; 2],
) -> Result<()> {
    as_slices!(call: input);
    let counts = counts.into();
    expect_len("counts", counts.len(), 2)?;
    let marker = PassingEither(first.kernel(call.access())?, second.kernel(call.access())?);
    let mut marking = Marking::new(call, input.cast()?, counts, marker, C::Kernel::THREE_WAY)?;
    for (class, part) in [FIRST, SECOND, UNMARKED].into_iter().zip(parts) {
        marking.items(class, input, part.into())?;
    }
    marking.finish()
}
